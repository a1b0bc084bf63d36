/* Nodes on constants are carried out at once. Exporters work out shapes and pads in that way. */
#include "import/translation.h"

#include <math.h>
#include <string.h>

static void strides_of(Axes axes, int64_t strides[MOST_RANK]) {
    int64_t stride = 1;
    for (int i = axes.rank - 1; i >= 0; i--) {
        strides[i] = stride;
        stride *= axes.sizes[i];
    }
}

bool constant_gather(Call *call, ForeignTensor *constant, Axes axes, int64_t start, const int64_t *strides) {
    float *numbers = axes_check(axes, call->error) ? call_floats(call, axes_count(axes)) : NULL;
    if (!numbers)
        return false;
    int64_t at[MOST_RANK] = {0}, count = axes_count(axes);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = constant->numbers[start];
        for (int axis = axes.rank - 1; axis >= 0; axis--) {
            start += strides[axis];
            if (++at[axis] < axes.sizes[axis])
                break;
            start -= strides[axis] * at[axis];
            at[axis] = 0;
        }
    }
    *constant = (ForeignTensor){.axes = axes, .numbers = numbers, .whole = constant->whole};
    return true;
}

bool constant_transpose(Call *call, ForeignTensor *constant, const int64_t *permutation) {
    ForeignTensor before = *constant;
    Axes axes = {.rank = before.axes.rank};
    int64_t own[MOST_RANK], strides[MOST_RANK] = {0};
    int scale_axis = 0;
    strides_of(before.axes, own);
    for (int i = 0; i < axes.rank; i++) {
        axes.sizes[i] = before.axes.sizes[permutation[i]];
        strides[i] = own[permutation[i]];
        scale_axis = permutation[i] == before.scale_axis ? i : scale_axis;
    }
    if (!constant_gather(call, constant, axes, 0, strides))
        return false;
    constant->scales = before.scales;
    constant->scale_count = before.scale_count;
    constant->scale_axis = scale_axis;
    return true;
}

bool axes_broadcast(Call *call, Axes a, Axes b, Axes *both) {
    both->rank = a.rank > b.rank ? a.rank : b.rank;
    for (int i = 1; i <= both->rank; i++) {
        int64_t first = i <= a.rank ? a.sizes[a.rank - i] : 1, second = i <= b.rank ? b.sizes[b.rank - i] : 1;
        if (first != second && first != 1 && second != 1)
            return refuse(call, "the shapes %s and %s do not go together", label_axes(a).text, label_axes(b).text);
        both->sizes[both->rank - i] = first == 1 ? second : first;
    }
    return true;
}

/* `axes` are what axes_broadcast gave. */
bool constant_broadcast(Call *call, ForeignTensor *constant, Axes axes) {
    int64_t own[MOST_RANK], strides[MOST_RANK] = {0};
    strides_of(constant->axes, own);
    for (int i = 0; i < constant->axes.rank; i++)
        strides[axes.rank - constant->axes.rank + i] = constant->axes.sizes[i] == 1 ? 0 : own[i];
    return constant_gather(call, constant, axes, 0, strides);
}

static float *new_constant(Call *call, Axes axes, bool whole) {
    float *numbers = axes_check(axes, call->error) ? call_floats(call, axes_count(axes)) : NULL;
    call->out = (Operand){.kind = OPERAND_CONSTANT, .given = {.axes = axes, .numbers = numbers, .whole = whole}};
    return numbers;
}

/* With `stacks`, along a new axis. */
bool constants_join(Call *call, int axis, bool stacks) {
    Axes first = call->in[0]->given.axes, axes = first;
    if (stacks)
        memmove(axes.sizes + axis + 1, axes.sizes + axis, (size_t)(axes.rank++ - axis) * sizeof *axes.sizes);
    axes.sizes[axis] = 0;
    for (int i = 0; i < call->node->input_count; i++) {
        Axes own = call->in[i]->given.axes;
        axes.sizes[axis] += stacks ? 1 : own.sizes[axis];
        own.sizes[axis] = stacks ? own.sizes[axis] : first.sizes[axis];
        if (!call_needs_constant(call, i) ||
            !(axes_equal(own, first) || refuse(call, "its inputs' shapes do not go together")))
            return false;
    }
    float *next = new_constant(call, axes, call->in[0]->given.whole);
    int64_t rows = axes_count(axes) ? 1 : 0;
    for (int i = 0; next && i < axis; i++)
        rows *= axes.sizes[i];
    for (int64_t row = 0; next && row < rows; row++)
        for (int i = 0; i < call->node->input_count; i++) {
            int64_t count = axes_count(call->in[i]->given.axes) / rows;
            memcpy(next, call->in[i]->given.numbers + row * count, (size_t)count * sizeof *next);
            next += count;
        }
    return next != NULL;
}

static bool give_integers(Call *call, const int64_t *items, int64_t count) {
    float *numbers = new_constant(call, (Axes){1, {count}}, true);
    for (int i = 0; numbers && i < count; i++)
        numbers[i] = (float)items[i];
    return numbers != NULL;
}

/* One that holds a tensor has been read as that. */
bool node_constant(Call *call) {
    Integers list = {.count = -1};
    double whole = call_number(call, "value_int", NAN), number = call_number(call, "value_float", whole);
    if (!call_integers(call, "value_ints", -1, &list))
        return false;
    if (list.count >= 0)
        return give_integers(call, list.items, list.count);
    float *one = new_constant(call, (Axes){0}, !isnan(whole));
    if (one)
        *one = (float)number;
    return one && (!isnan(number) || refuse(call, "it holds no numbers that we can read"));
}

