/* What a run folder says, read without disturbing the run. */
#pragma once

#include "run/journal.h"
#include "run/status.h"

/* A trial's first evaluation, and how far it went after that. */
typedef struct {
    int64_t number; /* 0 in a gap */
    Status status;
    double cost, accuracy, ended; /* `accuracy` is NaN if unknown */
    int64_t parameters, macs;
    int rung; /* the highest on which it was trained */
    double rung_cost, rung_accuracy;
    bool finalist;
    JournalPlace place;
} TrialRecord;

typedef enum { SPELL_TRIAL, SPELL_PRUNED, SPELL_PROMOTION, SPELL_FINAL, SPELL_FAILED, SPELL_KINDS } SpellKind;

/* A worker's time on one training. */
typedef struct {
    SpellKind kind;
    int64_t worker;
    double started, seconds;
} Spell;

/* Starts zeroed. */
typedef struct {
    Path folder;
    Journal journal;
    json_t *config, *result;       /* the result is NULL unless the run is finished */
    json_t *start, *stop;          /* the latest events of these kinds; a start clears the stop */
    json_t *finals;                /* a list of their events */
    json_t *infeasible, *failures; /* counts by reason */
    TrialRecord *trials;           /* trial n is at n - 1 */
    Spell *spells;
    size_t trial_end, trial_capacity, spell_count, spell_capacity;
    int64_t finished, repeated, promotions, workers, status_counts[STATUS_COUNT];
    double seconds, busy_seconds, offered_seconds;
    const char *state; /* running, finished, interrupted, failed or killed */
} RunRecord;

/* Reads what is new since the last call. The run's own process says `just_finished`. Free the record in any case. */
bool record_update(RunRecord *record, const char *folder, bool just_finished, Error *error);
void record_free(RunRecord *record);

/* The trained trials, those that climbed higher first, and then by cost. The caller frees the list. */
const TrialRecord **record_ranking(const RunRecord *record, size_t *count);
/* The event of the winner's longest training, or without a result that of the best trial. NULL if
 * there is none. */
json_t *record_winner(const RunRecord *record);
double record_utilization(const RunRecord *record);
/* Appends an event's layers in short, such as "conv 32, max_pool". */
void record_add_layers(Buffer *out, const json_t *event);
