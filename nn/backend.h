/* The table behind which every back end stands. Values and gradients cross it in the layout of encoding/graph.h. */
#pragma once

#include "data/dataset.h"
#include "encoding/graph.h"
#include "heads/loss.h"
#include "nn/noise.h"
#include "nn/update.h"
#include "run/training.h"

typedef struct {
    int batch, threads;
    bool infers_only;    /* it will only be given values and infer, so a back end may leave out the rest */
    Precision precision; /* not PRECISION_AUTO */
    TrainingOptimizer optimizer;
    Loss loss; /* `create` copies what it points to */
    JitterRange augmentation;
    double dropout; /* that its graph has been given (encoding/dropout.h), for whoever lowers that anew */
    /* Of the device's memory, or UNSET. A network that needs more is ERROR_MEMORY before anything is allocated. */
    int64_t memory_bytes;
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
    int launches;       /* the nodes of a step's CUDA graph, or 0 without one */
    /* What makes a step slower than it should be. Both are settled when `create` returns. */
    int fallbacks;               /* convolutions with a pass that cuDNN refused, which our plain kernel runs instead */
    const char *capture_failure; /* why steps are single launches and not a CUDA graph, or NULL; the network's own */
} Network;

struct Backend {
    const char *name;
    /* About how much to pass to one `train`, so that the caller can report progress and watch the clock. */
    double macs_per_call;

    /* A list with an object per device: "name", and for a GPU "uuid", "memory_bytes", "multiprocessors",
     * "capability" (86 for 8.6), and whether it is under "mps" and is "exclusive" to one process. */
    json_t *(*list_devices)(Error *error);
    /* The device borrows the data set, and the network the device and the graph. */
    Device *(*open)(int index, const Dataset *data, Error *error);
    void (*close)(Device *device);
    /* The optimizer's state starts at zero, and the values are to be written. */
    Network *(*create)(Device *device, const Graph *graph, const NetworkOptions *options, Error *error);
    void (*destroy)(Network *network);

    bool (*write_values)(Network *network, const float *values, Error *error);
    bool (*read_values)(Network *network, float *values, Error *error);
    /* All that a network carries from step to step: `network_state_count` floats. A network of the same graph that is
     * given them goes on as this one would, and with the same bits if its back end, hardware and options are the same.
     * The count of steps is the caller's, and comes with each Step. */
    bool (*write_state)(Network *network, const float *state, Error *error);
    bool (*read_state)(Network *network, float *state, Error *error);
    /* Of the latest step's mean loss. */
    bool (*read_gradients)(Network *network, float *gradients, Error *error);
    /* Step i trains on rows [i * batch, (i + 1) * batch). Gives the mean loss of the steps. */
    bool (*train)(Network *network, const uint32_t *rows, const Step *steps, size_t step_count, double *loss,
                  Error *error);
    /* Any number of rows, with running statistics and no dropout or augmentation. */
    bool (*infer)(Network *network, const uint32_t *rows, size_t count, float *logits, Error *error);
};

/* For a graph that comes without data. */
static inline Task task_for_graph(const Graph *graph) {
    return graph_gives_map(graph) ? task_of(HEAD_OBJECTS, graph_output(graph).channels / OUTPUTS_OF_A_CENTRE)
                                  : task_of(head_for_outputs(graph->classes), graph->classes);
}

/* A state is the values, then the first moment of each parameter's gradient, then the second, laid out as they are.
 * A moment that a parameter's rule lacks stays zero. */
static inline size_t network_state_count(const Graph *graph) {
    return graph_value_count(graph) + 2 * (size_t)graph->parameters;
}

/* About what a step costs, in the unit of `macs_per_call`. */
static inline double graph_step_macs(const Graph *graph, int64_t batch) {
    const double overhead_macs = 1e5; /* of an example in the smallest network, for fetching it and for its loss */
    return ((double)graph->macs + overhead_macs) * (double)batch;
}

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
