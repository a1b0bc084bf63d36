/* Between the input and the output all tensors have four axes. A dense layer is then a 1x1 convolution, whose weights
 * have a scale for each channel in every release of TFLite Micro, and a lone norm is a 1x1 depthwise one. */
#include "export/tflite/tflite.h"

#include "base/files.h"
#include "export/tflite/file.h"

#include <math.h>
#include <stdlib.h>

/* What LOGISTIC and SOFTMAX, and TANH, must have for their outputs. */
#define GRID_0_TO_1 ((Grid){.scale = 1.0 / 256, .zero = -128})
#define GRID_MINUS_1_TO_1 ((Grid){.scale = 1.0 / 128})
/* New values may lie this share of the calibrated range outside it. Taking 0 in as well may cost half a bit. */
#define VALUE_MARGIN 0.1
#define MOST_WIDENING_TO_ZERO 1.5

typedef struct {
    int32_t number;
    Shape shape; /* a flat one has two axes */
    Grid grid;
} Value;

typedef struct {
    const Quantized *quantized;
    TfliteFile file;
    int names;
    ValueForm value_form;
    Value outputs[MOST_OPS + 1]; /* by step */
} Translation;

/* How an activation is done. A grid without a scale is free. */
typedef struct {
    TfliteOp op;
    Grid grid;
} ActivationOp;

static ActivationOp activation_op(Activation activation) {
    switch (activation) {
    case ACTIVATION_LINEAR: /* is never lowered to an op */
    case ACTIVATION_RELU:
        break;
    case ACTIVATION_SIGMOID:
        return (ActivationOp){.op = TFLITE_LOGISTIC, .grid = GRID_0_TO_1};
    case ACTIVATION_TANH:
        return (ActivationOp){.op = TFLITE_TANH, .grid = GRID_MINUS_1_TO_1};
    case ACTIVATION_HARD_SWISH:
        return (ActivationOp){.op = TFLITE_HARD_SWISH};
    }
    return (ActivationOp){.op = TFLITE_RELU};
}

/* Such a pool is a MEAN, which may have a finer grid than its input. */
static bool is_global(const Op *pool) {
    return pool->window.kernel_h == pool->in.height && pool->window.kernel_w == pool->in.width;
}

Grid tflite_grid_rule(const Op *op, Grid in, Grid best) {
    if (op->kind == OP_ACTIVATION && activation_op(op->activation).grid.scale)
        return activation_op(op->activation).grid;
    return op->kind == OP_AVG_POOL && !is_global(op) ? in : best;
}

static Shape with_four_axes(Shape shape) {
    shape.flat = false;
    return shape;
}

static TfliteTensor tensor_of(Shape shape) {
    return shape.flat ? (TfliteTensor){.axes = 2, .sizes = {1, shape.channels}}
                      : (TfliteTensor){.axes = 4, .sizes = {1, shape.height, shape.width, shape.channels}};
}

/* Numbers the name, unless it is the input's or the output's. */
static int32_t add_tensor(Translation *t, TfliteTensor tensor, const char *kind) {
    Path name = path_format("%s_%d", kind, ++t->names);
    tensor.name = tensor.name ? tensor.name : name.text;
    return tflite_add_tensor(&t->file, &tensor);
}

static Value add_value(Translation *t, const char *name, Shape shape, Grid grid) {
    TfliteTensor tensor = tensor_of(shape);
    float scale = (float)grid.scale;
    tensor.name = name;
    tensor.scales = &scale;
    tensor.scale_count = 1;
    tensor.zero = grid.zero;
    return (Value){.number = add_tensor(t, tensor, "tensor"), .shape = shape, .grid = grid};
}

static int32_t add_integers(Translation *t, const int32_t *values, int count) {
    return add_tensor(t, (TfliteTensor){.axes = 1, .sizes = {count}, .wide = true, .values = values}, "axes");
}

static Value apply(Translation *t, TfliteOperator added, Value out) {
    added.output = out.number;
    tflite_add_operator(&t->file, &added);
    return out;
}

static Value reshape(Translation *t, Value x, Value out) {
    TfliteTensor wanted = tensor_of(out.shape);
    int32_t sizes = add_integers(t, wanted.sizes, wanted.axes);
    return apply(t, (TfliteOperator){.op = TFLITE_RESHAPE, .input_count = 2, .inputs = {x.number, sizes}}, out);
}

static Value reshaped(Translation *t, Value x, Shape shape) {
    return shape_equal(x.shape, shape) ? x : reshape(t, x, add_value(t, NULL, shape, x.grid));
}

/* A convolution's constants, as a QuantizedStep has them. */
typedef struct {
    bool depthwise, relu;
    Window window;
    const int8_t *weights;
    const Affine *lines;
} Filter;

