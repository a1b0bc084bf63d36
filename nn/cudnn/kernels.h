/* Our own kernels. Each takes one struct, whose pointers are the device's, and runs on the given stream.
 *
 * Whatever changes from step to step is read from the Cursor, since a graph freezes a kernel's arguments.
 * Every sum has a fixed order, whatever the order of the threads, so it repeats exactly. */
#pragma once

#include "encoding/graph.h"
#include "nn/loss.h"
#include "nn/noise.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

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
    const int32_t *labels;
    const float *targets, *logits;
    int batch, classes;
    Loss loss;
    float *gradient, *results;
    double *losses; /* a running sum for each place in the batch */
} LossArguments;

typedef struct {
    const Cursor *cursor;
    const float *gradients;
    float *first, *second, *weights;
    int count;
    bool decays;
} AdamArguments;

typedef struct {
    const Cursor *cursor;
    const float *gradients;
    float *moments, *directions, *weights;
    int count;
} NesterovArguments;

/* Muon has a few square matrices for each matrix of weights. An array holds one of them for each, so that a launch
 * serves the whole network. */
typedef struct {
    int start, side;
    float gain;
} MuonSquare;

typedef struct {
    const Cursor *cursor;
    const MuonSquare *squares;
    int square_count, floats;
    float *gram, *factor, *spare;           /* the first two are S and Q of nn/step.h */
    float *totals[NEWTON_SCHULZ_STEPS + 1]; /* P at the start, and after each step */
} NewtonSchulzArguments;

/* How threads share a sum over each channel's rows. A block is `width` channels of `height` rows, so that neighbouring
 * threads read neighbouring floats, and `parts` blocks take turns at the rows of the same channels. */
typedef struct {
    int width, height, parts;
} SumGrid;

SumGrid sum_grid(int rows, int channels);

/* A chain of nn/tasks.h over `rows` x `channels` values. Pointers that it has no use for are NULL. */
typedef struct {
    const Cursor *cursor;
    int rows, channels;
    SumGrid grid;
    bool training, has_norm;
    Activation activation;
    int dropout_op;
    uint32_t threshold;
    float keep;
    const float *scale, *shift; /* the norm's parameters, or the bias as `shift` */
    float *scale_gradient, *shift_gradient, *running;
    float *mean, *inverse_deviation; /* of the batch */
    float *partials;                 /* 2 x parts x channels */
    unsigned *arrivals;              /* a count for each channel, which is 0 between kernels */
    const float *x, *other;
    float *y, *gradient;
} ChainArguments;

/* Forward, `from` is x and `to` is y. Backward, they are dy and dx. */
typedef struct {
    Shape in, out;
    Window window;
    int batch;
    const float *from;
    float *to;
    int *argmax; /* NULL for an average */
} PoolArguments;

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

cudaError_t launch_adam(AdamArguments arguments, cudaStream_t stream);
/* The first part of Muon: updates the moments, writes where they point, and decays the weights. */
cudaError_t launch_nesterov(NesterovArguments arguments, cudaStream_t stream);
/* From the directions' Gram matrices in `spare`, ends with the P that turn directions into changes of the weights. */
cudaError_t launch_newton_schulz(NewtonSchulzArguments arguments, cudaStream_t stream);

cudaError_t launch_batch_statistics(ChainArguments arguments, cudaStream_t stream);
cudaError_t launch_pointwise(ChainArguments arguments, cudaStream_t stream);
cudaError_t launch_pointwise_backward(ChainArguments arguments, cudaStream_t stream);
/* Writes the input's gradient to `y`. */
cudaError_t launch_norm_backward(ChainArguments arguments, cudaStream_t stream);
cudaError_t launch_accumulate(float *sum, const float *term, int count, cudaStream_t stream);

cudaError_t launch_pool(PoolArguments arguments, cudaStream_t stream);
cudaError_t launch_pool_backward(PoolArguments arguments, cudaStream_t stream);

cudaError_t launch_convolution_forward(ConvolutionArguments arguments, cudaStream_t stream);
cudaError_t launch_convolution_data(ConvolutionArguments arguments, cudaStream_t stream);
cudaError_t launch_convolution_weights(ConvolutionArguments arguments, cudaStream_t stream);
cudaError_t launch_pad_or_crop(PadArguments arguments, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
