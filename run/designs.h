/* The networks that a search starts from, and the scaling of a network to its limits and its time.
 *
 * configs/designs/ has a file for each kind of input, with a list of families. The first that the space holds is used:
 *
 *   "designs"    lists of layers, as in `space.seeds`, for about BASE_PARAMETERS
 *   "defaults"   for each type of layer, the fields that a design may leave out
 *   "stem"       the layer that halves a large input, as often as that takes, before the design proper
 *   "most_size"  each design is scaled in width and depth, to at most so many times the size that the limit on
 *                parameters suggests, and those that fill the limits and the time best come first. Without it, the
 *                designs keep their order and their depth */
#pragma once

#include "encoding/space.h"
#include "run/cost.h"

/* For `space.seeds`, with the best guess first. `most_effort` is what there is time to train, or INFINITY. */
json_t *designs_for(const Space *space, double most_effort);
json_t *designs_of_family(const Space *space, const json_t *family, double most_effort);
/* Narrows a network of the space until it is within `space->limits`. It stays as it is if that does not help. */
void designs_narrow(const Space *space, Architecture *network);

typedef struct {
    double parameters;
    Effort effort;
} Measured;

/* Of a list of layers. It is zeroed if they are no network for the space's input. */
Measured designs_measure(const Space *space, const json_t *layers);
/* Those of the coarsest map that suits objects of this side, and then those of the next finer and coarser ones. */
json_t *designs_for_objects(const Space *space, double object_pixels, double most_effort);
