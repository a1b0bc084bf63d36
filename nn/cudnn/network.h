/* The state of a network on a GPU, which the files of this folder share. Float pointers are the device's. */
#pragma once

#include "nn/cudnn/cudnn_legacy.h"
#include "nn/cudnn/kernels.h"
#include "nn/launches.h"
#include "nn/layout.h"

typedef struct {
    size_t running; /* where its running statistics lie among the values */
    float *inverse_deviation;
    Factors *forward, *backward;
} NormState;

typedef struct {
    ChannelGrid grid; /* of a fused launch */
    int weight_parts;
    float *weight_partials;
    LegacyPass pass; /* of an unfused one */
} LaunchState;

/* The products of Muon's launches, but for the one that scales the Gram matrices. */
enum { MUON_STAGES = MUON_LAUNCHES - 1 };

/* Tables on the device tell each block of the update's kernels what to work on. */
typedef struct {
    WeightSum *sums;
    int sum_count;
    float *directions;         /* laid out as Muon's range of the parameters */
    MuonSquares *squares;      /* the host's array, by the layout's `muon_ops` */
    MuonSquares *square_table; /* the device's copy */
    ProductTile *tiles;        /* of all stages */
    int ends[MUON_STAGES];     /* of each stage's */
} UpdateState;

enum { INFERRING, TRAINING };

typedef struct {
    Network base;
    const Graph *graph;
    NetworkOptions options;
    LaunchList list;
    ParameterLayout layout;
    size_t value_floats;       /* the parameters, and after them the running statistics */
    NormState *norms;          /* by op */
    LaunchState *states;       /* by launch */
    bool warm;                 /* every pass has run, so its algorithm is settled */
    cudaGraphExec_t graphs[2]; /* of a step, for inferring and for training; NULL where capture failed */
    Error capture_error;
    size_t most_steps[2]; /* at a time */

    size_t padded_floats, partial_floats, sum_count, workspace_bytes;
    Arena arena; /* of what follows */
    float *values, *gradients, *first_moments, *second_moments, *class_weights, *results;
    float **buffers;          /* the host's array, by the task list's numbers; NULL for one that is not stored */
    float *padded, *partials; /* scratch */
    Sums *sums;
    unsigned *arrivals;
    UpdateState update;
    void *workspace;
    Cursor *cursor;
    Step *steps;
    uint32_t *rows;
    double *losses;
} GpuNetwork;

static inline Gpu *gpu_of(const GpuNetwork *network) {
    return (Gpu *)network->base.device;
}

static inline Offsets offsets_of(const GpuNetwork *network, const Op *op) {
    return layout_offsets(&network->layout, op);
}

static inline NormState *norm_of(const GpuNetwork *network, const Op *op) {
    return &network->norms[op - network->graph->ops];
}

static inline LaunchState *state_of(const GpuNetwork *network, const Launch *launch) {
    return &network->states[launch - network->list.launches];
}

static inline float *buffer_at(const GpuNetwork *network, int buffer) {
    return buffer == NO_BUFFER ? NULL : network->buffers[buffer];
}

static inline void raise_to(size_t *size, size_t needed) {
    *size = needed > *size ? needed : *size;
}

/* network.c */
Network *gpu_network_create(Device *device, const Graph *graph, const NetworkOptions *options, Error *error);
void gpu_network_destroy(Network *network);
bool gpu_write_values(Network *network, const float *values, Error *error);
bool gpu_read_values(Network *network, float *values, Error *error);
bool gpu_write_state(Network *network, const float *state, Error *error);
bool gpu_read_state(Network *network, float *state, Error *error);
bool gpu_read_gradients(Network *network, float *gradients, Error *error);

/* step.c */
/* Runs a step on zeros, since the libraries load and allocate on first use, and then captures the graphs. */
bool gpu_warm_up(GpuNetwork *network, Error *error);
bool gpu_train(Network *network, const uint32_t *rows, const Step *steps, size_t step_count, double *loss,
               Error *error);
bool gpu_infer(Network *network, const uint32_t *rows, size_t count, float *logits, Error *error);

/* update.c */
/* Adds what the rules need to the arena, after the launches were prepared. */
bool update_prepare(GpuNetwork *network, Error *error);
/* Fills in their tables, after the arena was cleared. */
bool update_upload(const GpuNetwork *network, Error *error);
bool update_queue(const GpuNetwork *network, Error *error);

/* fused.c, for the engines that take their neighbours along */
/* Shares the work out among blocks, and adds what those need to the arena or to the sizes of the network's scratch. */
void fused_prepare(GpuNetwork *network, const Launch *launch);
FusedArguments fused_arguments(const GpuNetwork *network, const Launch *launch, bool training);

/* convolution.c, for ENGINE_UNFUSED */
/* Finds a convolution's algorithms, and raises the sizes of the network's scratch to its needs. */
bool convolution_prepare(GpuNetwork *network, const Launch *launch, Error *error);
bool convolution_run(GpuNetwork *network, const Launch *launch, Error *error);
/* After the warm-up. */
int convolution_count_fallbacks(const GpuNetwork *network);