static int32_t add_weights(Translation *t, Filter filter, Value x, int channels, const float *scales) {
    int64_t taps = (int64_t)filter.window.kernel_h * filter.window.kernel_w;
    int8_t *turned = filter.depthwise ? malloc((size_t)(taps * channels)) : NULL;
    t->file.failed |= filter.depthwise && !turned;
    for (int64_t i = 0; turned && i < taps * channels; i++)
        turned[i % taps * channels + i / taps] = filter.weights[i];
    TfliteTensor tensor = {
        .axes = 4,
        .sizes = {filter.depthwise ? 1 : channels, filter.window.kernel_h, filter.window.kernel_w, x.shape.channels},
        .values = filter.depthwise ? turned : filter.weights,
        .scales = scales,
        .scale_count = channels,
        .scaled_axis = filter.depthwise ? 3 : 0};
    int32_t number = add_tensor(t, tensor, "weights");
    free(turned);
    return number;
}

static Value convolve(Translation *t, Filter filter, Value x, Value out) {
    int channels = out.shape.channels;
    float *scales = calloc((size_t)channels, 2 * sizeof *scales);
    int32_t *biases = calloc((size_t)channels, sizeof *biases);
    t->file.failed |= !scales || !biases;
    if (scales && biases) {
        float *bias_scales = scales + channels;
        for (int c = 0; c < channels; c++) {
            bias_scales[c] = (float)fmax(filter.lines[c].gain, 1e-30);
            scales[c] = (float)(bias_scales[c] / x.grid.scale);
            biases[c] = (int32_t)round(filter.lines[c].offset);
        }
        int32_t weights = add_weights(t, filter, x, channels, scales);
        TfliteTensor bias = {.axes = 1,
                             .sizes = {channels},
                             .wide = true,
                             .values = biases,
                             .scales = bias_scales,
                             .scale_count = channels};
        apply(t,
              (TfliteOperator){.op = filter.depthwise ? TFLITE_DEPTHWISE_CONV_2D : TFLITE_CONV_2D,
                               .input_count = 3,
                               .inputs = {x.number, weights, add_tensor(t, bias, "bias")},
                               .window = filter.window,
                               .relu = filter.relu},
              out);
    }
    free(scales);
    free(biases);
    return out;
}

static Value scale_and_shift(Translation *t, const Affine *given, bool relu, Value x, Value out) {
    size_t channels = (size_t)x.shape.channels;
    int8_t *weights = calloc(channels, 1);
    Affine *lines = calloc(channels, sizeof *lines);
    t->file.failed |= !weights || !lines;
    if (weights && lines) {
        for (size_t c = 0; c < channels; c++) {
            double step = given[c].gain * x.grid.scale,
                   unit = fmax(fmax(fabs(step) / 127, fabs(given[c].offset) / LARGEST_SUM), 1e-30);
            weights[c] = (int8_t)round(step / unit);
            lines[c] = (Affine){.gain = unit, .offset = given[c].offset / unit};
        }
        Filter filter = {
            .depthwise = true, .relu = relu, .window = window_of(1, 1, 1, 1), .weights = weights, .lines = lines};
        convolve(t, filter, x, out);
    }
    free(weights);
    free(lines);
    return out;
}

static Value translate(Translation *t, const ChipStep *planned, const QuantizedStep *step) {
    const Op *op = planned->op;
    Value x = t->outputs[planned->input], out = add_value(t, NULL, with_four_axes(op->out), step->out);
    Filter filter = {.depthwise = op->kind == OP_DEPTHWISE,
                     .relu = planned->relu,
                     .window = op->window,
                     .weights = step->weights,
                     .lines = step->lines};
    TfliteOperator plain = {.input_count = 1, .inputs = {x.number}, .window = op->window, .relu = planned->relu};
    switch (op->kind) {
    case OP_CONV:
    case OP_DEPTHWISE:
        return convolve(t, filter, x, out);
    case OP_DENSE:
        return convolve(t, filter, reshaped(t, x, with_four_axes(flat_shape((int)shape_size(x.shape)))), out);
    case OP_NORM:
        return scale_and_shift(t, step->lines, planned->relu, x, out);
    case OP_ACTIVATION:
        plain.op = activation_op(op->activation).op;
        break;
    case OP_ADD:
        plain.op = TFLITE_ADD;
        plain.inputs[plain.input_count++] = t->outputs[planned->other].number;
        break;
    case OP_MAX_POOL:
        plain.op = TFLITE_MAX_POOL_2D;
        break;
    case OP_AVG_POOL:
        plain.op = is_global(op) ? TFLITE_MEAN : TFLITE_AVERAGE_POOL_2D;
        if (is_global(op))
            plain.inputs[plain.input_count++] = add_integers(t, (int32_t[]){1, 2}, 2);
        break;
    case OP_DROPOUT: /* takes no step */
        __builtin_unreachable();
    }
    return apply(t, plain, out);
}

