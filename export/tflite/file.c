#include "export/tflite/file.h"

#include "base/files.h"

#include <stdlib.h>

enum { SCHEMA_VERSION = 3, TYPE_INT32 = 2, TYPE_INT8 = 9, PADDED_SAME = 0, PADDED_VALID = 1 };

/* `version` is the first that takes int8, and `options` the member of the union BuiltinOptions. */
static const struct {
    const char *name;
    int code, version, options;
} ops[TFLITE_OP_COUNT] = {
    [TFLITE_ADD] = {.name = "ADD", .code = 0, .version = 2, .options = 11},
    [TFLITE_AVERAGE_POOL_2D] = {.name = "AVERAGE_POOL_2D", .code = 1, .version = 2, .options = 5},
    [TFLITE_CONV_2D] = {.name = "CONV_2D", .code = 3, .version = 3, .options = 1},
    [TFLITE_DEPTHWISE_CONV_2D] = {.name = "DEPTHWISE_CONV_2D", .code = 4, .version = 3, .options = 2},
    [TFLITE_HARD_SWISH] = {.name = "HARD_SWISH", .code = 117, .version = 1},
    [TFLITE_LOGISTIC] = {.name = "LOGISTIC", .code = 14, .version = 2},
    [TFLITE_MAX_POOL_2D] = {.name = "MAX_POOL_2D", .code = 17, .version = 2, .options = 5},
    [TFLITE_MEAN] = {.name = "MEAN", .code = 40, .version = 2, .options = 27},
    [TFLITE_RELU] = {.name = "RELU", .code = 19, .version = 2},
    [TFLITE_RESHAPE] = {.name = "RESHAPE", .code = 22, .version = 1},
    [TFLITE_SOFTMAX] = {.name = "SOFTMAX", .code = 25, .version = 2, .options = 9},
    [TFLITE_TANH] = {.name = "TANH", .code = 28, .version = 2},
};

/* A table's fields, each with its slot in the schema. */
#define TABLE(file, ...) flat_table((file)->builder, (const FlatField[]){__VA_ARGS__, {0}})
#define FIELD(kind, position, content) \
    { .slot = (position), .type = (kind), .value = (content) }
#define BYTE(slot, value) FIELD(FLAT_BYTE, slot, value)
#define INT(slot, value) FIELD(FLAT_INT, slot, value)
#define PLACE(slot, value) FIELD(FLAT_PLACE, slot, value)

static int32_t append(TfliteFile *file, Buffer *list, FlatPlace table) {
    buffer_add(list, &table, sizeof table);
    file->failed |= list->failed;
    return (int32_t)(list->size / sizeof table) - 1;
}

static FlatPlace list_of(TfliteFile *file, const Buffer *list) {
    return flat_tables(file->builder, (const FlatPlace *)list->bytes, list->size / sizeof(FlatPlace));
}

static int32_t add_buffer(TfliteFile *file, const void *bytes, size_t size) {
    enum { DATA };
    return append(file, &file->buffers, TABLE(file, PLACE(DATA, size ? flat_bytes(file->builder, bytes, size) : 0)));
}

/* The first buffer is empty, and stands for all tensors that are worked out. */
void tflite_start(TfliteFile *file) {
    file->builder = flat_create();
    add_buffer(file, NULL, 0);
}

static FlatPlace quantization_of(TfliteFile *file, const TfliteTensor *tensor) {
    enum { SCALE = 2, ZERO_POINT, QUANTIZED_DIMENSION = 6 };
    size_t count = (size_t)tensor->scale_count;
    int64_t *zeros = calloc(count, sizeof *zeros);
    if (!zeros) {
        file->failed = true;
        return 0;
    }
    *zeros = tensor->zero;
    FlatPlace table = TABLE(file, PLACE(SCALE, flat_floats(file->builder, tensor->scales, count)),
                            PLACE(ZERO_POINT, flat_longs(file->builder, zeros, count)),
                            INT(QUANTIZED_DIMENSION, tensor->scaled_axis));
    free(zeros);
    return table;
}

int32_t tflite_add_tensor(TfliteFile *file, const TfliteTensor *tensor) {
    enum { SHAPE, TYPE, BUFFER, NAME, QUANTIZATION };
    size_t bytes = tensor->wide ? sizeof(int32_t) : 1;
    for (int axis = 0; axis < tensor->axes; axis++)
        bytes *= (size_t)tensor->sizes[axis];
    int32_t buffer = tensor->values ? add_buffer(file, tensor->values, bytes) : 0;
    FlatPlace shape = flat_ints(file->builder, tensor->sizes, (size_t)tensor->axes),
              name = flat_text(file->builder, tensor->name),
              quantization = tensor->scale_count ? quantization_of(file, tensor) : 0;
    return append(file, &file->tensors,
                  TABLE(file, PLACE(SHAPE, shape), BYTE(TYPE, tensor->wide ? TYPE_INT32 : TYPE_INT8),
                        INT(BUFFER, buffer), PLACE(NAME, name), PLACE(QUANTIZATION, quantization)));
}

