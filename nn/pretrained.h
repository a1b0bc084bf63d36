/* The first values of a network that starts with a `pretrained` layer. */
#pragma once

#include "nn/model.h"

/* Starts zeroed. It keeps the model, and what it has measured of it on the worker's data. */
typedef struct {
    Model model;
    Buffer measured;
} Pretrained;

/* For the graph of one member, with NaN for those that are to be drawn. The caller frees them. */
float *pretrained_values(Pretrained *pretrained, const char *path, const Architecture *architecture, const Graph *graph,
                         const Dataset *data, Error *error);
void pretrained_free(Pretrained *pretrained);
