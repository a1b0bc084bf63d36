/* A step's tasks grouped into the kernels that a GPU launches. The GPU back end runs this list, and the estimate of a
 * GPU's speed counts it.
 *
 * One of our kernels does a product or a pool together with its neighbours. It applies the chain before it to each
 * value that it reads, and the chain after it to each that it writes. So a 1x1 or depthwise convolution with its norm,
 * add and activation is one launch each way, and most tensors between two products are never stored. */
#pragma once

#include "nn/tasks.h"
#include "nn/update.h"

typedef enum {
    ENGINE_GATHER,
    ENGINE_LOSS,
    ENGINE_UNFUSED, /* one pass of a product, by cuDNN, cuBLAS or the plain kernel */
    /* These take their neighbours along. */
    ENGINE_POINTWISE, /* neighbours that have no such kernel between them */
    ENGINE_MATRIX,    /* a narrow 1x1 convolution or dense layer */
    ENGINE_DEPTHWISE, /* with one of the windows in nn/depthwise_windows.h */
    ENGINE_POOL,
} Engine;

/* Its tasks, in their order. Any may be NULL. */
typedef struct {
    Engine engine;
    bool backward;
    const StepTask *before;     /* TASK_POINTWISE or TASK_NORM_BACKWARD, which makes `input` */
    const StepTask *task;       /* the engine's own; backward, a fused product's is its TASK_WEIGHT_GRADIENT */
    const StepTask *data;       /* and this is its TASK_DATA_GRADIENT */
    const StepTask *accumulate; /* adds to `output` */
    const StepTask *after;      /* TASK_BATCH_STATISTICS, TASK_POINTWISE or TASK_POINTWISE_BACKWARD */
    int input, output;          /* buffers, of a launch that takes neighbours */
} Launch;

typedef struct {
    TaskList tasks;
    Launch *launches;
    int count, forward_count;
    /* By buffer: NULL if it is stored. Otherwise it has no memory, and whoever reads it does this task anew. */
    const StepTask **makers;
} LaunchList;

/* A Gram matrix and its scaling, three products for each Newton-Schulz step but the last, and the weights' change. */
enum { MUON_LAUNCHES = 2 + (3 * NEWTON_SCHULZ_STEPS - 1) + 1 };

/* The list borrows the graph. Free it whatever this returns. */
bool launch_list_create(const Graph *graph, LaunchList *list, Error *error);
void launch_list_free(LaunchList *list);

/* Whether it leaves the gradient of its weights in parts, which the update adds up. */
static inline bool launch_has_weight_parts(const Launch *launch) {
    return launch->backward && (launch->engine == ENGINE_MATRIX || launch->engine == ENGINE_DEPTHWISE);
}

/* The input that cuDNN gets. It pads symmetrically, so the odd pixel of `same` has to be in the tensor. */
Shape launch_padded_input(const Op *op);
/* Of a whole training step, with its update. A call of cuDNN or cuBLAS counts as one. */
int launch_list_step_launches(const LaunchList *list, TrainingOptimizer optimizer);
/* What a step reads and writes for one example. A tensor counts once for each launch that touches it. */
double launch_list_traffic_bytes(const LaunchList *list);
/* What the tensors of one example take. */
double launch_list_stored_bytes(const LaunchList *list);
