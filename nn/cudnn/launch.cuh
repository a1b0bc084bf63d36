/* What the kernels share: how they are launched, and an item's place in a batch of images. */
#pragma once

#include <cuda_runtime.h>

#include "nn/cudnn/kernels.h"
#include "nn/noise.h"

#include <math.h>

/* The kernel gets `count`, which stays below 2^31: see graph_check_size. */
template <typename Arguments>
static cudaError_t launch(void (*kernel)(Arguments, int), Arguments arguments, int count, cudaStream_t stream) {
    const int block = 128;
    void *pointers[] = {&arguments, &count};
    return cudaLaunchKernel(kernel, dim3((unsigned)divide_up(count, block)), dim3(block), pointers, 0, stream);
}

/* A kernel whose BLOCK_THREADS threads work together. So many of its blocks are to fit a multiprocessor's registers. */
#define BLOCK_KERNEL_FOR(blocks) static __global__ __launch_bounds__(BLOCK_THREADS, blocks) void
#define BLOCK_KERNEL BLOCK_KERNEL_FOR(2)
/* For a function that takes or gives arrays, which stay in registers only where it is inlined and unrolled. */
#define INLINED static __device__ __forceinline__
#define FOR_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

template <typename Arguments>
static cudaError_t launch_blocks(void (*kernel)(Arguments), Arguments arguments, int blocks, cudaStream_t stream) {
    void *pointers[] = {&arguments};
    return cudaLaunchKernel(kernel, dim3((unsigned)blocks), dim3(BLOCK_THREADS), pointers, 0, stream);
}

/* The last block has threads past the count. */
static __device__ inline int item() {
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

struct Place {
    int image, y, x, channel;
};

static __host__ __device__ inline int items_in(Shape shape, int batch) {
    return batch * shape.height * shape.width * shape.channels;
}

static __device__ inline Place pixel_place(int pixel, int height, int width, int channel) {
    int row = pixel / width;
    return Place{row / height, row % height, pixel % width, channel};
}

static __device__ inline Place place_of(int index, Shape shape) {
    return pixel_place(index / shape.channels, shape.height, shape.width, index % shape.channels);
}

static __device__ inline int index_of(Place place, Shape shape) {
    return ((place.image * shape.height + place.y) * shape.width + place.x) * shape.channels + place.channel;
}

/* The outputs along an axis whose windows cover an input position: from `first` to `last`. */
struct Cover {
    int first, last;
};

static __device__ inline Cover cover_of(int padded_position, int kernel, int stride, int outputs) {
    int last = padded_position / stride;
    return Cover{padded_position < kernel ? 0 : (padded_position - kernel) / stride + 1,
                 last < outputs ? last : outputs - 1};
}
