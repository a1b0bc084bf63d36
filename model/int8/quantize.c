#include "model/int8/quantize.h"

#include <math.h>
#include <stdlib.h>

static Grid grid_of(Range range, double least_scale) {
    double least = fmin(range.least, 0), scale = fmax(fmax(fmax(range.most, 0) - least, 1e-6) / 255, least_scale);
    return (Grid){.scale = scale, .zero = (int32_t)lround(-128 - least / scale)};
}

static int8_t on_grid(double value, Grid grid) {
    return (int8_t)fmin(fmax(round(value / grid.scale) + grid.zero, -128), 127);
}

static Affine norm_line(const Op *norm, const float *values, int64_t channel) {
    if (!norm)
        return (Affine){.gain = 1};
    const float *statistics = values + norm->statistics.offset;
    double gain =
        values[norm->weights.offset + channel] / sqrt(fmax(statistics[norm->out.channels + channel], 0) + NORM_EPSILON);
    return (Affine){.gain = gain, .offset = values[norm->bias.offset + channel] - gain * statistics[channel]};
}

/* Writes one output channel's weights, and gives the scale of its sums and its bias in that scale. */
static Affine quantize_row(const ChipStep *planned, const float *values, int64_t channel, Grid in, double kept_scale,
                           int8_t *out) {
    const Op *op = planned->op;
    int64_t count = op->weights.count / op->out.channels;
    const float *weights = values + op->weights.offset + channel * count;
    Affine norm = norm_line(planned->norm, values, channel);
    double bias = norm.offset + (op->bias.count ? norm.gain * values[op->bias.offset + channel] : 0), largest = 0,
           least_sum = bias / in.scale, most_sum = least_sum;
    for (int64_t i = 0; i < count; i++) {
        double weight = norm.gain * weights[i], low = weight * (INT8_MIN - in.zero),
               high = weight * (INT8_MAX - in.zero);
        largest = fmax(largest, fabs(weight));
        least_sum += fmin(low, high);
        most_sum += fmax(low, high);
    }
    /* Rounding at most doubles a weight. */
    double room = planned->kernel == KERNEL_CONV ? LARGEST_TILED_SUM : LARGEST_SUM,
           scale = fmax(fmax(largest / 127, fmax(-least_sum, most_sum) / room), 1e-30);
    scale = fmax(scale, fabs(norm.gain) * kept_scale);
    for (int64_t i = 0; i < count; i++)
        out[channel * count + i] = on_grid(norm.gain * weights[i], (Grid){.scale = scale});
    return (Affine){.gain = scale * in.scale, .offset = bias / (scale * in.scale)};
}

static void fill_lookup(Activation activation, Grid in, Grid out, int8_t *table) {
    for (int i = 0; i < LOOKUP_BYTES; i++) {
        double x = (i - 128 - in.zero) * in.scale;
        table[i] = on_grid(activation_value(activation, x), out);
    }
}

/* What only an activation reads needs no range beyond where that is flat. */
static Range range_of(const Graph *graph, const Range *ranges, int tensor) {
    float reach = 0;
    for (const Op *op = graph->ops + tensor; op < graph->ops + graph->op_count; op++)
        if (op_reads(op, tensor))
            reach = fmaxf(reach, op->kind == OP_ACTIVATION ? activation_reaches[op->activation] : INFINITY);
    reach = tensor == graph->op_count ? INFINITY : reach;
    return (Range){.least = fmaxf(ranges[tensor].least, -reach), .most = fminf(ranges[tensor].most, reach)};
}

/* These fill in a step's weights and lines, and give the least scale that its output may have. */
static double quantize_product(const Model *model, const ChipStep *planned, QuantizedStep *step) {
    const float *kept = model->kept_scales ? model->kept_scales[planned->op - model->graph->ops + 1].weights : NULL;
    double largest = 0;
    for (int c = 0; c < planned->op->out.channels; c++) {
        step->lines[c] = quantize_row(planned, model->values, c, step->in, kept ? kept[c] : 0, step->weights);
        largest = fmax(largest, step->lines[c].gain);
    }
    return 2.001 * largest;
}