static FlatPlace options_of(TfliteFile *file, const TfliteOperator *added) {
    Window w = added->window;
    /* Our "same" pads as TensorFlow's does: the odd pixel comes last. */
    const FlatField padding = BYTE(0, w.pad_bottom || w.pad_right ? PADDED_SAME : PADDED_VALID),
                    stride_w = INT(1, w.stride_w), stride_h = INT(2, w.stride_h);
    switch (added->op) {
    case TFLITE_ADD:
        return TABLE(file, BYTE(0, added->relu));
    case TFLITE_CONV_2D:
        return TABLE(file, padding, stride_w, stride_h, BYTE(3, added->relu));
    case TFLITE_DEPTHWISE_CONV_2D:
        return TABLE(file, padding, stride_w, stride_h, INT(3, 1) /* depth_multiplier */, BYTE(4, added->relu));
    case TFLITE_AVERAGE_POOL_2D:
    case TFLITE_MAX_POOL_2D:
        return TABLE(file, padding, stride_w, stride_h, INT(3, w.kernel_w), INT(4, w.kernel_h));
    case TFLITE_MEAN:
        return TABLE(file, BYTE(0, true) /* keep_dims */);
    case TFLITE_SOFTMAX:
        return TABLE(file, FIELD(FLAT_FLOAT, 0, 1) /* beta */);
    case TFLITE_HARD_SWISH:
    case TFLITE_LOGISTIC:
    case TFLITE_RELU:
    case TFLITE_RESHAPE:
    case TFLITE_TANH:
    case TFLITE_OP_COUNT:
        break;
    }
    return 0;
}

void tflite_add_operator(TfliteFile *file, const TfliteOperator *added) {
    enum { OPCODE_INDEX, INPUTS, OUTPUTS, OPTIONS_TYPE, OPTIONS };
    int index = 0;
    while (index < file->used_count && file->used[index] != added->op)
        index++;
    if (index == file->used_count)
        file->used[file->used_count++] = added->op;
    FlatPlace inputs = flat_ints(file->builder, added->inputs, (size_t)added->input_count),
              outputs = flat_ints(file->builder, &added->output, 1), options = options_of(file, added);
    append(file, &file->operators,
           TABLE(file, INT(OPCODE_INDEX, index), PLACE(INPUTS, inputs), PLACE(OUTPUTS, outputs),
                 BYTE(OPTIONS_TYPE, ops[added->op].options), PLACE(OPTIONS, options)));
}

void tflite_add_metadata(TfliteFile *file, const char *name, const json_t *value) {
    enum { NAME, BUFFER };
    Buffer text = {0};
    json_write(&text, value);
    file->failed |= text.failed;
    int32_t buffer = add_buffer(file, text.bytes, text.size);
    append(file, &file->metadata, TABLE(file, PLACE(NAME, flat_text(file->builder, name)), INT(BUFFER, buffer)));
    buffer_free(&text);
}

static FlatPlace operator_codes(TfliteFile *file) {
    enum { DEPRECATED_CODE, VERSION = 2, CODE };
    FlatPlace codes[TFLITE_OP_COUNT];
    for (int i = 0; i < file->used_count; i++)
        codes[i] = TABLE(file, BYTE(DEPRECATED_CODE, ops[file->used[i]].code), INT(VERSION, ops[file->used[i]].version),
                         INT(CODE, ops[file->used[i]].code));
    return flat_tables(file->builder, codes, (size_t)file->used_count);
}

static FlatPlace subgraphs(TfliteFile *file, int32_t input, int32_t output) {
    enum { TENSORS, INPUTS, OUTPUTS, OPERATORS, NAME };
    FlatPlace tensors = list_of(file, &file->tensors), inputs = flat_ints(file->builder, &input, 1),
              outputs = flat_ints(file->builder, &output, 1), operators = list_of(file, &file->operators),
              graph = TABLE(file, PLACE(TENSORS, tensors), PLACE(INPUTS, inputs), PLACE(OUTPUTS, outputs),
                            PLACE(OPERATORS, operators), PLACE(NAME, flat_text(file->builder, "main")));
    return flat_tables(file->builder, &graph, 1);
}

bool tflite_save(TfliteFile *file, int32_t input, int32_t output, const char *path, Error *error) {
    enum { VERSION, OPERATOR_CODES, SUBGRAPHS, DESCRIPTION, BUFFERS, METADATA = 6 };
    FlatPlace codes = operator_codes(file), graphs = subgraphs(file, input, output),
              description = flat_text(file->builder, "tlbo-nas " NAS_VERSION), buffers = list_of(file, &file->buffers),
              metadata = list_of(file, &file->metadata),
              root = TABLE(file, INT(VERSION, SCHEMA_VERSION), PLACE(OPERATOR_CODES, codes), PLACE(SUBGRAPHS, graphs),
                           PLACE(DESCRIPTION, description), PLACE(BUFFERS, buffers), PLACE(METADATA, metadata));
    size_t size;
    const void *bytes = flat_finish(file->builder, root, "TFL3", &size);
    return bytes && !file->failed ? file_replace(path, bytes, size, error) : fail_memory(error);
}

void tflite_list_ops(const TfliteFile *file, Buffer *out) {
    for (int i = 0; i < file->used_count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", ops[file->used[i]].name);
}

void tflite_free(TfliteFile *file) {
    flat_free(file->builder);
    buffer_free(&file->tensors);
    buffer_free(&file->buffers);
    buffer_free(&file->operators);
    buffer_free(&file->metadata);
}
