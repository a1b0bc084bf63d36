#include "import/onnx_reader.h"

#include "base/files.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* protobuf-c bounds neither its memory nor its recursion, but it stops when an allocation fails. A message takes a few
 * hundred bytes of stack, and real files nest them a dozen deep. */
enum { BYTES_PER_FILE_BYTE = 4, LEAST_BYTES = 64 << 20, MOST_STACK_BYTES = 64 << 10 };
enum { MOST_ATTRIBUTES = 64, MOST_LISTED = 2 * MOST_RANK + 1 };

typedef struct {
    Heap heap;
    uintptr_t stack;
    bool exhausted;
} Unpacking;

static void *take(void *context, size_t bytes) {
    Unpacking *unpacking = context;
    bool is_shallow = unpacking->stack - (uintptr_t)__builtin_frame_address(0) < MOST_STACK_BYTES;
    void *block = is_shallow && bytes <= INT32_MAX ? heap_take(&unpacking->heap, (int64_t)bytes, 1, &(Error){0}) : NULL;
    unpacking->exhausted |= !block;
    return block;
}

static void keep(void *context, void *block) {
    (void)context, (void)block;
}

typedef struct {
    Foreign *foreign;
    const char *folder;
    json_t *indices; /* of the tensors, by their names */
} Reading;

static const char *text_or_empty(const char *text) {
    return text ? text : "";
}

static int index_of(Reading *reading, const char *name) {
    if (!name || !*name)
        return NO_TENSOR;
    if (!json_object_get(reading->indices, name) && reading->foreign->tensor_count < MOST_TENSORS)
        json_object_set_new_nocheck(reading->indices, name, json_integer(reading->foreign->tensor_count++));
    const json_t *index = json_object_get(reading->indices, name);
    return index ? (int)json_integer_value(index) : NO_TENSOR;
}

static bool read_constant(Reading *reading, const char *name, const Onnx__TensorProto *given, Error *error) {
    int index = index_of(reading, name);
    if (index == NO_TENSOR ||
        onnx_read_tensor(&reading->foreign->heap, given, reading->folder, &reading->foreign->tensors[index], error))
        return true;
    json_auto_t *shown = json_from_text(name);
    return fail_at(error, "tensor %s", label_json(shown).text);
}

static json_t *bounded(double number) {
    return json_from_number(isinf(number) ? copysign(FLT_MAX, number) : number);
}

/* A tensor counts as its first number, and a list that is too long for any use stays so. */
static json_t *attribute_value(Reading *reading, const Onnx__AttributeProto *attribute) {
    ForeignTensor tensor = {0};
    if (attribute->t && onnx_read_tensor(&reading->foreign->heap, attribute->t, NULL, &tensor, &(Error){0}) &&
        tensor.numbers)
        return bounded(*tensor.numbers);
    if (attribute->has_s)
        return json_from_text(path_format("%.*s", (int)fmin((double)attribute->s.len, 60),
                                          attribute->s.len ? (char *)attribute->s.data : "")
                                  .text);
    if (attribute->has_f || attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT)
        return bounded(attribute->f);
    if (attribute->has_i || attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT)
        return json_integer(attribute->i);
    json_t *list = json_array();
    for (size_t i = 0; i < attribute->n_ints && i < MOST_LISTED; i++)
        json_array_append_new(list, json_integer(attribute->ints[i]));
    return list;
}

static bool is_standard(const char *domain) {
    return !*text_or_empty(domain) || strcmp(domain, "ai.onnx") == 0;
}

static bool read_node(Reading *reading, const Onnx__NodeProto *given, int64_t opset, Error *error) {
    const char *type = text_or_empty(given->op_type);
    bool holds_tensor =
        strcmp(type, "Constant") == 0 && given->n_attribute == 1 && given->attribute[0]->t && given->n_output == 1;
    json_t *attributes = json_pack("{sI}", "opset", (json_int_t)opset);
    for (size_t i = 0; !holds_tensor && i < given->n_attribute && i < MOST_ATTRIBUTES; i++)
        json_object_set_new(attributes, text_or_empty(given->attribute[i]->name),
                            attribute_value(reading, given->attribute[i]));
    Node *node = foreign_add_node(
        reading->foreign, is_standard(given->domain) ? type : path_format("%.25s.%.30s", given->domain, type).text,
        text_or_empty(given->name), given->n_input, holds_tensor ? 0 : given->n_output, attributes, error);
    for (int i = 0; node && i < node->input_count; i++)
        node->inputs[i] = index_of(reading, given->input[i]);
    for (int i = 0; node && i < node->output_count; i++)
        node->outputs[i] = index_of(reading, given->output[i]);
    return node && (!holds_tensor || read_constant(reading, given->output[0], given->attribute[0]->t, error));
}

