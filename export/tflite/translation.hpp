/* What the translation of the ops (tflite.cpp) and that of the ways out (ways_out.cpp) share. C++ only. */
#pragma once

#include "schema_generated.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>

extern "C" {
#include "base/files.h"
#include "export/tflite/tflite.h"
#include "heads/alarms.h"
}

using flatbuffers::Offset;
using std::vector;
using Code = tflite::BuiltinOperator;

namespace tflite_writer {

/* What LOGISTIC and SOFTMAX, and TANH, must have for their outputs. */
constexpr Grid GRID_0_TO_1 = {1.0 / 256, -128}, GRID_MINUS_1_TO_1 = {1.0 / 128, 0};

struct Value {
    int32_t number;
    Shape shape; /* a flat one has two axes */
    Grid grid;
};

struct Translation {
    const Quantized *quantized;
    flatbuffers::FlatBufferBuilder builder;
    vector<Offset<tflite::Tensor>> tensors;
    vector<Offset<tflite::Operator>> operators;
    vector<Offset<tflite::Metadata>> metadata;
    /* The first is empty, and stands for all tensors that are worked out. */
    vector<Offset<tflite::Buffer>> buffers = {tflite::CreateBuffer(builder)};
    vector<Code> codes;
    vector<Value> outputs; /* by step */
    ValueForm value_form = {};
};

/* A convolution's constants, as a QuantizedStep has them. */
struct Filter {
    bool depthwise, relu;
    Window window;
    const int8_t *weights;
    const Affine *lines;
};

template <typename Options = void>
Value apply(Translation &t, Code code, const vector<int32_t> &inputs, Value out, Offset<Options> options = 0) {
    auto index = uint32_t(std::find(t.codes.begin(), t.codes.end(), code) - t.codes.begin());
    if (index == t.codes.size())
        t.codes.push_back(code);
    const vector<int32_t> outputs = {out.number};
    t.operators.push_back(tflite::CreateOperatorDirect(
        t.builder, index, &inputs, &outputs, tflite::BuiltinOptionsTraits<Options>::enum_value, options.Union()));
    return out;
}

vector<int32_t> sizes_of(Shape shape);
uint32_t add_buffer(Translation &t, const void *bytes, size_t size);
void add_metadata(Translation &t, const char *name, const json_t *value);
Value add_value(Translation &t, Shape shape, Grid grid, const char *name = nullptr);
int32_t add_integers(Translation &t, const vector<int32_t> &values);
Value reshape(Translation &t, Value x, Value out);
Value reshaped(Translation &t, Value x, Shape shape);
Value convolve(Translation &t, Filter filter, Value x, Value out);
Value scale_and_shift(Translation &t, const Affine *given, bool relu, Value x, Value out);
Value translate(Translation &t, const ChipStep &planned, const QuantizedStep &step);
/* With the output layer. Gives the graph's outputs. */
vector<int32_t> translate_head(Translation &t, const ChipStep &planned, const QuantizedStep &step);

} // namespace tflite_writer
