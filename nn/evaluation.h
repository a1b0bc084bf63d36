/* Scores a network on a split, by the head of its data. */
#pragma once

#include "heads/head.h"
#include "nn/backend.h"

/* `training` says how the examples are weighed. */
bool evaluate(Network *network, const Training *training, Split split, Scores *scores, Error *error);
/* Scores stored values on the test split, in fp32, and gives the head's fields for that. */
json_t *evaluate_test(Device *device, const Graph *graph, const float *values, int threads, Error *error);
