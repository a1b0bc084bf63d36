/* The one training loop. */
#pragma once

#include "nn/evaluation.h"
#include "run/status.h"

typedef struct {
    int64_t epoch;                /* from 1 */
    double done;                  /* the share of the schedule */
    const Evaluation *validation; /* at the end of an epoch, else NULL */
} TrainingProgress;

typedef struct {
    const Graph *graph;
    Training training; /* with its precision settled */
    uint32_t seed;
    int threads;
    int64_t memory_bytes; /* or UNSET */
    /* Called at short intervals, if not NULL. Returning false ends the training with ERROR_INTERRUPTED. */
    bool (*progress)(void *context, const TrainingProgress *progress);
    void *context;
} TrainingTask;

typedef struct {
    Status status;         /* trained, pruned or diverged */
    Evaluation validation; /* at the best epoch */
    int64_t epochs, best_epoch;
    bool shortened; /* to meet `training.seconds` */
    json_t *curve;  /* the validation cost after each epoch */
    float *values;  /* of the best epoch */
} Trained;

/* An epoch is a fresh shuffle of the examples, less those that do not fill a last batch.
 * A cross-validation gives the mean scores of its folds, and the values of the first.
 * Free the result whatever this returns. */
bool train(Device *device, const TrainingTask *task, Trained *trained, Error *error);
void trained_free(Trained *trained);

/* Scores stored values on the test split, in fp32: "test_accuracy", "balanced_accuracy" and "confusion". */
json_t *test_values(Device *device, const Graph *graph, const float *values, int threads, Error *error);

typedef struct {
    double images_per_second, memory_bytes;
    const char *method; /* the network's */
} Timing;

/* Times whole steps for about `seconds`, by their median. */
bool time_steps(Device *device, const TrainingTask *task, double seconds, Timing *timing, Error *error);
