/* Nodes that only change how values are counted, or put them side by side. */
#include "import/translation.h"

#include <math.h>
#include <string.h>

/* ONNX's numbers for its types. */
enum { TO_FLOAT = 1, TO_FLOAT16 = 10, TO_DOUBLE = 11 };

bool node_same(Call *call) {
    (void)call;
    return true;
}

/* TFLite's has no type of its own, and a network casts only its input's pixels or its sizes. */
bool node_cast(Call *call) {
    double to = call_number(call, "to", call->out.kind == OPERAND_CONSTANT || !call->out.tensor ? TO_FLOAT : 0);
    bool to_whole = to != TO_FLOAT && to != TO_FLOAT16 && to != TO_DOUBLE;
    if (call->out.kind != OPERAND_CONSTANT)
        return !to_whole || refuse(call, "we have it only towards floats");
    int64_t count = to_whole ? axes_count(call->out.given.axes) : 0;
    float *numbers = call_floats(call, count);
    for (int64_t i = 0; numbers && i < count; i++)
        numbers[i] = truncf(call->out.given.numbers[i]);
    call->out.given.numbers = to_whole ? numbers : call->out.given.numbers;
    call->out.given.whole = to_whole;
    return numbers != NULL;
}

/* Scales along an axis do not survive it. */
static bool give_axes(Call *call, Axes axes) {
    ForeignTensor *out = &call->out.given;
    if (!axes_check(axes, call->error) || axes_count(axes) != axes_count(out->axes))
        return refuse(call, "the shape %s does not hold its input %s", label_axes(axes).text,
                      label_axes(out->axes).text);
    out->axes = axes;
    out->scales = out->scale_count == 1 ? out->scales : NULL;
    return true;
}

bool node_reshape(Call *call) {
    Axes before = call->out.given.axes, axes = {0};
    Integers sizes = {0};
    if (!call_integers(call, "shape", 1, &sizes) ||
        !(sizes.count <= MOST_RANK || refuse(call, "it has too many sizes")))
        return false;
    if (call->out.kind == OPERAND_WORKED_OUT && sizes.items[0] == call->translation->batch)
        sizes.items[0] = 1;
    int open = -1;
    for (; axes.rank < sizes.count; axes.rank++) {
        int64_t size = sizes.items[axes.rank];
        open = size == -1 && open < 0 ? axes.rank : open;
        axes.sizes[axes.rank] = open == axes.rank                  ? 1
                                : !size && axes.rank < before.rank ? before.sizes[axes.rank]
                                                                   : size;
    }
    if (open >= 0 && axes_check(axes, call->error) && axes_count(axes))
        axes.sizes[open] = axes_count(before) / axes_count(axes);
    return give_axes(call, axes);
}

bool node_flatten(Call *call) {
    Axes before = call->out.given.axes, axes = {2, {1, 1}};
    int axis = before.rank;
    if (call_integer(call, "axis", 1) != axis && !call_axis(call, call_integer(call, "axis", 1), before.rank, &axis))
        return false;
    for (int i = 0; i < before.rank; i++)
        axes.sizes[i >= axis] *= before.sizes[i];
    return give_axes(call, axes);
}

/* A bit for each that the node lists, among so many. */
static bool listed_axes(Call *call, const Integers *list, int rank, unsigned *bits) {
    *bits = 0;
    for (int i = 0, axis; i < list->count; i++) {
        if (!call_axis(call, list->items[i], rank, &axis))
            return false;
        *bits |= 1u << axis;
    }
    return __builtin_popcount(*bits) == list->count || refuse(call, "it has an axis twice");
}

bool node_squeeze(Call *call) {
    Axes before = call->out.given.axes, axes = {0};
    Integers list = {0};
    unsigned bits;
    if (!call_integers(call, "axes", 1, &list) || !listed_axes(call, &list, before.rank, &bits))
        return false;
    for (int i = 0; i < before.rank; i++)
        if (list.count ? !(bits >> i & 1) : before.sizes[i] != 1)
            axes.sizes[axes.rank++] = before.sizes[i];
    return give_axes(call, axes);
}

bool node_unsqueeze(Call *call) {
    Axes before = call->out.given.axes, axes = {0};
    Integers list = {0};
    unsigned bits;
    if (!call_integers(call, "axes", 1, &list) ||
        !(before.rank + list.count <= MOST_RANK || refuse(call, "it gives more than %d axes", MOST_RANK)) ||
        !listed_axes(call, &list, before.rank + list.count, &bits))
        return false;
    for (int next = 0; axes.rank < before.rank + list.count; axes.rank++)
        axes.sizes[axes.rank] = bits >> axes.rank & 1 ? 1 : before.sizes[next++];
    return give_axes(call, axes);
}

