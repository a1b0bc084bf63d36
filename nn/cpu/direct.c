/* Our own convolution engine. It has no layout of its own and no set-up to speak of, and wastes nothing on borders. */
#include "nn/cpu/memory.h"
#include "nn/cpu/patches.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Pass base;
    PassRequest request;
    Patches patches;
    float *transposed; /* for PASS_DATA */
    size_t transposed_stride;
} Direct;

/* A weight gradient reads a few floats of each pixel at a time, so it takes as many pixels as stay in L1. */
static void sum_over_pixels(const Direct *direct, Patch patch, Operands operands) {
    const Convolution *c = &direct->request.convolution;
    const double cached_floats = 5000, least_pixels = 64;
    double pixel_floats = (double)c->in.channels * c->window.kernel_h * c->window.stride_w + c->out.channels;
    int left = patch.depth_count;
    for (int pieces = (int)fmax(left / fmax(cached_floats / pixel_floats, least_pixels), 1); pieces; pieces--) {
        patch.depth_count = left / pieces;
        direct->request.isa.kernels->product(&patch, &operands);
        patch.depth += patch.depth_count;
        left -= patch.depth_count;
        operands.accumulate = true;
    }
}

static bool run(Pass *pass, const PassCall *call) {
    Direct *direct = (Direct *)pass;
    const Convolution *c = &direct->request.convolution;
    const Kernels *kernels = direct->request.isa.kernels;
    PassKind kind = direct->request.kind;
    Operands operands = {call->a, direct->transposed ? direct->transposed : call->b, call->c,
                         kind == PASS_DATA ? c->in.channels : c->out.channels, kind == PASS_WEIGHTS};
    if (call->first_tile && direct->transposed)
        transpose_weights(&direct->request, call->b, direct->transposed, direct->transposed_stride);
    if (call->first_tile && kind == PASS_WEIGHTS && c->in.flat)
        operands.accumulate = false; /* a dense layer's one patch writes every weight */
    else if (call->first_tile && kind == PASS_WEIGHTS)
        memset(call->c, 0, (size_t)convolution_weight_floats(c) * sizeof(float));
    for (size_t i = 0; i < direct->patches.count; i++)
        if (kind == PASS_WEIGHTS)
            sum_over_pixels(direct, direct->patches.patches[i], operands);
        else
            kernels->product(&direct->patches.patches[i], &operands);
    return true;
}

static void destroy(Pass *pass) {
    Direct *direct = (Direct *)pass;
    patches_free(&direct->patches);
    free(direct->transposed);
    free(direct);
}

static bool prepare(Direct *direct) {
    const Convolution *c = &direct->request.convolution;
    if (direct->request.kind != PASS_DATA)
        return patches_build(&direct->request, c->stride, &direct->patches);
    size_t inputs = (size_t)c->in.channels, taps = (size_t)c->window.kernel_h * (size_t)c->window.kernel_w;
    direct->transposed_stride = inputs < WIDEST_VECTOR / 2 ? inputs : whole_vectors(inputs);
    direct->transposed = floats_create(taps * (size_t)c->out.channels * direct->transposed_stride);
    return direct->transposed && patches_build(&direct->request, (int)direct->transposed_stride, &direct->patches);
}

Pass *direct_pass_create(const PassRequest *request, Error *error) {
    Direct *direct = malloc(sizeof *direct);
    if (direct) {
        *direct = (Direct){.base = {run, destroy}, .request = *request};
        if (prepare(direct))
            return &direct->base;
        destroy(&direct->base);
    }
    (void)fail_memory(error);
    return NULL;
}
