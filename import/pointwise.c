/* Nodes whose output at a place depends on their inputs there. All arithmetic with constants becomes norms, which
 * finishing the draft folds into their neighbours. */
#include "import/translation.h"

#include <math.h>

/* A bound beyond this is none. */
#define LARGEST_BOUND 1e30

/* A norm of `out`, whose gains and offsets are still 0. */
static bool start_norm(Call *call, DraftOp *norm) {
    int channels = call_writer(call, &call->out)->out.channels;
    *norm = (DraftOp){.spec.kind = OP_NORM, .out.channels = channels};
    return (norm->weights = call_floats(call, channels)) && (norm->bias = call_floats(call, channels));
}

bool call_affine(Call *call, double gain, double offset) {
    DraftOp norm;
    if ((gain == 1 && offset == 0) || !start_norm(call, &norm))
        return gain == 1 && offset == 0;
    for (int c = 0; c < norm.out.channels; c++) {
        norm.weights[c] = (float)gain;
        norm.bias[c] = (float)offset;
    }
    return call_add(call, norm);
}

bool call_activate(Call *call, Activation activation) {
    return call_add(call, (DraftOp){.spec = {.kind = OP_ACTIVATION, .activation = activation}});
}

/* The later one comes first, so that the op that writes it can do the add too. */
bool call_sum(Call *call, int other) {
    int own = call->out.tensor;
    call->out.tensor = own > other ? own : other;
    return call_add(call, (DraftOp){.spec.kind = OP_ADD, .other = own > other ? other : own});
}

/* Converters drop a ReLU that saturating does anyway. A tensor keeps the first steps that it is given. */
bool call_quantize(Call *call, float scale, int32_t zero) {
    if (!(scale > 1e-30f && scale < 1e30f))
        return refuse(call, "it has the scale %g", (double)scale);
    DraftOp *op = call_writer(call, &call->out);
    if (call->out.is_softmax || op->scale > 0)
        return true;
    Range steps = {scale * (float)(INT8_MIN - zero), scale * (float)(INT8_MAX - zero)};
    if (call->out.tensor && zero == INT8_MIN && op->range.least < -scale / 2 &&
        !call_activate(call, fabsf(steps.most - 6) < scale ? ACTIVATION_RELU6 : ACTIVATION_RELU))
        return false;
    op = call_writer(call, &call->out);
    op->scale = scale;
    op->zero = zero;
    op->range = steps;
    return true;
}

/* Fails unless a constant of these axes, broadcast over `out`, has one number or one for each channel. */
static bool check_per_channel(Call *call, Axes constant) {
    Axes axes = {0};
    unsigned spans[MOST_RANK];
    if (!axes_broadcast(call, call->out.given.axes, constant, &axes))
        return false;
    bool fits = axes_check(axes, call->error) && axes_count(axes) == axes_count(call->out.given.axes);
    call->out.given.axes = fits ? axes : call->out.given.axes;
    if (fits && axes_count(constant) > 1 && !operand_spans(call, &call->out, spans))
        return false;
    for (int i = 0; fits && i < constant.rank; i++)
        fits = constant.sizes[i] == 1 || spans[axes.rank - constant.rank + i] == 1u << CHANNELS;
    return fits ||
           refuse(call, "its constant %s has neither one number nor one for each channel", label_axes(constant).text);
}

static float of_channel(const ForeignTensor *constant, int channel) {
    return constant->numbers[axes_count(constant->axes) > 1 ? channel : 0];
}

static bool with_constant(Call *call, bool constant_is_first) {
    const ForeignTensor *constant = &call->in[!constant_is_first]->given;
    int kind = call->variant;
    call->out = *call->in[constant_is_first];
    DraftOp norm;
    if (kind == ARITHMETIC_DIV && constant_is_first)
        return refuse(call, "we divide only by constants");
    if (!check_per_channel(call, constant->axes) || !start_norm(call, &norm))
        return false;
    float sign = kind == ARITHMETIC_SUB && constant_is_first ? -1 : 1;
    for (int c = 0; c < norm.out.channels; c++) {
        float number = of_channel(constant, c);
        norm.weights[c] = kind == ARITHMETIC_MUL ? number : kind == ARITHMETIC_DIV ? 1 / number : sign;
        norm.bias[c] = kind == ARITHMETIC_ADD ? number : kind == ARITHMETIC_SUB ? -sign * number : 0;
    }
    return call_add(call, norm);
}

