/* The back ends fuse ops and keep few tensors, so this has a plain forward pass of its own. */
#include "model/ranges.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_EXAMPLES = 8, MOST_EXAMPLES_RUN = 1024, PARTIAL_SUMS = 8 };
/* Enough that a class's median is not one outlier. */
enum { LEAST_OF_A_CLASS = 5 };
/* What the clipped share of the examples may add to a range, which costs the others one bit. */
#define MOST_WIDENING 2
#define USUAL_CLIPPED_SHARE 0.01
/* Little, since it comes out of a search's time. */
#define USUAL_MACS 1e9

static float dot(const float *a, const float *b, int64_t count) {
    float sums[PARTIAL_SUMS] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS)
        for (int part = 0; part < PARTIAL_SUMS; part++)
            sums[part] += a[i + part] * b[i + part];
    for (; i < count; i++)
        sum += a[i] * b[i];
    for (int part = 0; part < PARTIAL_SUMS; part++)
        sum += sums[part];
    return sum;
}

/* The part of an output's window that lies inside the input. */
typedef struct {
    const float *x; /* at its first pixel */
    int64_t tap;    /* that pixel's place among the weights' pixels */
    int64_t rows, columns, channel;
} Patch;

static Patch patch_at(const Op *op, const float *x, int64_t at) {
    Window w = op->window;
    int64_t channel = at % op->out.channels, pixel = at / op->out.channels;
    int64_t top = pixel / op->out.width * w.stride_h - w.pad_top,
            left = pixel % op->out.width * w.stride_w - w.pad_left;
    int64_t above = top < 0 ? -top : 0, before = left < 0 ? -left : 0;
    return (Patch){.x = x + ((top + above) * op->in.width + left + before) * op->in.channels,
                   .tap = (channel * w.kernel_h + above) * w.kernel_w + before,
                   .rows = (top + w.kernel_h > op->in.height ? op->in.height - top : w.kernel_h) - above,
                   .columns = (left + w.kernel_w > op->in.width ? op->in.width - left : w.kernel_w) - before,
                   .channel = channel};
}

static float conv(const Op *op, const float *values, Patch p) {
    int64_t depth = op->in.channels;
    float sum = op->bias.count ? values[op->bias.offset + p.channel] : 0;
    for (int64_t y = 0; y < p.rows; y++)
        sum += dot(p.x + y * op->in.width * depth,
                   values + op->weights.offset + (p.tap + y * op->window.kernel_w) * depth, p.columns * depth);
    return sum;
}

/* A depthwise op or a pool, which stay within one channel. */
static float slide(const Op *op, const float *values, Patch p) {
    float sum = 0, largest = -INFINITY, share = 1 / ((float)p.rows * (float)p.columns);
    for (int64_t y = 0; y < p.rows; y++)
        for (int64_t x = 0; x < p.columns; x++) {
            float value = p.x[(y * op->in.width + x) * op->in.channels + p.channel];
            sum +=
                value * (op->weights.count ? values[op->weights.offset + p.tap + y * op->window.kernel_w + x] : share);
            largest = value > largest ? value : largest;
        }
    return op->kind == OP_MAX_POOL ? largest : sum + (op->bias.count ? values[op->bias.offset + p.channel] : 0);
}

static float output_at(const Op *op, const float *values, float *const *tensors, int64_t at) {
    const float *x = tensors[op->input];
    int64_t channels = op->out.channels, channel = at % channels, size = shape_size(op->in);
    switch (op->kind) {
    case OP_CONV:
        return conv(op, values, patch_at(op, x, at));
    case OP_DEPTHWISE:
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        return slide(op, values, patch_at(op, x, at));
    case OP_DENSE:
        return values[op->bias.offset + at] + dot(x, values + op->weights.offset + at * size, size);
    case OP_NORM:
        return (x[at] - values[op->statistics.offset + channel]) * values[op->weights.offset + channel] /
                   sqrtf(values[op->statistics.offset + channels + channel] + (float)NORM_EPSILON) +
               values[op->bias.offset + channel];
    case OP_ACTIVATION:
        return (float)activation_value(op->activation, x[at]);
    case OP_ADD:
        return x[at] + tensors[op->other][at];
    case OP_DROPOUT:
        break;
    }
    return x[at];
}

