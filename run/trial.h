/* A trial is a candidate that was trained. Each of its trainings is an observation of how good it is. */
#pragma once

#include "run/journal.h"
#include "run/status.h"

/* The first training is rung 0, and each promotion to the next rung trains for longer. */
enum { MOST_RUNGS = 6 };

/* The gist of a training; the rest is in its event. */
typedef struct {
    bool done;
    bool shortened; /* to fit the time, so it had less training than its rung stands for */
    Status status;
    double cost, score;    /* the score is that of the run's head; NaN if unknown */
    double halfway_cost;   /* after half its epochs; NaN if unknown */
    int64_t epochs, steps; /* the second is what its recipe asked for, or 0 */
    double seconds, ended; /* how long it took, and how far into the run it ended */
    JournalPlace place;
} Observation;

typedef struct {
    int64_t number;              /* from 1; 0 in a gap */
    uint64_t hash, architecture; /* of the whole candidate, and of its architecture; 0 if that cannot be read */
    int64_t parameters, macs;
    Observation first;
    Observation *promotions; /* NULL, or for the rungs from 1 to MOST_RUNGS - 1 */
    bool finalist;
    int most_members; /* that the limits allow a model of it, if its folds were pooled; else 0 */
} Trial;

/* NULL unless that training is done. */
static inline const Observation *trial_observation(const Trial *trial, int rung) {
    const Observation *seen = !rung ? &trial->first : trial->promotions ? &trial->promotions[rung - 1] : NULL;
    return seen && seen->done ? seen : NULL;
}

/* Whether it can be compared with the others of its rung. Accepts NULL. */
static inline bool observation_is_full(const Observation *seen) {
    return seen && seen->status == STATUS_TRAINED && !seen->shortened;
}

/* On how many rungs, from the first, it was trained in full. */
static inline int trial_full_rungs(const Trial *trial) {
    int rungs = 0;
    while (rungs < MOST_RUNGS && observation_is_full(trial_observation(trial, rungs)))
        rungs++;
    return rungs;
}

/* Its rungs then score on the same examples, so that their costs compare. */
static inline bool trial_is_pooled(const Trial *trial) {
    return trial->most_members > 0;
}

/* The rung that it is ranked by: that of its longest full training, or if it is pooled of its best. Else the first. */
static inline int trial_top_rung(const Trial *trial) {
    int rungs = trial_full_rungs(trial);
    int top = rungs ? rungs - 1 : 0;
    for (int rung = top - 1; rung >= 0 && trial_is_pooled(trial); rung--)
        top = trial_observation(trial, rung)->cost < trial_observation(trial, top)->cost ? rung : top;
    return top;
}

static inline const Observation *trial_longest(const Trial *trial) {
    return trial_observation(trial, trial_top_rung(trial));
}
