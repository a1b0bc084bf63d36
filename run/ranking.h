/* The one meaning of "best" among trials: the search, its plan, the finalists and the reports all go by it. */
#pragma once

#include "run/history.h"

/* The one number for a network's size that the bonus goes by. */
double ranking_size(int64_t parameters, int64_t macs);
/* A cost with the bonus. */
double ranking_merit(SizeBonus size_bonus, const Trial *trial, double cost);
/* For trained trials: whether `a` climbed higher, or did better on the same rung; if they are pooled, on any. The
 * earlier of two equals wins, so the order in which they finish does not matter. */
bool ranking_prefers(SizeBonus size_bonus, const Trial *a, const Trial *b);
/* The trained trials, best first. The caller frees the list, which is NULL if memory ran out. */
const Trial **ranking_list(const History *history, size_t *count);

/* For final trainings: whether `a` has the lower merit. The earlier trial of two equals wins. */
bool ranking_final_beats(const Final *a, const Final *b);
/* The best of a trial's models, or with 0 of all, among those that pass `is_sound`, which may be NULL. NULL if there is
 * none. */
const Final *ranking_best_final(const History *history, int64_t trial,
                                bool (*is_sound)(const void *context, const Final *final), const void *context);