static bool of_constants(Call *call) {
    ForeignTensor *a = &call->out.given, b = call->in[1]->given;
    Axes axes = {0};
    if (!axes_broadcast(call, a->axes, b.axes, &axes) || !constant_broadcast(call, a, axes) ||
        !constant_broadcast(call, &b, axes))
        return false;
    float *x = (float *)a->numbers; /* the copy is ours */
    a->whole &= b.whole;
    for (int64_t i = axes_count(axes); i-- > 0;) {
        float y = b.numbers[i], results[] = {[ARITHMETIC_ADD] = x[i] + y,
                                             [ARITHMETIC_SUB] = x[i] - y,
                                             [ARITHMETIC_MUL] = x[i] * y,
                                             [ARITHMETIC_DIV] = x[i] / y,
                                             [ARITHMETIC_MOD] = x[i] - y * floorf(x[i] / y)};
        x[i] = a->whole ? truncf(results[call->variant]) : results[call->variant];
    }
    return true;
}

typedef struct {
    double gain, offset;
    int input;
} Line;

/* A tensor as a line of the one before it, through all norms that treat their channels alike, but not past `stop`. */
static Line line_to(const Draft *draft, int tensor, int stop) {
    Line line = {.gain = 1, .input = tensor};
    for (const DraftOp *op; line.input != stop && (op = &draft->ops[line.input])->spec.kind == OP_NORM;) {
        for (int c = 1; c < op->out.channels; c++)
            if (op->weights[c] != *op->weights || op->bias[c] != *op->bias)
                return line;
        line = (Line){line.gain * *op->weights, line.offset + line.gain * *op->bias, op->input};
    }
    return line;
}

/* The multiple of relu6(x + 3) / 6 that the gate is, or 0. */
static double hard_gate(const Draft *draft, int gate, int x) {
    const double tolerance = 1e-5;
    Line after = line_to(draft, gate, NO_TENSOR);
    const DraftOp *op = &draft->ops[after.input];
    Line before = line_to(draft, op->input, x);
    bool is = op->spec.kind == OP_ACTIVATION && op->spec.activation == ACTIVATION_RELU6 && before.input == x &&
              fabs(before.gain - 1) < tolerance && fabs(before.offset - 3) < tolerance && after.offset == 0;
    return is ? 6 * after.gain : 0;
}

static bool multiply_tensors(Call *call) {
    for (int x = 0; x < 2 && call->variant == ARITHMETIC_MUL; x++) {
        double gain = hard_gate(&call->translation->draft, call->in[!x]->tensor, call->in[x]->tensor);
        call->out.tensor = call->in[x]->tensor;
        if (gain != 0)
            return call_activate(call, ACTIVATION_HARD_SWISH) && call_affine(call, fabs(gain - 1) < 1e-6 ? 1 : gain, 0);
    }
    return refuse(call, "we have it only with a constant, or as a hard swish");
}

/* Whether they have the same shape, and the file sees them in the same way. */
static bool lie_alike(const Call *call, const Operand *a, const Operand *b) {
    Shape shape = call_writer(call, a)->out;
    int64_t sizes[] = {shape.height, shape.width, shape.channels};
    bool alike = shape_equal(shape, call_writer(call, b)->out);
    for (int64_t i = DIMENSIONS - 1, index = 1; alike && i >= 0 && index < shape_size(shape);
         index *= sizes[a->order.of[i--]])
        alike = order_place(a->order, shape, index) == order_place(b->order, shape, index);
    return alike;
}

static bool flatten(Call *call, Operand *operand) {
    call->out = *operand;
    bool ok = call_writer(call, operand)->out.flat || call_spread(call, 0, axes_count(operand->given.axes));
    *operand = call->out;
    return ok;
}

