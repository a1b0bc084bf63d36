/* What a recipe means in numbers: first values, rates and steps. */
#pragma once

#include "nn/backend.h"

/* As PyTorch does: uniform within 1 / sqrt(fan-in), and norms as the identity. */
void recipe_first_values(const Graph *graph, uint32_t seed, float *values);
/* The rate at `position`, which runs from 0 to `step_count` - 1. */
double recipe_rate(const Training *training, double position, double step_count);
/* How much of the sum of a schedule's rates lies in its first `part`. Both are from 0 to 1. */
double recipe_share(const Training *training, double part);
/* `index` counts from 0. */
Step recipe_step(const Training *training, double rate, int64_t index, uint32_t seed);
/* For one thread, any memory, and a loss that weighs all examples alike. A training takes its loss from its head. */
NetworkOptions recipe_options(const Training *training, Shape input, size_t examples);
/* What a training on these cases minimizes. It may point into `room`, which has a float for each output. */
Loss recipe_loss(const Training *training, Cases train, float *room);
