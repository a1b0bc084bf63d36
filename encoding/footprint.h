/* Plans a network as an int8 model in C: its steps, its arena, and the RAM and flash that it takes.
 * The screen and the exporter share this, so what a search accepts does fit. */
#pragma once

#include "encoding/architecture.h"

typedef enum {
    KERNEL_FLOATS, /* reads a float input; one of bytes goes through KERNEL_AFFINE */
    KERNEL_CONV,   /* dense layers too */
    KERNEL_DEPTHWISE,
    KERNEL_AFFINE,
    KERNEL_LOOKUP,
    KERNEL_ADD,
    KERNEL_MAX_POOL,
    KERNEL_AVG_POOL,
    KERNEL_SCORES, /* the output layer, with softmax */
    KERNEL_COUNT
} Kernel;

enum { MOST_OPS = MOST_LAYERS * MOST_OPS_PER_LAYER + 1, LOOKUP_BYTES = 256 };

/* One op, with the norm and the ReLU that are folded into it. */
typedef struct {
    Kernel kernel;
    const Op *op, *norm; /* `op` is NULL in the first step, which brings the input into the arena */
    bool relu;
    int input, other;                    /* the steps that wrote them; `other` is `input` but in an add */
    int tensor;                          /* of the graph, which it yields */
    int64_t offset;                      /* of that in the arena */
    int64_t weight_count, channel_count; /* its constants: bytes, and triples of 32 bits */
} ChipStep;

typedef struct {
    int64_t ram_bytes, flash_bytes;
} Footprint;

typedef struct {
    ChipStep steps[MOST_OPS + 1];
    int step_count;
    bool uses[KERNEL_COUNT];
    int64_t arena_bytes;
    Footprint footprint;
} ChipPlan;

/* The plan borrows the ops. Unless they are `complete`, they are the start of a network, without its output layer. */
void chip_plan(Shape input, bool float_input, const Op *ops, int op_count, bool complete, ChipPlan *plan);
