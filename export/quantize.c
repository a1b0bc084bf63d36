/* Weights are symmetric with a scale per output channel; tensors have one scale and a zero. */
#include "export/chip.h"

#include <math.h>
#include <stdlib.h>

/* Sums stay within 32 bits with room to spare. */
#define LARGEST_SUM 1e9

typedef struct {
    double scale;
    int32_t zero;
} Grid;

typedef struct {
    double gain, offset;
} Line;

static Grid grid_of(Range range) {
    double least = fmin(range.least, 0), scale = fmax(fmax(range.most, 0) - least, 1e-6) / 255;
    return (Grid){scale, (int32_t)lround(-128 - least / scale)};
}

static int8_t on_grid(double value, Grid grid) {
    return (int8_t)fmin(fmax(round(value / grid.scale) + grid.zero, -128), 127);
}

static Channel channel_of(double bias, double factor) {
    int exponent;
    frexp(factor, &exponent);
    int shift = (int)fmin(fmax(30 - exponent, 1), 61);
    return (Channel){(int32_t)fmin(fmax(round(bias), -LARGEST_SUM), LARGEST_SUM),
                     (int32_t)fmin(fmax(round(ldexp(factor, shift)), -0x1p30), 0x1p30), shift};
}

static Line norm_line(const Op *norm, const float *values, int64_t channel) {
    if (!norm)
        return (Line){1, 0};
    const float *statistics = values + norm->statistics.offset;
    double gain =
        values[norm->weights.offset + channel] / sqrt(fmax(statistics[norm->out.channels + channel], 0) + NORM_EPSILON);
    return (Line){gain, values[norm->bias.offset + channel] - gain * statistics[channel]};
}

/* The kernel multiplies its input by 256 first, so that the bias has a fraction. */
static Channel affine_channel(Line line, Grid in, Grid out) {
    double step = line.gain * in.scale / 256, least = fmax(fabs(line.offset) / LARGEST_SUM, 1e-30);
    step = fabs(step) < least ? least : step;
    return channel_of(line.offset / step, step / out.scale);
}

/* Writes one output channel's weights, and gives the scale of its sums and its bias in that scale. */
static Line quantize_row(const ChipStep *planned, const float *values, int64_t channel, Grid in, int8_t *out) {
    const Op *op = planned->op;
    int64_t count = op->weights.count / op->out.channels;
    const float *weights = values + op->weights.offset + channel * count;
    Line norm = norm_line(planned->norm, values, channel);
    double bias = norm.offset + (op->bias.count ? norm.gain * values[op->bias.offset + channel] : 0), largest = 0,
           total = 0;
    for (int64_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(norm.gain * weights[i]));
        total += fabs(norm.gain * weights[i]);
    }
    /* Rounding at most doubles a weight. */
    double scale = fmax(fmax(largest / 127, (255 * total + fabs(bias) / in.scale) / LARGEST_SUM), 1e-30);
    for (int64_t i = 0; i < count; i++)
        out[channel * count + i] = on_grid(norm.gain * weights[i], (Grid){scale, 0});
    return (Line){scale * in.scale, bias / (scale * in.scale)};
}

static void fill_lookup(Activation activation, Grid in, Grid out, int8_t *table) {
    for (int i = 0; i < LOOKUP_BYTES; i++) {
        double x = (i - 128 - in.zero) * in.scale;
        table[i] = on_grid(activation == ACTIVATION_RELU   ? fmax(x, 0)
                           : activation == ACTIVATION_TANH ? tanh(x)
                                                           : 1 / (1 + exp(-x)),
                           out);
    }
}

static void fill_add(Grid first, Grid second, Grid out, Channel *channels) {
    int shift = channel_of(0, fmax(first.scale, second.scale) / out.scale).shift;
    Grid terms[] = {first, second};
    for (int i = 0; i < 2; i++)
        channels[i] =
            (Channel){-terms[i].zero, (int32_t)fmin(round(ldexp(terms[i].scale / out.scale, shift)), 0x1p30), shift};
}

