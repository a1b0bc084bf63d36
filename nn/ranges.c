/* The back ends fuse ops and keep few tensors, so this has a plain forward pass of its own. */
#include "nn/ranges.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_EXAMPLES = 8, MOST_EXAMPLES_RUN = 1024, LANES = 8 };
/* The share of the examples whose extremes may be clipped. */
#define CLIPPED_SHARE 0.01

static float dot(const float *a, const float *b, int64_t count) {
    float sums[LANES] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sum += a[i] * b[i];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

static float slide(const Op *op, const float *values, const float *x, int64_t row, int64_t column, int64_t channel) {
    Window w = op->window;
    int64_t top = row * w.stride_h - w.pad_top, left = column * w.stride_w - w.pad_left, depth = op->in.channels;
    int64_t first = left < 0 ? -left : 0, end = left + w.kernel_w > op->in.width ? op->in.width - left : w.kernel_w;
    float result = op->kind == OP_MAX_POOL ? -INFINITY : op->bias.count ? values[op->bias.offset + channel] : 0;
    for (int64_t y = top < 0 ? -top : 0; y < w.kernel_h && top + y < op->in.height; y++) {
        const float *line = x + ((top + y) * op->in.width + left + first) * depth;
        int64_t tap = (channel * w.kernel_h + y) * w.kernel_w + first;
        if (op->kind == OP_CONV)
            result += dot(line, values + op->weights.offset + tap * depth, (end - first) * depth);
        for (int64_t i = 0; op->kind != OP_CONV && i < end - first; i++) {
            float value = line[i * depth + channel];
            if (op->kind == OP_MAX_POOL)
                result = value > result ? value : result;
            else
                result += value * (op->kind == OP_DEPTHWISE ? values[op->weights.offset + tap + i]
                                                            : 1 / ((float)w.kernel_h * (float)w.kernel_w));
        }
    }
    return result;
}

static float output_at(const Op *op, const float *values, float *const *tensors, int64_t at) {
    const float *x = tensors[op->input];
    int64_t channels = op->out.channels, channel = at % channels, size = shape_size(op->in);
    switch (op->kind) {
    case OP_DENSE:
        return values[op->bias.offset + at] + dot(x, values + op->weights.offset + at * size, size);
    case OP_NORM:
        return (x[at] - values[op->statistics.offset + channel]) * values[op->weights.offset + channel] /
                   sqrtf(values[op->statistics.offset + channels + channel] + (float)NORM_EPSILON) +
               values[op->bias.offset + channel];
    case OP_ACTIVATION:
        return op->activation == ACTIVATION_RELU   ? fmaxf(x[at], 0)
               : op->activation == ACTIVATION_TANH ? tanhf(x[at])
                                                   : 1 / (1 + expf(-x[at]));
    case OP_ADD:
        return x[at] + tensors[op->other][at];
    case OP_DROPOUT:
        return x[at];
    default:
        return slide(op, values, x, at / channels / op->out.width, at / channels % op->out.width, channel);
    }
}

/* `extremes` has a row of `count` for each tensor's least values, negated, and one for its largest. */
static bool run_example(const Graph *graph, const float *values, const Dataset *data, size_t index, size_t count,
                        double *extremes) {
    float **tensors = calloc((size_t)graph->op_count + 1, sizeof *tensors);
    bool ok = tensors != NULL;
    for (size_t i = 0; ok && i <= (size_t)graph->op_count; i++) {
        int64_t size = shape_size(i ? graph->ops[i - 1].out : graph->input);
        float *out = tensors[i] = calloc((size_t)size, sizeof(float)), least = 0, most = 0;
        ok = out != NULL;
        for (int64_t at = 0; ok && at < size; at++) {
            int64_t channel = i ? 0 : at % graph->input.channels;
            out[at] = i ? output_at(&graph->ops[i - 1], values, tensors, at)
                        : (dataset_value(data, (size_t)(data->splits[SPLIT_TRAIN].rows[index] * size + at)) -
                           data->mean[channel]) *
                              data->scale[channel];
            least = out[at] < least ? out[at] : least;
            most = out[at] > most ? out[at] : most;
        }
        extremes[2 * i * count + index] = fminf(-least, 1e30f);
        extremes[(2 * i + 1) * count + index] = fminf(most, 1e30f);
    }
    for (int i = 0; tensors && i <= graph->op_count; i++)
        free(tensors[i]);
    free(tensors);
    return ok;
}

Range *ranges_measure(const Graph *graph, const float *values, const Dataset *data, double most_macs, int threads,
                      Error *error) {
    size_t tensors = (size_t)graph->op_count + 1;
    double affordable = fmax(most_macs / ((double)graph->macs + 1e5), LEAST_EXAMPLES);
    size_t count = (size_t)fmin(fmin(affordable, MOST_EXAMPLES_RUN), (double)data->splits[SPLIT_TRAIN].count);
    double *extremes = calloc(2 * tensors * count, sizeof *extremes);
    Range *ranges = calloc(tensors, sizeof *ranges);
    bool ok = extremes && ranges;
#pragma omp parallel for num_threads(threads) reduction(&& : ok)
    for (size_t i = 0; i < count; i++)
        ok = extremes && run_example(graph, values, data, i, count, extremes) && ok;
    size_t kept = count - 1 - (size_t)(CLIPPED_SHARE * (double)count);
    for (size_t i = 0; ok && i < tensors; i++) {
        numbers_sort(extremes + 2 * i * count, count);
        numbers_sort(extremes + (2 * i + 1) * count, count);
        ranges[i] = (Range){(float)-extremes[2 * i * count + kept], (float)extremes[(2 * i + 1) * count + kept]};
    }
    free(extremes);
    if (ok)
        return ranges;
    free(ranges);
    (void)fail_memory(error);
    return NULL;
}