static int64_t clamped(int64_t index, int64_t size, int64_t least, int64_t most) {
    index += index < 0 ? size : 0;
    return index < least ? least : index > most ? most : index;
}

bool node_shape(Call *call) {
    Axes axes = call->out.given.axes;
    int64_t start = clamped(call_integer(call, "start", 0), axes.rank, 0, axes.rank),
            end = clamped(call_integer(call, "end", axes.rank), axes.rank, 0, axes.rank);
    return give_integers(call, axes.sizes + start, end > start ? end - start : 0);
}

bool node_fill(Call *call) {
    Integers sizes = {0};
    if (!call_integers(call, "sizes", 0, &sizes) ||
        !(sizes.count <= MOST_RANK || refuse(call, "it has too many sizes")))
        return false;
    Axes axes = {.rank = sizes.count};
    memcpy(axes.sizes, sizes.items, sizeof axes.sizes);
    float *numbers = new_constant(call, axes, false), value = (float)call_number(call, "value", 0);
    for (int64_t i = numbers ? axes_count(axes) : 0; i-- > 0;)
        numbers[i] = value;
    return numbers != NULL;
}

static bool needs_list(Call *call) {
    return (call->out.kind == OPERAND_CONSTANT && call->out.given.axes.rank == 1) ||
           refuse(call, "we have it only for a constant list, such as a shape");
}

bool node_gather(Call *call) {
    ForeignTensor list = call->out.given;
    Integers indices = {0};
    if (!needs_list(call) || !call_needs_constant(call, 1) || !call_integers(call, "indices", 1, &indices))
        return false;
    float *numbers = new_constant(call, call->in[1]->given.axes, list.whole);
    for (int i = 0, index; numbers && i < indices.count; i++) {
        if (!call_axis(call, indices.items[i], (int)list.axes.sizes[0], &index))
            return false;
        numbers[i] = list.numbers[index];
    }
    return numbers != NULL;
}

bool node_product(Call *call) {
    ForeignTensor list = call->out.given;
    bool keeps_axis = call_number(call, "keepdims", json_object_get(call->node->attributes, "opset") != NULL) != 0;
    float *product = needs_list(call) ? new_constant(call, (Axes){keeps_axis, {1}}, list.whole) : NULL;
    if (!product)
        return false;
    *product = 1;
    for (int64_t i = 0; i < list.axes.sizes[0]; i++)
        *product *= list.numbers[i];
    return true;
}

typedef struct {
    Integers starts, ends, axes, steps;
} Slices;

static bool has_bit(const Call *call, const char *mask, int bit) {
    return (uint64_t)json_get_integer(call->node->attributes, mask) >> bit & 1;
}

static bool read_slices(Call *call, Slices *s) {
    bool of_onnx = call->variant == SLICE_OF_ONNX;
    for (size_t i = 0; i < COUNT_OF(s->axes.items); i++) {
        s->axes.items[i] = (int64_t)i;
        s->steps.items[i] = 1;
    }
    if (!call_integers(call, "starts", 1, &s->starts) || !call_integers(call, "ends", 2, &s->ends) ||
        !call_integers(call, "axes", of_onnx ? 3 : -1, &s->axes) ||
        !call_integers(call, "steps", of_onnx ? 4 : 3, &s->steps))
        return false;
    for (int i = 0; i < s->starts.count; i++) {
        int64_t far = s->steps.items[i] > 0 ? INT32_MAX : -INT32_MAX;
        s->starts.items[i] = has_bit(call, "begin_mask", i) ? -far : s->starts.items[i];
        s->ends.items[i] = has_bit(call, "end_mask", i) || has_bit(call, "shrink_mask", i) ? far : s->ends.items[i];
    }
    return call_number(call, "others", 0) == 0 || refuse(call, "we lack its ellipsis, new axes or offsets");
}

/* Of a tensor that is worked out, a slice has to keep all values. */
bool node_slice(Call *call) {
    Slices s = {0};
    Axes axes = call->out.given.axes, left = {0};
    int64_t strides[MOST_RANK], start = 0;
    unsigned seen = 0;
    strides_of(axes, strides);
    if (!read_slices(call, &s))
        return false;
    for (int i = 0, axis; i < s.starts.count; i++) {
        int64_t step = s.steps.items[i];
        if (!call_axis(call, s.axes.items[i], axes.rank, &axis) ||
            !((step && !(seen >> axis & 1)) || refuse(call, "it has a step of 0, or an axis twice")))
            return false;
        int64_t size = axes.sizes[axis], back = step < 0, first = clamped(s.starts.items[i], size, -back, size - back),
                end = clamped(s.ends.items[i], size, -back, size - back),
                count = (end - first + step - (back ? -1 : 1)) / step;
        axes.sizes[axis] = count <= 0 ? 0 : has_bit(call, "shrink_mask", axis) ? 1 : count;
        start += first * strides[axis];
        strides[axis] *= step;
        seen |= 1u << axis | (unsigned)(back && size > 1) << MOST_RANK;
    }
    if (call->out.kind == OPERAND_CONSTANT ? !constant_gather(call, &call->out.given, axes, start, strides)
                                           : !((axes_equal(axes, call->out.given.axes) && !(seen >> MOST_RANK)) ||
                                               refuse(call, "we have it only for constants")))
        return false;
    for (int i = 0; i < axes.rank; i++)
        if (!has_bit(call, "shrink_mask", i) || axes.sizes[i] != 1)
            left.sizes[left.rank++] = axes.sizes[i];
    call->out.given.axes = left;
    return true;
}
