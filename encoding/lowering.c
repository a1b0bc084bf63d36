#include "encoding/lowering.h"

static Op start_op(OpKind kind, Tensor x) {
    return (Op){.kind = kind, .input = x.id, .in = x.shape, .out = x.shape, .window = window_of(1, 1, 1, 1)};
}

static Span take(int64_t *total, int64_t count) {
    Span span = {.offset = *total, .count = count};
    *total = size_sum(*total, count);
    return span;
}

static Tensor emit(Lowering *lowering, Op *op) {
    if (!lowering->fault && lowering->op_count == MOST_OPS)
        lowering->fault = FAULT_TOO_MANY_OPS;
    if (lowering->fault)
        return (Tensor){.id = op->input, .shape = op->in};
    op->layer = lowering->layer;
    op->weights = take(&lowering->parameters, op->weights.count);
    op->bias = take(&lowering->parameters, op->bias.count);
    op->statistics = take(&lowering->statistics, op->statistics.count);
    take(&lowering->macs, op_macs(op));
    if (lowering->ops)
        lowering->ops[lowering->op_count] = *op;
    return (Tensor){.id = ++lowering->op_count, .shape = op->out};
}

static int slide_axis(int size, int kernel, int stride, Padding padding, int *before, int *after) {
    if (padding == PADDING_VALID)
        return kernel > size ? 0 : (size - kernel) / stride + 1;
    int out = (size - 1) / stride + 1;
    int64_t missing = (int64_t)(out - 1) * stride + kernel - size;
    int total = missing > 0 ? (int)missing : 0;
    *before = total / 2;
    *after = total - *before;
    return out;
}

static Op start_sliding_op(Lowering *lowering, OpKind kind, Tensor x, Window w, Padding padding) {
    Op op = start_op(kind, x);
    op.out.height = slide_axis(x.shape.height, w.kernel_h, w.stride_h, padding, &w.pad_top, &w.pad_bottom);
    op.out.width = slide_axis(x.shape.width, w.kernel_w, w.stride_w, padding, &w.pad_left, &w.pad_right);
    op.window = w;
    if (!lowering->fault && x.shape.flat)
        lowering->fault = FAULT_NEEDS_IMAGE;
    if (!lowering->fault && (!op.out.height || !op.out.width))
        lowering->fault = FAULT_EMPTY_OUTPUT;
    return op;
}

Tensor lower_conv(Lowering *lowering, Tensor x, int filters, Window window, Padding padding, Bias bias) {
    Op op = start_sliding_op(lowering, OP_CONV, x, window, padding);
    op.out.channels = filters;
    op.weights.count = size_product((int64_t)window.kernel_h * window.kernel_w, (int64_t)x.shape.channels * filters);
    op.bias.count = bias == WITH_BIAS ? filters : 0;
    return emit(lowering, &op);
}

Tensor lower_depthwise(Lowering *lowering, Tensor x, Window window) {
    Op op = start_sliding_op(lowering, OP_DEPTHWISE, x, window, PADDING_SAME);
    op.weights.count = size_product((int64_t)window.kernel_h * window.kernel_w, x.shape.channels);
    return emit(lowering, &op);
}

Tensor lower_dense(Lowering *lowering, Tensor x, int units) {
    Op op = start_op(OP_DENSE, x);
    op.out = flat_shape(units);
    op.weights.count = size_product(shape_size(x.shape), units);
    op.bias.count = units;
    return emit(lowering, &op);
}

Tensor lower_norm(Lowering *lowering, Tensor x) {
    Op op = start_op(OP_NORM, x);
    op.weights.count = op.bias.count = x.shape.channels;
    op.statistics.count = 2 * (int64_t)x.shape.channels;
    return emit(lowering, &op);
}

Tensor lower_activation(Lowering *lowering, Tensor x, Activation activation) {
    if (activation == ACTIVATION_LINEAR)
        return x;
    Op op = start_op(OP_ACTIVATION, x);
    op.activation = activation;
    return emit(lowering, &op);
}

Tensor lower_add(Lowering *lowering, Tensor x, Tensor other) {
    Op op = start_op(OP_ADD, x);
    op.other = other.id;
    return emit(lowering, &op);
}

Tensor lower_pool(Lowering *lowering, Tensor x, OpKind kind, Window window) {
    Op op = start_sliding_op(lowering, kind, x, window, PADDING_VALID);
    return emit(lowering, &op);
}

Tensor lower_dropout(Lowering *lowering, Tensor x, double rate) {
    if (rate == 0)
        return x;
    Op op = start_op(OP_DROPOUT, x);
    op.rate = rate;
    return emit(lowering, &op);
}

void lowering_finish(const Lowering *lowering, Shape input, Graph *graph) {
    *graph = (Graph){.input = input,
                     .classes = graph->ops[lowering->op_count - 1].out.channels,
                     .op_count = lowering->op_count,
                     .parameters = lowering->parameters,
                     .statistics = lowering->statistics,
                     .macs = lowering->macs};
    for (int i = 0; i < graph->op_count; i++)
        graph->ops[i].statistics.offset = size_sum(graph->ops[i].statistics.offset, graph->parameters);
}
