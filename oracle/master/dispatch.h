/* Hands the next piece of work to whichever worker is free, and retries what failed. */
#pragma once

#include "oracle/master/checkpoints.h"
#include "oracle/master/health.h"

/* What `oracle.timeout` = "auto" means for our trainer, which reports every second or so. */
#define OUR_SILENCE_SECONDS 600.0

/* Of a worker that leads a shared training. Times are on the clock. */
typedef struct {
    int helpers;
    double began, heard_at, longest_silence;
    double waits_until; /* for the answers of this round; 0 while it does not wait */
    Buffer answers;
} Lead;

/* Of a worker that is lent to such a leader. */
typedef struct {
    bool lent;
    int leader;
    bool in_hand, awaited; /* it has a part, and that is of the present round */
    double workers;        /* see dispatcher_workers_taken */
    int misses;            /* of rounds, in a row */
    bool has_missed;
    double rests_until;
} Help;

typedef struct {
    Work *work; /* NULL unless the worker has some of its own */
    int64_t order;
    double since, stored_at;
    bool advanced;   /* a new checkpoint has come of it */
    Buffer unstored; /* its latest checkpoint, if that is not on the disk */
    Lead lead;
    Help help;
} Assignment;

static inline bool assignment_is_free(const Assignment *assignment) {
    return !assignment->work && !assignment->help.lent;
}

typedef struct {
    Farm *farm;
    Health health;
    Checkpoints checkpoints; /* the caller opens them, and removes that of finished work once it is recorded */
    Queue queue;
    Work **retries;
    size_t retry_count, retry_capacity;
    Assignment *assignments; /* by worker */
    int busy;
    int64_t orders;
    double longest_seconds; /* of a trial that was trained */
    double busy_seconds;    /* that workers spent on trials, since the caller last zeroed it */
    double helped_seconds;  /* likewise, on parts of shared trainings */
} Dispatcher;

/* Free it whatever this returns. */
bool dispatcher_open(Dispatcher *dispatcher, Farm *farm, Error *error);
/* Gives work to all free workers. `run_seconds` is noted as its start. */
bool dispatcher_fill(Dispatcher *dispatcher, double run_seconds, Error *error);
/* Takes in a "report". If that finishes its work, `*finished` is the work, which the caller then owns. */
bool dispatcher_take_report(Dispatcher *dispatcher, const json_t *body, Work **finished, Error *error);
/* Takes in a "checkpoint". */
bool dispatcher_take_checkpoint(Dispatcher *dispatcher, Message *message, Error *error);
/* Stores the checkpoints that are only in memory. For when the run ends early. */
bool dispatcher_store_checkpoints(Dispatcher *dispatcher, Error *error);
/* Drops all work, in hand or waiting, with its checkpoints, after showing each piece to `dropped`. */
bool dispatcher_cancel(Dispatcher *dispatcher, void (*dropped)(void *context, const Work *work), void *context,
                       Error *error);
void dispatcher_free(Dispatcher *dispatcher);

/* That of a message's worker; NULL if the message crossed the cancellation of its work. */
Assignment *dispatcher_assignment(const Dispatcher *dispatcher, const json_t *body);
/* Finalists and their helpers spread evenly over the ranks and their GPUs. They do not wait for work that takes one
 * thread, but start beside it. */
bool dispatcher_has_room(const Dispatcher *dispatcher, const Work *work, int worker);
int dispatcher_threads(const Dispatcher *dispatcher, const Work *work, int worker);
/* How many workers' cores, or shares of a GPU, this work takes there. */
double dispatcher_workers_taken(const Dispatcher *dispatcher, const Work *work, int worker);
/* Their sum over the work in hand, less the leaders that wait. */
double dispatcher_busy_workers(const Dispatcher *dispatcher);

static inline size_t dispatcher_open_work(const Dispatcher *dispatcher) {
    return dispatcher->queue.count + dispatcher->retry_count + (size_t)dispatcher->busy;
}
