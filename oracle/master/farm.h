/* The master's view of all workers, its own and those of other ranks. */
#pragma once

#include "oracle/rank/pool.h"
#include "oracle/rank/world.h"

#include <signal.h>

/* Where a worker runs. */
typedef struct {
    int rank, node, threads; /* `threads` is the rank's share of cores */
    int device, devices;     /* its place among the rank's GPUs; without any, 0 of 1 */
} Location;

/* Starts zeroed but for the first three members, and must not move. */
typedef struct {
    World *world; /* NULL when alone */
    const Notifier *notifier;
    const volatile sig_atomic_t *interrupted;
    Site site;
    json_t *hellos, *plans;
    Location *locations; /* by worker */
    int workers;
    Pool pool;
    Inbox inbox;
    double heard_at;
    double due_at; /* on the clock: from then on, workers that all stand still are given up; 0 for never */
    double still_seconds, earlier_still_seconds; /* waited since the last sign of life, and in such spells before */
    bool stopped, in_order;                      /* the second if all ranks answered the stop */
} Farm;

/* With `site.settings` loaded: has every rank find its devices and load the data, checks that they agree, and plans
 * the workers. Starts none. An error on another rank names that rank. */
bool farm_prepare(Farm *farm, const char *data_path, Error *error);
/* Starts all workers, and returns when all are ready. */
bool farm_start(Farm *farm, Error *error);
/* Sends a "job" or "answers" to the rank of its worker. `attachment` may be NULL. */
bool farm_send(Farm *farm, json_t *body, const Buffer *attachment, Error *error);
/* Has a worker drop its job. No report follows. */
bool farm_cancel(Farm *farm, int worker, Error *error);
/* Waits until the inbox has messages, one of `extra` is ready, or the time is up. Fails as interrupted if the
 * workers are given up. */
bool farm_wait(Farm *farm, double seconds, struct pollfd *extra, size_t extra_count, Error *error);
/* How long it has waited for workers that all stood still. */
double farm_lost_seconds(const Farm *farm);
/* For the journal: a list with each rank's host, devices and workers. */
json_t *farm_describe(const Farm *farm);
/* Ends the workers of all ranks. Their last reports and checkpoints stay in the inbox. */
void farm_stop(Farm *farm);
/* The most that one rank gets, if so many trainings are spread evenly. */
int farm_sharers(const Farm *farm, int trainings);
/* Also leaves the world. That may wait for other ranks, so store what matters first. */
void farm_free(Farm *farm);
