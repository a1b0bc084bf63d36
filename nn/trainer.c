#include "nn/trainer.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/random.h"
#include "nn/pace.h"
#include "nn/recipe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A network with what it takes to feed it. */
typedef struct {
    const TrainingTask *task;
    const Backend *backend;
    Network *network;
    uint32_t *rows;
    Split validation;
    size_t examples, batch;
    Random shuffle;
    Step *steps;
    int64_t steps_per_call;
    float *values;
    Pace pace;
} Session;

static bool session_open(Session *session, Device *device, const TrainingTask *task, const Split *splits,
                         Error *error) {
    double deadline = task->training.seconds >= 0 ? clock_seconds() + task->training.seconds : INFINITY;
    const Dataset *data = device->data;
    Split split = splits[SPLIT_TRAIN], validation = splits[SPLIT_VALIDATION];
    if (task->training.validation_examples > 0 && (size_t)task->training.validation_examples < validation.count)
        validation.count = (size_t)task->training.validation_examples;
    if (task->training.examples != UNSET && (size_t)task->training.examples < split.count)
        split.count = (size_t)task->training.examples;
    NetworkOptions options = recipe_options(&task->training, data->shape, split.count);
    *session = (Session){.task = task,
                         .backend = device->backend,
                         .validation = validation,
                         .examples = split.count,
                         .batch = (size_t)options.batch,
                         .shuffle = random_start(task->seed, "shuffle")};
    float *class_weights = calloc((size_t)data->classes, sizeof(float));
    if (!class_weights)
        return fail_memory(error);
    recipe_class_weights(task->training.class_weights, data, split, class_weights);
    options.class_weights = class_weights;
    options.threads = task->threads;
    options.memory_bytes = task->memory_bytes;
    session->network = device->backend->create(device, task->graph, &options, error);
    free(class_weights);
    if (!session->network)
        return false;

    int64_t steps_per_epoch = (int64_t)(split.count / session->batch);
    double step_macs = ((double)task->graph->macs + 1e5) * options.batch;
    session->steps_per_call = (int64_t)fmin(ceil(device->backend->macs_per_call / step_macs), (double)steps_per_epoch);
    session->pace =
        pace_start(task->training.epochs, steps_per_epoch, (double)validation.count / options.batch, deadline);
    session->rows = calloc(split.count, sizeof(uint32_t));
    session->steps = calloc((size_t)session->steps_per_call, sizeof(Step));
    session->values = calloc(graph_value_count(task->graph), sizeof(float));
    if (!session->rows || !session->steps || !session->values)
        return fail_memory(error);
    memcpy(session->rows, split.rows, split.count * sizeof(uint32_t));
    recipe_first_values(task->graph, task->seed, session->values);
    return device->backend->write_values(session->network, session->values, error);
}

static void session_close(Session *session) {
    if (session->network)
        session->backend->destroy(session->network);
    free(session->rows);
    free(session->steps);
    free(session->values);
}

static bool report(const Session *session, int64_t epoch, const Evaluation *validation, Error *error) {
    const TrainingTask *task = session->task;
    TrainingProgress progress = {epoch, session->pace.position / (double)session->pace.planned_steps, validation};
    return !task->progress || task->progress(task->context, &progress) || fail(error, ERROR_INTERRUPTED, "interrupted");
}

/* Trains on the batches from `first` on, and moves that past them. */
static bool take_steps(Session *session, int64_t *first, double *loss, Error *error) {
    const Training *training = &session->task->training;
    Pace *pace = &session->pace;
    int64_t count = 0;
    for (; count < session->steps_per_call && *first + count < pace->steps_per_epoch && pace->steps_left; count++) {
        int64_t index = pace->steps_taken;
        double rate = recipe_rate(training, pace_step(pace), (double)pace->planned_steps);
        session->steps[count] = recipe_step(training, rate, index, session->task->seed);
    }
    double start = clock_seconds();
    const uint32_t *rows = session->rows + (size_t)*first * session->batch;
    if (!session->backend->train(session->network, rows, session->steps, (size_t)count, loss, error))
        return false;
    pace_adjust(pace, count, clock_seconds() - start, clock_seconds());
    *first += count;
    return true;
}

static bool run_epoch(Session *session, int64_t epoch, Evaluation *validation, Error *error) {
    random_shuffle(&session->shuffle, session->rows, session->examples);
    double loss = 0;
    for (int64_t at = 0; at < session->pace.steps_per_epoch && session->pace.steps_left && isfinite(loss);)
        if (!take_steps(session, &at, &loss, error) || !report(session, epoch, NULL, error))
            return false;
    *validation = (Evaluation){.cost = NAN};
    if (!isfinite(loss))
        return true;
    double start = clock_seconds();
    if (!evaluate(session->network, session->validation, session->task->training.class_weights, validation, NULL,
                  error))
        return false;
    session->pace.validation_seconds = clock_seconds() - start;
    return report(session, epoch, validation, error);
}

