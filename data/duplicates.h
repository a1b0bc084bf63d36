#pragma once

#include "data/dataset.h"

/* Counts the validation and the test examples that also occur in training. For pictures and sequences that includes
 * those that differ by no more than some noise or a change of brightness. Without memory it counts none. */
void duplicates_count(const Dataset *data, size_t counts[SPLIT_COUNT]);
