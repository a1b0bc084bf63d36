/* Scores a network on a split, by the head of its data. */
#pragma once

#include "model/int8/inference.h"
#include "nn/backend.h"

/* These give one prediction for each row, for predictions_free. The task is the data's, with any alarm. */
Prediction *predict_by_network(Network *network, const Task *task, Split split, Error *error);
/* In fp32. Of the model it takes the graph, the values and the alarm. */
Prediction *predict_by_values(Device *device, const Model *model, Split split, int threads, Error *error);
Prediction *predict_in_int8(const Int8Model *int8, const Dataset *data, Split split, int threads, Error *error);

/* `training` says how the examples are weighed, and the task is as above. */
bool evaluate(Network *network, const Task *task, const Training *training, Split split, Scores *scores, Error *error);
/* The same of these values as a C model would have them, calibrated on the training split. It runs on one thread. */
bool evaluate_int8(const Graph *graph, const float *values, const Dataset *data, const Training *training, Split split,
                   Scores *scores, Error *error);
/* The outputs behind that score. */
bool infer_as_int8(const Graph *graph, const float *values, const Dataset *data, Split split, float *outputs,
                   Error *error);
/* Scores such a model on the test split, and gives the fields and the table of nn/testing.h. */
json_t *evaluate_test(Device *device, const Model *model, int threads, Buffer *table, Error *error);
