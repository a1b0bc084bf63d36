/* Dense layers, in the three spellings that the formats have. */
#include "import/translation.h"

#include <string.h>

/* An op that only copies values has a weight for each pair of an input and an output. */
enum { MOST_SPREAD_WEIGHTS = 1 << 22 };

static bool spread(Call *call, OpKind kind, int64_t count, int64_t start, int64_t width) {
    Shape shape = call_writer(call, &call->out)->out;
    if (size_product(count, width) > MOST_SPREAD_WEIGHTS)
        return refuse(call, "copying %s values takes a dense op of more than %s weights", label_count(count).text,
                      label_count(MOST_SPREAD_WEIGHTS).text);
    DraftOp op = {.spec = {.kind = kind, .channels = (int)width, .window = window_of(1, 1, 1, 1)}, .only_moves = true};
    if (!(op.weights = call_floats(call, count * width)))
        return false;
    for (int64_t i = 0; i < count; i++)
        op.weights[(start + i) * count + (kind == OP_DENSE ? order_place(call->out.order, shape, i) : i)] = 1;
    if (count == width) {
        op.scale = call_writer(call, &call->out)->scale;
        op.zero = call_writer(call, &call->out)->zero;
    }
    return call_add(call, op);
}

bool call_spread(Call *call, int64_t start, int64_t width) {
    return spread(call, OP_DENSE, axes_count(call->out.given.axes), start, width);
}

bool call_spread_channels(Call *call, int64_t start, int64_t width) {
    return spread(call, OP_CONV, call_writer(call, &call->out)->out.channels, start, width);
}

bool call_read_rows(Call *call, const ForeignTensor *weights, const Operand *bias, int64_t channels, DraftOp *op) {
    int64_t biases = axes_count(bias->given.axes);
    if (bias->kind != OPERAND_ABSENT && (bias->kind != OPERAND_CONSTANT || (biases != channels && biases != 1)))
        return refuse(call, "its bias has to be %lld constant numbers", (long long)channels);
    bool has_scales =
        weights->scales && (weights->scale_count == 1 || (!weights->scale_axis && weights->scale_count == channels));
    if ((bias->kind != OPERAND_ABSENT && !(op->bias = call_floats(call, channels))) ||
        (has_scales && !(op->scales = call_floats(call, channels))))
        return false;
    for (int64_t c = 0; c < channels; c++) {
        if (op->bias)
            op->bias[c] = bias->given.numbers[c % biases];
        if (op->scales)
            op->scales[c] = weights->scales[c % weights->scale_count];
    }
    return true;
}

bool call_dense(Call *call, ForeignTensor weights, const Operand *bias) {
    Shape shape = call_writer(call, &call->out)->out;
    int64_t units = weights.axes.sizes[0], count = shape_size(shape);
    DraftOp op = {.spec = {.kind = OP_DENSE, .channels = (int)units}, .weights = call_floats(call, units * count)};
    for (int64_t i = 0; op.weights && i < count; i++)
        for (int64_t unit = 0, place = order_place(call->out.order, shape, i); unit < units; unit++)
            op.weights[unit * count + place] = weights.numbers[unit * count + i];
    return op.weights && call_read_rows(call, &weights, bias, units, &op) && call_add(call, op);
}

/* On the channels of each place, which is a convolution. */
static bool multiply_channels(Call *call, ForeignTensor weights, const Operand *bias) {
    int last = call->out.given.axes.rank - 1;
    unsigned spans[MOST_RANK];
    if (!operand_spans(call, &call->out, spans))
        return false;
    if (spans[last] != (unsigned)(call_writer(call, &call->out)->out.channels > 1) << CHANNELS)
        return refuse(call, "it has to take all values of its input, or the channels of each place");
    spans[last] = 1u << CHANNELS;
    call->out.order = order_of_spans(call->out.order, spans, last + 1);
    DraftOp op = {.spec = {.kind = OP_CONV, .channels = (int)weights.axes.sizes[0], .window = window_of(1, 1, 1, 1)},
                  .weights = call_floats(call, axes_count(weights.axes))};
    if (op.weights)
        memcpy(op.weights, weights.numbers, (size_t)axes_count(weights.axes) * sizeof(float));
    return op.weights && call_read_rows(call, &weights, bias, op.spec.channels, &op) && call_add(call, op);
}

static bool has_matrix(Call *call) {
    Axes axes = call->in[1]->given.axes;
    return call_needs_constant(call, 1) && ((axes.rank == 2 && axes_count(axes)) ||
                                            refuse(call, "its weights %s are no matrix", label_axes(axes).text));
}

/* Along the last axis of `out`. */
static bool multiply(Call *call, bool has_units_first, const Operand *bias) {
    ForeignTensor weights = call->in[1]->given;
    Axes *axes = &call->out.given.axes;
    if (!has_matrix(call) || (!has_units_first && !constant_transpose(call, &weights, (int64_t[]){1, 0})))
        return false;
    if (!axes->rank || axes->sizes[axes->rank - 1] != weights.axes.sizes[1])
        return refuse(call, "its weights %s do not suit its input %s", label_axes(call->in[1]->given.axes).text,
                      label_axes(*axes).text);
    if (!(axes_count(*axes) == weights.axes.sizes[1] ? call_dense : multiply_channels)(call, weights, bias))
        return false;
    axes->sizes[axes->rank - 1] = weights.axes.sizes[0];
    return true;
}

bool node_gemm(Call *call) {
    if (call_number(call, "transA", 0) != 0 || call_number(call, "alpha", 1) != 1 || call_number(call, "beta", 1) != 1)
        return refuse(call, "we lack its transA, alpha and beta");
    return multiply(call, call_number(call, "transB", 0) != 0, call->in[2]);
}

bool node_matmul(Call *call) {
    return multiply(call, false, &(Operand){.kind = OPERAND_ABSENT});
}

bool node_fully_connected(Call *call) {
    if (!has_matrix(call) || !(call_number(call, "shuffled", 0) == 0 || refuse(call, "its weights are shuffled")))
        return false;
    int64_t count = axes_count(call->out.given.axes), depth = call->in[1]->given.axes.sizes[1];
    if (call_number(call, "keepdims", 0) == 0 && count % depth == 0)
        call->out.given.axes = (Axes){2, {count / depth, depth}};
    return multiply(call, true, call->in[2]);
}
