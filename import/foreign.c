#include "import/foreign.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_OVERHEAD_BYTES = 32, MOST_NAME_BYTES = 60, OTHER_BYTES = 32 << 20 };

void *heap_take(Heap *heap, int64_t count, size_t item_bytes, Error *error) {
    uint64_t bytes = (uint64_t)size_sum(size_product(count, (int64_t)item_bytes), BLOCK_OVERHEAD_BYTES);
    if (bytes > heap->bytes_left) {
        error_set(error, ERROR_INPUT, "too large: the limit is %s weights", label_count(MOST_WEIGHTS).text);
        return NULL;
    }
    heap->bytes_left -= bytes;
    void *block = buffer_reserve(&heap->blocks, sizeof block) ? calloc(count ? (size_t)count : 1, item_bytes) : NULL;
    if (block)
        buffer_add(&heap->blocks, &block, sizeof block);
    else
        (void)fail_memory(error);
    return block;
}

void heap_free(Heap *heap) {
    for (size_t i = 0; i < heap->blocks.size / sizeof(void *); i++)
        free(((void **)heap->blocks.bytes)[i]);
    buffer_free(&heap->blocks);
}

int64_t axes_count(Axes axes) {
    int64_t count = 1;
    for (int i = 0; i < axes.rank; i++)
        count = size_product(count, axes.sizes[i]);
    return count;
}

bool axes_equal(Axes a, Axes b) {
    return a.rank == b.rank && memcmp(a.sizes, b.sizes, (size_t)a.rank * sizeof *a.sizes) == 0;
}

/* An empty tensor's other axes count too, so that no stride overflows. */
bool axes_check(Axes axes, Error *error) {
    int64_t count = 1;
    for (int i = 0; i < axes.rank; i++)
        count = axes.sizes[i] < 0 ? INT64_MAX : size_product(count, axes.sizes[i] ? axes.sizes[i] : 1);
    return count <= MOST_TENSOR_VALUES || fail(error, ERROR_INPUT, "a tensor of %s; the limit is %s values",
                                               label_axes(axes).text, label_count(MOST_TENSOR_VALUES).text);
}

Label label_axes(Axes axes) {
    Buffer text = {0};
    for (int i = 0; i < axes.rank; i++)
        buffer_printf(&text, "%s%lld", i ? ", " : "", (long long)axes.sizes[i]);
    Label label;
    snprintf(label.text, sizeof label.text, "[%.60s]", buffer_text(&text));
    buffer_free(&text);
    return label;
}

bool foreign_start(Foreign *foreign, size_t tensor_count, size_t node_count, Error *error) {
    if (node_count > MOST_NODES || tensor_count > MOST_TENSORS)
        return fail(error, ERROR_INPUT, "%zu nodes and %zu tensors; the limits are %d and %d", node_count, tensor_count,
                    MOST_NODES, MOST_TENSORS);
    /* Quantized weights are held as integers too. */
    foreign->heap.bytes_left = 2 * (size_t)MOST_WEIGHTS * sizeof(float) + OTHER_BYTES;
    return (foreign->own = json_object()) &&
           (foreign->tensors = heap_take(&foreign->heap, (int64_t)tensor_count, sizeof(ForeignTensor), error)) &&
           (foreign->nodes = heap_take(&foreign->heap, (int64_t)node_count, sizeof(Node), error));
}

static const char *printable_copy(Heap *heap, const char *text, Error *error) {
    Buffer printable = {0};
    text_add_printable(&printable, text, strnlen(text, MOST_NAME_BYTES));
    char *copy = heap_take(heap, (int64_t)printable.size + 1, 1, error);
    for (size_t i = 0; copy && i < printable.size; i++)
        copy[i] = (char)(printable.bytes[i] == '\n' ? ' ' : printable.bytes[i]);
    buffer_free(&printable);
    return copy;
}

