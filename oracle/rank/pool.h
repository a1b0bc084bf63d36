/* The workers of one rank. */
#pragma once

#include "oracle/rank/site.h"
#include "oracle/worker/worker.h"

enum { MOST_EXTRA_WATCHES = 2 };
/* The time between two "alive" messages of a pool whose workers get on. */
#define ALIVE_SECONDS 0.5

typedef struct {
    Supervisor supervisor;
    Path trainer;
    const json_t *earlier_models; /* the site's: a job names its "start", and gets this rank's path of it */
    Worker *workers;
    struct pollfd *watches;
    int count;
    double looked_at, work_seconds; /* when their processor times were last added up, and to what */
    double woke_at;                 /* from the latest wait */
} Pool;

/* Starts the workers of a "plan" message. The pool borrows the site and the outbox, and must not move.
 * Close it whatever this returns. */
bool pool_open(Pool *pool, const Site *site, const json_t *plan, Inbox *outbox, Error *error);
/* Whether all have started. Fails, with what it said, if one refused to. */
bool pool_check_ready(const Pool *pool, bool *ready, Error *error);
/* Carries out a "job" or a "cancel", and takes what the message owns. */
bool pool_obey(Pool *pool, Message message, Error *error);
/* Sleeps until something happens to a worker or one of `extra`, a signal comes, or the time is up. */
bool pool_wait(Pool *pool, double seconds, struct pollfd *extra, size_t extra_count, Error *error);
/* Trainings in hand get a moment to save, and their checkpoints go to the outbox. No process of the pool's is left
 * after this. Accepts a zeroed pool. */
void pool_close(Pool *pool);
