#include "nn/trainer_state.h"

#include "base/clock.h"
#include "base/hash.h"
#include "encoding/ensemble.h"
#include "nn/evaluation.h"
#include "nn/mining.h"
#include "nn/mixture_layer.h"
#include "nn/refit.h"
#include "nn/temperature.h"
#include "nn/thresholds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Trainer *trainer_create(Device *device, const TrainingTask *task, double seconds, Error *error) {
    Trainer *trainer = malloc(sizeof *trainer);
    if (!trainer) {
        (void)fail_memory(error);
        return NULL;
    }
    *trainer = (Trainer){.device = device,
                         .task = *task,
                         .started_at = clock_seconds() - seconds,
                         .fold.best.cost = INFINITY,
                         .result = {.status = STATUS_TRAINED,
                                    .halfway_cost = NAN,
                                    .curve = json_array(),
                                    .resumed_seconds = seconds,
                                    .alarm = device->data->task.alarm}};
    if (graph_gives_map(task->graph))
        trainer->result.alarm = (Alarm){.threshold = 0.5f,
                                        .map_height = graph_output(task->graph).height,
                                        .map_width = graph_output(task->graph).width};
    Training *training = &trainer->task.training;
    if (training->folds < 1 && !(training->refit && training->keep == KEEP_LAST))
        training->folds = 1;
    return trainer;
}

static bool is_refitting(const Trainer *trainer) {
    return trainer->fold.number >= trainer->task.training.folds;
}

static bool keeps_last(const Trainer *trainer) {
    return trainer->task.training.keep == KEEP_LAST;
}

static Watch watch_of(const Trainer *trainer) {
    return head_of(trainer->device->data->task.head)->watch;
}

/* The data with the alarm as far as it is known. */
static Dataset data_of(const Trainer *trainer) {
    Dataset data;
    trained_model(&trainer->result, NULL, trainer->device->data, &data);
    return data;
}

static bool validate(const Trainer *trainer, Scores *scores, Error *error) {
    Task task = data_of(trainer).task;
    return evaluate(trainer->session.network, &task, &trainer->task.training, trainer->session.fold.validation, scores,
                    error);
}

/* Until the members are joined, their values lie one after another. */
static float *values_of_member(const Trainer *trainer, int64_t member) {
    return trainer->result.values + (size_t)member * graph_value_count(trainer->task.graph);
}

/* Weights that came with the task have been trained on what the other folds validate on, so those start without. */
static const TrainingTask *task_of_fold(Trainer *trainer) {
    TrainingTask *task = &trainer->fold_task;
    *task = trainer->task;
    if (watch_of(trainer) == WATCH_NORMALITY && !mixture_layer_needs_training(task->graph))
        task->training.steps = 1;
    if (is_refitting(trainer)) {
        int64_t member = trainer->fold.number - task->training.folds;
        if (!keeps_last(trainer) && task->training.steps <= 0)
            task->training.epochs = refit_epochs(&trainer->task.training, &trainer->result);
        task->seed = member ? (uint32_t)hash_mix(task->seed, (uint64_t)member) : task->seed;
        task->training.examples = UNSET;
    } else if (trainer->fold.number && task->first_values) {
        task->first_values = NULL;
        task->training.learning_rate /= WARM_RATE_SHARE;
    }
    return task;
}

/* A fold gets an equal share of the time that those before it left. */
static double fold_deadline(const Trainer *trainer) {
    const Training *training = &trainer->task.training;
    double started = trainer->fold.started, folds_left = (double)(trainer_fold_count(trainer) - trainer->fold.number);
    return training->seconds >= 0 ? trainer->started_at + started + (training->seconds - started) / folds_left
                                  : INFINITY;
}

bool trainer_open_fold(Trainer *trainer, Error *error) {
    Fold fold;
    const Dataset *data = trainer->device->data;
    const Training *training = &trainer->task.training;
    if (head_has_threshold(data->task.head) && trainer_fold_count(trainer) > 1)
        return fail(error, ERROR_INPUT, "a model for data.task=%s has one member, and is trained once",
                    head_names[data->task.head]);
    bool ok = is_refitting(trainer) && training->refit
                  ? fold_of_refit(data, &fold, error)
                  : fold_of(data, is_refitting(trainer) ? 0 : trainer->fold.number, training->folds, &fold, error);
    if (!ok || !fold.validation.count) {
        free(fold.rows);
        return ok;
    }
    if (!session_open(&trainer->session, trainer->device, task_of_fold(trainer), fold, fold_deadline(trainer), error))
        return false;
    trainer->result.slow_paths = session_slow_paths(&trainer->session);
    /* Only now, so that a network past the limit of memory is refused before anything is allocated. */
    if (!trainer->result.values)
        trainer->result.values =
            calloc(graph_value_count(trainer->task.graph), (size_t)trainer_members(trainer) * sizeof(float));
    return trainer->result.values || fail_memory(error);
}

