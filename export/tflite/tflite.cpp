/* In C++ for the code that flatc makes of schema.fbs.
 *
 * Between the input and the output all tensors have four axes. A dense layer is then a 1x1 convolution, whose weights
 * have a scale for each channel in every release of TFLite Micro, and a lone norm is a 1x1 depthwise one. */
#include "export/tflite/translation.hpp"

namespace tflite_writer {

constexpr uint32_t SCHEMA_VERSION = 3;

/* How an activation is done. A grid without a scale is free. */
std::pair<Code, Grid> activation_op(Activation activation) {
    switch (activation) {
    case ACTIVATION_LINEAR: /* is never lowered to an op */
    case ACTIVATION_RELU:
        break;
    case ACTIVATION_RELU6:
        return {Code::RELU6, Grid()};
    case ACTIVATION_SIGMOID:
        return {Code::LOGISTIC, GRID_0_TO_1};
    case ACTIVATION_TANH:
        return {Code::TANH, GRID_MINUS_1_TO_1};
    case ACTIVATION_HARD_SWISH:
        return {Code::HARD_SWISH, Grid()};
    }
    return {Code::RELU, Grid()};
}

/* The first of an op's versions that takes int8. */
int version_of(Code code) {
    if (code == Code::CONV_2D || code == Code::DEPTHWISE_CONV_2D)
        return 3;
    return code == Code::HARD_SWISH || code == Code::RESHAPE ? 1 : 2;
}

/* Such a pool is a MEAN, which may have a finer grid than its input. */
bool is_global(const Op *pool) {
    return pool->window.kernel_h == pool->in.height && pool->window.kernel_w == pool->in.width;
}

Shape with_four_axes(Shape shape) {
    shape.flat = false;
    return shape;
}

vector<int32_t> sizes_of(Shape shape) {
    return shape.flat ? vector<int32_t>{1, shape.channels}
                      : vector<int32_t>{1, shape.height, shape.width, shape.channels};
}

uint32_t add_buffer(Translation &t, const void *bytes, size_t size) {
    const vector<uint8_t> data(static_cast<const uint8_t *>(bytes), static_cast<const uint8_t *>(bytes) + size);
    t.buffers.push_back(tflite::CreateBufferDirect(t.builder, &data));
    return uint32_t(t.buffers.size() - 1);
}

void add_metadata(Translation &t, const char *name, const json_t *value) {
    Buffer text = {};
    std::unique_ptr<Buffer, void (*)(Buffer *)> owner(&text, buffer_free);
    json_write(&text, value);
    if (text.failed)
        throw std::bad_alloc();
    t.metadata.push_back(tflite::CreateMetadataDirect(t.builder, name, add_buffer(t, text.bytes, text.size)));
}

/* One scale, or one for each index of `axis`. */
Offset<tflite::Quantization> quantization(Translation &t, const vector<float> &scales, int32_t zero, int axis) {
    const vector<int64_t> zeros(scales.size(), zero);
    return tflite::CreateQuantizationDirect(t.builder, &scales, &zeros, axis);
}

/* Without values it is worked out. The name is numbered, unless it is the input's or the output's. */
template <typename Number>
int32_t add_tensor(Translation &t, const char *name, bool numbered, const vector<int32_t> &sizes,
                   const vector<Number> &values, Offset<tflite::Quantization> scales) {
    std::string full_name = name + (numbered ? "_" + std::to_string(t.tensors.size() + 1) : "");
    auto type = sizeof(Number) == 1 ? tflite::TensorType::INT8 : tflite::TensorType::INT32;
    uint32_t buffer = values.empty() ? 0 : add_buffer(t, values.data(), values.size() * sizeof(Number));
    t.tensors.push_back(tflite::CreateTensorDirect(t.builder, &sizes, type, buffer, full_name.c_str(), scales));
    return int32_t(t.tensors.size() - 1);
}

Value add_value(Translation &t, Shape shape, Grid grid, const char *name) {
    auto scale = quantization(t, {float(grid.scale)}, grid.zero, 0);
    return {add_tensor<int8_t>(t, name ? name : "tensor", !name, sizes_of(shape), {}, scale), shape, grid};
}

int32_t add_integers(Translation &t, const vector<int32_t> &values) {
    return add_tensor(t, "axes", true, {int32_t(values.size())}, values, 0);
}

Value reshape(Translation &t, Value x, Value out) {
    return apply(t, Code::RESHAPE, {x.number, add_integers(t, sizes_of(out.shape))}, out);
}

Value reshaped(Translation &t, Value x, Shape shape) {
    return shape_equal(x.shape, shape) ? x : reshape(t, x, add_value(t, shape, x.grid));
}

tflite::Activation clamp_of(bool relu) {
    return relu ? tflite::Activation::RELU : tflite::Activation::NONE;
}

/* Our "same" pads as TensorFlow's does. Any other pads take an op of their own, whose output replaces `x`. */
tflite::Padding pad(Translation &t, Window w, Value &x) {
    const Window same = window_padded_same(w, x.shape);
    if (!window_is_padded(w))
        return tflite::Padding::VALID;
    if (memcmp(&w, &same, sizeof w) == 0)
        return tflite::Padding::SAME;
    Shape padded = x.shape;
    padded.height += w.pad_top + w.pad_bottom;
    padded.width += w.pad_left + w.pad_right;
    const vector<int32_t> pads = {0, 0, w.pad_top, w.pad_bottom, w.pad_left, w.pad_right, 0, 0};
    int32_t given = add_tensor(t, "pads", true, {4, 2}, pads, 0);
    x = apply(t, Code::PAD, {x.number, given}, add_value(t, padded, x.grid));
    return tflite::Padding::VALID;
}

Value convolve(Translation &t, Filter filter, Value x, Value out) {
    const Window w = filter.window;
    const tflite::Padding padding = pad(t, w, x);
    int channels = out.shape.channels;
    size_t taps = size_t(w.kernel_h) * w.kernel_w, count = taps * x.shape.channels * (filter.depthwise ? 1 : channels);
    vector<int8_t> weights(count);
    for (size_t i = 0; i < count; i++)
        weights[filter.depthwise ? i % taps * channels + i / taps : i] = filter.weights[i];
    vector<float> scales, bias_scales;
    vector<int32_t> biases;
    for (const Affine *line = filter.lines; line < filter.lines + channels; line++) {
        bias_scales.push_back(float(fmax(line->gain, 1e-30)));
        scales.push_back(float(bias_scales.back() / x.grid.scale));
        biases.push_back(int32_t(round(line->offset)));
    }
    const vector<int32_t> sizes = {filter.depthwise ? 1 : channels, w.kernel_h, w.kernel_w, x.shape.channels},
                          inputs = {
                              x.number,
                              add_tensor(t, "weights", true, sizes, weights,
                                         quantization(t, scales, 0, filter.depthwise ? 3 : 0)),
                              add_tensor(t, "bias", true, {channels}, biases, quantization(t, bias_scales, 0, 0))};
    if (filter.depthwise)
        return apply(t, Code::DEPTHWISE_CONV_2D, inputs, out,
                     CreateDepthwiseConv2DOptions(t.builder, padding, w.stride_w, w.stride_h, /*depth_multiplier=*/1,
                                                  clamp_of(filter.relu)));
    return apply(t, Code::CONV_2D, inputs, out,
                 CreateConv2DOptions(t.builder, padding, w.stride_w, w.stride_h, clamp_of(filter.relu)));
}

Value scale_and_shift(Translation &t, const Affine *given, bool relu, Value x, Value out) {
    vector<int8_t> weights;
    vector<Affine> lines;
    for (const Affine *line = given; line < given + x.shape.channels; line++) {
        double step = line->gain * x.grid.scale,
               unit = fmax(fmax(fabs(step) / 127, fabs(line->offset) / LARGEST_SUM), 1e-30);
        weights.push_back(int8_t(round(step / unit)));
        lines.push_back({unit, line->offset / unit});
    }
    return convolve(t, {true, relu, window_of(1, 1, 1, 1), weights.data(), lines.data()}, x, out);
}

Value pool(Translation &t, Code code, Window w, Value x, Value out) {
    return apply(
        t, code, {x.number}, out,
        CreatePool2DOptions(t.builder, tflite::Padding::VALID, w.stride_w, w.stride_h, w.kernel_w, w.kernel_h));
}

Value translate(Translation &t, const ChipStep &planned, const QuantizedStep &step) {
    const Op *op = planned.op;
    Value x = t.outputs[planned.input], out = add_value(t, with_four_axes(op->out), step.out);
    Filter filter = {op->kind == OP_DEPTHWISE, planned.relu, op->window, step.weights, step.lines};
    switch (op->kind) {
    case OP_CONV:
    case OP_DEPTHWISE:
        return convolve(t, filter, x, out);
    case OP_DENSE:
        return convolve(t, filter, reshaped(t, x, with_four_axes(flat_shape(int(shape_size(x.shape))))), out);
    case OP_NORM:
        return scale_and_shift(t, step.lines, planned.relu, x, out);
    case OP_ACTIVATION:
        return apply(t, activation_op(op->activation).first, {x.number}, out);
    case OP_ADD:
        return apply(t, Code::ADD, {x.number, t.outputs[planned.other].number}, out,
                     CreateAddOptions(t.builder, clamp_of(planned.relu)));
    case OP_MAX_POOL:
        return pool(t, Code::MAX_POOL_2D, op->window, x, out);
    case OP_AVG_POOL:
        return is_global(op) ? apply(t, Code::MEAN, {x.number, add_integers(t, {1, 2})}, out,
                                     tflite::CreateReducerOptions(t.builder, /*keep_dims=*/true))
                             : pool(t, Code::AVERAGE_POOL_2D, op->window, x, out);
    case OP_DROPOUT: /* takes no step */
        break;
    }
    __builtin_unreachable();
}

/* Bytes are standardized in the graph. Floats come standardized, since their channels could not share one grid. */
Value translate_input(Translation &t, Value input) {
    const QuantizedStep *first = t.quantized->steps;
    Value x = reshaped(t, input, with_four_axes(input.shape));
    return t.quantized->model->front_end.type == VALUES_BYTE
               ? scale_and_shift(t, first->lines, false, x, add_value(t, x.shape, first->out))
               : x;
}

void translate_all(Translation &t) {
    const Quantized &quantized = *t.quantized;
    Value input = add_value(t, quantized.model->front_end.input, quantized.steps[0].in, "input");
    t.outputs.push_back(translate_input(t, input));
    int last = quantized.plan.step_count - 1;
    for (int i = 1; i < last; i++)
        t.outputs.push_back(translate(t, quantized.plan.steps[i], quantized.steps[i]));
    const vector<int32_t> inputs = {input.number},
                          outputs = translate_head(t, quantized.plan.steps[last], quantized.steps[last]);
    add_metadata(t, "preprocessing", quantized.model->front_end.description);
    json_auto_t *alarm = alarm_to_json(&quantized.model->task.task);
    if (alarm)
        add_metadata(t, "alarm", alarm);
    vector<Offset<tflite::OperatorCode>> codes(t.codes.size());
    for (size_t i = 0; i < codes.size(); i++)
        codes[i] =
            CreateOperatorCode(t.builder, int8_t(t.codes[i]), /*custom_code=*/0, version_of(t.codes[i]), t.codes[i]);
    const vector<Offset<tflite::SubGraph>> graphs = {
        CreateSubGraphDirect(t.builder, &t.tensors, &inputs, &outputs, &t.operators, "main")};
    FinishModelBuffer(t.builder, CreateModelDirect(t.builder, SCHEMA_VERSION, &codes, &graphs, "tlbo-nas " NAS_VERSION,
                                                   &t.buffers, &t.metadata));
}

} // namespace tflite_writer

