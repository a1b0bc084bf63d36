#include "search/ladder.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "run/automatic.h"

#include <math.h>
#include <stdlib.h>

/* A trial goes on if it is, halfway, within this share of the latest ones. */
#define KEPT_SHARE 0.6
enum { LEAST_TO_PRUNE = 6 };

static double all_examples(const Oracle *oracle) {
    size_t count = oracle->farm.site.data.splits[SPLIT_TRAIN].count;
    return count ? (double)count : INFINITY;
}

/* More examples first, and more epochs once they run out. */
Training ladder_training(const Oracle *oracle, int rung) {
    const Settings *settings = oracle_settings(oracle);
    Training training = settings->training;
    if (!rung)
        return training;
    double factor = pow((double)settings->search.halving, rung), growth = 1;
    if (training.examples != UNSET) {
        growth = fmax(fmin(factor, all_examples(oracle) / (double)training.examples), 1);
        training.examples = (int64_t)round((double)training.examples * growth);
    }
    training.epochs = (int64_t)fmin(round((double)training.epochs * factor / growth), 1e6);
    if (training.validation_examples > 0)
        training.validation_examples = (int64_t)((double)training.validation_examples * factor);
    if (training.epochs >= LEAST_AUGMENTED_EPOCHS) {
        training.flip = settings->final.flip;
        training.shift = settings->final.shift;
    }
    return training;
}

Ladder ladder_start(const Oracle *oracle) {
    const Settings *settings = oracle_settings(oracle);
    Ladder ladder = {.oracle = oracle, .height = 1};
    int64_t most_epochs = settings->final.epochs != AUTOMATIC ? settings->final.epochs
                          : settings->search.window == UNSET && settings->search.seconds != UNSET
                              ? MOST_AUTO_FINAL_EPOCHS / 2
                              : AUTO_FINAL_EPOCHS;
    while (settings->search.halving != UNSET && ladder.height < MOST_RUNGS &&
           ladder_training(oracle, ladder.height).epochs <= most_epochs)
        ladder.height++;
    return ladder;
}

void ladder_free(Ladder *ladder) {
    for (int rung = 0; rung < MOST_RUNGS; rung++)
        free(ladder->rungs[rung].standings);
    set_free(&ladder->told);
}

double ladder_merit(const Oracle *oracle, const Trial *trial, double cost) {
    double size = sqrt(((double)trial->parameters + 1) * ((double)trial->macs + 1));
    return cost * pow(size, -oracle_settings(oracle)->search.size_bonus);
}

static bool counts(const Outcome *outcome) {
    return outcome && outcome->status == STATUS_TRAINED && !outcome->shortened;
}

bool ladder_tell(Ladder *ladder, const Trial *trial, int rung, Error *error) {
    const Outcome *outcome = trial_outcome(trial, rung);
    uint64_t key = hash_mix(trial->hash, (uint64_t)rung);
    if (set_has(&ladder->told, key))
        return true;
    if (!set_add(&ladder->told, key))
        return fail_memory(error);
    if (!rung && !status_is_failure(outcome->status))
        ladder->halfway_merits[ladder->halfway_count++ % PRUNING_MEMORY] =
            ladder_merit(ladder->oracle, trial, isnan(outcome->halfway_cost) ? outcome->cost : outcome->halfway_cost);
    if (rung + 1 >= ladder->height)
        return true;
    Rung *level = &ladder->rungs[rung];
    if (!array_reserve(&level->standings, &level->capacity, level->count + 1, sizeof(Standing)))
        return fail_memory(error);
    Standing standing = {trial->number, counts(outcome) ? ladder_merit(ladder->oracle, trial, outcome->cost) : INFINITY,
                         false};
    size_t at = level->count++;
    for (; at > 0 && standing.merit < level->standings[at - 1].merit; at--)
        level->standings[at] = level->standings[at - 1];
    level->standings[at] = standing;
    return true;
}

bool ladder_promote(Ladder *ladder, double most_seconds, int64_t *trial, int *rung) {
    int64_t halving = oracle_settings(ladder->oracle)->search.halving;
    for (int from = ladder->height - 2; from >= 0; from--) {
        Rung *level = &ladder->rungs[from];
        for (size_t i = 0; i < level->count / (size_t)halving && isfinite(level->standings[i].merit); i++) {
            Standing *standing = &level->standings[i];
            const Trial *candidate = cache_trial(&ladder->oracle->ledger.cache, standing->trial);
            if (standing->promoted || trial_outcome(candidate, from)->seconds * (double)halving > most_seconds)
                continue;
            standing->promoted = true;
            *trial = standing->trial;
            *rung = from + 1;
            return true;
        }
    }
    return false;
}

void ladder_set_pruning(const Ladder *ladder, const Trial *trial, Training *training) {
    double merits[PRUNING_MEMORY];
    size_t count = ladder->halfway_count < PRUNING_MEMORY ? ladder->halfway_count : PRUNING_MEMORY;
    training->prunes = oracle_settings(ladder->oracle)->search.prune && count >= LEAST_TO_PRUNE;
    if (!training->prunes)
        return;
    memcpy(merits, ladder->halfway_merits, sizeof merits);
    numbers_sort(merits, count);
    training->prune_above = merits[(size_t)(KEPT_SHARE * (double)count)] / ladder_merit(ladder->oracle, trial, 1);
}

int ladder_reached(const Trial *trial) {
    int rung = -1;
    while (rung + 1 < MOST_RUNGS && counts(trial_outcome(trial, rung + 1)))
        rung++;
    return rung;
}

int ladder_longest(const Trial *trial) {
    int rung = ladder_reached(trial);
    return rung < 0 ? 0 : rung;
}

bool ladder_prefers(const Oracle *oracle, const Trial *a, const Trial *b) {
    if (ladder_reached(a) != ladder_reached(b))
        return ladder_reached(a) > ladder_reached(b);
    int rung = ladder_longest(a);
    double first = ladder_merit(oracle, a, trial_outcome(a, rung)->cost),
           second = ladder_merit(oracle, b, trial_outcome(b, rung)->cost);
    return first != second ? first < second : a->number < b->number;
}
