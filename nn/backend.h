/* The table behind which every back end stands. Values and gradients cross it in the layout of encoding/graph.h. */
#pragma once

#include "data/dataset.h"
#include "encoding/graph.h"
#include "nn/adam.h"
#include "run/training.h"

typedef struct {
    int batch, threads;
    Precision precision; /* not PRECISION_AUTO */
    float label_smoothing;
    const float *class_weights; /* one per class; each example's loss is multiplied by its class's */
    bool flip;
    int shift_h, shift_w; /* each less than its axis */
    int64_t memory_bytes; /* a network that needs more is ERROR_MEMORY before anything is allocated; UNSET for any */
} NetworkOptions;

/* A back end's own state starts with these. */
typedef struct Backend Backend;

typedef struct {
    const Backend *backend;
    const Dataset *data;
    bool lost; /* it failed for good: only a new process can use the hardware again */
} Device;

typedef struct {
    Device *device;
    double bytes;       /* about how much it holds on the device */
    const char *method; /* how it runs a step, if there is more than one way */
} Network;

struct Backend {
    const char *name;
    /* About how much to pass to one `train`, so that the caller can report progress and watch the clock. */
    double macs_per_call;

    /* A list with an object per device: "name", and for a GPU "uuid". */
    json_t *(*list_devices)(Error *error);
    /* The device borrows the data set, and the network the device and the graph. */
    Device *(*open)(int index, const Dataset *data, Error *error);
    void (*close)(Device *device);
    /* Adam's state starts at zero, and the values are to be written. */
    Network *(*create)(Device *device, const Graph *graph, const NetworkOptions *options, Error *error);
    void (*destroy)(Network *network);

    bool (*write_values)(Network *network, const float *values, Error *error);
    bool (*read_values)(Network *network, float *values, Error *error);
    /* Of the latest step's mean loss. */
    bool (*read_gradients)(Network *network, float *gradients, Error *error);
    /* Step i trains on rows [i * batch, (i + 1) * batch). Gives the mean loss of the steps. */
    bool (*train)(Network *network, const uint32_t *rows, const Step *steps, size_t step_count, double *loss,
                  Error *error);
    /* Any number of rows, with running statistics and no dropout or augmentation. */
    bool (*infer)(Network *network, const uint32_t *rows, size_t count, float *logits, Error *error);
};

/* Back ends index with 32 bits. A network past that is ERROR_MEMORY. */
static inline bool graph_check_size(const Graph *graph, int batch, Error *error) {
    const int64_t most = INT32_MAX / 2;
    bool fits = graph->parameters <= most / 2 && size_product(shape_size(graph->input), batch) <= most;
    for (int i = 0; i < graph->op_count; i++)
        fits &= size_product(shape_size(graph->ops[i].out), batch) <= most;
    return fits || fail(error, ERROR_MEMORY,
                        "the network is too large: the limits are 2^29 parameters and 2^30 values in a batch's tensor");
}

static inline bool network_check_memory(const Network *network, const NetworkOptions *options, Error *error) {
    double most = (double)options->memory_bytes;
    return options->memory_bytes == UNSET || network->bytes <= most ||
           fail(error, ERROR_MEMORY, "the training needs %s, and oracle.memory_bytes allows %s",
                label_bytes(network->bytes).text, label_bytes(most).text);
}