Trainer *trainer_start(Device *device, const TrainingTask *task, Error *error) {
    Trainer *trainer = trainer_create(device, task, 0, error);
    if (trainer && trainer_open_fold(trainer, error))
        return trainer;
    trainer_free(trainer);
    return NULL;
}

static bool all_finite(const float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

/* Notes the best epoch so far, or that the training has diverged. */
static bool note_epoch(Trainer *trainer, Scores validation, Error *error) {
    Session *session = &trainer->session;
    FoldProgress *fold = &trainer->fold;
    size_t count = graph_value_count(trainer->task.graph);
    bool best = validation.cost < fold->best.cost;
    if (!fold->number)
        json_array_append_new(trainer->result.curve, json_from_number(validation.cost));
    if (best && !session->backend->read_values(session->network, session->values, error))
        return false;
    /* A ReLU can hide a broken weight from the loss. */
    if (!isfinite(validation.cost) || (best && !all_finite(session->values, count))) {
        trainer->result.status = STATUS_DIVERGED;
    } else if (best) {
        fold->best = validation;
        fold->best_epoch = fold->epochs;
        if (!fold->number)
            memcpy(trainer->result.values, session->values, count * sizeof(float));
    }
    return true;
}

/* Whether the epoch that has just ended with this cost is the fold's last. If so, the result learns why. */
static bool is_last_epoch(Trainer *trainer, double cost) {
    const Training *training = &trainer->task.training;
    const FoldProgress *fold = &trainer->fold;
    const Pace *pace = &trainer->session.pace;
    bool out_of_patience = fold->epochs > fold->best_epoch && fold->epochs - fold->best_epoch == training->patience;
    if (trainer->result.status == STATUS_DIVERGED || out_of_patience)
        return true;
    if (training->prunes && !fold->number && fold->epochs == training->epochs / 2 && cost > training->prune_above) {
        trainer->result.status = STATUS_PRUNED;
        return true;
    }
    trainer->result.shortened |= !pace->steps_left && pace_is_shortened(pace);
    return !pace->steps_left;
}

/* By what the best weights give for the validation examples, which a refit is about to learn. */
static bool calibrate_best(Trainer *trainer, Error *error) {
    Session *session = &trainer->session;
    const Dataset alarmed = data_of(trainer), *data = &alarmed;
    Trained *result = &trainer->result;
    Split split = session->fold.validation;
    if (head_of(data->task.head)->choose_thresholds)
        return thresholds_set(session, &data->task, result->values, &result->alarm, error);
    bool has_alarm = watch_of(trainer) != WATCH_NOTHING;
    if (!has_alarm && !temperature_applies(&data->task))
        return true;
    if (!has_alarm && split.count > MOST_CALIBRATING_EXAMPLES)
        split.count = MOST_CALIBRATING_EXAMPLES;
    HeldOut held_out = {0};
    float *outputs = held_out_add(&held_out, &data->task, split, error);
    bool ok = outputs && session->backend->write_values(session->network, result->values, error) &&
              session->backend->infer(session->network, split.rows, split.count, outputs, error) &&
              (!has_alarm || held_out_set_alarm(&held_out, data, &result->alarm, error));
    if (ok && !has_alarm)
        result->logit_scale = temperature_fit(&held_out, data);
    held_out_free(&held_out);
    return ok;
}

static bool add_fold_to_result(Trainer *trainer, Error *error) {
    Trained *result = &trainer->result;
    FoldProgress *fold = &trainer->fold;
    const Session *session = &trainer->session;
    /* The session has the best values only as long as no resume came between. */
    bool has_values = !fold->number || fold->best_epoch == fold->epochs;
    if (trainer->task.gives_model && !fold->number && result->status == STATUS_TRAINED &&
        !calibrate_best(trainer, error))
        return false;
    Dataset data = data_of(trainer);
    /* Hours of stream would take longer in int8 than the training has. */
    if (trainer->task.training.int8 && result->status == STATUS_TRAINED && has_values &&
        watch_of(trainer) != WATCH_STREAM &&
        !evaluate_int8(trainer->task.graph, fold->number ? session->values : result->values, &data,
                       &trainer->task.training, session->fold.validation, &fold->best, error))
        return false;
    double share = 1 / (double)++trainer->scored_folds;
    result->validation.cost += share * (fold->best.cost - result->validation.cost);
    result->validation.score += share * (fold->best.score - result->validation.score);
    if (!fold->number) {
        result->epochs = fold->epochs;
        result->best_epoch = fold->best_epoch;
    }
    return true;
}

/* Each further fold would cost a start, a step and a validation, however little time it has. */
static bool is_overdue(const Trainer *trainer) {
    double seconds = trainer->task.training.seconds;
    return seconds >= 0 && clock_seconds() >= trainer->started_at + seconds;
}

/* A member that had no time, or that came out unsound, is replaced by the one before it. */
static void repeat_member(const Trainer *trainer, int64_t member) {
    if (member < 1)
        return;
    float *from = values_of_member(trainer, member - 1), *to = values_of_member(trainer, member);
    memcpy(to, from, (size_t)(to - from) * sizeof *to);
}

/* By the pooled folds, if there were any. */
static bool calibrate(Trainer *trainer, Error *error) {
    Trained *result = &trainer->result;
    Dataset data = data_of(trainer);
    if (result->status != STATUS_TRAINED)
        return true;
    if (!temperature_applies(&data.task))
        return !result->held_out.rows.size || watch_of(trainer) == WATCH_NOTHING ||
               held_out_set_alarm(&result->held_out, &data, &result->alarm, error);
    if (result->held_out.rows.size)
        result->logit_scale = temperature_fit(&result->held_out, &data);
    result->logit_scale = result->logit_scale > 0 ? result->logit_scale : trainer->task.logit_scale;
    for (int member = 0; trainer->task.gives_model && result->logit_scale > 0 && member < trainer_members(trainer);
         member++)
        temperature_apply(trainer->task.graph, result->logit_scale, values_of_member(trainer, member));
    return true;
}

static bool finish(Trainer *trainer, Error *error) {
    const Graph *graph = trainer->task.graph;
    int members = trainer_members(trainer);
    trainer->finished = true;
    for (int64_t member = trainer->fold.number + 1 - trainer->task.training.folds; member < members; member++)
        repeat_member(trainer, member);
    if (!calibrate(trainer, error))
        return false;
    float *joined = calloc(ensemble_value_count(graph, members), sizeof *joined);
    if (!joined)
        return fail_memory(error);
    ensemble_join(graph, members, trainer->result.values, joined);
    free(trainer->result.values);
    trainer->result.values = joined;
    return true;
}

static bool next_fold(Trainer *trainer, Error *error) {
    session_close(&trainer->session);
    while (!trainer->session.network && trainer->result.status == STATUS_TRAINED &&
           trainer->fold.number + 1 < trainer_fold_count(trainer)) {
        if (is_overdue(trainer)) {
            trainer->result.shortened = true;
            break;
        }
        trainer->fold = (FoldProgress){.number = trainer->fold.number + 1,
                                       .started = clock_seconds() - trainer->started_at,
                                       .best.cost = INFINITY};
        if (!trainer_open_fold(trainer, error))
            return false;
    }
    return trainer->session.network || finish(trainer, error);
}

static bool read_values(Trainer *trainer, double loss, bool *finite, Error *error) {
    Session *session = &trainer->session;
    if (!session->backend->read_values(session->network, session->values, error))
        return false;
    *finite = isfinite(loss) && all_finite(session->values, graph_value_count(trainer->task.graph));
    return true;
}

static void keep_values(Trainer *trainer, int64_t member) {
    memcpy(values_of_member(trainer, member), trainer->session.values,
           graph_value_count(trainer->task.graph) * sizeof(float));
}

/* Unless it is sound, the first training's values stay, if there was one. */
static bool end_refit(Trainer *trainer, double loss, Error *error) {
    Session *session = &trainer->session;
    Trained *result = &trainer->result;
    const Training *training = &trainer->task.training;
    int64_t member = trainer->fold.number - training->folds;
    Scores seen;
    bool sound;
    if (!read_values(trainer, loss, &sound, error) || (!keeps_last(trainer) && !validate(trainer, &seen, error)))
        return false;
    if (training->folds)
        sound &= refit_is_long_enough(&session->pace) && (keeps_last(trainer) || refit_fits(result, seen.cost));
    if (sound)
        keep_values(trainer, member);
    else
        repeat_member(trainer, member);
    result->refitted |= sound && training->refit;
    if (!training->folds) {
        result->shortened |= pace_is_shortened(&session->pace);
        result->epochs = result->best_epoch = member ? result->epochs : trainer->fold.epochs;
        result->status = sound || member ? STATUS_TRAINED : STATUS_DIVERGED;
    }
    return next_fold(trainer, error);
}

/* Adds what the last weights give for the fold's validation examples to the others', and scores them all. Maps are too
 * large to hold, and have one fold. */
static bool pool_fold(Trainer *trainer, Error *error) {
    const Session *session = &trainer->session;
    const Dataset alarmed = data_of(trainer), *data = &alarmed;
    const Training *training = &trainer->task.training;
    Trained *result = &trainer->result;
    Split split = session->fold.validation;
    if (graph_gives_map(trainer->task.graph))
        return validate(trainer, &result->validation, error) &&
               (!trainer->task.gives_model || calibrate_best(trainer, error));
    float *outputs = held_out_add(&result->held_out, &data->task, split, error);
    return outputs &&
           (training->int8 ? infer_as_int8(trainer->task.graph, session->values, data, split, outputs, error)
                           : session->backend->infer(session->network, split.rows, split.count, outputs, error)) &&
           held_out_score(&result->held_out, data, training, &result->validation, error);
}

static bool end_pooled_fold(Trainer *trainer, double loss, TrainingProgress *progress, Error *error) {
    const Training *training = &trainer->task.training;
    Trained *result = &trainer->result;
    bool finite;
    bool fits_mixture = watch_of(trainer) == WATCH_NORMALITY;
    if (!read_values(trainer, loss, &finite, error) ||
        (finite && fits_mixture && !mixture_layer_fit(&trainer->session, &result->alarm, &finite, error)))
        return false;
    if (!trainer->fold.number) {
        result->epochs = result->best_epoch = trainer->fold.epochs;
        keep_values(trainer, 0);
    }
    if (finite && !pool_fold(trainer, error))
        return false;
    progress->validation = result->validation;
    progress->validated = finite;
    result->shortened |= pace_is_shortened(&trainer->session.pace);
    if (!finite || !isfinite(result->validation.cost)) {
        result->status = STATUS_DIVERGED;
    } else if (++trainer->scored_folds == training->folds / 2) {
        result->halfway_cost = result->validation.cost;
        result->status =
            training->prunes && result->halfway_cost > training->prune_above ? STATUS_PRUNED : STATUS_TRAINED;
    }
    return next_fold(trainer, error);
}

static bool end_epoch(Trainer *trainer, double loss, TrainingProgress *progress, Error *error) {
    Session *session = &trainer->session;
    session->step_in_epoch = 0;
    bool goes_on = session->pace.steps_left && isfinite(loss);
    if (is_refitting(trainer))
        return goes_on || end_refit(trainer, loss, error);
    if (keeps_last(trainer))
        return goes_on || end_pooled_fold(trainer, loss, progress, error);
    progress->validation.cost = NAN;
    progress->validated = isfinite(loss);
    double start = clock_seconds();
    if (progress->validated && !validate(trainer, &progress->validation, error))
        return false;
    if (goes_on && !mining_renew(session, error))
        return false;
    session->pace.validation_seconds = clock_seconds() - start;
    return note_epoch(trainer, progress->validation, error) &&
           (!is_last_epoch(trainer, progress->validation.cost) ||
            (add_fold_to_result(trainer, error) && next_fold(trainer, error)));
}

bool trainer_advance(Trainer *trainer, TrainingProgress *progress, Error *error) {
    Session *session = &trainer->session;
    const Pace *pace = &session->pace;
    if (!session->step_in_epoch) {
        session_start_epoch(session);
        trainer->fold.epochs++;
    }
    double loss;
    if (!session_take_steps(session, session->steps_per_call, &loss, error))
        return false;
    double folds_done = (double)trainer->fold.number + pace->position / (double)pace->planned_steps;
    *progress =
        (TrainingProgress){.epoch = trainer->fold.epochs, .done = folds_done / (double)trainer_fold_count(trainer)};
    bool goes_on = session->step_in_epoch < pace->steps_per_epoch && pace->steps_left && isfinite(loss);
    bool ok = goes_on || end_epoch(trainer, loss, progress, error);
    progress->finished = trainer->finished;
    return ok;
}

const Trained *trainer_result(const Trainer *trainer) {
    return &trainer->result;
}

Model trained_model(const Trained *trained, const Graph *whole, const Dataset *trained_on, Dataset *data) {
    *data = *trained_on;
    data->task.alarm = trained->alarm;
    return (Model){.graph = (Graph *)whole, .values = trained->values, .task.task = data->task};
}

void trainer_free(Trainer *trainer) {
    if (!trainer)
        return;
    session_close(&trainer->session);
    held_out_free(&trainer->result.held_out);
    json_decref(trainer->result.curve);
    free(trainer->result.values);
    free(trainer);
}