static bool of_tensors(Call *call) {
    Operand a = *call->in[0], b = *call->in[1];
    Axes axes = {0};
    if (!axes_broadcast(call, a.given.axes, b.given.axes, &axes))
        return false;
    bool same_size = axes_count(axes) == axes_count(a.given.axes) && axes_count(axes) == axes_count(b.given.axes);
    if (call->variant == ARITHMETIC_MUL || call->variant == ARITHMETIC_DIV)
        return same_size && lie_alike(call, &a, &b)
                   ? multiply_tensors(call)
                   : refuse(call, "we have it only with a constant, or as a hard swish");
    bool has_flat = call_writer(call, &a)->out.flat || call_writer(call, &b)->out.flat;
    if (same_size && has_flat && (!flatten(call, &a) || !flatten(call, &b)))
        return false;
    if (!same_size || !lie_alike(call, &a, &b))
        return refuse(call, "its inputs have to have the same rows, columns and channels");
    call->out = b;
    call->out.given.axes = axes;
    return call_affine(call, call->variant == ARITHMETIC_SUB ? -1 : 1, 0) && call_sum(call, a.tensor);
}

bool node_arithmetic(Call *call) {
    OperandKind first = call->in[0]->kind, second = call->in[1]->kind;
    if (second == OPERAND_ABSENT)
        return refuse(call, "it needs two inputs");
    if (call->variant == ARITHMETIC_MOD &&
        (first != OPERAND_CONSTANT || second != first || call_integer(call, "fmod", 0)))
        return refuse(call, "we have it only for constant sizes");
    return first != second             ? with_constant(call, first == OPERAND_CONSTANT)
           : first == OPERAND_CONSTANT ? of_constants(call)
                                       : of_tensors(call);
}

bool node_negate(Call *call) {
    return call_affine(call, -1, 0);
}

bool node_batch_norm(Call *call) {
    enum { GAIN = 1, OFFSET, MEAN, VARIANCE };
    Axes along = call->out.given.axes;
    if (along.rank < 2 || call_number(call, "training_mode", 0) != 0)
        return refuse(call, "we have it only for inference, on channels; export the model in its evaluation mode");
    for (int i = 0; i < along.rank; i++)
        along.sizes[i] = i == 1 ? along.sizes[i] : 1;
    for (int i = GAIN; i <= VARIANCE; i++)
        if (!call_needs_constant(call, i) || axes_count(call->in[i]->given.axes) != along.sizes[1])
            return refuse(call, "its input %d has to be a constant for each channel", i + 1);
    DraftOp norm;
    if (!check_per_channel(call, along) || !start_norm(call, &norm))
        return false;
    for (int c = 0; c < norm.out.channels; c++) {
        double gain = of_channel(&call->in[GAIN]->given, c) /
                      sqrt(of_channel(&call->in[VARIANCE]->given, c) + call_number(call, "epsilon", 1e-5));
        norm.weights[c] = (float)gain;
        norm.bias[c] = (float)(of_channel(&call->in[OFFSET]->given, c) - gain * of_channel(&call->in[MEAN]->given, c));
    }
    return call_add(call, norm);
}

bool node_activation(Call *call) {
    return call_activate(call, (Activation)call->variant);
}

static bool clip(Call *call, double least, double most) {
    bool has_least = least > -LARGEST_BOUND, has_most = most < LARGEST_BOUND;
    if (!(least < most))
        return refuse(call, "its bounds leave no room");
    if (!has_least && !has_most)
        return true;
    double origin = has_least ? least : most, unit = !has_least ? -1 : has_most ? (most - least) / 6 : 1;
    return call_affine(call, 1 / unit, -origin / unit) &&
           call_activate(call, has_least && has_most ? ACTIVATION_RELU6 : ACTIVATION_RELU) &&
           call_affine(call, unit, origin);
}

