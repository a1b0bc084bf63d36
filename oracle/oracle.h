/* The oracle: submit candidates, then wait for any answer. Nothing moves between calls but the workers. */
#pragma once

#include "data/options.h"
#include "oracle/rank/world.h"
#include "run/config.h"
#include "run/history.h"

#include <poll.h>
#include <signal.h>

typedef struct Oracle Oracle;

typedef struct {
    ConfigRequest config; /* its `folder` is the run folder */
    const char *data;     /* may be NULL with `oracle.command` */
    Arrays arrays;        /* as in DataOptions; only without a world */
    World *world;         /* NULL when alone; the oracle leaves it when it closes */
    Notifier notifier;
    const json_t *warnings;                   /* that the caller has already given, for the journal; may be NULL */
    const volatile sig_atomic_t *interrupted; /* may be NULL */
    bool needs_budget; /* it keeps to `search.time`, and a run without a budget gets ten minutes */
} OracleRequest;

/* Loads settings and data on every rank and checks them, without touching the folder.
 * Close `*made` whatever this returns. */
bool oracle_prepare(Oracle **made, const OracleRequest *request, Error *error);
/* Opens the folder and starts the workers. The run's time counts from `started_at`, on the clock. */
bool oracle_start(Oracle *oracle, const char *folder, double started_at, Error *error);
/* `error` says why it ends, or is NULL. Unfinished work is dropped. Accepts a NULL oracle. */
void oracle_close(Oracle *oracle, const Error *error);

/* ---- What a prepared oracle has to work with ---- */

typedef struct {
    int workers;
    bool on_gpus;
    double speed;         /* of one worker, as in run/cost.h */
    int64_t memory_bytes; /* that a worker of the first rank may use */
    const json_t *plans;  /* for each rank, its "workers", its "threads", and on GPUs its list of "devices" */
} Resources;

Resources oracle_resources(const Oracle *oracle);
/* How many cores a worker gets, if so many share them all. */
double oracle_threads_each(const Oracle *oracle, int peers);
const Settings *oracle_settings(const Oracle *oracle);
const Space *oracle_space(const Oracle *oracle);
/* Empty if a user's worker reads the data itself. */
const Dataset *oracle_data(const Oracle *oracle);
/* Of the data as the run first read it. */
const char *oracle_first_fingerprint(const Oracle *oracle);
/* The warnings that it is told also go to the journal. */
const Notifier *oracle_notifier(const Oracle *oracle);

/* ---- Work ---- */

/* What a piece of work gets of the cluster. Zeroed, it is one worker with one thread. */
typedef struct {
    int peers;             /* how many workers share all cores or GPUs evenly, this one among them */
    int members;           /* the most workers that share a training */
    double within_seconds; /* if positive, a final training ends so long from now, however late it starts */
} Allotment;

typedef struct {
    int64_t trial;
    Training training;
    int members;  /* of its model, if there are several */
    double merit; /* of one that is not scored, which gets the cost of its trial */
} FinalRequest;

/* One batch of `count` vectors of finite genes. Their tickets count up from `first_ticket`. */
bool oracle_submit(Oracle *oracle, const double *genes, size_t count, uint64_t first_ticket, Error *error);
/* An architecture that passes the check, whether or not the space holds it. The check gives it its view: see
 * space_adopt. What neither that nor `choices`, which may be NULL, says is as usual. */
bool oracle_check_architecture(const Oracle *oracle, Architecture *architecture, json_t *choices, Error *error);
bool oracle_submit_architecture(Oracle *oracle, const Architecture *architecture, json_t *choices, uint64_t ticket,
                                Error *error);
