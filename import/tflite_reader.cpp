/* In C++ for the code that flatc makes of export/tflite/schema.fbs. Its verifier vouches for the offsets, but not for
 * what the numbers mean. */
#include "schema_generated.h"

#include <algorithm>
#include <cstring>

extern "C" {
#include "base/files.h"
#include "import/foreign.h"
}
#include "import/tflite_names.h"

using flatbuffers::Vector;
using tflite::TensorType;

namespace {

enum { SCHEMA_VERSION = 3, MOST_METADATA_BYTES = 16 << 20 };

template <typename Item> uint32_t size_of(const Vector<Item> *list) {
    return list ? list->size() : 0;
}

const Vector<uint8_t> *bytes_of(const tflite::Model *model, uint32_t buffer) {
    return buffer < size_of(model->buffers()) ? model->buffers()->Get(buffer)->data() : nullptr;
}

bool item_type(TensorType type, ItemType *item) {
    static const std::pair<TensorType, ItemType> types[] = {
        {TensorType::FLOAT32, ITEM_FLOAT32}, {TensorType::FLOAT16, ITEM_FLOAT16}, {TensorType::INT32, ITEM_INT32},
        {TensorType::UINT8, ITEM_UINT8},     {TensorType::INT64, ITEM_INT64},     {TensorType::INT16, ITEM_INT16},
        {TensorType::INT8, ITEM_INT8}};
    for (const auto &known : types)
        if (known.first == type) {
            *item = known.second;
            return true;
        }
    return false;
}

/* The verifier lets a list of 64-bit numbers pass that is aligned only as its length is. */
template <typename Number>
bool read_list(Heap *heap, const Vector<Number> *list, ItemType type, ForeignTensor *numbers, Error *error) {
    *numbers = {};
    numbers->axes = {1, {size_of(list)}};
    return !size_of(list) ||
           foreign_read_numbers(heap, numbers, type, list->Data(), list->size() * sizeof(Number), error);
}

bool read_quantization(Heap *heap, const tflite::Tensor *given, ForeignTensor *tensor, Error *error) {
    const tflite::Quantization *quantization = given->quantization();
    uint32_t count = quantization ? size_of(quantization->scale()) : 0;
    bool is_byte = given->type() == TensorType::INT8 || given->type() == TensorType::UINT8;
    if (!count || !(tensor->numbers ? tensor->whole : is_byte))
        return true;
    ForeignTensor scales, zeros;
    if (!read_list(heap, quantization->scale(), ITEM_FLOAT32, &scales, error) ||
        !read_list(heap, quantization->zero_point(), ITEM_INT64, &zeros, error))
        return false;
    if (zeros.numbers && !axes_equal(zeros.axes, scales.axes))
        return fail(error, ERROR_INPUT, "it has %u scales and %u zero points", count,
                    size_of(quantization->zero_point()));
    if (tensor->numbers)
        return foreign_dequantize(heap, tensor, scales.numbers, zeros.numbers, count,
                                  quantization->quantized_dimension(), error);
    float zero = (zeros.numbers ? *zeros.numbers : 0) - (given->type() == TensorType::UINT8 ? 128.f : 0);
    if (count != 1 || zero < INT8_MIN || zero > INT8_MAX)
        return fail(error, ERROR_INPUT, "expected one scale, and a zero point that its type can hold");
    tensor->scales = scales.numbers;
    tensor->scale_count = 1;
    tensor->zero = int32_t(zero);
    return true;
}

bool read_tensor(Heap *heap, const tflite::Model *model, const tflite::Tensor *given, ForeignTensor *tensor,
                 Error *error) {
    if (size_of(given->shape()) > MOST_RANK)
        return fail(error, ERROR_INPUT, "it has %u axes; the limit is %d", size_of(given->shape()), MOST_RANK);
    for (uint32_t i = 0; i < size_of(given->shape()); i++)
        tensor->axes.sizes[tensor->axes.rank++] = given->shape()->Get(i);
    if (given->buffer() && given->buffer() >= size_of(model->buffers()))
        return fail(error, ERROR_INPUT, "its buffer %u is not among the file's %u", given->buffer(),
                    size_of(model->buffers()));
    const Vector<uint8_t> *bytes = bytes_of(model, given->buffer());
    ItemType type;
    /* What cannot be read stays without numbers. That is an error only if an op that we have reads it. */
    if (size_of(bytes) && !given->sparsity() && item_type(given->type(), &type) &&
        !foreign_read_numbers(heap, tensor, type, bytes->Data(), bytes->size(), error))
        return false;
    return read_quantization(heap, given, tensor, error);
}

json_t *fused(tflite::Activation activation) {
    return activation == tflite::Activation::NONE ? nullptr : json_string(tflite::EnumNameActivation(activation));
}

template <typename Options> json_t *activation_of(const Options *options) {
    return json_pack("{so*}", "activation", fused(options->activation()));
}

template <typename Options> json_t *window_of(const Options *options, const char *key, int height, int width) {
    return json_pack("{so* ss s[ii] s[ii] sb}", "activation", fused(options->activation()), "auto_pad",
                     options->padding() == tflite::Padding::SAME ? "SAME_UPPER" : "VALID", "strides",
                     options->stride_h(), options->stride_w(), key, height, width, "channels_last", true);
}

/* A list that is too long for any use stays so. */
json_t *list_of(const char *key, const Vector<int32_t> *numbers) {
    json_t *list = numbers ? json_array() : nullptr;
    for (uint32_t i = 0; i < size_of(numbers) && i <= MOST_RANK; i++)
        json_array_append_new(list, json_integer(numbers->Get(i)));
    return json_pack("{so*}", key, list);
}

json_t *attributes_of_shapes(const tflite::Operator *op) {
    if (const auto *o = op->options_as_ReducerOptions())
        return json_pack("{si}", "keepdims", o->keep_dims());
    if (const auto *o = op->options_as_ReshapeOptions())
        return list_of("shape", o->new_shape());
    if (const auto *o = op->options_as_SqueezeOptions())
        return list_of("axes", o->squeeze_dims());
    if (const auto *o = op->options_as_GatherOptions())
        return json_pack("{si}", "axis", o->axis());
    if (const auto *o = op->options_as_PackOptions())
        return json_pack("{si}", "axis", o->axis());
    if (const auto *o = op->options_as_StridedSliceOptions())
        return json_pack("{si si si si}", "begin_mask", o->begin_mask(), "end_mask", o->end_mask(), "shrink_mask",
                         o->shrink_axis_mask(), "others", o->ellipsis_mask() || o->new_axis_mask() || o->offset());
    return json_object();
}

json_t *attributes_of(const tflite::Operator *op) {
    if (const auto *o = op->options_as_Conv2DOptions())
        return window_of(o, "dilations", o->dilation_h(), o->dilation_w());
    if (const auto *o = op->options_as_DepthwiseConv2DOptions())
        return window_of(o, "dilations", o->dilation_h(), o->dilation_w());
    if (const auto *o = op->options_as_Pool2DOptions())
        return window_of(o, "kernel_shape", o->filter_height(), o->filter_width());
    if (const auto *o = op->options_as_FullyConnectedOptions())
        return json_pack("{so* si si}", "activation", fused(o->activation()), "keepdims", o->keep_num_dims(),
                         "shuffled", o->weights_format());
    if (const auto *o = op->options_as_ConcatenationOptions())
        return json_pack("{so* si}", "activation", fused(o->activation()), "axis", o->axis());
    if (const auto *o = op->options_as_AddOptions())
        return activation_of(o);
    if (const auto *o = op->options_as_SubOptions())
        return activation_of(o);
    if (const auto *o = op->options_as_MulOptions())
        return activation_of(o);
    if (const auto *o = op->options_as_DivOptions())
        return activation_of(o);
    if (const auto *o = op->options_as_SoftmaxOptions())
        return json_pack("{so}", "beta", json_from_number(o->beta()));
    if (const auto *o = op->options_as_LeakyReluOptions())
        return json_pack("{so}", "alpha", json_from_number(o->alpha()));
    return attributes_of_shapes(op);
}

bool read_indices(const Foreign *foreign, const Vector<int32_t> *list, int32_t least, int *indices, Error *error) {
    for (uint32_t i = 0; i < size_of(list); i++) {
        indices[i] = list->Get(i);
        if (indices[i] < least || indices[i] >= foreign->tensor_count)
            return fail(error, ERROR_INPUT, "tensor %d is not among the file's %d", indices[i], foreign->tensor_count);
    }
    return true;
}

Path type_of(const tflite::OperatorCode *code) {
    auto number = uint32_t(std::max(int32_t(code->short_code()), int32_t(code->code())));
    if (code->custom_code() && code->custom_code()->size())
        return path_format("custom %.50s", code->custom_code()->c_str());
    return number < COUNT_OF(tflite_op_names) ? path_format("%s", tflite_op_names[number])
                                              : path_format("builtin %u", number);
}

/* An op has no name, so it goes by that of its output. */
bool read_node(Foreign *foreign, const tflite::Model *model, const tflite::Operator *op, Error *error) {
    if (op->opcode_index() >= size_of(model->operator_codes()))
        return fail(error, ERROR_INPUT, "its code %u is not among the file's %u", op->opcode_index(),
                    size_of(model->operator_codes()));
    const auto *tensors = model->subgraphs()->Get(0)->tensors();
    auto output = size_of(op->outputs()) ? uint32_t(op->outputs()->Get(0)) : UINT32_MAX;
    const flatbuffers::String *name = output < size_of(tensors) ? tensors->Get(output)->name() : nullptr;
    Node *node = foreign_add_node(foreign, type_of(model->operator_codes()->Get(op->opcode_index())).text,
                                  name ? name->c_str() : "", size_of(op->inputs()), size_of(op->outputs()),
                                  attributes_of(op), error);
    return node && read_indices(foreign, op->inputs(), NO_TENSOR, node->inputs, error) &&
           read_indices(foreign, op->outputs(), NO_TENSOR, node->outputs, error);
}

json_t *metadata_of(const tflite::Model *model, const char *name) {
    for (uint32_t i = 0; i < size_of(model->metadata()); i++) {
        const tflite::Metadata *entry = model->metadata()->Get(i);
        const Vector<uint8_t> *bytes = bytes_of(model, entry->buffer());
        if (entry->name() && strcmp(entry->name()->c_str(), name) == 0 && bytes && bytes->size() < MOST_METADATA_BYTES)
            return json_loadb(reinterpret_cast<const char *>(bytes->Data()), bytes->size(), JSON_DECODE_ANY, nullptr);
    }
    return nullptr;
}

/* Our file of anything but bytes takes what its front end has prepared. */
void read_own(const tflite::Model *model, json_t *own) {
    json_auto_t *preprocessing = metadata_of(model, "preprocessing");
    json_auto_t *offset = metadata_of(model, "output_offset");
    json_object_set_new(own, "class_names", metadata_of(model, "class_names"));
    if (json_is_number(offset))
        json_object_set_new(own, "scales", json_pack("[{sO si}]", "origin", offset, "unit", 1));
    if (strcmp(json_get_text(preprocessing, "values"), "uint8") == 0 && !json_object_get(preprocessing, "sound"))
        json_object_set_new(own, "pictures", json_true());
}

/* TFLite writes 1 for an axis of any size, which only the batch may be. */
bool read_ends(Foreign *foreign, const tflite::SubGraph *graph, Error *error) {
    if (size_of(graph->inputs()) != 1 || size_of(graph->outputs()) != 1)
        return fail(error, ERROR_INPUT, "it has %u inputs and %u outputs, and a model here has one of each",
                    size_of(graph->inputs()), size_of(graph->outputs()));
    if (!read_indices(foreign, graph->inputs(), 0, &foreign->input, error) ||
        !read_indices(foreign, graph->outputs(), 0, &foreign->output, error))
        return false;
    const Vector<int32_t> *signature = graph->tensors()->Get(uint32_t(foreign->input))->shape_signature();
    Axes *axes = &foreign->tensors[foreign->input].axes;
    for (uint32_t i = 0; i < size_of(signature) && int(i) < axes->rank; i++)
        if (signature->Get(i) < 0 && axes->sizes[i] == 1)
            axes->sizes[i] = -1;
    return true;
}

} // namespace

