/* A trainer as a checkpoint. The header says which training it is of, and how far that has got. The payload has the
 * best values so far, for each member, the network's state, the order of the examples, and any held-out rows and
 * their outputs. */
#include "nn/trainer_state.h"

#include "base/clock.h"
#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The examples, and how they are split. */
static json_t *data_hash_of(const Dataset *data) {
    uint64_t hash = data->fingerprint;
    for (int split = 0; split < SPLIT_COUNT; split++)
        hash = hash_bytes(hash, data->splits[split].rows, data->splits[split].count * sizeof(uint32_t));
    return json_sprintf("%016llx", (unsigned long long)hash);
}

static json_t *subject_of(const Device *device, const TrainingTask *task) {
    return json_pack("{so so sI so}", "architecture", architecture_to_json(task->architecture), "data",
                     data_hash_of(device->data), "seed", (json_int_t)task->seed, "training",
                     training_to_json(&task->training));
}

static json_t *state_of(const Trainer *trainer) {
    const Trained *result = &trainer->result;
    const FoldProgress *fold = &trainer->fold;
    const Session *session = &trainer->session;
    const Pace *pace = &session->pace;
    json_t *ended =
        json_pack("{sI sf sf sI sI sb sO}", "folds", (json_int_t)trainer->scored_folds, "cost", result->validation.cost,
                  "score", result->validation.score, "epochs", (json_int_t)result->epochs, "best_epoch",
                  (json_int_t)result->best_epoch, "shortened", result->shortened, "curve", result->curve);
    if (trainer->task.training.keep == KEEP_LAST)
        json_object_update_new(ended,
                               json_pack("{sI so}", "held_out", (json_int_t)held_out_split(&result->held_out).count,
                                         "halfway_cost", json_from_number(result->halfway_cost)));
    if (result->logit_scale > 0)
        json_object_set_new(ended, "logit_scale", json_real(result->logit_scale));
    json_object_set_new(ended, "refitted", json_boolean(result->refitted));
    json_t *in_hand =
        json_pack("{sI sf sI sI sf sf sI sI}", "number", (json_int_t)fold->number, "started", fold->started, "epochs",
                  (json_int_t)fold->epochs, "best_epoch", (json_int_t)fold->best_epoch, "cost",
                  fold->best_epoch ? fold->best.cost : 0, "score", fold->best.score, "step_in_epoch",
                  (json_int_t)session->step_in_epoch, "draws", (json_int_t)session->shuffle.counter);
    json_t *paced = json_pack("{sI sI sf sf sf}", "steps_taken", (json_int_t)pace->steps_taken, "steps_left",
                              (json_int_t)pace->steps_left, "position", pace->position, "step_seconds",
                              pace->step_seconds, "validation_seconds", pace->validation_seconds);
    return json_pack("{sb so so so}", "hurried", result->shortened || pace_is_shortened(pace), "result", ended, "fold",
                     in_hand, "pace", paced);
}

static bool add_network_state(const Session *session, Buffer *out, Error *error) {
    size_t bytes = network_state_count(session->task->graph) * sizeof(float);
    float *state = malloc(bytes);
    bool ok = state ? session->backend->read_state(session->network, state, error) : fail_memory(error);
    if (ok)
        buffer_add(out, state, bytes);
    free(state);
    return ok;
}

static size_t value_bytes_of(const Trainer *trainer) {
    return (size_t)trainer_members(trainer) * graph_value_count(trainer->task.graph) * sizeof(float);
}

bool trainer_save(Trainer *trainer, Buffer *out, Error *error) {
    const Session *session = &trainer->session;
    json_auto_t *header = subject_of(trainer->device, &trainer->task);
    if (json_object_set_new(header, "seconds", json_real(clock_seconds() - trainer->started_at)) != 0 ||
        json_object_update_new(header, state_of(trainer)) != 0)
        return fail_memory(error);
    checkpoint_begin(out, header);
    buffer_add(out, trainer->result.values, value_bytes_of(trainer));
    if (!add_network_state(session, out, error))
        return false;
    buffer_add(out, session->order, session->fold.train.count * sizeof(uint32_t));
    const HeldOut *held_out = &trainer->result.held_out;
    buffer_add(out, buffer_text(&held_out->rows), held_out->rows.size);
    buffer_add(out, buffer_text(&held_out->outputs), held_out->outputs.size);
    return checkpoint_seal(out, error);
}