/* A longer training of a finished trial. The answer comes from the journal if that has it. */
bool oracle_submit_promotion(Oracle *oracle, int64_t trial, int rung, uint64_t ticket, Error *error);
/* Takes up the trials that an earlier start left with a checkpoint, under their old numbers. All get this ticket. */
bool oracle_resume_trials(Oracle *oracle, uint64_t ticket, Error *error);
/* No answer follows the next four: the history gets the results. This one queues all failed trials and promotions. */
bool oracle_retry_failed(Oracle *oracle, Error *error);
/* One that is under way goes on from its checkpoint. One with peers waits for all that was submitted before it. */
bool oracle_submit_final(Oracle *oracle, FinalRequest request, Allotment allotment, Error *error);
bool oracle_submit_test(Oracle *oracle, const Final *final, Allotment allotment, Error *error);
/* It is stopped if it takes much longer than `seconds`. */
bool oracle_submit_baseline(Oracle *oracle, BaselineKind kind, double seconds, Error *error);
/* Drops all unfinished work and all answers. */
bool oracle_cancel(Oracle *oracle, Error *error);

typedef struct {
    uint64_t ticket;
    bool refused; /* it would need a trial past `most_trials`, so it has no result */
    bool cached;  /* an earlier candidate, or an earlier process, had it trained */
    Status status;
    double cost;
    int64_t trial; /* 0 if the screen found it infeasible */
} Answer;

/* Keeps the workers busy, and waits up to `seconds` for news or for one of `extra`. It may return sooner. */
bool oracle_work(Oracle *oracle, double seconds, struct pollfd *extra, size_t extra_count, Error *error);
/* Takes an answer that is ready. */
bool oracle_take(Oracle *oracle, Answer *answer);
/* How many trainings are waiting or in hand. */
size_t oracle_open_work(const Oracle *oracle);
/* Whether there are none, and no answer is left to take. */
bool oracle_is_idle(const Oracle *oracle);
/* Whether a worker would soon be idle without another candidate. */
bool oracle_wants_work(const Oracle *oracle);

/* ---- For a search that drives it ---- */

typedef struct {
    int64_t most_trials; /* a candidate that needs one more is refused, and so are all after it */
    bool replays;        /* the search starts over, so its proposals are counted from the first again */
    /* Has the last word on a new trial's training. May be NULL. */
    void (*adjust)(void *context, const Trial *trial, Training *training);
    void *context;
} Steering;

void oracle_begin_search(Oracle *oracle, Steering steering);
/* From here on, idle workers do not count against the utilization. */
void oracle_end_search(Oracle *oracle);

/* ---- How a started run stands ---- */

typedef struct {
    double seconds;                      /* into the run, across restarts, less what earlier starts lost */
    double lost_seconds;                 /* by this start, to workers that all stood still */
    double utilization, run_utilization; /* of the search, and of the whole run */
    int active_workers;                  /* those that are not retired */
    int64_t proposals;                   /* candidates so far, the infeasible and the repeated among them */
    int64_t stale_proposals;             /* those since the last one that was new */
    int64_t trials;                      /* finished or not */
    bool out_of_trials;                  /* a candidate has been refused */
    int64_t final_epoch;                 /* the latest that a finalist reported; 0 before that */
    double final_share;                  /* of its training that is done */
    const char *last_failure;            /* its cause and the worker's last words; empty without one */
} Progress;

Progress oracle_progress(const Oracle *oracle);
const History *oracle_history(const Oracle *oracle);
/* The run's list as it stands, for result.json. */
json_t *oracle_sum_up_warnings(Oracle *oracle);
/* Whether the trial's final training has a checkpoint to go on from. */
bool oracle_final_is_under_way(const Oracle *oracle, int64_t trial);
/* A stored event in full. */
json_t *oracle_event(const Oracle *oracle, JournalPlace place, Error *error);
/* Stamps an event with the time and appends it to the journal. Takes the reference. */
bool oracle_record(Oracle *oracle, json_t *event, Error *error);
const char *oracle_folder(const Oracle *oracle);
/* Fails if another run has taken the folder over. Ask before writing there. */
bool oracle_holds_folder(const Oracle *oracle, Error *error);
