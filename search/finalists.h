/* Which trials get a final training, and which of those wins. */
#pragma once

#include "search/plan.h"

/* The two questions that only the run folder can answer. */
typedef struct {
    Situation situation;
    Plan plan;                                                     /* for that situation */
    bool (*has_model)(const void *context, const Final *final);    /* one that is sound */
    bool (*is_under_way)(const void *context, const Trial *trial); /* its final training has a checkpoint */
    const void *context;
} Finalists;

/* The trained trials, best first, with the safe design kept among the finalists. Last come those that would get through
 * too little of their final training in the plan's time. The caller frees the list, which is NULL
 * if memory ran out. */
const Trial **finalists_rank(const Finalists *finalists, size_t *count);
/* From that list, the best for each smaller size of `final.models`, unless it is a finalist anyway. `smaller` has room
 * for MOST_MODEL_SIZES. Returns their count. */
size_t finalists_smaller(const Finalists *finalists, const Trial **ranking, size_t count, const Trial **smaller);
/* False if it has a model whose training had about as much time, or promised as much. */
bool finalists_need_training(const Finalists *finalists, const FinalRequest *request);
bool finalists_have_model(const Finalists *finalists, const Trial *trial);
/* Each trial's best model, from this start or an earlier one, from cheap to dear. Of many, those are left out
 * that are far from the best and lose to a cheaper one. The caller frees the list. */
const Final **finalists_models(const Finalists *finalists, size_t *count);
/* Of those, the one with the lowest merit. NULL if there is none. */
const Final *finalists_winner(const Finalists *finalists);
/* Whether this is the winner, or a dearer model that might have won, and the clock kept it from its due epochs. */
bool finalists_was_cut_short(const Finalists *finalists, const Final *final);
/* Whether the run has been finished since its leader last changed, and the time left is too little to improve on that.
 */
bool finalists_are_settled(const Finalists *finalists);
