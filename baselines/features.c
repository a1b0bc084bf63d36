#include "baselines/features.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

/* A table's columns mean something one by one, which trees live on, so it is left as it is for longer. */
enum { COMPONENTS = 64, MOST_PLAIN_COLUMNS = 1024, MOST_PLAIN_VALUES = 256 };
enum { POWER_ITERATIONS = 3, MOST_FITTED_EXAMPLES = 2000, MOST_FITTED_VALUES = 8 << 20, VALUES_AT_ONCE = 1 << 18 };

static void standardize(const Dataset *data, Split split, float *out) {
    size_t size = (size_t)shape_size(data->shape), channels = (size_t)data->shape.channels;
    for (size_t i = 0; i < split.count; i++)
        for (size_t at = dataset_start(data, split.rows[i]), end = at + size; at < end; at += channels)
            for (size_t channel = 0; channel < channels; channel++)
                *out++ = (dataset_value(data, at + channel) - data->mean[channel]) * data->scale[channel];
}

static void centre(float *rows, size_t count, size_t width, float *mean) {
    for (size_t i = 0; i < count; i++)
        cblas_saxpy((int)width, 1 / (float)count, rows + i * width, 1, mean, 1);
    for (size_t i = 0; i < count; i++)
        cblas_saxpy((int)width, -1, mean, 1, rows + i * width, 1);
}

static void project(const Features *features, const float *rows, size_t count, float *out) {
    int inputs = (int)features->inputs, width = (int)features->width;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, width, inputs, 1, rows, inputs, features->axes,
                inputs, 0, out, width);
}

/* Subspace iteration: random axes are multiplied by the covariance and made orthonormal again, a few times. */
static bool find_axes(Features *features, const float *rows, size_t count, float *projected, uint64_t seed,
                      Error *error) {
    int inputs = (int)features->inputs, width = (int)features->width;
    float reflectors[COMPONENTS];
    Random random = random_start(seed, "axes");
    for (size_t i = 0; i < features->width * features->inputs; i++)
        features->axes[i] = (float)(random_uniform(&random) - 0.5);
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        project(features, rows, count, projected);
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, width, inputs, (int)count, 1, projected, width, rows,
                    inputs, 0, features->axes, inputs);
        if (LAPACKE_sgeqrf(LAPACK_COL_MAJOR, inputs, width, features->axes, inputs, reflectors) != 0 ||
            LAPACKE_sorgqr(LAPACK_COL_MAJOR, inputs, width, width, features->axes, inputs, reflectors) != 0)
            return fail(error, ERROR_FAILED, "the principal components could not be found");
    }
    return true;
}

/* The examples that the axes are found on; none where the input is taken as it is. */
static Split fitted_split(const Dataset *data) {
    double inputs = (double)shape_size(data->shape),
           most = fmin(fmax(MOST_FITTED_VALUES / inputs, COMPONENTS), MOST_FITTED_EXAMPLES);
    Split split = data->splits[SPLIT_TRAIN];
    split.count = inputs > (data->shape.flat ? MOST_PLAIN_COLUMNS : MOST_PLAIN_VALUES)
                      ? (size_t)fmin((double)split.count, most)
                      : 0;
    return split;
}

bool features_fit(Features *features, const Dataset *data, uint64_t seed, Error *error) {
    size_t inputs = (size_t)shape_size(data->shape);
    *features = (Features){.data = data, .inputs = inputs, .width = inputs};
    Split fitted = fitted_split(data);
    if (!fitted.count)
        return true;
    features->width = COMPONENTS;
    features->axes = calloc(inputs, COMPONENTS * sizeof(float));
    float *rows = calloc(fitted.count + 1, (inputs + COMPONENTS) * sizeof *rows);
    bool ok = (features->axes && rows) || fail_memory(error);
    if (ok) {
        float *mean = rows + fitted.count * inputs;
        standardize(data, fitted, rows);
        centre(rows, fitted.count, inputs, mean);
        ok = find_axes(features, rows, fitted.count, mean + inputs, seed, error);
    }
    free(rows);
    return ok;
}

void features_free(Features *features) {
    free(features->axes);
}

double features_example_seconds(const Dataset *data) {
    return 3e-9 * (double)shape_size(data->shape);
}

double features_least_seconds(const Dataset *data) {
    size_t scored = data->splits[SPLIT_VALIDATION].count + data->splits[SPLIT_TEST].count;
    return features_example_seconds(data) * (double)(scored + POWER_ITERATIONS * fitted_split(data).count);
}

/* The mean is left in, since a shift of all examples changes no model. Scaled down, the components are about as large
 * as a table's columns. */
static bool add_components(const Features *features, Split split, float *out, Error *error) {
    size_t most = VALUES_AT_ONCE / features->inputs + COMPONENTS;
    float *rows = calloc(most, features->inputs * sizeof *rows);
    if (!rows)
        return fail_memory(error);
    for (size_t done = 0; done < split.count; done += most) {
        Split part = {.rows = split.rows + done, .count = split.count - done < most ? split.count - done : most};
        standardize(features->data, part, rows);
        project(features, rows, part.count, out + done * COMPONENTS);
        cblas_sscal((int)(part.count * COMPONENTS), sqrtf(COMPONENTS / (float)features->inputs),
                    out + done * COMPONENTS, 1);
    }
    free(rows);
    return true;
}

bool features_add(const Features *features, Split split, Sample *sample, Error *error) {
    const Dataset *data = features->data;
    float *out = sample->features + sample->count * features->width;
    for (size_t i = 0; i < split.count; i++)
        sample->targets[sample->count++] = data->targets[split.rows[i]];
    if (features->axes)
        return add_components(features, split, out, error);
    standardize(data, split, out);
    return true;
}
