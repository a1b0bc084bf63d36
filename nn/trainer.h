/* A training is a state that its caller advances, and may save at any point in between:
 *
 *     Trainer *trainer = saved ? trainer_load(...) : trainer_start(...);
 *     for (TrainingProgress progress = {0}; !progress.finished;)
 *         trainer_advance(trainer, &progress, error);
 *
 * One that is saved and loaded ends with the same bits as one that is not, unless `training.seconds` hurries it. */
#pragma once

#include "model/model.h"
#include "nn/held_out.h"
#include "nn/timing.h"
#include "run/checkpoint.h"
#include "run/status.h"

typedef struct Trainer Trainer;

typedef struct {
    int64_t epoch;  /* from 1, within the fold */
    double done;    /* the share of the whole schedule */
    bool validated; /* an epoch has just ended, with the next as its scores */
    Scores validation;
    bool finished;
} TrainingProgress;

/* Of a cross-validation, the epochs, curve and values are the first fold's. With KEEP_BEST `validation` is the mean
 * over the folds. With KEEP_LAST it is of `held_out`, and there is no curve. */
typedef struct {
    Status status;     /* trained, pruned or diverged */
    Scores validation; /* of the weights that are kept; zeroed without folds */
    HeldOut held_out;
    double halfway_cost; /* of the first half of the pooled folds; else NaN */
    int64_t epochs, best_epoch;
    bool shortened;         /* to meet `training.seconds` */
    bool refitted;          /* `training.refit` gave the values; the scores are those from before */
    json_t *curve;          /* the validation cost after each epoch */
    float *values;          /* those that are kept, or of the refit; in the end, of the whole architecture */
    double resumed_seconds; /* what it had taken before it was loaded; they count toward `training.seconds` */
    SlowPaths slow_paths;
    double logit_scale; /* see nn/temperature.h; 0 if it was not measured. The values of a model have it already */
    Alarm alarm;        /* of a model */
} Trained;

/* The trainer copies the task, and borrows the device and what the task points to. */
Trainer *trainer_start(Device *device, const TrainingTask *task, Error *error);
/* Takes a fraction of a second's steps, and validates if they end an epoch. Not for a finished one. */
bool trainer_advance(Trainer *trainer, TrainingProgress *progress, Error *error);
/* Complete once it is finished. */
const Trained *trainer_result(const Trainer *trainer);
/* What a finished one has made, whose graph is `whole`. `*data` gets the training's with the model's task, to encode it
 * with. Both only borrow. */
Model trained_model(const Trained *trained, const Graph *whole, const Dataset *trained_on, Dataset *data);
/* Accepts NULL. */
void trainer_free(Trainer *trainer);

/* Writes a checkpoint into an empty buffer. Not for a finished one. */
bool trainer_save(Trainer *trainer, Buffer *out, Error *error);
/* The saved training may have had another limit of time or of pruning. The checkpoint of any other is ERROR_INPUT. */
Trainer *trainer_load(Device *device, const TrainingTask *task, const Checkpoint *checkpoint, Error *error);
