/* What a recipe means in numbers: first values, rates, and class weights. */
#pragma once

#include "nn/backend.h"

/* As PyTorch does: uniform within 1 / sqrt(fan-in), and norms as the identity. */
void recipe_first_values(const Graph *graph, uint32_t seed, float *values);
/* The rate at `position`, which runs from 0 to `step_count` - 1. */
double recipe_rate(const Training *training, double position, double step_count);
/* `index` counts from 0. */
Step recipe_step(const Training *training, double rate, int64_t index, uint32_t seed);
/* A weight per class, such that the split's examples weigh 1 on average. */
void recipe_class_weights(ClassWeights kind, const Dataset *data, Split split, float *weights);
/* `class_weights` is left to the caller. */
NetworkOptions recipe_options(const Training *training, Shape input, size_t examples);
