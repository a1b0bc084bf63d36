/* The schedule of one training step, worked out before anything is allocated.
 *
 * Neighbouring pointwise ops fuse into a chain. Each pass over a tensor is a task. A phase is a run of tasks that a
 * tile of a few images goes through in one go, while it is in L2; a norm ends a phase, since it needs the whole batch.
 * Threads share out a phase's tiles. An area holds a tensor: for a tile if one phase alone uses it, else for the batch.
 */
#pragma once

#include "nn/cpu/convolution.h"

enum { NO_AREA = -1, AREAS_PER_TASK = 3 };

/* Any of its ops may be NULL, and `bias` and `norm` exclude each other. */
typedef struct {
    Shape shape;
    const Op *bias, *norm, *add, *activation, *dropout;
} Chain;

typedef enum {                       /* its areas: */
               TASK_GATHER,          /* y */
               TASK_FORWARD,         /* x, y */
               TASK_MOMENTS,         /* x */
               TASK_APPLY,           /* x, other, y */
               TASK_POOL,            /* x, y, winners */
               TASK_LOSS,            /* logits, their gradient */
               TASK_UNPOOL,          /* dy, winners, dx */
               TASK_UNAPPLY,         /* x, y, gradient */
               TASK_BLEND,           /* gradient, x, dx */
               TASK_WEIGHT_GRADIENT, /* x, dy */
               TASK_DATA_GRADIENT,   /* dy, dx */
               TASK_SUM,             /* sum, term */
} TaskKind;

typedef struct {
    TaskKind kind;
    int areas[AREAS_PER_TASK];
    const Op *op; /* of a convolution or a pool */
    int chain;
    bool needs_batch; /* what follows waits for all tiles */
    int phase;
} Task;

typedef struct {
    int first_task, end_task, images;
} Phase;

typedef struct {
    size_t image_floats, offset;
    int first_task, last_task;
    bool per_tile;
} Area;

typedef struct {
    int batch, threads;
    Chain *chains;
    Task *tasks;
    Phase *phases;
    Area *areas;
    int chain_count, task_count, phase_count, area_count;
    size_t batch_floats, tile_floats; /* the sizes of the shared arena and of each thread's */
} Plan;

/* The plan borrows the graph. Free it whatever this returns. */
bool plan_create(const Graph *graph, int batch, int threads, Plan *plan, Error *error);
void plan_free(Plan *plan);

/* The steps of plan_create. */
bool plan_list_tasks(const Graph *graph, Plan *plan, Error *error);
/* The pass of a convolution's task; false for any other task. */
bool task_pass(const Task *task, PassKind *kind);

/* A thread's tiles run from its first to the next thread's first. Each has at least one. */
static inline int plan_first_tile(const Plan *plan, const Phase *phase, int thread) {
    return plan->batch / phase->images * thread / plan->threads;
}