bool node_clip(Call *call) {
    if (call->variant != CLIP_AS_GIVEN)
        return clip(call, call->variant == CLIP_FROM_0 ? 0 : -1, 1);
    double least = call_number(call, "min", -INFINITY), most = call_number(call, "max", INFINITY);
    return call_scalar(call, 1, &least) && call_scalar(call, 2, &most) && clip(call, least, most);
}

bool node_bound(Call *call) {
    double bounds[] = {[BOUND_BELOW] = -INFINITY, [BOUND_ABOVE] = INFINITY};
    return (call->node->input_count <= 2 || refuse(call, "we have it only for two inputs")) &&
           call_scalar(call, 1, &bounds[call->variant]) && check_per_channel(call, call->in[1]->given.axes) &&
           clip(call, bounds[BOUND_BELOW], bounds[BOUND_ABOVE]);
}

bool node_hard_sigmoid(Call *call) {
    return call_affine(call, call_number(call, "alpha", 0.2), call_number(call, "beta", 0.5)) && clip(call, 0, 1);
}

/* The sum of (1 - slope) * relu(x) and slope * x. */
bool node_leaky_relu(Call *call) {
    float usual = (float)call_number(call, "alpha", 0.01);
    bool has_slopes = call->in[1]->kind != OPERAND_ABSENT;
    const ForeignTensor *slopes = has_slopes ? &call->in[1]->given : &(ForeignTensor){.numbers = &usual};
    DraftOp rest, line;
    if ((has_slopes && !call_needs_constant(call, 1)) || !check_per_channel(call, slopes->axes) ||
        !start_norm(call, &rest) || !start_norm(call, &line))
        return false;
    for (int c = 0; c < line.out.channels; c++) {
        line.weights[c] = of_channel(slopes, c);
        rest.weights[c] = 1 - line.weights[c];
    }
    if (!call_add(call, line))
        return false;
    int leak = call->out.tensor;
    call->out.tensor = call->in[0]->tensor;
    return call_activate(call, ACTIVATION_RELU) && call_add(call, rest) && call_sum(call, leak);
}

bool node_softmax(Call *call) {
    Axes axes = call->out.given.axes;
    int axis;
    if (!call_axis(call, call_integer(call, "axis", call_number(call, "opset", INFINITY) < 13 ? 1 : -1), axes.rank,
                   &axis))
        return false;
    call->out.is_softmax = true;
    return (axes.sizes[axis] == axes_count(axes) && axes_count(axes) > 1)
               ? call_affine(call, call_number(call, "beta", 1), 0)
               : refuse(call, "we have it only over all outputs, and at least two");
}

/* Steps of more than 8 bits, or for each channel, are not ours to keep. */
bool node_quantize(Call *call) {
    const Operand *zeros = call->in[2];
    bool has_zero = zeros->kind != OPERAND_ABSENT;
    if (!call_needs_constant(call, 1) || (has_zero && !call_needs_constant(call, 2)))
        return false;
    if (call->out.kind == OPERAND_CONSTANT)
        return refuse(call, "we have it only for tensors that are worked out; fold the file's constants first");
    double zero = has_zero ? (double)*zeros->given.numbers + zeros->given.zero : INT8_MIN;
    return axes_count(call->in[1]->given.axes) != 1 || !(zero >= INT8_MIN && zero <= INT8_MAX) ||
           call_quantize(call, *call->in[1]->given.numbers, (int32_t)zero);
}

/* The input of a file may be integers itself. */
bool node_dequantize(Call *call) {
    if (call->out.kind != OPERAND_CONSTANT)
        return node_quantize(call);
    const ForeignTensor *scales = &call->in[1]->given, *zeros = &call->in[2]->given;
    if (!call_needs_constant(call, 1) || (call->in[2]->kind != OPERAND_ABSENT && !call_needs_constant(call, 2)))
        return false;
    if (zeros->numbers && axes_count(zeros->axes) != axes_count(scales->axes))
        return refuse(call, "it needs as many zero points as scales");
    return foreign_dequantize(&call->translation->draft.heap, &call->out.given, scales->numbers, zeros->numbers,
                              axes_count(scales->axes), call_integer(call, "axis", 1), call->error);
}
