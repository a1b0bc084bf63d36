/* The whole pipelines that a search on little data starts from, and what it searches beside the layers.
 *
 * configs/portfolios/ has a file for each kind of input:
 *
 *   "steps"      of a trial, over all its folds
 *   "usual"      what "auto" means for these settings
 *   "choices"    the lists of `space.choices`, to which those of the front end and of the shift are added
 *   "shorter"    the steps are a choice too, divided by each of these
 *   "designs"    with "defaults" and "stem", a family as in run/designs.h; without, the input's usual designs
 *   "pipelines"  each a "design" by its number, and "choices" that are not the usual ones. A value may be "less" or
 *                "more" for the usual one's neighbours in its list, or "least" or "most" */
#pragma once

#include "run/settings.h"

/* NULL if there is none for such data. */
json_t *portfolio_for(InputFacts facts);
/* The lists for the settings that the user left at "auto". `open` is the object of all settings as it was before any
 * was settled, and `settings` has the usual values by now. */
json_t *portfolio_choices(const json_t *portfolio, const json_t *open, const Settings *settings, InputFacts facts);
/* Those of the front end alone, without the ones that change how a network is trained. */
json_t *portfolio_front_end_choices(const json_t *open, InputFacts facts);
/* For `space.seeds`. `designs` are lists of layers. Pipelines that come to the same in this space appear once. */
json_t *portfolio_seeds(const json_t *portfolio, const json_t *designs, const Space *space);
