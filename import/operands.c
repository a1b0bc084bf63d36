/* What the functions of the types share: reading a node's arguments, and finding our dimensions in the file's axes. */
#include "import/translation.h"

#include <math.h>

/* Any size or index beyond this is out of range, or means "to the end". */
#define LARGEST_INTEGER 1e9

static int64_t integer_of(double number) {
    return (int64_t)fmin(fmax(number, -LARGEST_INTEGER), LARGEST_INTEGER);
}

double call_number(const Call *call, const char *key, double fallback) {
    const json_t *value = json_object_get(call->node->attributes, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

int64_t call_integer(const Call *call, const char *key, int fallback) {
    return integer_of(call_number(call, key, fallback));
}

bool call_needs_constant(Call *call, int input) {
    return call->in[input]->kind == OPERAND_CONSTANT || refuse(call, "its input %d has to be a constant", input + 1);
}

bool call_integers(Call *call, const char *key, int input, Integers *list) {
    const json_t *given = json_object_get(call->node->attributes, key);
    bool is_input = input >= 0 && call->in[input]->kind != OPERAND_ABSENT;
    if (is_input && !call_needs_constant(call, input))
        return false;
    if (!is_input && !given)
        return true;
    int64_t count = is_input ? axes_count(call->in[input]->given.axes) : (int64_t)json_array_size(given);
    if (count > (int64_t)COUNT_OF(list->items))
        return refuse(call, "it has too many %s", key);
    list->count = (int)count;
    for (int i = 0; i < count; i++)
        list->items[i] = integer_of(is_input ? call->in[input]->given.numbers[i]
                                             : json_number_value(json_array_get(given, (size_t)i)));
    return true;
}

bool call_axis(Call *call, int64_t given, int rank, int *axis) {
    if (given < -rank || given >= rank)
        return refuse(call, "it has no axis %lld", (long long)given);
    *axis = (int)(given < 0 ? given + rank : given);
    return true;
}

bool call_scalar(Call *call, int input, double *number) {
    const Operand *operand = call->in[input];
    if (operand->kind == OPERAND_ABSENT)
        return true;
    if (operand->kind != OPERAND_CONSTANT || axes_count(operand->given.axes) != 1 || isnan(*operand->given.numbers))
        return refuse(call, "its input %d has to be one constant number", input + 1);
    *number = *operand->given.numbers;
    return true;
}

float *call_floats(Call *call, int64_t count) {
    return heap_take(&call->translation->draft.heap, count, sizeof(float), call->error);
}

bool call_add(Call *call, DraftOp op) {
    op.input = call->out.tensor;
    int tensor = draft_add(&call->translation->draft, op, call->error);
    call->out.tensor = tensor == NO_TENSOR ? op.input : tensor;
    return tensor != NO_TENSOR;
}

DraftOp *call_writer(const Call *call, const Operand *operand) {
    return &call->translation->draft.ops[operand->tensor];
}

static int size_along(Shape shape, Dimension dimension) {
    return dimension == HEIGHT ? shape.height : dimension == WIDTH ? shape.width : shape.channels;
}

bool operand_spans(Call *call, const Operand *operand, unsigned spans[MOST_RANK]) {
    Shape shape = call_writer(call, operand)->out;
    Axes axes = operand->given.axes;
    for (int axis = 0, next = 0; axis < axes.rank; axis++) {
        int64_t size = 1;
        for (spans[axis] = 0; size < axes.sizes[axis] && next < DIMENSIONS; next++) {
            int along = size_along(shape, operand->order.of[next]);
            spans[axis] |= (unsigned)(along > 1) << operand->order.of[next];
            size *= along;
        }
        if (size != axes.sizes[axis])
            return refuse(call, "its input %s is reshaped across rows, columns or channels", label_axes(axes).text);
    }
    return true;
}

Order order_of_spans(Order before, const unsigned *spans, int rank) {
    Order order = before;
    unsigned left = (1u << DIMENSIONS) - 1;
    for (int axis = 0, next = 0; axis <= rank; axis++)
        for (int i = 0; i < DIMENSIONS; i++)
            if ((axis < rank ? spans[axis] & left : left) >> before.of[i] & 1) {
                order.of[next++] = before.of[i];
                left &= ~(1u << before.of[i]);
            }
    return order;
}

int64_t order_place(Order order, Shape shape, int64_t index) {
    const int64_t strides[] = {
        [HEIGHT] = (int64_t)shape.width * shape.channels, [WIDTH] = shape.channels, [CHANNELS] = 1};
    int64_t place = 0;
    for (int i = DIMENSIONS - 1; i >= 0; i--) {
        place += index % size_along(shape, order.of[i]) * strides[order.of[i]];
        index /= size_along(shape, order.of[i]);
    }
    return place;
}