static void fill_constants(const Model *model, const ChipStep *planned, const Grid *grids, Grid out, int8_t *weights,
                           void *memory) {
    Channel *channels = memory;
    FloatChannel *float_channels = memory;
    const Op *op = planned->op;
    Grid in = grids[planned->input];
    if (planned->kernel == KERNEL_LOOKUP)
        fill_lookup(op->activation, in, out, weights);
    else if (planned->kernel == KERNEL_ADD)
        fill_add(in, grids[planned->other], out, channels);
    else if (planned->kernel == KERNEL_AVG_POOL)
        *channels = channel_of(0, in.scale / out.scale / op->window.kernel_h / op->window.kernel_w);
    else
        for (int64_t c = 0; c < planned->channel_count; c++) {
            if (planned->kernel == KERNEL_FLOATS) {
                float_channels[c] = (FloatChannel){-model->mean[c], (float)fmin(model->scale[c] / out.scale, 1e38), 0};
            } else if (planned->kernel == KERNEL_AFFINE) {
                channels[c] = op ? affine_channel(norm_line(op, model->values, c), in, out)
                                 : affine_channel((Line){model->scale[c], -model->mean[c] * model->scale[c]},
                                                  (Grid){1, -128}, out);
            } else {
                Line sums = quantize_row(planned, model->values, c, in, weights);
                if (planned->kernel == KERNEL_SCORES)
                    float_channels[c] = (FloatChannel){0, (float)fmin(sums.gain, 1e28), (int32_t)round(sums.offset)};
                else
                    channels[c] = channel_of(sums.offset, sums.gain / out.scale);
            }
        }
}

static Operation geometry_of(const Chip *chip, const ChipStep *planned) {
    const Op *op = planned->op;
    Shape in = op ? op->in : chip->model->graph->input, out = op ? op->out : in;
    Window w = op ? op->window : window_of(1, 1, 1, 1);
    if (op && op->kind == OP_DENSE)
        in = (Shape){1, 1, (int)shape_size(in), true};
    return (Operation){NULL,
                       NULL,
                       NULL,
                       (int32_t)chip->plan.steps[planned->input].offset,
                       (int32_t)chip->plan.steps[planned->other].offset,
                       (int32_t)planned->offset,
                       in.height,
                       in.width,
                       in.channels,
                       out.height,
                       out.width,
                       out.channels,
                       w.kernel_h,
                       w.kernel_w,
                       w.stride_h,
                       w.stride_w,
                       w.pad_top,
                       w.pad_left,
                       0,
                       0,
                       0};
}

/* What goes into a sigmoid or a tanh needs no range beyond where those are flat. */
static Range range_of(const Graph *graph, const Range *ranges, int tensor) {
    const Op *next = tensor < graph->op_count ? &graph->ops[tensor] : NULL;
    if (!next || next->kind != OP_ACTIVATION || next->activation == ACTIVATION_RELU)
        return ranges[tensor];
    float reach = next->activation == ACTIVATION_TANH ? 3.25f : 6.5f;
    return (Range){fmaxf(ranges[tensor].least, -reach), fminf(ranges[tensor].most, reach)};
}

bool chip_quantize(Chip *chip, const Model *model, const Range *ranges, Error *error) {
    const Graph *graph = model->graph;
    chip->model = model;
    chip_plan(graph->input, model->type == VALUES_FLOAT, graph->ops, graph->op_count, true, &chip->plan);
    if (chip->plan.footprint.ram_bytes > 1 << 30 || chip->plan.footprint.flash_bytes > 1 << 30)
        return fail(error, ERROR_INPUT, "the model is too large for C: the limit is 1 GiB of RAM and of flash");
    Grid grids[MOST_OPS + 1] = {{1, -128}};
    for (int i = 0; i < chip->plan.step_count; i++) {
        const ChipStep *planned = &chip->plan.steps[i];
        Operation *step = &chip->steps[i];
        Grid in = grids[planned->input],
             out = planned->kernel == KERNEL_MAX_POOL ? in : grid_of(range_of(graph, ranges, planned->tensor));
        int8_t *weights = calloc((size_t)planned->weight_count + 1, 1);
        void *channels = calloc((size_t)planned->channel_count + 1, sizeof(Channel));
        *step = geometry_of(chip, planned);
        step->weights = weights;
        step->channels = channels;
        step->in_zero = in.zero;
        step->out_zero = out.zero;
        step->least = planned->relu ? out.zero : -128;
        if (!weights || !channels)
            return fail_memory(error);
        fill_constants(model, planned, grids, out, weights, channels);
        grids[i] = out;
    }
    return true;
}

void chip_free(Chip *chip) {
    for (int i = 0; i < chip->plan.step_count; i++) {
        free((void *)chip->steps[i].weights);
        free((void *)chip->steps[i].channels);
    }
}
