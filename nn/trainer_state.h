/* What trainer.c advances, and trainer_state.c saves and loads. */
#pragma once

#include "nn/trainer.h"

/* How far the fold in hand has got. */
typedef struct {
    int64_t number; /* from 0 */
    double started; /* in seconds of the whole training */
    int64_t epochs, best_epoch;
    Scores best;
} FoldProgress;

struct Trainer {
    Device *device;
    TrainingTask task;
    TrainingTask fold_task; /* the same as the fold in hand has it */
    double started_at;      /* on the clock, as if it had never stopped */
    Session session;        /* closed once it is finished */
    FoldProgress fold;
    int64_t scored_folds;
    Trained result; /* of the folds that have ended; the curve and the values grow during the first */
    bool finished;
};

static inline int trainer_members(const Trainer *trainer) {
    return trainer->task.architecture ? trainer->task.architecture->copies + 1 : 1;
}

/* The scored folds are followed by one for the refit, or for each member. */
static inline int64_t trainer_fold_count(const Trainer *trainer) {
    int members = trainer_members(trainer);
    return trainer->task.training.folds + (members > 1 ? members : trainer->task.training.refit);
}

/* A trainer that has taken `seconds` so far, and has no session yet. */
Trainer *trainer_create(Device *device, const TrainingTask *task, double seconds, Error *error);
/* Opens the session of `trainer->fold`. It stays closed if that fold has nothing to validate on. */
bool trainer_open_fold(Trainer *trainer, Error *error);