static double quantize_op(const Model *model, const ChipStep *planned, QuantizedStep *step) {
    const Op *op = planned->op;
    switch (op->kind) {
    case OP_CONV:
    case OP_DEPTHWISE:
    case OP_DENSE:
        return quantize_product(model, planned, step);
    case OP_NORM:
        for (int c = 0; c < op->out.channels; c++)
            step->lines[c] = norm_line(op, model->values, c);
        break;
    case OP_ADD:
        return fmax(step->in.scale, step->other.scale) / 255;
    case OP_ACTIVATION:
    case OP_MAX_POOL:
    case OP_AVG_POOL:
    case OP_DROPOUT:
        break;
    }
    return 0;
}

/* The one that the tensor had in an int8 file, where the step allows that. A step that clamps does so by saturating. */
static Grid grid_for(const Model *model, const Range *ranges, const ChipStep *planned, double least_scale) {
    Range range = range_of(model->graph, ranges, planned->tensor);
    range.least = planned->relu ? 0 : range.least;
    double top =
        planned->relu ? activation_value(model->graph->ops[planned->tensor - 1].activation, INFINITY) : INFINITY;
    range.most = (float)fmin(range.most, top);
    const KeptScale *kept = model->kept_scales ? &model->kept_scales[planned->tensor] : NULL;
    if (!kept || kept->scale <= least_scale)
        return grid_of(range, least_scale);
    return (Grid){.scale = fmax(fmin(kept->scale, top / 255), least_scale),
                  .zero = planned->relu ? INT8_MIN : kept->zero};
}

static void quantize_input(const Model *model, const Range *ranges, const ChipStep *planned, QuantizedStep *step) {
    const FrontEnd *front_end = &model->front_end;
    for (int c = 0; c < front_end->input.channels; c++)
        step->lines[c] = (Affine){.gain = front_end->scale[c], .offset = -front_end->mean[c] * front_end->scale[c]};
    step->out = grid_for(model, ranges, planned, 0);
    step->in = step->other = front_end->type == VALUES_BYTE ? (Grid){.scale = 1, .zero = -128} : step->out;
}

static void quantize_step(Quantized *quantized, const Range *ranges, GridRule rule, int index) {
    const ChipStep *planned = &quantized->plan.steps[index];
    QuantizedStep *step = &quantized->steps[index];
    step->in = quantized->steps[planned->input].out;
    step->other = quantized->steps[planned->other].out;
    step->rounds_as_tflite = quantized->model->kept_scales != NULL;
    double least_scale = quantize_op(quantized->model, planned, step);
    step->out = planned->op->kind == OP_MAX_POOL ? step->in : grid_for(quantized->model, ranges, planned, least_scale);
    step->out = rule ? rule(planned->op, step->in, step->out) : step->out;
    if (planned->op->kind == OP_ACTIVATION)
        fill_lookup(planned->op->activation, step->in, step->out, step->weights);
}

bool quantize(Quantized *quantized, const Model *model, const Range *ranges, GridRule rule, Error *error) {
    const Graph *graph = model->graph;
    ChipPlan *plan = &quantized->plan;
    quantized->model = model;
    chip_plan(graph->input, model_form(model), graph->ops, graph->op_count, true, plan);
    bool is_addressable = true; /* also the tensors that are never stored whole */
    for (int i = 0; i < plan->step_count; i++)
        is_addressable &= shape_size(plan->steps[i].out) <= 1 << 30;
    if (!is_addressable || plan->footprint.ram_bytes > 1 << 30 || plan->footprint.flash_bytes > 1 << 30)
        return fail(error, ERROR_INPUT, "the model is too large for int8: the limit is 1 GiB of RAM and of flash");
    for (int i = 0; i < plan->step_count; i++) {
        const Op *op = plan->steps[i].op;
        QuantizedStep *step = &quantized->steps[i];
        step->weights = calloc((size_t)(op ? op->weights.count : 0) + LOOKUP_BYTES, 1);
        step->lines = calloc((size_t)(op ? op->out : graph->input).channels, sizeof(Affine));
        if (!step->weights || !step->lines)
            return fail_memory(error);
        if (op)
            quantize_step(quantized, ranges, rule, i);
        else
            quantize_input(model, ranges, &plan->steps[i], step);
    }
    return true;
}

void quantized_free(Quantized *quantized) {
    for (int i = 0; i < quantized->plan.step_count; i++) {
        free(quantized->steps[i].weights);
        free(quantized->steps[i].lines);
    }
}
