/* Successive halving without barriers. A rung trains `search.halving` times as long as the one below, and gets that
 * rung's best of every `search.halving`. Costs are only compared within a rung. */
#pragma once

#include "base/set.h"
#include "oracle/oracle.h"

typedef struct {
    int64_t trial;
    double merit; /* INFINITY unless it was trained */
    bool promoted;
} Standing;

typedef struct {
    Standing *standings; /* best first */
    size_t count, capacity;
} Rung;

enum { PRUNING_MEMORY = 48 };

/* It knows only the results that it was told, so that a search can hold some back. */
typedef struct {
    const Oracle *oracle;
    int height;
    Rung rungs[MOST_RUNGS];
    HashSet told;
    double halfway_merits[PRUNING_MEMORY]; /* of the latest trials */
    size_t halfway_count;
} Ladder;

Ladder ladder_start(const Oracle *oracle);
void ladder_free(Ladder *ladder);
/* Takes in a finished training from the ledger. A second time changes nothing. */
bool ladder_tell(Ladder *ladder, const Trial *trial, int rung, Error *error);
/* Takes the next promotion that is due and would take no more than `most_seconds`. */
bool ladder_promote(Ladder *ladder, double most_seconds, int64_t *trial, int *rung);
/* Sets `prune_above` for a new trial, once enough are known. */
void ladder_set_pruning(const Ladder *ladder, const Trial *trial, Training *training);

Training ladder_training(const Oracle *oracle, int rung);
/* A cost with `search.size_bonus`, which makes up for the way short trainings flatter small networks. */
double ladder_merit(const Oracle *oracle, const Trial *trial, double cost);
/* The highest rung on which it was trained in full; -1 for none. */
int ladder_reached(const Trial *trial);
/* The rung of its longest full training, or else the first. */
int ladder_longest(const Trial *trial);
/* Whether `a` is the better finalist: it climbed higher, or did better on the same rung. */
bool ladder_prefers(const Oracle *oracle, const Trial *a, const Trial *b);
