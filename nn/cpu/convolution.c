#include "nn/cpu/convolution.h"

#include "nn/cpu/patches.h"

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

/* From bench/passes.c. Our engine is as fast or faster in fp32, and far faster on dense layers, except where one
 * vector holds all columns: there it is short of loads. bf16 pays where the channels fill its pairs. */
static bool suits_onednn(const PassRequest *request) {
    const double most_patch_bytes = 8 << 20;
    const Convolution *c = &request->convolution;
    bool backward = request->kind == PASS_DATA;
    int columns = backward ? c->in.channels : c->out.channels, depth = backward ? c->out.channels : c->in.channels;
    bool spatial = c->window.kernel_h > 1 || c->window.kernel_w > 1;
    if (c->depthwise || c->in.flat)
        return false;
    if (patches_bytes(c, request->images) > most_patch_bytes)
        return true;
    if (depth < WIDEST_VECTOR)
        return false;
    return request->bf16 || (request->isa.level == ISA_AVX512 && spatial && columns <= WIDEST_VECTOR);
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
