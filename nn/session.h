/* A network on its device, with what it takes to feed it: one fold of a training. */
#pragma once

#include "base/random.h"
#include "encoding/architecture.h"
#include "nn/backend.h"
#include "nn/folds.h"
#include "nn/pace.h"

typedef struct {
    const Architecture *architecture; /* it has the count of members, and a checkpoint names it; may be NULL */
    const Graph *graph;               /* of one member */
    const float *first_values;        /* or NULL, to draw them from the seed */
    const float *given_values;        /* or NULL. Those that are not NaN replace drawn ones, in every fold */
    Training training;                /* with its precision settled */
    uint32_t seed;
    int threads;
    int64_t memory_bytes; /* or UNSET */
    bool gives_model;     /* so its probabilities are calibrated, or its alarm is set */
    double logit_scale;   /* for that, where it holds no examples out; 0 for none */
} TrainingTask;

/* What makes a network's steps slower than they should be. */
typedef struct {
    int fallbacks;
    char capture_failure[256]; /* empty if there is none */
} SlowPaths;

typedef struct {
    const TrainingTask *task;
    const Backend *backend;
    Graph *graph; /* the task's, with the dropout of its recipe */
    Network *network;
    Fold fold;       /* cut down to what the task asks for */
    uint32_t *rows;  /* those of one call to the back end */
    uint32_t *order; /* the training examples, as this epoch takes them */
    size_t batch;
    Random shuffle;
    Pace pace;
    int64_t step_in_epoch;
    Step *steps;
    int64_t steps_per_call; /* that keeps the device busy, and still lets the caller watch the clock */
    float *values;          /* room for the network's */
} Session;

/* Gives the network its first values. Takes what the fold owns, and borrows the task. `deadline` is on the clock, or
 * INFINITY. Close it whatever this returns. */
bool session_open(Session *session, Device *device, const TrainingTask *task, Fold fold, double deadline, Error *error);
/* Accepts a zeroed one. */
void session_close(Session *session);
/* Draws a new order. An epoch leaves out the examples that do not fill a last batch. */
void session_start_epoch(Session *session);
/* Takes up to `most` steps, fewer if the epoch or the schedule ends, and gives their mean loss. */
bool session_take_steps(Session *session, int64_t most, double *loss, Error *error);
SlowPaths session_slow_paths(const Session *session);

/* Sets "fallbacks" and "capture_failure", each only if there is one. */
void slow_paths_add_to(const SlowPaths *slow_paths, json_t *object);
