/* The checkpoints of a run's unfinished trainings. Only the master touches them. */
#pragma once

#include "oracle/master/farm.h"
#include "oracle/master/queue.h"
#include "run/checkpoint.h"
#include "run/lease.h"

/* Which training. The worker checks that a checkpoint is really of its job. */
typedef struct {
    WorkKind kind;
    int64_t trial;
    int rung;
} CheckpointName;

/* A zeroed one stores nothing, and so does one for a user's workers. */
typedef struct {
    Path folder;
    Lease *lease;
    const Farm *farm;
    CheckpointName *names; /* of the trainings that have one; by trial after `checkpoints_open` */
    size_t count, capacity;
} Checkpoints;

static inline CheckpointName work_checkpoint(const Work *work) {
    return (CheckpointName){.kind = work->kind, .trial = work->trial, .rung = work->rung};
}

/* Finds those that earlier starts left. It borrows the lease and the farm. */
bool checkpoints_open(Checkpoints *checkpoints, const char *folder, Lease *lease, const Farm *farm, Error *error);
void checkpoints_free(Checkpoints *checkpoints);

/* For the dispatcher: the "checkpoint" of this work's order, or NULL for none. `start` gets what the work goes on
 * from, if anything. */
json_t *checkpoints_order(const Checkpoints *checkpoints, const Work *work, Checkpoint *start);
/* Stores what a worker sent. */
bool checkpoints_store(Checkpoints *checkpoints, CheckpointName name, const Buffer *bytes, Error *error);

bool checkpoints_has(const Checkpoints *checkpoints, CheckpointName name);
/* NULL if there is no whole checkpoint of that name. */
json_t *checkpoints_header(const Checkpoints *checkpoints, CheckpointName name);
/* Makes a final training that is planned for the time that is left the same training as an interrupted one: its
 * `seconds` gain those already spent, and automatic epochs are as they were. But if that one was shortened, and clearly
 * more time is left than it had in all, starting again gives the better model, and the checkpoint is removed. */
void checkpoints_continue_plan(Checkpoints *checkpoints, CheckpointName name, Training *training, int *members);

/* For a training that has ended or is dropped. */
void checkpoints_remove(Checkpoints *checkpoints, CheckpointName name);
/* Removes all. */
void checkpoints_clear(Checkpoints *checkpoints);
