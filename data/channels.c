#include "data/channels.h"

#include <math.h>
#include <stdlib.h>

/* With 255 steps from -8 to 8, a step of int8 is a sixteenth of a deviation. */
#define MOST_DEVIATIONS 8

/* A split is shuffled, so its small examples would each wait for the memory. */
static void prefetch_example(const Dataset *examples, Split split, size_t index) {
    enum { AHEAD = 16 };
    if (index + AHEAD < split.count)
        __builtin_prefetch((const char *)examples->values +
                           dataset_start(examples, split.rows[index + AHEAD]) * value_size(examples->type));
}

/* Sums are kept per position in the example, which vectorizes, and around `origin`, which keeps them exact. */
static void add_example(const Dataset *examples, uint32_t row, const double *origin, double *sums, double *squares) {
    size_t size = (size_t)shape_size(examples->shape), start = dataset_start(examples, row);
    for (size_t i = 0; i < size; i++) {
        double value = examples->type == VALUES_BYTE ? (double)((const uint8_t *)examples->values)[start + i]
                                                     : (double)((const float *)examples->values)[start + i];
        sums[i] += value - origin[i];
        squares[i] += (value - origin[i]) * (value - origin[i]);
    }
}

/* A rare value, such as a flag that is set once in a thousand rows, lies tens of deviations out. All channels share one
 * grid in int8, so it would cost the others their resolution. */
static void limit_deviations(const Dataset *examples, Split train, const float *mean, float *scale) {
    size_t size = (size_t)shape_size(examples->shape), channels = (size_t)examples->shape.channels;
    for (size_t i = 0; i < train.count; i++) {
        prefetch_example(examples, train, i);
        const float *values = (const float *)examples->values + dataset_start(examples, train.rows[i]);
        for (const float *end = values + size; values < end; values += channels)
            for (size_t channel = 0; channel < channels; channel++)
                if (fabsf(values[channel] - mean[channel]) * scale[channel] > MOST_DEVIATIONS)
                    scale[channel] = (float)MOST_DEVIATIONS / fabsf(values[channel] - mean[channel]);
    }
}

bool channels_measure(const Dataset *examples, Split train, float *mean, float *scale, Error *error) {
    size_t size = (size_t)shape_size(examples->shape), channels = (size_t)examples->shape.channels;
    double *origin = calloc(3 * size, sizeof(double));
    if (!origin)
        return fail_memory(error);
    double *sums = origin + size, *squares = sums + size, count = (double)train.count * (double)size / (double)channels;
    for (size_t i = 0; examples->type == VALUES_FLOAT && i < size; i++)
        origin[i] = ((const float *)examples->values)[dataset_start(examples, train.rows[0]) + i % channels];
    for (size_t i = 0; i < train.count; i++) {
        prefetch_example(examples, train, i);
        add_example(examples, train.rows[i], origin, sums, squares);
    }
    for (size_t channel = 0; channel < channels; channel++) {
        double sum = 0, square = 0;
        for (size_t i = channel; i < size; i += channels) {
            sum += sums[i];
            square += squares[i];
        }
        double variance = square / count - (sum / count) * (sum / count);
        bool scaled = !examples->unscaled || !examples->unscaled[channel];
        mean[channel] = scaled ? (float)(origin[channel] + sum / count) : 0;
        scale[channel] = scaled && variance > 1e-30 ? (float)(1 / sqrt(variance)) : 1;
    }
    free(origin);
    if (examples->type == VALUES_FLOAT)
        limit_deviations(examples, train, mean, scale);
    return true;
}
