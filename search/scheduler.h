/* Schedules the trials: what the optimizer and the ladder want trained, and what they are told of the results.
 * When each of those happens is up to search/loop.c. */
#pragma once

#include "encoding/sampler.h"
#include "oracle/oracle.h"
#include "search/ladder.h"
#include "tlbo/optimizer.h"

/* Goes up with any change that gives other proposals for the same results. A run that another revision began is not
 * replayed: its results are taken as given. `tlbo` under preset `paper` never changes its proposals. */
enum { SEARCH_REVISION = 6 };

typedef enum { END_NOT_YET, END_TRIALS, END_CYCLES, END_TIME, END_NOTHING_NEW } Ending;

typedef struct {
    Oracle *oracle;
    Optimizer *optimizer;
    Ladder ladder;
    int64_t seeds;        /* the first so many trials are not pruned, since the smaller models come from them */
    size_t seeds_first;   /* how many of the next candidates go ahead of their batch */
    double largest_seed;  /* its size, as the ranking counts it */
    uint64_t safe_design; /* the hash of the first seed, if the search may give it up only for a better one */
    double *genes;
    size_t gene_capacity;
    Ending ending; /* of the proposals; promotions may still follow */
} Scheduler;

/* What a call has submitted. */
typedef struct {
    bool taken;
    bool is_new; /* it is a candidate that had not been proposed before */
    uint64_t ticket;
} Move;

/* It must not move afterwards. Close it whatever this returns. */
bool scheduler_open(Scheduler *scheduler, Oracle *oracle, Sampler *sampler, Error *error);
void scheduler_close(Scheduler *scheduler);
/* Starts, or goes on from what the journal holds. */
bool scheduler_begin(Scheduler *scheduler, Error *error);

/* Stages repeat without one. */
static inline bool scheduler_has_window(const Scheduler *scheduler) {
    return oracle_settings(scheduler->oracle)->search.window != UNSET && !scheduler->optimizer->staged;
}

/* Submits a promotion, if one is due that would take no more than `most_seconds`. */
bool scheduler_promote(Scheduler *scheduler, double most_seconds, Move *move, Error *error);
/* Submits the next candidate, or a whole stage, unless the optimizer waits or the proposals have ended. */
bool scheduler_propose(Scheduler *scheduler, Move *move, Error *error);
bool scheduler_tell(Scheduler *scheduler, Answer answer, Error *error);
/* Whether nothing is left to submit or to wait for. */
bool scheduler_is_over(const Scheduler *scheduler, double most_seconds);
