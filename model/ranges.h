/* The span of the values in each tensor of a trained network, which an int8 model needs. */
#pragma once

#include "data/dataset.h"
#include "encoding/graph.h"

typedef struct {
    float least, most;
} Range;

/* A field that is 0 stands for the usual: a fraction of a second on one thread, and 1% of the examples. */
typedef struct {
    double most_macs;     /* it runs as many training examples as this pays for, within bounds */
    double clipped_share; /* the extremes of this share of the examples may at most double a range */
    int threads;
} RangeOptions;

/* One for each tensor, for the caller to free. */
Range *ranges_measure(const Graph *graph, const float *values, const Dataset *data, RangeOptions options, Error *error);

/* Of each channel of a tensor. */
typedef struct {
    double *means, *variances;
} Moments;

/* One for each tensor, on the first training examples. It is one block, for the caller to free. */
Moments *moments_measure(const Graph *graph, const float *values, const Dataset *data, Error *error);
