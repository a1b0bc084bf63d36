#include "nn/cpu/convolution.h"

#include "nn/cpu/patches.h"

#include <stdlib.h>

Convolution convolution_of(const Op *op) {
    Convolution c = {.in = op->in, .out = op->out, .window = op->window, .depthwise = op->kind == OP_DEPTHWISE};
    if (op->kind == OP_DENSE)
        c.in = (Shape){1, 1, (int)shape_size(op->in), true};
    c.depth = c.depthwise ? 1 : c.in.channels;
    /* Aligned rows load faster, but the padding also passes through Adam, which is much of a dense layer's time. */
    size_t channels = (size_t)c.out.channels, padded = whole_vectors(channels);
    bool pays = op->kind == OP_DENSE ? 4 * padded <= 5 * channels : padded <= 2 * channels;
    c.stride = (int)(pays ? padded : channels);
    return c;
}

int64_t convolution_weight_floats(const Convolution *c) {
    return size_product((int64_t)c->window.kernel_h * c->window.kernel_w, (int64_t)c->depth * c->stride);
}

static bool suits_onednn(const PassRequest *request) {
    const Convolution *c = &request->convolution;
    if (getenv("FORCE"))
        return !c->depthwise && !c->in.flat && (atoi(getenv("FORCE")) >> request->kind & 1);
    return request->bf16 && !c->depthwise;
}

Pass *pass_create(const PassRequest *request, Error *error) {
    error->kind = ERROR_NONE;
    Pass *pass = suits_onednn(request) ? onednn_pass_create(request, error) : NULL;
    return pass || error->kind ? pass : direct_pass_create(request, error);
}

double pass_bytes(const PassRequest *request) {
    const Convolution *c = &request->convolution;
    double weights = (double)convolution_weight_floats(c) * sizeof(float);
    if (suits_onednn(request))
        return 3 * weights + ((double)shape_size(c->in) + (double)shape_size(c->out)) * request->images * sizeof(float);
    return patches_bytes(c, request->images) + (request->kind == PASS_DATA ? 2 * weights : 0);
}
