/* The state of a network on the CPU, which the files of this folder share. */
#pragma once

#include "nn/cpu/crew.h"
#include "nn/cpu/plan.h"
#include "nn/layout.h"

#include <stdatomic.h>

typedef struct {
    Device base;
    Isa isa;
} CpuDevice;

enum { FACTOR_GRADIENT, FACTOR_DEVIATION, FACTOR_CONSTANT, FACTOR_MEAN, FACTOR_SCALE, FACTOR_SHIFT, FACTOR_COUNT };

/* A chain's per-channel numbers, each repeated to `period` floats. */
typedef struct {
    size_t period;
    float *factors[FACTOR_COUNT];
    float *inverse_deviation;
    float *sums;    /* for each thread: origin, first and second */
    double *totals; /* two for each channel */
} ChainState;

/* What belongs to one thread's piece of the work, whichever member of the crew takes it. */
typedef struct {
    float *gradients, *row, *partner;
    float *scratch; /* which its passes and Muon share */
    double loss;
    bool failed;
} ThreadState;

/* A plan, and what it runs on. */
typedef struct {
    Plan plan;
    float *arena, **thread_arenas;
    Pass **passes; /* by thread, and then by task */
} Program;

typedef struct {
    Network base;
    const Graph *graph;
    const Kernels *kernels;
    NetworkOptions options;
    Program training, inference; /* the first is empty with `infers_only` */
    int thread_count;
    bool ready_to_infer; /* the chains and the passes have taken up the present values */
    ParameterLayout layout;
    float *weights, *first_moments, *second_moments, *statistics, *class_weights;
    float *row_mean, *row_scale;
    ChainState *chains;
    ThreadState *threads;
    Crew *crew;
} CpuNetwork;

/* The examples of one pass through the plan. */
typedef struct {
    const uint32_t *rows;
    int count;        /* when inferring, the batch is filled up with the last row */
    const Step *step; /* NULL when inferring */
    float *logits;
} Batch;

typedef struct {
    CpuNetwork *network;
    const Program *program;
    const Batch *batch;
    int thread, first, images;
    bool first_of_part;         /* the thread's first tile of the phase */
    bool first_tile, last_tile; /* its first and last of this phase in the whole step, or in the call that infers */
    float *buffers[BUFFERS_PER_TASK];
} Tile;

static inline Offsets offsets_of(const CpuNetwork *network, const Op *op) {
    return layout_offsets(&network->layout, op);
}

/* network.c */
Network *cpu_network_create(Device *device, const Graph *graph, const NetworkOptions *options, Error *error);
void cpu_network_destroy(Network *network);

/* program.c */
/* Both need only the plan. */
size_t program_scratch_floats(const CpuNetwork *network, const Program *program);
double program_bytes(const CpuNetwork *network, const Program *program);
/* The threads have their scratch by now. */
bool program_allocate(const CpuNetwork *network, Program *program, Error *error);
void program_free(Program *program);

/* step.c */
bool cpu_train(Network *network, const uint32_t *rows, const Step *steps, size_t step_count, double *loss,
               Error *error);
bool cpu_infer(Network *network, const uint32_t *rows, size_t count, float *logits, Error *error);

/* examples.c */
void tile_gather(const Tile *tile);
/* Adds up the loss and writes its gradient, or when inferring hands out the logits. */
void tile_finish_forward(const Tile *tile);

/* update.c */
/* One thread's piece of summing the gradients and applying each tensor's rule. `matrices_taken` starts at 0. */
void cpu_update(CpuNetwork *network, Step step, int thread, atomic_int *matrices_taken);

/* chain.c */
bool chain_create(const Chain *chain, int threads, ChainState *state);
void chain_destroy(ChainState *state);
/* Before a batch: takes up the bias, or when inferring folds the norm's running statistics into a scale and a shift. */
void chain_prepare(CpuNetwork *network, int index, bool training);
void chain_run(const StepTask *task, const Tile *tile);
/* After all tiles of a part, for a task that needs them all. */
void chain_finish(CpuNetwork *network, const StepTask *task, bool first_part);
