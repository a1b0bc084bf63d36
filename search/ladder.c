#include "search/ladder.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "run/ranking.h"
#include "run/rungs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A trial goes on if it is, halfway, within this share of the latest ones: a little kinder than the median rule. */
#define KEPT_SHARE 0.6
enum { LEAST_TO_PRUNE = 6 };

Ladder ladder_start(const Settings *settings, const SizeBonus *size_bonus, size_t examples) {
    return (Ladder){.settings = settings, .size_bonus = size_bonus, .height = rung_count(settings, examples)};
}

void ladder_free(Ladder *ladder) {
    for (int rung = 0; rung < MOST_RUNGS; rung++)
        free(ladder->rungs[rung].standings);
    set_free(&ladder->told);
}

static double merit_of(const Ladder *ladder, const Trial *trial, double cost) {
    return ranking_merit(*ladder->size_bonus, trial, cost);
}

static uint64_t key_of(const Trial *trial, int rung) {
    return hash_mix((uint64_t)trial->number, (uint64_t)rung);
}

bool ladder_knows(const Ladder *ladder, const Trial *trial, int rung) {
    return set_has(&ladder->told, key_of(trial, rung));
}

bool ladder_tell(Ladder *ladder, const Trial *trial, int rung, Error *error) {
    const Observation *seen = trial_observation(trial, rung);
    if (ladder_knows(ladder, trial, rung))
        return true;
    if (!set_add(&ladder->told, key_of(trial, rung)))
        return fail_memory(error);
    if (!rung && !status_is_failure(seen->status))
        ladder->halfway_merits[ladder->halfway_count++ % PRUNING_MEMORY] =
            merit_of(ladder, trial, isnan(seen->halfway_cost) ? seen->cost : seen->halfway_cost);
    if (rung + 1 >= ladder->height)
        return true;
    Rung *level = &ladder->rungs[rung];
    if (!array_reserve(&level->standings, &level->capacity, level->count + 1, sizeof(Standing)))
        return fail_memory(error);
    Standing standing = {.trial = trial->number,
                         .merit = observation_is_full(seen) ? merit_of(ladder, trial, seen->cost) : INFINITY,
                         .seconds = seen->seconds,
                         .promoted =
                             trial_is_pooled(trial) && rung && seen->cost > trial_observation(trial, rung - 1)->cost};
    size_t at = level->count++;
    for (; at > 0 && standing.merit < level->standings[at - 1].merit; at--)
        level->standings[at] = level->standings[at - 1];
    level->standings[at] = standing;
    return true;
}

/* Whoever is promoted, the safe design goes first, so that the two can be compared there. */
static Standing *safe_or(const Ladder *ladder, const Rung *level, Standing *due, double most_seconds) {
    for (size_t i = 0; i < level->count; i++) {
        Standing *standing = &level->standings[i];
        if (standing->trial == ladder->safe_trial && !standing->promoted && isfinite(standing->merit) &&
            standing->seconds * (double)ladder->settings->search.halving <= most_seconds)
            return standing;
    }
    return due;
}

/* NULL if none is due. `*from` gets its rung. */
static Standing *find_due(const Ladder *ladder, double most_seconds, int *from) {
    int64_t halving = ladder->settings->search.halving;
    if (ladder->rungs[0].count < ladder->least_trials)
        return NULL;
    for (*from = ladder->height - 2; *from >= 0; --*from) {
        const Rung *level = &ladder->rungs[*from];
        for (size_t i = 0; i < level->count / (size_t)halving && isfinite(level->standings[i].merit); i++)
            if (!level->standings[i].promoted && level->standings[i].seconds * (double)halving <= most_seconds)
                return safe_or(ladder, level, &level->standings[i], most_seconds);
    }
    return NULL;
}

bool ladder_has_promotion(const Ladder *ladder, double most_seconds) {
    return find_due(ladder, most_seconds, &(int){0}) != NULL;
}

bool ladder_promote(Ladder *ladder, double most_seconds, Promotion *promotion) {
    int from;
    Standing *standing = find_due(ladder, most_seconds, &from);
    if (!standing)
        return false;
    standing->promoted = true;
    *promotion = (Promotion){.trial = standing->trial, .rung = from + 1};
    return true;
}

void ladder_set_pruning(const Ladder *ladder, const Trial *trial, Training *training) {
    double merits[PRUNING_MEMORY];
    size_t count = ladder->halfway_count < PRUNING_MEMORY ? ladder->halfway_count : PRUNING_MEMORY;
    training->prunes = ladder->settings->search.prune && count >= LEAST_TO_PRUNE;
    if (!training->prunes)
        return;
    memcpy(merits, ladder->halfway_merits, sizeof merits);
    numbers_sort(merits, count);
    training->prune_above = merits[(size_t)(KEPT_SHARE * (double)count)] / merit_of(ladder, trial, 1);
}