static bool all_finite(const float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

static bool run_epochs(Session *session, Trained *trained, Error *error) {
    const Training *training = &session->task->training;
    while (session->pace.steps_left) {
        Evaluation validation;
        if (!run_epoch(session, ++trained->epochs, &validation, error))
            return false;
        json_array_append_new(trained->curve, json_from_number(validation.cost));
        bool best = validation.cost < trained->validation.cost;
        if (best && !session->backend->read_values(session->network, session->values, error))
            return false;
        /* A ReLU can hide a broken weight from the loss. */
        if (!isfinite(validation.cost) ||
            (best && !all_finite(session->values, graph_value_count(session->task->graph)))) {
            trained->status = STATUS_DIVERGED;
            return true;
        }
        if (best) {
            trained->validation = validation;
            trained->best_epoch = trained->epochs;
        } else if (trained->epochs - trained->best_epoch == training->patience) {
            return true;
        }
        if (training->prunes && trained->epochs == training->epochs / 2 && validation.cost > training->prune_above) {
            trained->status = STATUS_PRUNED;
            return true;
        }
    }
    trained->shortened = session->pace.steps_taken < session->pace.planned_steps;
    return true;
}

static bool train_on(Device *device, const TrainingTask *task, const Split *splits, Trained *trained, Error *error) {
    *trained = (Trained){.status = STATUS_TRAINED, .validation.cost = INFINITY, .curve = json_array()};
    Session session;
    bool ok = session_open(&session, device, task, splits, error) && run_epochs(&session, trained, error);
    trained->values = session.values;
    session.values = NULL;
    session_close(&session);
    return ok;
}

/* Fold 0 is the validation split. Each other one is a stretch of the training split, whose place that split takes. */
static bool add_fold(Device *device, const TrainingTask *task, size_t fold, Trained *all, Error *error) {
    Split train = device->data->splits[SPLIT_TRAIN], validation = device->data->splits[SPLIT_VALIDATION];
    size_t stretches = (size_t)task->training.folds - 1;
    size_t start = train.count * (fold - 1) / stretches, end = train.count * fold / stretches;
    if (start == end)
        return true;
    Buffer rows = {0};
    buffer_add(&rows, train.rows, start * sizeof(uint32_t));
    buffer_add(&rows, train.rows + end, (train.count - end) * sizeof(uint32_t));
    buffer_add(&rows, validation.rows, validation.count * sizeof(uint32_t));
    Split splits[] = {{(const uint32_t *)rows.bytes, rows.size / sizeof(uint32_t)}, {train.rows + start, end - start}};
    Trained one = {0};
    bool ok = rows.failed ? fail_memory(error) : train_on(device, task, splits, &one, error);
    double share = 1 / ((double)fold + 1);
    all->status = one.status;
    all->shortened |= one.shortened;
    all->validation.cost += share * (one.validation.cost - all->validation.cost);
    all->validation.accuracy += share * (one.validation.accuracy - all->validation.accuracy);
    trained_free(&one);
    buffer_free(&rows);
    return ok;
}

bool train(Device *device, const TrainingTask *task, Trained *trained, Error *error) {
    TrainingTask each = *task;
    if (task->training.folds > 1 && task->training.seconds >= 0)
        each.training.seconds /= (double)task->training.folds;
    bool ok = train_on(device, &each, device->data->splits, trained, error);
    each.training.prunes = false;
    for (int64_t fold = 1; ok && fold < task->training.folds && trained->status == STATUS_TRAINED; fold++)
        ok = add_fold(device, &each, (size_t)fold, trained, error);
    return ok;
}

void trained_free(Trained *trained) {
    json_decref(trained->curve);
    free(trained->values);
    *trained = (Trained){0};
}

json_t *test_values(Device *device, const Graph *graph, const float *values, int threads, Error *error) {
    Split split = device->data->splits[SPLIT_TEST];
    if (!split.count)
        return json_pack("{snsnsn}", "test_accuracy", "balanced_accuracy", "confusion");
    Training training = {.epochs = 1, .batch = 16, .precision = PRECISION_FP32, .examples = UNSET, .seconds = UNSET};
    TrainingTask task = {.graph = graph, .training = training, .threads = threads, .memory_bytes = UNSET};
    Session session;
    Evaluation test;
    json_t *confusion = NULL;
    bool ok = session_open(&session, device, &task, device->data->splits, error) &&
              device->backend->write_values(session.network, values, error) &&
              evaluate(session.network, split, CLASS_WEIGHTS_NONE, &test, &confusion, error);
    session_close(&session);
    return ok ? json_pack("{sf sf so?}", "test_accuracy", test.accuracy, "balanced_accuracy", test.balanced_accuracy,
                          "confusion", confusion)
              : NULL;
}

bool time_steps(Device *device, const TrainingTask *task, double seconds, Timing *timing, Error *error) {
    enum { MOST_SAMPLES = 4096 };
    double rates[MOST_SAMPLES], loss, end = INFINITY;
    TrainingTask endless = *task;
    endless.training.epochs = INT32_MAX;
    endless.training.schedule = SCHEDULE_CONSTANT;
    endless.training.seconds = UNSET;
    endless.training.examples = UNSET;
    Session session;
    bool ok = session_open(&session, device, &endless, device->data->splits, error);
    int count = -1; /* the first call warms up */
    for (; ok && count < MOST_SAMPLES && (count < 1 || clock_seconds() < end); count++) {
        int64_t steps = 0;
        random_shuffle(&session.shuffle, session.rows, session.examples);
        double start = clock_seconds();
        ok = take_steps(&session, &steps, &loss, error);
        if (count < 0)
            end = clock_seconds() + seconds;
        else
            rates[count] = (double)steps * (double)session.batch / (clock_seconds() - start);
    }
    if (ok) {
        numbers_sort(rates, (size_t)count);
        *timing = (Timing){rates[count / 2], session.network->bytes, session.network->method};
    }
    session_close(&session);
    return ok;
}