static Shape shape_of(const Graph *graph, size_t tensor) {
    return tensor ? graph->ops[tensor - 1].out : graph->input;
}

static void free_tensors(const Graph *graph, float **tensors) {
    for (int i = 0; tensors && i <= graph->op_count; i++)
        free(tensors[i]);
    free(tensors);
}

/* All tensors of one example; NULL if memory runs out. */
static float **run_forward(const Graph *graph, const float *values, const Dataset *data, uint32_t row) {
    float **tensors = calloc((size_t)graph->op_count + 1, sizeof *tensors);
    for (size_t i = 0; tensors && i <= (size_t)graph->op_count; i++) {
        int64_t size = shape_size(shape_of(graph, i));
        if (!(tensors[i] = calloc(1, example_bytes(shape_of(graph, i), VALUES_FLOAT)))) {
            free_tensors(graph, tensors);
            return NULL;
        }
        for (int64_t at = 0; at < size; at++) {
            int64_t channel = i ? 0 : at % graph->input.channels;
            tensors[i][at] = i ? output_at(&graph->ops[i - 1], values, tensors, at)
                               : (dataset_value(data, dataset_start(data, row) + (size_t)at) - data->mean[channel]) *
                                     data->scale[channel];
        }
    }
    return tensors;
}

/* `extremes` has a row as long as the sample for each tensor's least values, negated, and one for its largest. */
static bool run_example(const Graph *graph, const float *values, const Dataset *data, Split sample, size_t index,
                        double *extremes) {
    float **tensors = run_forward(graph, values, data, sample.rows[index]);
    bool ok = tensors != NULL;
    for (size_t i = 0; ok && i <= (size_t)graph->op_count; i++) {
        float least = 0, most = 0;
        for (const float *at = tensors[i], *end = at + shape_size(shape_of(graph, i)); at < end; at++) {
            least = *at < least ? *at : least;
            most = *at > most ? *at : most;
        }
        extremes[2 * i * sample.count + index] = fminf(-least, 1e30f);
        extremes[(2 * i + 1) * sample.count + index] = fminf(most, 1e30f);
    }
    free_tensors(graph, tensors);
    return ok;
}

/* The variances hold the means of the squares until the end. */
static bool add_moments(const Graph *graph, float **tensors, size_t examples, Moments *moments) {
    for (size_t i = 0; tensors && i <= (size_t)graph->op_count; i++) {
        Shape shape = shape_of(graph, i);
        double share = 1 / ((double)examples * shape.height * shape.width);
        for (const float *at = tensors[i], *end = at + shape_size(shape); at < end; at += shape.channels)
            for (int c = 0; c < shape.channels; c++) {
                moments[i].means[c] += share * at[c];
                moments[i].variances[c] += share * at[c] * at[c];
            }
    }
    bool ok = tensors != NULL;
    free_tensors(graph, tensors);
    return ok;
}

Moments *moments_measure(const Graph *graph, const float *values, const Dataset *data, Error *error) {
    const double least_examples = 32, most_macs = 2e8;
    Split train = data->splits[SPLIT_TRAIN];
    size_t tensors = (size_t)graph->op_count + 1, channels = 0,
           count = (size_t)fmin(fmax(most_macs / ((double)graph->macs + 1e5), least_examples), (double)train.count);
    for (size_t i = 0; i < tensors; i++)
        channels += (size_t)shape_of(graph, i).channels;
    Moments *moments = calloc(1, tensors * sizeof *moments + 2 * channels * sizeof(double));
    bool ok = moments != NULL;
    double *means = ok ? (double *)(moments + tensors) : NULL;
    for (size_t i = 0, at = 0; ok && i < tensors; at += (size_t)shape_of(graph, i++).channels)
        moments[i] = (Moments){means + at, means + channels + at};
    for (size_t i = 0; ok && i < count; i++)
        ok = add_moments(graph, run_forward(graph, values, data, train.rows[i]), count, moments);
    for (size_t i = 0; ok && i < channels; i++)
        means[channels + i] = fmax(means[channels + i] - means[i] * means[i], 0);
    if (ok)
        return moments;
    free(moments);
    (void)fail_memory(error);
    return NULL;
}

