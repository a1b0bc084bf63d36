#include "run/ranking.h"

#include <math.h>
#include <stdlib.h>

double ranking_size(int64_t parameters, int64_t macs) {
    return sqrt(((double)parameters + 1) * ((double)macs + 1));
}

double ranking_merit(SizeBonus size_bonus, const Trial *trial, double cost) {
    double size = ranking_size(trial->parameters, trial->macs);
    return cost * pow(size_bonus.most_size > 0 ? fmin(size, size_bonus.most_size) : size, -size_bonus.power);
}

bool ranking_prefers(SizeBonus size_bonus, const Trial *a, const Trial *b) {
    int most = trial_is_pooled(a) && trial_is_pooled(b) ? 1 : MOST_RUNGS;
    if (fmin(trial_full_rungs(a), most) != fmin(trial_full_rungs(b), most))
        return trial_full_rungs(a) > trial_full_rungs(b);
    double first = ranking_merit(size_bonus, a, trial_longest(a)->cost);
    double second = ranking_merit(size_bonus, b, trial_longest(b)->cost);
    return first != second ? first < second : a->number < b->number;
}

static int compare_trials(const void *a, const void *b, void *size_bonus) {
    return ranking_prefers(*(const SizeBonus *)size_bonus, *(const Trial *const *)a, *(const Trial *const *)b) ? -1 : 1;
}

const Trial **ranking_list(const History *history, size_t *count) {
    const Trial **ranking = calloc(history->trial_end + 1, sizeof(Trial *));
    *count = 0;
    if (!ranking)
        return NULL;
    for (size_t i = 0; i < history->trial_end; i++)
        if (history->trials[i].number && history->trials[i].first.status == STATUS_TRAINED)
            ranking[(*count)++] = &history->trials[i];
    qsort_r(ranking, *count, sizeof(Trial *), compare_trials, (void *)&history->size_bonus);
    return ranking;
}

bool ranking_final_beats(const Final *a, const Final *b) {
    return a->merit != b->merit ? a->merit < b->merit : a->trial < b->trial;
}

const Final *ranking_best_final(const History *history, int64_t trial,
                                bool (*is_sound)(const void *context, const Final *final), const void *context) {
    const Final *best = NULL;
    for (const Final *final = history->finals; final < history->finals + history->final_count; final++)
        if ((!trial || final->trial == trial) && final->observation.status == STATUS_TRAINED && final->model &&
            (!best || ranking_final_beats(final, best)) && (!is_sound || is_sound(context, final)))
            best = final;
    return best;
}
