/* One pass of a convolution, depthwise convolution or dense layer over a tile of images, on one thread.
 * The weights' gradient is summed over the thread's tiles of a step. */
#pragma once

#include "nn/cpu/isa.h"
#include "nn/tasks.h"

/* A dense layer is a 1x1 convolution of one pixel. Weights lie as [kernel_h][kernel_w][depth][stride],
 * with the output channels first in each `stride`, and zeros after them. */
typedef struct {
    Shape in, out;
    Window window;
    bool depthwise;
    int depth, stride;
} Convolution;

Convolution convolution_of(const Op *op);
int64_t convolution_weight_floats(const Convolution *convolution);

typedef struct {
    Convolution convolution;
    PassKind kind;
    int images;
    Isa isa;
    bool bf16;
} PassRequest;

typedef struct {
    bool opens, closes; /* whether this is the thread's first and last tile of the step */
    const float *a, *b;
    float *c;
} PassCall;

/* An engine's state starts with this table. */
typedef struct Pass Pass;
struct Pass {
    bool (*run)(Pass *pass, const PassCall *call);
    void (*destroy)(Pass *pass);
};

/* Picks the engine by the shape alone, so that a training repeats. */
Pass *pass_create(const PassRequest *request, Error *error);
/* About how much the pass will allocate. */
double pass_bytes(const PassRequest *request);

/* The engines. oneDNN returns NULL, with ERROR_NONE, where it has only its slow reference code. */
Pass *direct_pass_create(const PassRequest *request, Error *error);
Pass *onednn_pass_create(const PassRequest *request, Error *error);
/* Call it before any other use of oneDNN. Returns the library's version. */
Label onednn_start(IsaLevel level);
