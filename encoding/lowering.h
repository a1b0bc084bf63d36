/* The ops that a layer type builds itself from. Each call infers a shape, counts, and records the op if asked to. */
#pragma once

#include "encoding/graph.h"

typedef enum {
    FAULT_NONE,
    FAULT_NO_LAYERS,
    FAULT_EMPTY_OUTPUT,
    FAULT_NEEDS_IMAGE,
    FAULT_DENSE_FIRST,
    FAULT_TOO_MANY_OPS,
    FAULT_PARAMETERS,
    FAULT_MACS,
    FAULT_RAM,
    FAULT_FLASH,
    FAULT_LATENCY,
    FAULT_PRETRAINED,
    FAULT_COUNT
} Fault;

/* The layer that takes a network past this is at fault, so room for this many is always enough. */
enum { MOST_OPS = 513 };

typedef struct {
    int id;
    Shape shape;
} Tensor;

typedef struct {
    Op *ops; /* room for all, or NULL to count only */
    int op_count;
    int layer;                   /* the one at hand */
    const struct json_t *object; /* that it borrows */
    int64_t parameters, statistics, macs;
    Fault fault; /* the first one; later calls return their input */
} Lowering;

typedef enum { WITHOUT_BIAS, WITH_BIAS } Bias;

/* The padding of `window` is worked out from `padding`. */
Tensor lower_conv(Lowering *lowering, Tensor x, int filters, Window window, Padding padding, Bias bias);
Tensor lower_depthwise(Lowering *lowering, Tensor x, Window window);
Tensor lower_dense(Lowering *lowering, Tensor x, int units);
Tensor lower_norm(Lowering *lowering, Tensor x);
Tensor lower_activation(Lowering *lowering, Tensor x, Activation activation);
Tensor lower_add(Lowering *lowering, Tensor x, Tensor other);
Tensor lower_pool(Lowering *lowering, Tensor x, OpKind kind, Window window);
Tensor lower_dropout(Lowering *lowering, Tensor x, double rate);

/* An op without its shapes, so that it can be lowered on other inputs. What its kind lacks is not looked at. */
typedef struct {
    OpKind kind;
    int channels; /* of a conv's or a dense op's output */
    Window window;
    Padding padding;
    Bias bias; /* a dense op always has one */
    Activation activation;
    double rate;
} OpSpec;

OpSpec op_spec(const Op *op);
Tensor lower_op(Lowering *lowering, const OpSpec *spec, Tensor x, Tensor other);
/* A window with the pads that "same" gives it on this input. The odd pixel comes last. */
Window window_padded_same(Window window, Shape input);

/* Completes the graph in which the ops were recorded. */
void lowering_finish(const Lowering *lowering, Shape input, Graph *graph);

static inline Window window_of(int kernel_h, int kernel_w, int stride_h, int stride_w) {
    return (Window){.kernel_h = kernel_h, .kernel_w = kernel_w, .stride_h = stride_h, .stride_w = stride_w};
}
