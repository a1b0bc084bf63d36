/* Our own kernels. Each takes one struct, whose pointers are the device's, and runs on the given stream.
 *
 * Whatever changes from step to step is read from the Cursor, since a graph freezes a kernel's arguments.
 * Every sum has a fixed order, whatever the order of the threads, so it repeats exactly. */
#pragma once

#include "encoding/graph.h"
#include "heads/loss.h"
#include "nn/noise.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

ON_ANY_DEVICE int divide_up(int count, int size) {
    return (count + size - 1) / size;
}

ON_ANY_DEVICE int lesser(int a, int b) {
    return a < b ? a : b;
}

typedef struct {
    int index;  /* of the next step */
    int offset; /* of this step's batch among the rows */
    Step step;
} Cursor;

typedef struct {
    Cursor *cursor;
    const Step *steps; /* NULL when inferring */
    int batch;
} AdvanceArguments;

typedef struct {
    const Cursor *cursor;
    const uint32_t *rows;
    const uint8_t *bytes; /* one of these two is NULL */
    const float *floats;
    const uint64_t *starts; /* as in a Dataset */
    const float *mean, *scale;
    Shape shape;
    int batch;
    JitterRange augmentation;
    float *y;
} GatherArguments;

/* When inferring, `gradient` is NULL and the logits go to the batch's place in `results`. */
typedef struct {
    const Cursor *cursor;
    const uint32_t *rows;
    const float *targets, *logits;
    int batch, classes;
    size_t target_size;
    Shape input, output; /* of the graph */
    Loss loss;
    JitterRange augmentation;
    float *gradient, *results;
    double *losses; /* a running sum for each place in the batch */
} LossArguments;

enum {
    BLOCK_THREADS = 256, /* of the kernels whose threads work together */
    TILE = 64,           /* the side of a block's piece of a matrix product */
    STRIP = 4            /* the values that a thread of a pointwise or depthwise kernel has under way at once */
};

/* A channel's part in a Source. A norm is of this form, and so is its backward pass. */
typedef struct __attribute__((aligned(16))) {
    float mean, gain, shift, other_gain;
} Factors;

/* A tensor as a kernel reads it: activation((x - mean) * gain + shift + other * other_gain).
 * `other` may be NULL, and without `factors` this is activation(x + other). */
typedef struct {
    const float *x, *other;
    const Factors *factors; /* by channel */
    Activation activation;
} Source;

/* How blocks share a tensor of rows x channels. A block takes `width` channels, a power of two, so that neighbouring
 * threads read neighbouring floats. `parts` blocks take turns at the rows of each of the `columns` of channels. */
typedef struct {
    int width, columns, parts;
} ChannelGrid;

typedef struct __attribute__((aligned(16))) {
    double first, second;
} Sums;

/* Where a kernel's rows x channels results go, with the chain of nn/tasks.h that follows. Pointers that it has no use
 * for are NULL.
 *
 *   forward    out = result; a norm's statistics, or y = dropout(activation(norm(result) + bias + other))
 *   backward   out = result + addend, taken back through dropout and activation; the gradients of scale and shift */
typedef struct {
    int rows, channels;
    ChannelGrid grid;
    float *out, *y;
    const float *addend;
    Source chain; /* its `x` counts only backward */
    const float *bias;
    bool training; /* a norm goes by the batch's statistics */

    const Cursor *cursor; /* for dropout */
    int dropout_op;
    uint32_t threshold;
    float keep, dropout_gain; /* the share that it keeps, and 1 over that */

    const float *scale, *shift; /* of a norm whose sums are taken */
    float *running, *inverse_deviation, *scale_gradient, *shift_gradient;
    Factors *factors;   /* come of the sums: forward the norm's, and backward those of its backward pass */
    Sums *partials;     /* 2 x parts x channels */
    unsigned *arrivals; /* as many counts, which are 0 between kernels */
} Sink;

/* A launch of nn/launches.h that takes its neighbours along. Forward it goes from x to y, and backward from dy to dx.
 */
typedef struct {
    Shape in, out;
    Window window;
    int batch;
    Source from;
    Sink to;
    float *kept; /* gets what the matrix kernel reads going forward, or is NULL */
    int *argmax; /* of a max pool */
    const float *weights;
    Source x;               /* backward, for the weights' gradient */
    float *weight_partials; /* which is left as `weight_parts` x weights */
    int weight_parts;
} FusedArguments;

/* A block's share in adding up the parts of the weights' gradients: `count` weights, of at most `width`. */
typedef struct {
    const float *partials;
    float *gradients;
    int count, width, parts, stride;
} WeightSum;

/* The parameters follow AdamW up to the first end, Adam up to the second, and Muon from there on. */
typedef struct {
    const Cursor *cursor;
    const float *gradients;
    float *first, *second, *weights;
    float *directions; /* of Muon's parameters */
    int adamw_end, adam_end, count;
} MomentArguments;

typedef enum { TURN_NEITHER, TURN_A, TURN_B } Turn;

/* A block's tile, from `row` and `column` on, of c = factor * a b + addend_factor * addend + diagonal * I.
 * The matrices are row-major, and one operand may be transposed. */
typedef struct {
    const float *a, *b, *addend;
    float *c;
    int rows, columns, depth;
    Turn turn;
    float factor, addend_factor, diagonal;
    int row, column;
} ProductTile;

/* The squares that Muon has for a matrix of weights. Three are S, Q and P of nn/step.h, and P's two take turns. */
typedef struct {
    float *gram, *factor, *totals[2], *spare;
    int side;
    float gain;
} MuonSquares;

/* For the weights' gradient, `a` is x, `b` is dy, and `partials` holds parts x weights. */
typedef struct {
    Shape in, out;
    Window window;
    int batch, parts;
    bool depthwise;
    const float *a, *b;
    float *c, *partials;
} ConvolutionArguments;

/* Copies images into another height and width, from the top left. What is added is zero. */
typedef struct {
    Shape from_shape, to_shape;
    int batch;
    const float *from;
    float *to;
} PadArguments;

cudaError_t launch_advance(AdvanceArguments arguments, cudaStream_t stream);
cudaError_t launch_gather(GatherArguments arguments, cudaStream_t stream);
cudaError_t launch_loss(LossArguments arguments, cudaStream_t stream);

cudaError_t launch_pointwise(FusedArguments arguments, bool backward, cudaStream_t stream);
cudaError_t launch_matrix(FusedArguments arguments, bool backward, cudaStream_t stream);
cudaError_t launch_depthwise(FusedArguments arguments, bool backward, cudaStream_t stream);
cudaError_t launch_pool(FusedArguments arguments, bool backward, cudaStream_t stream);

cudaError_t launch_weight_sums(const WeightSum *sums, int count, cudaStream_t stream);
/* All of Adam and AdamW, and the first part of Muon: its moments, where they point, and the weights' decay. */
cudaError_t launch_moments(MomentArguments arguments, cudaStream_t stream);
cudaError_t launch_products(const ProductTile *tiles, int count, cudaStream_t stream);
/* From the directions' Gram matrices in `spare`, sets S and the first P. */
cudaError_t launch_newton_schulz_start(const Cursor *cursor, const MuonSquares *squares, int count,
                                       cudaStream_t stream);

cudaError_t launch_convolution_forward(ConvolutionArguments arguments, cudaStream_t stream);
cudaError_t launch_convolution_data(ConvolutionArguments arguments, cudaStream_t stream);
cudaError_t launch_convolution_weights(ConvolutionArguments arguments, cudaStream_t stream);
cudaError_t launch_pad_or_crop(PadArguments arguments, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
