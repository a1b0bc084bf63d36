#include "encoding/lowering.h"

#include <string.h>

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

static void pad_same(int size, int kernel, int stride, int *before, int *after) {
    int64_t missing = (int64_t)((size - 1) / stride) * stride + kernel - size;
    int total = missing > 0 ? (int)missing : 0;
    *before = total / 2;
    *after = total - *before;
}

Window window_padded_same(Window w, Shape input) {
    pad_same(input.height, w.kernel_h, w.stride_h, &w.pad_top, &w.pad_bottom);
    pad_same(input.width, w.kernel_w, w.stride_w, &w.pad_left, &w.pad_right);
    return w;
}

static int places(int64_t padded_size, int kernel, int stride) {
    int64_t count = kernel > padded_size ? 0 : (padded_size - kernel) / stride + 1;
    return count > INT32_MAX ? 0 : (int)count;
}

static Op start_sliding_op(Lowering *lowering, OpKind kind, Tensor x, Window w, Padding padding) {
    Op op = start_op(kind, x);
    if (padding != PADDING_GIVEN)
        w = padding == PADDING_SAME ? window_padded_same(w, x.shape)
                                    : window_of(w.kernel_h, w.kernel_w, w.stride_h, w.stride_w);
    op.out.height = places((int64_t)x.shape.height + w.pad_top + w.pad_bottom, w.kernel_h, w.stride_h);
    op.out.width = places((int64_t)x.shape.width + w.pad_left + w.pad_right, w.kernel_w, w.stride_w);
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

static Tensor lower_any_depthwise(Lowering *lowering, Tensor x, Window window, Padding padding, Bias bias) {
    Op op = start_sliding_op(lowering, OP_DEPTHWISE, x, window, padding);
    op.weights.count = size_product((int64_t)window.kernel_h * window.kernel_w, x.shape.channels);
    op.bias.count = bias == WITH_BIAS ? x.shape.channels : 0;
    return emit(lowering, &op);
}

Tensor lower_depthwise(Lowering *lowering, Tensor x, Window window) {
    return lower_any_depthwise(lowering, x, window, PADDING_SAME, WITHOUT_BIAS);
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

/* Where "same" adds nothing, it is what a depthwise op usually has, and "valid" what the others do. */
static Padding padding_of(const Op *op) {
    Window same = window_padded_same(op->window, op->in);
    bool is_padded = window_is_padded(op->window);
    if (memcmp(&same, &op->window, sizeof same) == 0 && (is_padded || op->kind == OP_DEPTHWISE))
        return PADDING_SAME;
    return is_padded ? PADDING_GIVEN : PADDING_VALID;
}

OpSpec op_spec(const Op *op) {
    return (OpSpec){.kind = op->kind,
                    .channels = op->out.channels,
                    .window = op->window,
                    .padding = padding_of(op),
                    .bias = op->bias.count ? WITH_BIAS : WITHOUT_BIAS,
                    .activation = op->activation,
                    .rate = op->rate};
}

Tensor lower_op(Lowering *lowering, const OpSpec *spec, Tensor x, Tensor other) {
    switch (spec->kind) {
    case OP_CONV:
        return lower_conv(lowering, x, spec->channels, spec->window, spec->padding, spec->bias);
    case OP_DEPTHWISE:
        return lower_any_depthwise(lowering, x, spec->window, spec->padding, spec->bias);
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        return lower_pool(lowering, x, spec->kind, spec->window);
    case OP_DENSE:
        return lower_dense(lowering, x, spec->channels);
    case OP_ACTIVATION:
        return lower_activation(lowering, x, spec->activation);
    case OP_DROPOUT:
        return lower_dropout(lowering, x, spec->rate);
    case OP_NORM:
        return lower_norm(lowering, x);
    case OP_ADD:
        break;
    }
    return lower_add(lowering, x, other);
}

void lowering_finish(const Lowering *lowering, Shape input, Graph *graph) {
    int64_t outputs = shape_size(graph->ops[lowering->op_count - 1].out);
    *graph = (Graph){.input = input,
                     .classes = outputs < INT32_MAX ? (int)outputs : INT32_MAX,
                     .op_count = lowering->op_count,
                     .parameters = lowering->parameters,
                     .statistics = lowering->statistics,
                     .macs = lowering->macs};
    for (int i = 0; i < graph->op_count; i++)
        graph->ops[i].statistics.offset = size_sum(graph->ops[i].statistics.offset, graph->parameters);
}