static bool read_input_axes(const Onnx__ValueInfoProto *input, Axes *axes, Error *error) {
    const Onnx__TypeProto *type = input->type;
    const Onnx__TensorShapeProto *shape =
        type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE && type->tensor_type ? type->tensor_type->shape
                                                                                             : NULL;
    if (!shape || shape->n_dim > MOST_RANK)
        return fail(error, ERROR_INPUT, "its input has to be a tensor of up to %d axes that the file states",
                    MOST_RANK);
    axes->rank = (int)shape->n_dim;
    for (size_t i = 0; i < shape->n_dim; i++)
        axes->sizes[i] = shape->dim[i]->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE
                             ? shape->dim[i]->dim_value
                             : -1;
    return true;
}

/* Older files list their weights among the inputs. Those have the indices below `constants`. */
static bool read_ends(Reading *reading, const Onnx__GraphProto *graph, int constants, Error *error) {
    Foreign *foreign = reading->foreign;
    const Onnx__ValueInfoProto *input = NULL;
    size_t inputs = 0;
    for (size_t i = 0; i < graph->n_input; i++)
        if (index_of(reading, graph->input[i]->name) >= constants) {
            input = graph->input[i];
            inputs++;
        }
    if (inputs != 1 || graph->n_output != 1)
        return fail(error, ERROR_INPUT, "it has %zu inputs and %zu outputs, and a model here has one of each", inputs,
                    graph->n_output);
    foreign->input = index_of(reading, input->name);
    foreign->output = index_of(reading, graph->output[0]->name);
    if (foreign->tensor_count == MOST_TENSORS)
        return fail(error, ERROR_INPUT, "it has too many tensors; the limit is %d", MOST_TENSORS - 1);
    return (foreign->output != NO_TENSOR || fail(error, ERROR_INPUT, "its output has no name")) &&
           read_input_axes(input, &foreign->tensors[foreign->input].axes, error);
}

static bool read_model(Reading *reading, const Onnx__ModelProto *model, Error *error) {
    const Onnx__GraphProto *graph = model->graph;
    int64_t opset = 0;
    for (size_t i = 0; i < model->n_opset_import; i++)
        opset = is_standard(model->opset_import[i]->domain) ? model->opset_import[i]->version : opset;
    if (opset < 7)
        return fail(error, ERROR_INPUT, "expected ONNX's opset 7 or later, got %lld; the file may be cut short",
                    (long long)opset);
    if (!foreign_start(reading->foreign, MOST_TENSORS, graph->n_node, error))
        return false;
    for (size_t i = 0; i < graph->n_initializer; i++)
        if (!read_constant(reading, graph->initializer[i]->name, graph->initializer[i], error))
            return false;
    int constants = reading->foreign->tensor_count;
    for (size_t i = 0; i < graph->n_node; i++)
        if (!read_node(reading, graph->node[i], opset, error))
            return fail_at(error, "node %zu", i);
    return read_ends(reading, graph, constants, error);
}

bool onnx_read(const void *bytes, size_t size, const char *folder, bool keeps_front_end, Foreign *foreign,
               Error *error) {
    Unpacking unpacking = {.heap.bytes_left = LEAST_BYTES + BYTES_PER_FILE_BYTE * size,
                           .stack = (uintptr_t)__builtin_frame_address(0)};
    ProtobufCAllocator allocator = {.alloc = take, .free = keep, .allocator_data = &unpacking};
    const Onnx__ModelProto *model = onnx__model_proto__unpack(&allocator, size, bytes);
    json_auto_t *indices = json_object();
    bool ok = model && model->graph
                  ? read_model(&(Reading){.foreign = foreign, .folder = folder, .indices = indices}, model, error)
                  : fail(error, ERROR_INPUT,
                         unpacking.exhausted ? "its messages are too many, or nested too deeply, for a model in ONNX"
                                             : "neither TFLite nor ONNX, or damaged or cut short");
    if (ok)
        onnx_read_own(model, keeps_front_end, foreign);
    heap_free(&unpacking.heap);
    return ok;
}