Node *foreign_add_node(Foreign *foreign, const char *type, const char *name, size_t inputs, size_t outputs,
                       json_t *attributes, Error *error) {
    Node *node = &foreign->nodes[foreign->node_count++];
    node->attributes = attributes;
    bool ok = (node->type = printable_copy(&foreign->heap, type, error)) &&
              (node->name = printable_copy(&foreign->heap, name, error)) &&
              ((inputs <= MOST_NODE_TENSORS && outputs <= MOST_NODE_TENSORS) ||
               fail(error, ERROR_INPUT, "%s has more than %d inputs or outputs", node->type, MOST_NODE_TENSORS)) &&
              (node->inputs = heap_take(&foreign->heap, (int64_t)(inputs + outputs), sizeof(int), error));
    if (!ok)
        return NULL;
    node->outputs = node->inputs + inputs;
    node->input_count = (int)inputs;
    node->output_count = (int)outputs;
    return node;
}

void foreign_free(Foreign *foreign) {
    for (int i = 0; i < foreign->node_count; i++)
        json_decref(foreign->nodes[i].attributes);
    json_decref(foreign->own);
    heap_free(&foreign->heap);
}

static float half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                : ldexpf((float)(fraction + (exponent ? 1024 : 0)), (exponent ? exponent : 1) - 25);
    return bits >> 15 ? -size : size;
}

static const size_t item_sizes[] = {[ITEM_INT8] = 1,  [ITEM_UINT8] = 1,   [ITEM_INT16] = 2,   [ITEM_INT32] = 4,
                                    [ITEM_INT64] = 8, [ITEM_FLOAT16] = 2, [ITEM_FLOAT32] = 4, [ITEM_FLOAT64] = 8};

static float item_at(ItemType type, const char *bytes) {
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        float f32;
        double f64;
    } item = {.i64 = 0};
    memcpy(&item, bytes, item_sizes[type]);
    switch (type) {
    case ITEM_INT8:
        return item.i8;
    case ITEM_UINT8:
        return item.u8;
    case ITEM_INT16:
        return item.i16;
    case ITEM_INT32:
        return (float)item.i32;
    case ITEM_INT64:
        return (float)item.i64;
    case ITEM_FLOAT16:
        return half_value((uint16_t)item.i16);
    case ITEM_FLOAT32:
        break;
    case ITEM_FLOAT64:
        return (float)item.f64;
    }
    return item.f32;
}

bool foreign_read_numbers(Heap *heap, ForeignTensor *tensor, ItemType type, const void *bytes, size_t size,
                          Error *error) {
    if (!axes_check(tensor->axes, error))
        return false;
    size_t count = (size_t)axes_count(tensor->axes);
    if (size != count * item_sizes[type])
        return fail(error, ERROR_INPUT, "its shape %s needs %zu bytes, and it has %zu", label_axes(tensor->axes).text,
                    count * item_sizes[type], size);
    float *numbers = heap_take(heap, (int64_t)count, sizeof *numbers, error);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = item_at(type, (const char *)bytes + i * item_sizes[type]);
    tensor->whole = type < ITEM_FLOAT16;
    return (tensor->numbers = numbers) != NULL;
}

bool foreign_dequantize(Heap *heap, ForeignTensor *tensor, const float *scales, const float *zeros, int64_t count,
                        int64_t axis, Error *error) {
    Axes axes = tensor->axes;
    /* Some converters leave a bias the axis of its weights. */
    axis = count == 1 || axes.rank == 1 ? 0 : axis < 0 ? axis + axes.rank : axis;
    if (count != 1 && (!count || axis < 0 || axis >= axes.rank || axes.sizes[axis] != count))
        return fail(error, ERROR_INPUT, "%lld scales do not fit the shape %s", (long long)count, label_axes(axes).text);
    int64_t size = axes_count(axes), stride = 1;
    for (int64_t i = axis + 1; i < axes.rank; i++)
        stride *= axes.sizes[i];
    float *numbers = heap_take(heap, size, sizeof *numbers, error);
    for (int64_t i = 0; numbers && i < size; i++)
        numbers[i] = (tensor->numbers[i] - (zeros ? zeros[i / stride % count] : 0)) * scales[i / stride % count];
    *tensor = (ForeignTensor){
        .axes = axes, .numbers = numbers, .scales = scales, .scale_count = count, .scale_axis = (int)axis};
    return numbers != NULL;
}
