/* The parts of a model's input that a user knows by name: columns, sensors, or ranges of pitch. */
#pragma once

#include "data/front_end.h"

/* A list of objects with a "name", and the "first" and the "count" of its channels in the network's input. */
json_t *parts_of_input(const FrontEnd *front_end);
/* Warns if the normal rows of this data, read through the front end, lie far from those of its training. Gives the
 * parts that do: each with its "name", its "shift" in the training's deviations, and its "spread" as a factor. */
json_t *parts_that_differ(const FrontEnd *front_end, const Dataset *data, Split split, const Notifier *notifier);
