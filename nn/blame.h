/* Finds the parts of an input that make it an anomaly: those whose repair alone lowers the score most. */
#pragma once

#include "nn/predictor.h"

/* The names of up to a few of `parts` (data/parts.h), the worst first. `input` is as a Dataset holds it. This uses the
 * predictor's inputs and outputs. */
json_t *blame_parts(Predictor *predictor, const json_t *parts, const float *input, float score, Error *error);
