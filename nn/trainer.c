#include "nn/trainer_state.h"

#include "base/clock.h"
#include "nn/evaluation.h"
#include "nn/refit.h"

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
                         .result = {.status = STATUS_TRAINED, .curve = json_array(), .resumed_seconds = seconds}};
    if (trainer->task.training.folds < 1)
        trainer->task.training.folds = 1;
    return trainer;
}

/* A refit counts as one. */
static int64_t fold_count(const Trainer *trainer) {
    return trainer->task.training.folds + trainer->task.training.refit;
}

static bool is_refitting(const Trainer *trainer) {
    return trainer->fold.number == trainer->task.training.folds;
}

/* Weights that came with the task have been trained on what the other folds validate on, so those start without. */
static const TrainingTask *task_of_fold(Trainer *trainer) {
    TrainingTask *task = &trainer->fold_task;
    *task = trainer->task;
    if (is_refitting(trainer)) {
        task->training.epochs = refit_epochs(&trainer->task.training, &trainer->result);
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
    double started = trainer->fold.started, folds_left = (double)(fold_count(trainer) - trainer->fold.number);
    return training->seconds >= 0 ? trainer->started_at + started + (training->seconds - started) / folds_left
                                  : INFINITY;
}

bool trainer_open_fold(Trainer *trainer, Error *error) {
    Fold fold;
    bool ok = fold_of(trainer->device->data, trainer->fold.number, trainer->task.training.folds, &fold, error);
    if (!ok || !fold.validation.count) {
        free(fold.rows);
        return ok;
    }
    if (!session_open(&trainer->session, trainer->device, task_of_fold(trainer), fold, fold_deadline(trainer), error))
        return false;
    trainer->result.slow_paths = session_slow_paths(&trainer->session);
    /* Only now, so that a network past the limit of memory is refused before anything is allocated. */
    if (!trainer->result.values)
        trainer->result.values = calloc(graph_value_count(trainer->task.graph), sizeof(float));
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

static void add_fold_to_result(Trainer *trainer) {
    Trained *result = &trainer->result;
    const FoldProgress *fold = &trainer->fold;
    double share = 1 / (double)++trainer->scored_folds;
    result->validation.cost += share * (fold->best.cost - result->validation.cost);
    result->validation.score += share * (fold->best.score - result->validation.score);
    if (!fold->number) {
        result->epochs = fold->epochs;
        result->best_epoch = fold->best_epoch;
    }
}

/* Each further fold would cost a start, a step and a validation, however little time it has. */
static bool is_overdue(const Trainer *trainer) {
    double seconds = trainer->task.training.seconds;
    return seconds >= 0 && clock_seconds() >= trainer->started_at + seconds;
}

static bool next_fold(Trainer *trainer, Error *error) {
    add_fold_to_result(trainer);
    session_close(&trainer->session);
    while (!trainer->session.network && trainer->result.status == STATUS_TRAINED &&
           trainer->fold.number + 1 < fold_count(trainer)) {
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
    trainer->finished = !trainer->session.network;
    return true;
}

/* Unless it is sound, the first training's values stay. */
static bool end_refit(Trainer *trainer, Error *error) {
    Session *session = &trainer->session;
    Trained *result = &trainer->result;
    size_t count = graph_value_count(trainer->task.graph);
    Scores seen;
    if (!evaluate(session->network, &trainer->task.training, session->fold.validation, &seen, error) ||
        !session->backend->read_values(session->network, session->values, error))
        return false;
    result->refitted = refit_is_sound(result, &session->pace, seen.cost) && all_finite(session->values, count);
    if (result->refitted)
        memcpy(result->values, session->values, count * sizeof(float));
    session_close(session);
    trainer->finished = true;
    return true;
}

static bool end_epoch(Trainer *trainer, double loss, TrainingProgress *progress, Error *error) {
    Session *session = &trainer->session;
    session->step_in_epoch = 0;
    if (is_refitting(trainer))
        return (session->pace.steps_left && isfinite(loss)) || end_refit(trainer, error);
    progress->validation.cost = NAN;
    progress->validated = isfinite(loss);
    double start = clock_seconds();
    if (progress->validated &&
        !evaluate(session->network, &trainer->task.training, session->fold.validation, &progress->validation, error))
        return false;
    session->pace.validation_seconds = clock_seconds() - start;
    return note_epoch(trainer, progress->validation, error) &&
           (!is_last_epoch(trainer, progress->validation.cost) || next_fold(trainer, error));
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
    *progress = (TrainingProgress){.epoch = trainer->fold.epochs, .done = folds_done / (double)fold_count(trainer)};
    bool goes_on = session->step_in_epoch < pace->steps_per_epoch && pace->steps_left && isfinite(loss);
    bool ok = goes_on || end_epoch(trainer, loss, progress, error);
    progress->finished = trainer->finished;
    return ok;
}

const Trained *trainer_result(const Trainer *trainer) {
    return &trainer->result;
}

void trainer_free(Trainer *trainer) {
    if (!trainer)
        return;
    session_close(&trainer->session);
    json_decref(trainer->result.curve);
    free(trainer->result.values);
    free(trainer);
}
