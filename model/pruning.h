/* Leaves channels out of a graph. Tensors that pools, adds and other ops of single channels join keep the same ones. */
#pragma once

#include "model/ranges.h"

/* For each tensor, the numbers of its channels that stay, ascending: those that move the products after them the most,
 * and at most so many, but all of the input's. It is one block, for the caller to free. */
int **pruning_choose(const Graph *graph, const float *values, const Moments *moments, int most, Error *error);
/* Copies what stays of op `index` to an op of the same kind that has just those channels. */
void pruning_copy(const Graph *graph, const float *values, int index, int *const *kept, const Op *to, float *out);