/* As text, in which 1.0 and 1 are the same. */
static bool check_same(const json_t *theirs, const json_t *ours, const char *key, Error *error) {
    Buffer left = {0}, right = {0};
    json_write(&left, json_object_get(theirs, key) ? json_object_get(theirs, key) : json_null());
    json_write(&right, json_object_get(ours, key));
    bool same = ours && !right.failed && strcmp(buffer_text(&left), buffer_text(&right)) == 0;
    buffer_free(&left);
    buffer_free(&right);
    return same || fail(error, ERROR_INPUT, "it is of another training: its \"%s\" differs", key);
}

/* The stored recipe is read and written again, so that keys from later releases take their fallbacks. Its limits of
 * time and of pruning do not count, since a resume works them out anew. */
static bool check_same_recipe(const json_t *header, const json_t *subject, const Training *ours, Error *error) {
    Training stored;
    if (!training_from_json(json_object_get(header, "training"), &stored, error))
        return false;
    stored.seconds = ours->seconds;
    stored.prunes = ours->prunes;
    stored.prune_above = ours->prune_above;
    json_auto_t *theirs = json_pack("{so}", "training", training_to_json(&stored));
    return check_same(theirs, subject, "training", error);
}

static bool is_count(json_int_t value, int64_t most) {
    return value >= 0 && value <= most;
}

static bool read_result(json_t *object, Trainer *trainer) {
    Trained *result = &trainer->result;
    json_int_t folds, epochs, best_epoch;
    int shortened;
    json_t *curve;
    if (json_unpack(object, "{sI sF sF sI sI sb so}", "folds", &folds, "cost", &result->validation.cost, "score",
                    &result->validation.score, "epochs", &epochs, "best_epoch", &best_epoch, "shortened", &shortened,
                    "curve", &curve) != 0)
        return false;
    trainer->scored_folds = folds;
    result->epochs = epochs;
    result->best_epoch = best_epoch;
    result->shortened = shortened;
    result->refitted = json_is_true(json_object_get(object, "refitted"));
    result->logit_scale = json_get_number(object, "logit_scale");
    if (json_is_number(json_object_get(object, "halfway_cost")))
        result->halfway_cost = json_get_number(object, "halfway_cost");
    return json_array_extend(result->curve, curve) == 0 && is_count(folds, MOST_FOLDS);
}

static bool read_fold(json_t *object, Trainer *trainer) {
    json_int_t number, epochs, best_epoch;
    FoldProgress *fold = &trainer->fold;
    if (json_unpack(object, "{sI sF sI sI sF sF}", "number", &number, "started", &fold->started, "epochs", &epochs,
                    "best_epoch", &best_epoch, "cost", &fold->best.cost, "score", &fold->best.score) != 0)
        return false;
    fold->number = number;
    fold->epochs = epochs;
    fold->best_epoch = best_epoch;
    if (!best_epoch)
        fold->best.cost = INFINITY;
    const Training *training = &trainer->task.training;
    return is_count(number, trainer_fold_count(trainer) - 1) &&
           is_count(epochs, training->steps > 0 ? training->steps : training->epochs) && is_count(best_epoch, epochs);
}

