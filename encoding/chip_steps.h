/* A network as the steps of an int8 model in C: which kernel runs each op, and which ops run together. */
#pragma once

#include "encoding/architecture.h"

/* Code that several kernels share, or that runs them. Parts and kernels each have a file of their name in
 * model/int8/runtime. The bytes are for a Cortex-M4 with its FPU, from GCC 12: the larger of -Os and -O2. tests/chip
 * checks them. */
#define EACH_PART(ROW)                                                      \
    ROW(PART_COPY, .name = "copy")                                          \
    ROW(PART_MOVE, .name = "move", .code_bytes = 96)                        \
    ROW(PART_SLIDE, .name = "slide", .code_bytes = 276)                     \
    ROW(PART_CONV_DSP, .name = "conv_dsp")                                  \
    ROW(PART_DOT, .name = "dot", .code_bytes = 190)                         \
    ROW(PART_VECTOR, .name = "vector", .code_bytes = 126)                   \
    ROW(PART_POOL, .name = "pool")                                          \
    ROW(PART_TAPS, .name = "taps")                                          \
    ROW(PART_BANDS, .name = "bands", .code_bytes = 490, .stack_bytes = 192) \
    ROW(PART_LISTEN, .name = "listen", .code_bytes = 640, .stack_bytes = 104)

#define SLIDING (1 << PART_COPY | 1 << PART_SLIDE)

/* The front end does the work of KERNEL_FLOATS. An input of bytes goes through KERNEL_AFFINE. */
#define EACH_KERNEL(ROW)                                                                                               \
    ROW(KERNEL_FLOATS, .name = "floats")                                                                               \
    ROW(KERNEL_CONV, .name = "conv", .code_bytes = 2780, .stack_bytes = 232, .parts = SLIDING | 1 << PART_CONV_DSP)    \
    ROW(KERNEL_NARROW_CONV, .name = "narrow_conv", .code_bytes = 520, .stack_bytes = 216,                              \
        .parts = SLIDING | 1 << PART_DOT | 1 << PART_VECTOR)                                                           \
    ROW(KERNEL_DENSE, .name = "dense", .code_bytes = 20, .stack_bytes = 92, .parts = 1 << PART_DOT | 1 << PART_VECTOR) \
    ROW(KERNEL_DEPTHWISE, .name = "depthwise", .code_bytes = 1360, .stack_bytes = 296,                                 \
        .parts = 1 << PART_COPY | 1 << PART_TAPS)                                                                      \
    ROW(KERNEL_DEPTHWISE_3X3, .name = "depthwise_3x3", .code_bytes = 1224, .stack_bytes = 240,                         \
        .parts = 1 << PART_COPY | 1 << PART_TAPS)                                                                      \
    ROW(KERNEL_AFFINE, .name = "affine", .code_bytes = 88, .stack_bytes = 24)                                          \
    ROW(KERNEL_LOOKUP, .name = "lookup", .code_bytes = 84, .stack_bytes = 12)                                          \
    ROW(KERNEL_ADD, .name = "add", .code_bytes = 246, .stack_bytes = 56)                                               \
    ROW(KERNEL_MAX_POOL, .name = "max_pool", .code_bytes = 230, .stack_bytes = 72, .parts = 1 << PART_POOL)            \
    ROW(KERNEL_AVG_POOL, .name = "avg_pool", .code_bytes = 332, .stack_bytes = 88, .parts = 1 << PART_POOL)            \
    ROW(KERNEL_SCORES, .name = "scores", .code_bytes = 170, .stack_bytes = 48,                                         \
        .parts = 1 << PART_DOT) /* the output layer */

#define KERNEL_MEMBER(member, ...) member,
typedef enum { EACH_PART(KERNEL_MEMBER) } KernelPart;
typedef enum { EACH_KERNEL(KERNEL_MEMBER) } Kernel;

typedef struct {
    const char *name;
    int code_bytes;
    int stack_bytes; /* with its parts, and with any step that it may run */
    unsigned parts;  /* a bit for each that it needs */
} KernelType;

/* By `KernelPart` and by `Kernel`. */
extern const KernelType kernel_parts[], kernel_types[];

enum { LOOKUP_BYTES = 256 };

/* The kernels' tiles, as model/int8/runtime has them. A word is four values. */
enum { TILE_PIXELS = 4, TILE_CHANNELS = 2, PIECE_PIXELS = 4, DEPTHWISE_CHANNELS = 8 };

/* One op, with the norm and the ReLU that are folded into it.
 *
 * A convolution may run the next steps itself: an activation if there is one, and then, on a piece of its output at a
 * time, an add or a pool. A depthwise one runs only an activation. Those steps are fused, and with their runner they
 * are a unit. Units may in turn form a group (bands.h). Tensors within either are never stored whole. No bit depends on
 * it. */
typedef struct {
    Kernel kernel;
    const Op *op, *norm; /* `op` is NULL in the first step, which brings the input into the arena */
    bool relu;
    bool looks_up;            /* the next step is an activation that this one runs */
    bool partial;             /* it is run on a part of its output at a time */
    int input, other;         /* the steps that wrote them; `other` is `input` if the op has one input */
    int tensor;               /* of the graph, which it yields */
    int runner;               /* the step that runs this one: itself, unless it is fused */
    int fused;                /* how many steps after it have the same runner */
    int lead;                 /* the first step of its group, or else its runner */
    int turn_rows, held_rows; /* of its unit's output in a group: those made in a turn, and those held, or 0 for all */
    int last_read;            /* the runner of the last step that reads its output */
    Shape out;                /* without the rows and columns that a fused pool leaves over */
    int pool_h, pool_w;       /* the window of a fused pool after it, or else 1 */
    int64_t offset, scratch;  /* in the arena: of its output, and of what its kernel needs meanwhile */
} ChipStep;

/* Fills in all but the groups and the places in the arena, and returns the count, which is at most MOST_OPS + 1. The
 * steps borrow the ops. Unless those are `complete`, they are the start of a network, without its output layer. */
int chip_steps_list(Shape input, bool float_input, const Op *ops, int op_count, bool complete, ChipStep *steps);

static inline int64_t words_for(int64_t values) {
    return size_sum(values, 3) / 4;
}

static inline int64_t chip_step_pixels(const ChipStep *step) {
    return (int64_t)step->out.height * step->out.width;
}

static inline bool chip_step_is_depthwise(const ChipStep *step) {
    return step->kernel == KERNEL_DEPTHWISE || step->kernel == KERNEL_DEPTHWISE_3X3;
}

/* The fused add or pool that a runner hands its output to in pieces, or NULL. */
static inline const ChipStep *chip_step_follower(const ChipStep *runner) {
    return runner->fused > runner->looks_up ? runner + runner->fused : NULL;
}

/* The pixels that a depthwise step takes at once, as model/int8/runtime/taps.h has it. */
static inline int chip_step_stretch(const ChipStep *step) {
    int longest = step->op->window.kernel_h == 1 ? 52 : 16;
    return step->out.width < longest ? step->out.width : longest;
}

/* The words of weights of one output channel. For a depthwise step, its taps. */
int64_t chip_step_words(const ChipStep *step);

/* What a step needs beside its inputs, in whole words. */
typedef struct {
    int64_t output_bytes; /* with room for what kernels read and write past its end */
    int64_t scratch_bytes;
    int64_t weight_bytes, table_bytes;
} StepSizes;

StepSizes chip_step_sizes(const ChipStep *step);
