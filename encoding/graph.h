/* A network as ops: what the screen counts, the back ends run and a model stores.
 *
 * Tensor 0 is the input and op i writes tensor i + 1. Tensors are NHWC, and the last one holds the logits.
 * A network's values are one float vector: all `parameters` in op order, then all `statistics`. Weights lie as
 * [out][kernel_h][kernel_w][in], where `in` is 1 for a depthwise op and the whole flattened input for a dense one. */
#pragma once

#include "base/shape.h"
#include "encoding/activations.h"
#include "encoding/ops.h"

#define NORM_MOMENTUM 0.1
#define NORM_EPSILON 1e-5

/* The last is for graphs from outside: the window has its own pads, each less than its kernel. */
typedef enum { PADDING_VALID, PADDING_SAME, PADDING_GIVEN } Padding;

typedef struct {
    int kernel_h, kernel_w, stride_h, stride_w;
    int pad_top, pad_left, pad_bottom, pad_right;
} Window;

typedef struct {
    int64_t offset, count;
} Span;

/* What a training leaves as it is. A norm with frozen statistics uses them in training too, and not the batch's. */
typedef struct {
    bool weights, bias, statistics;
} Frozen;

enum { NO_LAYER = -1 };

typedef struct {
    OpKind kind;
    int layer;        /* that it came from, or NO_LAYER; the output layer's number is the count of listed layers */
    int input, other; /* tensors; `other` counts only if the op's type has two inputs */
    Shape in, out;
    Window window; /* 1x1 for ops that have none */
    Activation activation;
    double rate;        /* the share that dropout drops */
    Span weights, bias; /* a norm's scale and shift; absent ones count 0 */
    Span statistics;    /* a norm's running means, then its variances */
    Frozen frozen;
} Op;

typedef struct {
    Shape input;
    int classes; /* all values of the last tensor */
    int op_count;
    int64_t parameters, statistics, macs;
    Op ops[];
} Graph;

static inline Shape flat_shape(int features) {
    return (Shape){.height = 1, .width = 1, .channels = features, .flat = true};
}

static inline bool window_is_padded(Window window) {
    return window.pad_top || window.pad_left || window.pad_bottom || window.pad_right;
}

/* Its output layer runs on each cell of a map, and is no dense one. */
static inline bool graph_gives_map(const Graph *graph) {
    return graph->ops[graph->op_count - 1].kind == OP_CONV;
}

static inline Shape graph_output(const Graph *graph) {
    return graph->ops[graph->op_count - 1].out;
}

static inline size_t graph_value_count(const Graph *graph) {
    return (size_t)size_sum(graph->parameters, graph->statistics);
}

static inline const OpType *op_type(const Op *op) {
    return &op_types[op->kind];
}

static inline bool op_reads(const Op *op, int tensor) {
    return op->input == tensor || (op_type(op)->inputs == 2 && op->other == tensor);
}

/* Its multiply-adds for one example. */
static inline int64_t op_macs(const Op *op) {
    switch (op_type(op)->cost) {
    case COST_NONE:
        break;
    case COST_WEIGHTS_PER_PLACE:
        return size_product(op->weights.count, (int64_t)op->out.height * op->out.width);
    }
    return 0;
}