bool tflite_read(const void *bytes, size_t size, Foreign *foreign, Error *error) {
    flatbuffers::Verifier verifier(static_cast<const uint8_t *>(bytes), size);
    if (!tflite::VerifyModelBuffer(verifier))
        return fail(error, ERROR_INPUT, "a TFLite file that is damaged or cut short");
    const tflite::Model *model = tflite::GetModel(bytes);
    if (model->version() != SCHEMA_VERSION || !size_of(model->subgraphs()))
        return fail(error, ERROR_INPUT, "expected a graph in version %d of TFLite's format", SCHEMA_VERSION);
    const tflite::SubGraph *graph = model->subgraphs()->Get(0);
    if (!foreign_start(foreign, size_of(graph->tensors()), size_of(graph->operators()), error))
        return false;
    foreign->tensor_count = int(size_of(graph->tensors()));
    for (uint32_t i = 0; i < size_of(graph->tensors()); i++)
        if (!read_tensor(&foreign->heap, model, graph->tensors()->Get(i), &foreign->tensors[i], error))
            return fail_at(error, "tensor %u", i);
    for (uint32_t i = 0; i < size_of(graph->operators()); i++)
        if (!read_node(foreign, model, graph->operators()->Get(i), error))
            return fail_at(error, "node %u", i);
    read_own(model, foreign->own);
    return read_ends(foreign, graph, error);
}
