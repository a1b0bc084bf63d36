/* The final training of a search whose trials pool their folds (settings_pool). Such a trial has been scored as well as
 * the data allows, so its finalist is not scored again: it trains on all examples, for a length that the trial's rungs
 * have shown, and as often as the limits and the time allow. Those trainings become one model. */
#pragma once

#include "search/situation.h"

typedef struct {
    int members;
    int64_t steps; /* of each */
} Refit;

/* The seconds of the clock that the trial's final training could use well, and the share of a run that it may get. */
double pooled_wanted_seconds(const Situation *situation, const Trial *trial);
double pooled_most_share(const Situation *situation, const Trial *trial);
/* What fits in these seconds, which may be UNSET, on so many threads. */
Refit pooled_refit(const Situation *situation, const Trial *trial, double seconds, double threads, int most_members);
/* The cost that such a model can be expected to have, and with it the doubt in any trial but the safe design. */
double pooled_merit(const Situation *situation, const Trial *trial, Refit refit);
