#include "export/onnx_transform.h"

#include <math.h>
#include <stdlib.h>

enum { KNOT, WIDTH, LEAST, MOST, RAMP_FIELDS };

/* As ramp_of. A flag is a ramp from 0 to 1 that goes on at both ends. */
static void describe_ramps(const Transformer *transformer, int64_t *sources, double *table) {
    static const float of_a_flag[] = {0, 1};
    const float *next = transformer->knots;
    int64_t size = transformer->input.channels, at = 0;
    for (int c = 0; c < transformer->features.channels; c++) {
        int bins = transformer->is_binned[c] ? transformer->kind.bins : 1;
        const float *knots = transformer->is_binned[c] ? next : of_a_flag;
        next += transformer->is_binned[c] ? bins + 1 : 0;
        for (int bin = 0; bin < bins; bin++, at++) {
            sources[at] = c;
            table[KNOT * size + at] = knots[bin];
            table[WIDTH * size + at] = knots[bin + 1] - knots[bin];
            table[LEAST * size + at] = bin > 0 ? 0 : -INFINITY;
            table[MOST * size + at] = bin + 1 < bins ? 1 : INFINITY;
        }
    }
}

static const char *ramps(OnnxGraph *graph, const Transformer *transformer, const char *x) {
    static const char *const steps[] = {[KNOT] = "Sub", [WIDTH] = "Div", [LEAST] = "Max", [MOST] = "Min"};
    int64_t size = transformer->input.channels, *sources = calloc((size_t)size, sizeof *sources);
    double *table = calloc((size_t)size, RAMP_FIELDS * sizeof *table);
    graph->failed |= !sources || !table;
    if (sources && table) {
        describe_ramps(transformer, sources, table);
        x = onnx_node(graph, "Gather", INPUTS(x, onnx_sizes(graph, sources, (size_t)size)));
        onnx_integer(graph, "axis", 1);
        for (int64_t i = 0; i < RAMP_FIELDS; i++)
            x = onnx_node(graph, steps[i], INPUTS(x, onnx_numbers(graph, table + i * size, &size, 1, false)));
    }
    free(sources);
    free(table);
    return x;
}

/* The squares of the real or the imaginary parts, by a product of matrices, which every runtime has. */
static const char *squared_parts(OnnxGraph *graph, const Transformer *transformer, double (*wave)(double),
                                 const char *x) {
    int64_t rows = transformer->features.width, length = spectrum_length((int)rows), sizes[] = {length / 2, rows};
    double *waves = calloc((size_t)(length / 2 * rows), sizeof *waves);
    graph->failed |= !waves;
    if (!waves)
        return x;
    for (int64_t k = 1; k <= length / 2; k++)
        for (int64_t i = 0; i < rows; i++)
            waves[(k - 1) * rows + i] =
                transformer->taper[i] * wave(2 * M_PI * (double)(k * i % length) / (double)length);
    x = onnx_node(graph, "MatMul", INPUTS(onnx_numbers(graph, waves, sizes, 2, false), x));
    free(waves);
    return onnx_node(graph, "Mul", INPUTS(x, x));
}

static const char *spectrum(OnnxGraph *graph, const Transformer *transformer, const char *mean, const char *x) {
    int64_t channels = transformer->features.channels;
    const char *scale = onnx_constant(graph, transformer->scale, &channels, 1);
    x = onnx_node(graph, "Mul", INPUTS(x, scale));
    const char *real = squared_parts(graph, transformer, cos, x),
               *imaginary = squared_parts(graph, transformer, sin, x);
    x = onnx_with_number(graph, "Add", onnx_node(graph, "Add", INPUTS(real, imaginary)), transformer_spectrum_floor);
    x = onnx_with_number(graph, "Mul", onnx_node(graph, "Log", INPUTS(x)), 0.5);
    if (transformer->kind.centre)
        return x;
    mean = onnx_node(graph, "Sub", INPUTS(mean, onnx_constant(graph, transformer->mean, &channels, 1)));
    mean = onnx_node(graph, "Mul", INPUTS(mean, scale));
    x = onnx_node(graph, "Concat", INPUTS(mean, x));
    onnx_integer(graph, "axis", 2);
    return x;
}

const char *onnx_transform(OnnxGraph *graph, const Transformer *transformer, const char *x) {
    if (transformer->kind.bins)
        return ramps(graph, transformer, x);
    const char *mean = onnx_node(graph, "ReduceMean", INPUTS(x));
    onnx_integers(graph, "axes", (int64_t[]){2}, 1);
    x = onnx_node(graph, "Sub", INPUTS(x, mean));
    return transformer->kind.spectrum ? spectrum(graph, transformer, mean, x) : x;
}