using namespace tflite_writer;

Grid tflite_grid_rule(const Op *op, Grid in, Grid best) {
    if (op->kind == OP_ACTIVATION && activation_op(op->activation).second.scale > 0)
        return activation_op(op->activation).second;
    return op->kind == OP_AVG_POOL && !is_global(op) ? in : best;
}

bool tflite_write(const Quantized *quantized, const char *path, ValueForm *value_form, Buffer *remarks,
                  Error *error) try {
    Translation t;
    t.quantized = quantized;
    translate_all(t);
    flatbuffers::Verifier verifier(t.builder.GetBufferPointer(), t.builder.GetSize());
    if (!tflite::VerifyModelBuffer(verifier))
        return fail(error, ERROR_FAILED, "%s was not written, since it would not fit TFLite's schema", path);
    for (size_t i = 0; i < t.codes.size(); i++)
        buffer_printf(remarks, "%s%s", i ? ", " : "with the ops ", EnumNameBuiltinOperator(t.codes[i]));
    *value_form = t.value_form;
    if (t.value_form.grid.scale > 0 && !t.value_form.is_standardized)
        buffer_printf(remarks, "; its value comes in steps of %.3g", t.value_form.grid.scale);
    if (t.value_form.offset != 0)
        buffer_printf(remarks, "; add %s to its output", label_number(t.value_form.offset).text);
    return file_replace(path, t.builder.GetBufferPointer(), t.builder.GetSize(), error);
} catch (const std::bad_alloc &) {
    return fail_memory(error);
}