static bool read_position(const json_t *header, Session *session) {
    Pace *pace = &session->pace;
    json_int_t taken, left, step_in_epoch, draws;
    if (json_unpack((json_t *)header, "{s{sI sI} s{sI sI sF sF sF}}", "fold", "step_in_epoch", &step_in_epoch, "draws",
                    &draws, "pace", "steps_taken", &taken, "steps_left", &left, "position", &pace->position,
                    "step_seconds", &pace->step_seconds, "validation_seconds", &pace->validation_seconds) != 0)
        return false;
    pace->steps_taken = taken;
    pace->steps_left = left;
    session->step_in_epoch = step_in_epoch;
    session->shuffle.counter = (uint64_t)draws;
    return is_count(taken, pace->planned_steps) && left > 0 && left <= pace->planned_steps &&
           is_count(step_in_epoch, pace->steps_per_epoch - 1) && pace->position >= 0 &&
           pace->position <= (double)pace->planned_steps;
}

static bool misfit(Error *error) {
    return fail(error, ERROR_INPUT, "its state does not fit its own training");
}

/* They are the last `bytes` of the payload. */
static bool read_held_out(const Checkpoint *checkpoint, size_t bytes, Trainer *trainer, Error *error) {
    const Dataset *data = trainer->device->data;
    HeldOut *held_out = &trainer->result.held_out;
    size_t count = (size_t)json_get_integer(json_object_get(checkpoint->header, "result"), "held_out");
    size_t row_bytes = count * sizeof(uint32_t);
    if (count > data->count || bytes != row_bytes + count * (size_t)task_outputs(&data->task) * sizeof(float))
        return misfit(error);
    buffer_add(&held_out->rows, checkpoint->payload + checkpoint->payload_bytes - bytes, row_bytes);
    buffer_add(&held_out->outputs, checkpoint->payload + checkpoint->payload_bytes - bytes + row_bytes,
               bytes - row_bytes);
    if (held_out->rows.failed || held_out->outputs.failed)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (held_out_split(held_out).rows[i] >= data->count)
            return misfit(error);
    return true;
}

static bool read_payload(const Checkpoint *checkpoint, Trainer *trainer, Error *error) {
    Session *session = &trainer->session;
    size_t value_bytes = value_bytes_of(trainer),
           state_bytes = network_state_count(trainer->task.graph) * sizeof(float),
           order_bytes = session->fold.train.count * sizeof(uint32_t);
    if (checkpoint->payload_bytes < value_bytes + state_bytes + order_bytes)
        return misfit(error);
    if (!read_held_out(checkpoint, checkpoint->payload_bytes - value_bytes - state_bytes - order_bytes, trainer, error))
        return false;
    memcpy(trainer->result.values, checkpoint->payload, value_bytes);
    memcpy(session->order, checkpoint->payload + value_bytes + state_bytes, order_bytes);
    for (size_t i = 0; i < session->fold.train.count; i++)
        if (session->order[i] >= trainer->device->data->count)
            return misfit(error);
    float *state = malloc(state_bytes);
    if (!state)
        return fail_memory(error);
    memcpy(state, checkpoint->payload + value_bytes, state_bytes);
    bool ok = session->backend->write_state(session->network, state, error);
    free(state);
    return ok;
}

static bool resume(Trainer *trainer, const Checkpoint *checkpoint, Error *error) {
    const json_t *header = checkpoint->header;
    if (!read_result(json_object_get(header, "result"), trainer) ||
        !read_fold(json_object_get(header, "fold"), trainer))
        return misfit(error);
    if (!trainer_open_fold(trainer, error))
        return false;
    return trainer->session.network && read_position(header, &trainer->session)
               ? read_payload(checkpoint, trainer, error)
               : misfit(error);
}

Trainer *trainer_load(Device *device, const TrainingTask *task, const Checkpoint *checkpoint, Error *error) {
    const json_t *header = checkpoint->header;
    json_auto_t *subject = subject_of(device, task);
    if (!check_same(header, subject, "architecture", error) || !check_same(header, subject, "data", error) ||
        !check_same(header, subject, "seed", error) || !check_same_recipe(header, subject, &task->training, error))
        return NULL;
    Trainer *trainer = trainer_create(device, task, fmax(json_get_number(header, "seconds"), 0), error);
    if (trainer && resume(trainer, checkpoint, error))
        return trainer;
    trainer_free(trainer);
    return NULL;
}
