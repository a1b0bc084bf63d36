/* Successive halving without barriers. A rung trains `search.halving` times as long as the one below, and gets that
 * rung's best of every `search.halving`. Costs are only compared within a rung. A promotion starts from fresh
 * weights: going on from the rung below ranks no better, and would need every trial's weights. */
#pragma once

#include "base/set.h"
#include "run/history.h"
#include "run/settings.h"

typedef struct {
    int64_t trial;
    double merit; /* INFINITY unless it was trained in full */
    double seconds;
    bool promoted; /* or it never will be, since this rung did it harm */
} Standing;

typedef struct {
    Standing *standings; /* best first */
    size_t count, capacity;
} Rung;

enum { PRUNING_MEMORY = 48 };

/* It knows only the results that it was told, so that a search can hold some back. */
typedef struct {
    const Settings *settings;
    const SizeBonus *size_bonus;
    int64_t safe_trial;  /* as in the history */
    size_t least_trials; /* before any is promoted */
    int height;
    Rung rungs[MOST_RUNGS];
    HashSet told;
    double halfway_merits[PRUNING_MEMORY]; /* of the latest trials */
    size_t halfway_count;
} Ladder;

typedef struct {
    int64_t trial;
    int rung; /* that it goes to */
} Promotion;

/* `examples` is as for rung_count. It borrows the settings and the bonus. */
Ladder ladder_start(const Settings *settings, const SizeBonus *size_bonus, size_t examples);
void ladder_free(Ladder *ladder);
bool ladder_knows(const Ladder *ladder, const Trial *trial, int rung);
/* Takes in a finished training. A second time changes nothing. */
bool ladder_tell(Ladder *ladder, const Trial *trial, int rung, Error *error);
/* Whether a promotion is due that would take no more than `most_seconds`. */
bool ladder_has_promotion(const Ladder *ladder, double most_seconds);
/* Takes the next of those, from the highest rung first. */
bool ladder_promote(Ladder *ladder, double most_seconds, Promotion *promotion);
/* Sets `prune_above` for a new trial, once enough are known. */
void ladder_set_pruning(const Ladder *ladder, const Trial *trial, Training *training);
