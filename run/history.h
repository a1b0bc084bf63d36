/* What the journal says of a run. Only this file interprets events: for the run itself, for a resume, and for reports.
 */
#pragma once

#include "heads/head.h"
#include "run/baseline.h"
#include "run/journal.h"
#include "run/trial.h"

/* The training in full of one of the best trials. */
typedef struct {
    int64_t trial;
    Observation observation;
    double merit;           /* what finalists compare by: their cost, unless that is their trial's (search/pooled.h) */
    int64_t macs;           /* of all its members */
    double granted_seconds; /* if the training was shortened to fit them; else INFINITY */
    int64_t model;          /* the number of its file in finalists/; 0 without one */
    Label checksum;         /* of that file; empty if the event has none */
    JournalPlace test;      /* its "test" event; of size 0 before that */
} Final;

typedef enum { SPAN_TRIAL, SPAN_PRUNED, SPAN_PROMOTION, SPAN_FINAL, SPAN_BASELINE, SPAN_FAILED, SPAN_KINDS } SpanKind;

/* A worker's time on one training. */
typedef struct {
    SpanKind kind;
    int32_t worker;
    double started, seconds;
} BusySpan;

/* Of all workers together. */
typedef struct {
    double busy_seconds, offered_seconds;
} Usage;

static inline double usage_share(Usage usage) {
    return usage.offered_seconds > usage.busy_seconds ? usage.busy_seconds / usage.offered_seconds
                                                      : usage.busy_seconds > 0;
}

/* Makes up for the way short trainings flatter small networks. */
typedef struct {
    double power; /* `search.size_bonus` */
    /* No network gains by being larger, or one that is merely slow would outrank those that learn. 0 for no bound. */
    double most_size;
} SizeBonus;

/* Starts zeroed but for the bonus's power. Pointers into it last until the next event. */
typedef struct {
    SizeBonus size_bonus;
    HeadKind head;
    Trial *trials; /* trial n is at n - 1 */
    Final *finals;
    BusySpan *spans;
    JournalPlace baselines[BASELINE_COUNT]; /* of size 0 until that one has ended */
    size_t trial_end, trial_capacity, final_count, final_capacity, span_count, span_capacity;
    int64_t leader;     /* the first trial of the ranking; 0 while none is trained */
    int64_t safe_trial; /* the design that is given up only for one that is shown to be better; 0 if there is none */
    int64_t finished, repeated, promotions, workers, status_counts[STATUS_COUNT];
    json_t *infeasible, *failures; /* counts by reason; NULL while there are none */
    json_t *warnings;              /* see base/warnings.h */

    json_t *start, *stop; /* the latest events of these kinds; a start clears the stop */
    double seconds;       /* into the run, at the last event */
    double lost_seconds;  /* of those, to workers that stood still in starts that then did not finish */
    Usage search_usage, run_usage;
    int64_t proposals, screened_proposals; /* the most that any event, and that any "screened" event, has counted */

    int search_revision;    /* of the search that began the run; 0 if none did */
    bool depends_on_timing; /* some of its trials were chosen by what had happened to finish */
    bool retried;           /* some result has replaced a failure */
} History;

/* A JournalVisitor whose context is the History. Unknown kinds of event are passed over. */
bool history_take(void *history, const json_t *event, JournalPlace place, Error *error);
void history_free(History *history);

/* NULL unless a trial of this number has finished. */
const Trial *history_trial(const History *history, int64_t number);
/* Where a finalist's model lies in the run folder. */
Path history_model_name(int64_t model);
/* And what a pooled trial gave for the examples that it held out. */
Path history_held_out_name(int64_t trial);
/* A number that no finalist's model has. */
int64_t history_next_model(const History *history);
