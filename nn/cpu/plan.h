/* How the CPU runs a step's tasks, worked out before anything is allocated.
 *
 * A phase is a run of tasks that a tile of a few images goes through in one go, while it is in L2. A norm ends a
 * phase, since it needs the whole batch. Threads share out a phase's tiles. A buffer is sized for a tile if one phase
 * alone uses it, else for the batch.
 *
 * A batch whose buffers would not stay in the last cache goes through in equal parts. Their gradients add up, and each
 * has its own statistics in the norms, as each GPU has where several share a batch. */
#pragma once

#include "nn/cpu/convolution.h"

typedef struct {
    int first_task, end_task, images;
} Phase;

typedef struct {
    int batch, part, threads; /* `part` examples go through the phases together */
    TaskList list;
    Phase *phases;
    int phase_count;
    size_t batch_floats, tile_floats; /* the sizes of the shared arena and of each thread's */
} Plan;

/* The plan borrows the graph. Free it whatever this returns. */
bool plan_create(const Graph *graph, Purpose purpose, int batch, int threads, Plan *plan, Error *error);
void plan_free(Plan *plan);

/* A thread's tiles run from its first to the next thread's first. Each has at least one. */
static inline int plan_first_tile(const Plan *plan, const Phase *phase, int thread) {
    return plan->part / phase->images * thread / plan->threads;
}
