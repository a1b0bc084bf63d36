#include "export/tflite/file.h"

#include "schema_generated.h"

#include <algorithm>
#include <new>

using namespace tflite;
using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

struct TfliteFile {
    FlatBufferBuilder builder;
    std::vector<Offset<Tensor>> tensors;
    std::vector<Offset<Operator>> operators;
    std::vector<Offset<Metadata>> metadata;
    /* The first is empty, and stands for all tensors that are worked out. */
    std::vector<Offset<Buffer>> buffers = {CreateBuffer(builder)};
    std::vector<TfliteOp> used;
    std::string op_names;
    bool failed = false;
};

namespace {

constexpr uint32_t SCHEMA_VERSION = 3;

#define TFLITE_CODE(name, version) {BuiltinOperator_##name, version},
const struct {
    BuiltinOperator code;
    int version;
} ops[] = {EACH_TFLITE_OP(TFLITE_CODE)};

/* No exception may reach C. */
template <typename Write> auto guarded(TfliteFile *file, Write write) -> decltype(write(file->builder)) {
    try {
        if (file && !file->failed)
            return write(file->builder);
    } catch (const std::bad_alloc &) {
        file->failed = true;
    }
    return decltype(write(file->builder))();
}

uint32_t add_buffer(TfliteFile *file, const void *bytes, size_t size) {
    const std::vector<uint8_t> data(static_cast<const uint8_t *>(bytes), static_cast<const uint8_t *>(bytes) + size);
    file->buffers.push_back(CreateBufferDirect(file->builder, &data));
    return static_cast<uint32_t>(file->buffers.size() - 1);
}

template <typename Options> std::pair<BuiltinOptions, Offset<void>> in_union(Offset<Options> options) {
    return {BuiltinOptions(BuiltinOptionsTraits<Options>::enum_value), options.Union()};
}

std::pair<BuiltinOptions, Offset<void>> options_of(FlatBufferBuilder &builder, const TfliteOperator &op) {
    Padding padding = op.padded ? Padding_SAME : Padding_VALID;
    Activation activation = op.relu ? Activation_RELU : Activation_NONE;
    switch (op.op) {
    case TFLITE_ADD:
        return in_union(CreateAddOptions(builder, activation));
    case TFLITE_CONV_2D:
        return in_union(CreateConv2DOptions(builder, padding, op.stride_w, op.stride_h, activation));
    case TFLITE_DEPTHWISE_CONV_2D:
        return in_union(CreateDepthwiseConv2DOptions(builder, padding, op.stride_w, op.stride_h,
                                                     /*depth_multiplier=*/1, activation));
    case TFLITE_AVERAGE_POOL_2D:
    case TFLITE_MAX_POOL_2D:
        return in_union(CreatePool2DOptions(builder, padding, op.stride_w, op.stride_h, op.kernel_w, op.kernel_h));
    case TFLITE_MEAN:
        return in_union(CreateReducerOptions(builder, /*keep_dims=*/true));
    case TFLITE_SOFTMAX:
        return in_union(CreateSoftmaxOptions(builder, /*beta=*/1));
    case TFLITE_HARD_SWISH:
    case TFLITE_LOGISTIC:
    case TFLITE_RELU:
    case TFLITE_RESHAPE:
    case TFLITE_TANH:
        break;
    }
    return {BuiltinOptions_NONE, 0};
}

} // namespace

TfliteFile *tflite_create(void) try { return new TfliteFile; } catch (const std::bad_alloc &) {
    return nullptr;
}

void tflite_free(TfliteFile *file) {
    delete file;
}

int32_t tflite_add_tensor(TfliteFile *file, const TfliteTensor *tensor) {
    return guarded(file, [&](FlatBufferBuilder &builder) {
        const std::vector<int32_t> shape(tensor->sizes, tensor->sizes + tensor->axes);
        const std::vector<float> scales(tensor->scales, tensor->scales + tensor->scale_count);
        const std::vector<int64_t> zeros(scales.size(), tensor->zero);
        size_t bytes = tensor->wide ? sizeof(int32_t) : 1;
        for (int32_t size : shape)
            bytes *= static_cast<size_t>(size);
        uint32_t buffer = tensor->values ? add_buffer(file, tensor->values, bytes) : 0;
        auto quantization =
            scales.empty() ? 0 : CreateQuantizationDirect(builder, &scales, &zeros, tensor->scaled_axis);
        file->tensors.push_back(CreateTensorDirect(builder, &shape, tensor->wide ? TensorType_INT32 : TensorType_INT8,
                                                   buffer, tensor->name, quantization));
        return static_cast<int32_t>(file->tensors.size() - 1);
    });
}

void tflite_add_operator(TfliteFile *file, const TfliteOperator *added) {
    guarded(file, [&](FlatBufferBuilder &builder) {
        auto index =
            static_cast<uint32_t>(std::find(file->used.begin(), file->used.end(), added->op) - file->used.begin());
        if (index == file->used.size())
            file->used.push_back(added->op);
        const std::vector<int32_t> inputs(added->inputs, added->inputs + added->input_count), outputs = {added->output};
        auto options = options_of(builder, *added);
        file->operators.push_back(
            CreateOperatorDirect(builder, index, &inputs, &outputs, options.first, options.second));
    });
}

void tflite_add_metadata(TfliteFile *file, const char *name, const void *bytes, size_t size) {
    guarded(file, [&](FlatBufferBuilder &builder) {
        file->metadata.push_back(CreateMetadataDirect(builder, name, add_buffer(file, bytes, size)));
    });
}

TfliteContent tflite_finish(TfliteFile *file, int32_t input, int32_t output) {
    return guarded(file, [&](FlatBufferBuilder &builder) {
        std::vector<Offset<OperatorCode>> codes;
        for (TfliteOp op : file->used) {
            file->op_names.append(codes.empty() ? "" : ", ").append(EnumNameBuiltinOperator(ops[op].code));
            codes.push_back(
                CreateOperatorCode(builder, static_cast<int8_t>(ops[op].code), ops[op].version, ops[op].code));
        }
        const std::vector<int32_t> inputs = {input}, outputs = {output};
        const std::vector<Offset<SubGraph>> graphs = {
            CreateSubGraphDirect(builder, &file->tensors, &inputs, &outputs, &file->operators, "main")};
        FinishModelBuffer(builder, CreateModelDirect(builder, SCHEMA_VERSION, &codes, &graphs, "tlbo-nas " NAS_VERSION,
                                                     &file->buffers, &file->metadata));
        flatbuffers::Verifier verifier(builder.GetBufferPointer(), builder.GetSize());
        return TfliteContent{builder.GetBufferPointer(), builder.GetSize(), VerifyModelBuffer(verifier),
                             file->op_names.c_str()};
    });
}
