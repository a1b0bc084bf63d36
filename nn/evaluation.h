/* Scores a network on a split, by the head of its data. */
#pragma once

#include "heads/head.h"
#include "nn/backend.h"

/* `training` says how the examples are weighed. */
bool evaluate(Network *network, const Training *training, Split split, Scores *scores, Error *error);
/* The same of these values as a C model would have them, calibrated on the training split. It runs on one thread. */
bool evaluate_int8(const Graph *graph, const float *values, const Dataset *data, const Training *training, Split split,
                   Scores *scores, Error *error);
/* The outputs behind that score. */
bool infer_as_int8(const Graph *graph, const float *values, const Dataset *data, Split split, float *outputs,
                   Error *error);
/* Scores stored values on the test split, in fp32, and gives the head's fields for that. */
json_t *evaluate_test(Device *device, const Graph *graph, const float *values, int threads, Error *error);
