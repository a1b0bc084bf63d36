/* How fast a network trains. */
#pragma once

#include "nn/session.h"

typedef struct {
    double images_per_second, memory_bytes;
    const char *method; /* these two are the network's */
    int launches;
    SlowPaths slow_paths;
} Timing;

/* Times whole steps for about `seconds`, by their median. */
bool time_steps(Device *device, const TrainingTask *task, double seconds, Timing *timing, Error *error);
/* Makes enough random examples to time a network on. */
bool timing_data(const Graph *graph, int64_t batch, Dataset *data, Error *error);
/* A list with the seconds of a step on the first device, for each batch. `request` is JSON with an "architecture", a
 * "training" as in a job, rising "batches", the "seconds" for which to time each, and the "threads" and "memory_bytes"
 * that it may take. */
json_t *time_request(const Backend *backend, const char *request, Precision precision, Error *error);