/* Bytes are standardized in the graph. Floats come standardized, since their channels could not share one grid. */
static Value translate_input(Translation *t, Value input) {
    const QuantizedStep *first = t->quantized->steps;
    Value x = reshaped(t, input, with_four_axes(input.shape));
    return t->quantized->model->front_end.type == VALUES_BYTE
               ? scale_and_shift(t, first->lines, false, x, add_value(t, NULL, x.shape, first->out))
               : x;
}

static Value give_probabilities(Translation *t, const ChipStep *planned, const QuantizedStep *step) {
    const Model *model = t->quantized->model;
    Shape shape = flat_shape(model->graph->classes);
    Value logits = reshaped(t, translate(t, planned, step), shape);
    json_auto_t *names = task_names_to_json(&model->task.task);
    tflite_add_metadata(&t->file, "class_names", names);
    return apply(t, (TfliteOperator){.op = TFLITE_SOFTMAX, .input_count = 1, .inputs = {logits.number}},
                 add_value(t, "probabilities", shape, GRID_0_TO_1));
}

/* The output layer works in the label's unit. A grid has to hold 0, so for values far from that it gives them less
 * an offset. */
static Value give_value(Translation *t, const ChipStep *planned, const QuantizedStep *step) {
    TargetScale target = t->quantized->model->task.task.scales[0];
    double size = target.unit * step->out.scale, margin = VALUE_MARGIN * 255 * size,
           least = target.origin + (INT8_MIN - step->out.zero) * size - margin, most = least + 255 * size + 2 * margin;
    bool near_zero = fmax(most, 0) - fmin(least, 0) <= MOST_WIDENING_TO_ZERO * (most - least);
    t->value_form.offset = near_zero ? 0 : target.origin;
    Affine line = {.gain = target.unit * step->lines->gain};
    line.offset = step->lines->offset + (target.origin - t->value_form.offset) / line.gain;
    line.offset = fmin(fmax(line.offset, -LARGEST_SUM), LARGEST_SUM);
    QuantizedStep scaled = *step;
    scaled.lines = &line;
    least = fmin(least - t->value_form.offset, 0);
    scaled.out.scale = (fmax(most - t->value_form.offset, 0) - least) / 255;
    scaled.out.zero = (int32_t)lround(INT8_MIN - least / scaled.out.scale);
    t->value_form.grid = scaled.out;
    json_auto_t *offset = json_real(t->value_form.offset);
    tflite_add_metadata(&t->file, "output_offset", offset);
    if (planned->op->kind != OP_DENSE || planned->op->out.channels != 1) /* so it reads one line */
        __builtin_unreachable();
    Value value = translate(t, planned, &scaled);
    return reshape(t, value, add_value(t, "value", flat_shape(1), value.grid));
}

/* With the output layer. */
static Value translate_head(Translation *t, const ChipStep *planned, const QuantizedStep *step) {
    switch (model_head(t->quantized->model)->way_out) {
    case WAY_OUT_SOFTMAX:
        return give_probabilities(t, planned, step);
    case WAY_OUT_SCALE:
        return give_value(t, planned, step);
    }
    __builtin_unreachable();
}

bool tflite_write(const Quantized *quantized, const char *path, ValueForm *value_form, Buffer *remarks, Error *error) {
    const ChipPlan *plan = &quantized->plan;
    const FrontEnd *front_end = &quantized->model->front_end;
    Translation t = {.quantized = quantized};
    tflite_start(&t.file);
    Value input = add_value(&t, "input", front_end->shape, quantized->steps[0].in);
    t.outputs[0] = translate_input(&t, input);
    int last = plan->step_count - 1;
    for (int i = 1; i < last; i++)
        t.outputs[i] = translate(&t, &plan->steps[i], &quantized->steps[i]);
    Value output = translate_head(&t, &plan->steps[last], &quantized->steps[last]);
    tflite_add_metadata(&t.file, "preprocessing", front_end->description);
    bool ok = tflite_save(&t.file, input.number, output.number, path, error);
    buffer_add_text(remarks, "with the ops ");
    tflite_list_ops(&t.file, remarks);
    *value_form = t.value_form;
    if (t.value_form.grid.scale)
        buffer_printf(remarks, "; its value comes in steps of %.3g", t.value_form.grid.scale);
    if (t.value_form.offset)
        buffer_printf(remarks, "; add %s to its output", label_number(t.value_form.offset).text);
    tflite_free(&t.file);
    return ok;
}
