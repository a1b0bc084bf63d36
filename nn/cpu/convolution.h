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
    int images, batch; /* of a tile, and of all the thread's tiles in a step */
    Isa isa;
    bool bf16;
    float *scratch; /* of pass_scratch_floats; the thread's passes share it, so it stays in the cache */
} PassRequest;

typedef struct {
    bool first_tile, last_tile; /* whether this is the thread's first and last tile of the step */
    const float *a, *b;
    float *c;
} PassCall;

/* An engine's state starts with this table. */
typedef struct Pass Pass;
struct Pass {
    bool (*run)(Pass *pass, const PassCall *call);
    void (*destroy)(Pass *pass);
};

typedef enum {
    ENGINE_DIRECT,
    ENGINE_DEPTHWISE,
    ENGINE_BF16,
    ENGINE_SPACE_TO_DEPTH,
    ENGINE_WINOGRAD,
    ENGINE_WINOGRAD_LINE,
    ENGINE_ONEDNN
} Engine;

/* By the shape alone, so that a training repeats. */
Engine pass_engine(const PassRequest *request);
Pass *pass_create(const PassRequest *request, Error *error);
size_t pass_scratch_floats(const PassRequest *request);
/* About how much the pass will allocate. */
double pass_bytes(const PassRequest *request);

/* The engines. oneDNN returns NULL, with ERROR_NONE, where it has only its slow reference code. */
Pass *direct_pass_create(const PassRequest *request, Error *error);
Pass *depthwise_pass_create(const PassRequest *request, Error *error);
Pass *bf16_pass_create(const PassRequest *request, Error *error);
Pass *space_to_depth_pass_create(const PassRequest *request, Error *error);
Pass *winograd_pass_create(const PassRequest *request, Error *error);
Pass *winograd_line_pass_create(const PassRequest *request, Error *error);
Pass *onednn_pass_create(const PassRequest *request, Error *error);
double depthwise_bytes(const Convolution *convolution);
bool bf16_pays(const PassRequest *request);
size_t bf16_scratch_floats(const PassRequest *request);
bool space_to_depth_pays(const PassRequest *request);
size_t winograd_scratch_floats(const Convolution *convolution);
bool winograd_line_pays(const PassRequest *request);
size_t winograd_line_scratch_floats(const Convolution *convolution);
/* Whether oneDNN would write past its workspace. It declines those passes. */
bool onednn_overruns(const PassRequest *request);
/* Call it before any other use of oneDNN. Returns the library's version. */
Label onednn_start(IsaLevel level);

/* Writes the weights as [tap][output][stride], with the input channels first in each `stride`. */
void transpose_weights(const PassRequest *request, const float *weights, float *transposed, size_t stride);