/* The first `count` training rows, and up to as many more of the classes that those have too few of. */
static uint32_t *choose_sample(const Dataset *data, size_t *count) {
    Split train = data->splits[SPLIT_TRAIN];
    uint32_t *rows = calloc(2 * *count, sizeof *rows), *taken = calloc((size_t)data->stratum_count, sizeof *taken);
    size_t first = *count;
    *count = 0;
    for (size_t i = 0; rows && taken && i < train.count && *count < 2 * first; i++)
        if (taken[data->strata[train.rows[i]]]++ < LEAST_OF_A_CLASS || i < first)
            rows[(*count)++] = train.rows[i];
    free(taken);
    if (*count)
        return rows;
    free(rows);
    return NULL;
}

static int by_class(const void *a, const void *b, void *labels) {
    const int32_t *of = labels;
    return of[*(const uint32_t *)a] - of[*(const uint32_t *)b];
}

/* One end of a range, from each example's extreme in a sample that is in the order of the classes. It covers the
 * typical example of every class: a rare class may be known by the very values that look like outliers. */
static float reach_of(double *extremes, const Dataset *data, Split sample, double clipped_share) {
    double typical = 0;
    for (size_t first = 0, end = 0; first < sample.count; first = end) {
        while (end < sample.count && data->strata[sample.rows[end]] == data->strata[sample.rows[first]])
            end++;
        numbers_sort(extremes + first, end - first);
        typical = fmax(typical, extremes[(first + end - 1) / 2]);
    }
    numbers_sort(extremes, sample.count);
    double usual = extremes[sample.count - 1 - (size_t)(clipped_share * (double)sample.count)];
    return (float)fmax(typical, fmin(extremes[sample.count - 1], MOST_WIDENING * usual));
}

Range *ranges_measure(const Graph *graph, const float *values, const Dataset *data, RangeOptions options,
                      Error *error) {
    double most_macs = options.most_macs ? options.most_macs : USUAL_MACS,
           clipped_share = options.clipped_share ? options.clipped_share : USUAL_CLIPPED_SHARE;
    size_t tensors = (size_t)graph->op_count + 1;
    size_t count = (size_t)fmin(fmax(most_macs / ((double)graph->macs + 1e5), LEAST_EXAMPLES), MOST_EXAMPLES_RUN);
    uint32_t *rows = choose_sample(data, &count);
    Split sample = {.rows = rows, .count = count};
    double *extremes = rows ? calloc(2 * tensors * count, sizeof *extremes) : NULL;
    Range *ranges = calloc(tensors, sizeof *ranges);
    bool ok = extremes && ranges;
    if (ok)
        qsort_r(rows, count, sizeof *rows, by_class, (void *)data->strata);
#pragma omp parallel for num_threads(options.threads ? options.threads : 1) reduction(&& : ok)
    for (size_t i = 0; i < count; i++)
        ok = extremes && run_example(graph, values, data, sample, i, extremes) && ok;
    for (size_t i = 0; ok && i < tensors; i++)
        ranges[i] = (Range){.least = -reach_of(extremes + 2 * i * count, data, sample, clipped_share),
                            .most = reach_of(extremes + (2 * i + 1) * count, data, sample, clipped_share)};
    free(extremes);
    free(rows);
    if (ok)
        return ranges;
    free(ranges);
    (void)fail_memory(error);
    return NULL;
}
