/* The size of the networks that are to be trained, as far as it decides where they train best. */
#pragma once

#include "run/settings.h"

/* Counted from nn/launches.h. */
typedef struct {
    double launches;            /* of a step on a GPU */
    double macs, traffic_bytes; /* for one example */
    double effort;              /* likewise, on a core; see run/cost.h */
    double stored_bytes;        /* likewise; of several networks, the widest one's */
} Workload;

typedef struct {
    Workload mean;
    Workload typical;     /* of the network whose MACs are nearest to the mean */
    json_t *architecture; /* of that one, or NULL; the caller's to release */
} SpaceSample;

/* Zeroed if the host's memory runs out. */
Workload workload_of_graph(const Graph *graph, TrainingOptimizer optimizer);
/* A fixed sample of the search space. Zeroed if that has no network that can be built. */
SpaceSample workload_of_space(const Settings *settings);
