/* Where the ramps of `data.bins` meet, by a sample of the training split of flat features. */
#pragma once

#include "base/json.h"
#include "data/dataset.h"

/* The features that take more than two values. */
int knots_count_numbers(const Dataset *data);
/* For each of those a list of `bins` + 1 rising quantiles, and null for each other. */
json_t *knots_fit(const Dataset *data, int bins);
