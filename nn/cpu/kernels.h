/* The vector kernels. The files in kernels/ are compiled once for each instruction set.
 * A kernel may read up to SLACK_FLOATS past the end of any array, and never writes there. */
#pragma once

#include "nn/backend.h"
#include "nn/distortion.h"

enum { WIDEST_VECTOR = 16, SLACK_FLOATS = WIDEST_VECTOR };

static inline size_t whole_vectors(size_t floats) {
    return (floats + WIDEST_VECTOR - 1) / WIDEST_VECTOR * WIDEST_VECTOR;
}

/* Two offsets: one into A, and one into C for a row or into B for a step in depth. */
typedef struct {
    int32_t a, other;
} Link;

/* C[row.other + j] = the sum over depth of A[row.a + depth.a] * B[depth.other + j], for j < columns. */
typedef struct {
    const Link *rows, *depth;
    int row_count, depth_count;
} Patch;

typedef struct {
    const float *a, *b;
    float *c;
    int columns;
    bool accumulate;
} Operands;

enum { STRIP_PIXELS = 8, SLIDE_TAPS = 3 };

/* Output i of a strip gets the sum over the taps t of input i + t times weight t. */
typedef struct {
    int32_t input, weight;  /* the offsets of the first ones */
    uint16_t taps, columns; /* a bit for each input that exists */
} Slide;

/* Its slides end where those of the next strip begin. */
typedef struct {
    const Slide *slides;
    int32_t output, pixels;
} Strip;

/* Of one image in a depthwise convolution. */
typedef struct {
    const Strip *strips;
    size_t count, channels;
    ptrdiff_t input_step, output_step, weight_step;
    ptrdiff_t ahead; /* from an output to one that is written soon, and is to be fetched */
} Strips;

/* y = dropout(activation(x * scale + shift + other)), over `count` floats.
 * Per-channel arrays are repeated to `period` floats, so that odd channel counts still fill the vectors. */
typedef struct {
    size_t count, period;
    const float *scale, *shift; /* both may be NULL, or the scale alone */
    Activation activation;
    uint32_t key, position, threshold; /* of dropout; a threshold of 0 keeps all */
    float keep;                        /* the share that dropout keeps */
} Pointwise;

/* Running sums over the positions of a period. */
typedef struct {
    const float *origin;
    float *first, *second;
} Sums;

typedef struct {
    const Dataset *data;
    const float *mean, *scale; /* repeated to a row's length */
    void *row;                 /* room for one row */
} Gather;

/* The first three spread a square to 36 points, and the last two collect it from them. */
typedef enum {
    TRANSFORM_INPUT,
    TRANSFORM_WEIGHTS,
    TRANSFORM_OUTPUT_GRADIENT,
    TRANSFORM_OUTPUT,
    TRANSFORM_WEIGHT_GRADIENT
} WinogradTransform;

/* Up to 6x6 cells of channels. `rows` and `columns` have a bit for each that exists; the others read as zero. */
typedef struct {
    float *values;
    ptrdiff_t start, row_stride, column_stride;
    unsigned rows, columns;
} Square;

enum { LINE_POINTS = 8 };
typedef enum { LINE_INPUTS, LINE_4_OUTPUTS, LINE_6_OUTPUTS, LINE_5_WEIGHTS, LINE_3_WEIGHTS } LineKind;

/* Up to 8 cells of channels, with a bit for each that exists. */
typedef struct {
    float *values;
    ptrdiff_t start, step;
    unsigned cells;
} Line;

typedef struct {
    const char *name;
    int lanes;
    void (*product)(const Patch *patch, const Operands *operands);
    /* The same on words that `pair` made: each step adds two products. NULL where the set has no such instruction. */
    void (*paired_product)(const Patch *patch, const Operands *operands);
    /* Makes words of two bf16, from `low` and from `high` or zero. It writes whole vectors. */
    void (*pair)(const float *low, const float *high, float *words, size_t count);
    void (*transpose)(const float *from, size_t from_stride, float *to, size_t to_stride, size_t rows, size_t columns);

    void (*depthwise)(const Strips *strips, const float *x, const float *weights, float *y);
    /* Adds to the gradient. */
    void (*depthwise_weights)(const Strips *strips, const float *x, const float *dy, float *gradient);

    /* Points are written as whole vectors. */
    void (*winograd)(WinogradTransform transform, const Square *square, float *points, ptrdiff_t point_stride,
                     size_t count);
    /* Spreads a line to 8 points, or collects it from them by the transposed matrix. Inputs are collected by adding. */
    void (*line)(LineKind kind, bool collects, const Line *line, float *points, ptrdiff_t point_stride, size_t count);

    /* `other` may be NULL, and `y` may be `x`. */
    void (*pointwise)(const Pointwise *op, const float *x, const float *other, float *y);
    /* Takes `gradient`, in place, back through dropout and activation. Adds it to `first`, and its product with
     * x - origin to `second`, where those are not NULL. */
    void (*pointwise_backward)(const Pointwise *op, const float *x, const float *y, float *gradient, Sums sums);
    /* Adds x - origin to `first` and its square to `second`. */
    void (*deviation_sums)(size_t count, size_t period, const float *x, Sums sums);
    /* out = factors[0] * gradient + factors[1] * (x - factors[3]) + factors[2] */
    void (*norm_backward)(size_t count, size_t period, float *const factors[4], const float *gradient, const float *x,
                          float *out);

    /* y = exp(x - less) */
    void (*exponentials)(const float *x, float less, float *y, size_t count);

    /* `argmax` holds, for a max pool, each output's place in its window. */
    void (*pool)(const Op *op, int images, const float *x, float *y, float *argmax);
    void (*pool_backward)(const Op *op, int images, const float *dy, const float *argmax, float *dx);

    void (*gather)(const Gather *gather, uint32_t row, Jitter jitter, float *image);
    void (*distort)(const Gather *gather, uint32_t row, const Distortion *distortion, float *image);
    /* Gives `other` this share in `image`. */
    void (*mix)(float *image, const float *other, float share, size_t count);
    void (*add)(float *sum, const float *term, size_t count);
    /* `count` is whole vectors. */
    void (*adamw)(Step step, size_t count, const float *gradient, float *first, float *second, float *weights);
    /* The first part of Muon: updates the moment, writes where it points to `direction`, and decays the weights.
     * `count` is whole vectors. */
    void (*nesterov)(Step step, size_t count, const float *gradient, float *moment, float *direction, float *weights);
    void (*to_bf16)(const float *from, uint16_t *to, size_t count);
} Kernels;