bool node_transpose(Call *call) {
    Axes before = call->out.given.axes, axes = before;
    Integers list = {.count = before.rank};
    unsigned spans[MOST_RANK], moved[MOST_RANK];
    for (int i = 0; i < before.rank; i++)
        list.items[i] = before.rank - 1 - i;
    if (!call_integers(call, "perm", 1, &list) || !listed_axes(call, &list, before.rank, &(unsigned){0}) ||
        !(list.count == before.rank || refuse(call, "it does not list every axis")))
        return false;
    bool moves = false;
    for (int64_t i = 0, latest = 0; i < before.rank; i++) {
        list.items[i] += list.items[i] < 0 ? before.rank : 0;
        axes.sizes[i] = before.sizes[list.items[i]];
        moves |= axes.sizes[i] > 1 && list.items[i] < latest;
        latest = axes.sizes[i] > 1 ? list.items[i] : latest;
    }
    if (call->out.kind == OPERAND_CONSTANT)
        return constant_transpose(call, &call->out.given, list.items);
    if (moves && !operand_spans(call, &call->out, spans))
        return false;
    for (int i = 0; moves && i < before.rank; i++)
        moved[i] = spans[list.items[i]];
    call->out.order = moves ? order_of_spans(call->out.order, moved, before.rank) : call->out.order;
    call->out.is_transposed |= moves;
    return give_axes(call, axes);
}

bool node_pack(Call *call) {
    int rank = call->out.given.axes.rank + 1, axis;
    return (rank <= MOST_RANK || refuse(call, "it gives more than %d axes", MOST_RANK)) &&
           call_axis(call, call_integer(call, "axis", 0), rank, &axis) && constants_join(call, axis, true);
}

/* Of the first input, as the output is to have them. False if another has other places, or other than channels there.
 */
static bool spans_to_join(Call *call, int axis, unsigned spans[MOST_RANK]) {
    const Operand *first = call->in[0];
    Shape shape = call_writer(call, first)->out;
    int rank = first->given.axes.rank;
    for (int i = call->node->input_count - 1; i >= 0; i--) {
        Shape own = call_writer(call, call->in[i])->out;
        unsigned own_spans[MOST_RANK];
        if (!operand_spans(call, call->in[i], own_spans))
            return false;
        bool fits = own_spans[axis] == (unsigned)(own.channels > 1) << CHANNELS && own.height == shape.height &&
                    own.width == shape.width;
        own_spans[axis] = 1u << CHANNELS;
        for (int at = 0; at < rank; at++)
            fits &= __builtin_popcount(own_spans[at]) <= 1 &&
                    (i == call->node->input_count - 1 || own_spans[at] == spans[at]);
        if (!fits)
            return refuse(call, "we join only channels, or flat tensors");
        memcpy(spans, own_spans, (size_t)rank * sizeof *spans);
    }
    return true;
}

/* Each input is spread over its part of the output, and those are added up. */
bool node_concat(Call *call) {
    Axes axes = call->out.given.axes;
    int axis, count = call->node->input_count;
    if (!call_axis(call, call_integer(call, "axis", 0), axes.rank, &axis))
        return false;
    if (call->out.kind == OPERAND_CONSTANT)
        return constants_join(call, axis, false);
    int64_t width = 0;
    for (int i = 0; i < count; i++) {
        axes.sizes[axis] = call->in[i]->given.axes.sizes[axis];
        width += axes.sizes[axis];
        if (call->in[i]->kind != OPERAND_WORKED_OUT || !axes_equal(axes, call->in[i]->given.axes))
            return refuse(call, "its inputs have to depend on the model's, and differ only along its axis");
    }
    bool is_flat = axes_count(axes) == axes.sizes[axis];
    unsigned spans[MOST_RANK] = {0};
    if (count == 1 || (!is_flat && !spans_to_join(call, axis, spans)))
        return count == 1;
    for (int64_t i = 0, start = 0; i < count; start += call->in[i++]->given.axes.sizes[axis]) {
        int sum = call->out.tensor;
        call->out = *call->in[i];
        if (!(is_flat ? call_spread : call_spread_channels)(call, start, width) || (i && !call_sum(call, sum)))
            return false;
    }
    axes.sizes[axis] = width;
    call->out.given.axes = axes;
    call->out.order = order_of_spans(call->out.order, spans, axes.rank);
    return true;
}
