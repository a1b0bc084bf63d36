#include "nn/cpu/convolution.h"

#include "nn/cpu/patches.h"

Convolution convolution_of(const Op *op) {
    Convolution c = {.in = op->in, .out = op->out, .window = op->window};
    switch (op->kind) {
    case OP_DEPTHWISE:
        c.depthwise = true;
        break;
    case OP_DENSE:
        c.in = flat_shape((int)shape_size(op->in));
        break;
    case OP_CONV:
    case OP_NORM:
    case OP_ACTIVATION:
    case OP_ADD:
    case OP_MAX_POOL:
    case OP_AVG_POOL:
    case OP_DROPOUT:
        break;
    }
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

void transpose_weights(const PassRequest *request, const float *weights, float *transposed, size_t stride) {
    const Convolution *c = &request->convolution;
    size_t inputs = (size_t)c->depth, outputs = (size_t)c->out.channels, own_stride = (size_t)c->stride;
    for (size_t tap = 0; tap < (size_t)c->window.kernel_h * (size_t)c->window.kernel_w; tap++)
        request->isa.kernels->transpose(weights + tap * inputs * own_stride, own_stride,
                                        transposed + tap * outputs * stride, stride, inputs, outputs);
}

/* The squares have to be mostly inside the image, and many enough to pay for transforming the weights. */
static bool suits_winograd(const PassRequest *request) {
    const Convolution *c = &request->convolution;
    Window w = c->window;
    if (w.kernel_h != 3 || w.kernel_w != 3 || w.stride_h != 1 || w.stride_w != 1)
        return false;
    int64_t squares = (int64_t)((c->out.height + 3) / 4) * ((c->out.width + 3) / 4);
    return c->in.channels >= 8 && c->out.channels >= 8 && (int64_t)c->in.channels * c->out.channels <= 1 << 16 &&
           (int64_t)c->out.height * c->out.width >= 8 * squares && squares * request->batch >= 32 &&
           squares * request->images >= 8;
}

/* The rules come from bench/passes.c. In fp32 our direct engine is as fast as oneDNN or faster, and far faster on
 * dense layers, except where one vector holds all columns. bf16 pays where the channels fill its pairs. */
Engine pass_engine(const PassRequest *request) {
    const double most_patch_bytes = 8 << 20;
    const Convolution *c = &request->convolution;
    bool backward = request->kind == PASS_DATA, spatial = c->window.kernel_h > 1 || c->window.kernel_w > 1;
    int columns = backward ? c->in.channels : c->out.channels, depth = backward ? c->out.channels : c->in.channels;
    if (c->depthwise)
        return ENGINE_DEPTHWISE;
    if (c->in.flat)
        return ENGINE_DIRECT;
    if (suits_winograd(request))
        return ENGINE_WINOGRAD;
    if (winograd_line_pays(request))
        return ENGINE_WINOGRAD_LINE;
    if (patches_bytes(c, request->images) > most_patch_bytes && !onednn_overruns(request))
        return ENGINE_ONEDNN;
    if (space_to_depth_pays(request))
        return ENGINE_SPACE_TO_DEPTH;
    /* Intel's bf16 is fast only in its matrix unit, which oneDNN drives. */
    if (!request->isa.intel && bf16_pays(request))
        return ENGINE_BF16;
    bool one_vector = request->isa.level == ISA_AVX512 && spatial && columns <= WIDEST_VECTOR;
    /* It first rounds and reorders the factors, which few channels do not repay, least of all for a weight gradient. */
    bool repays = request->kind == PASS_WEIGHTS ? spatial && c->out.height * c->out.width >= 128
                                                : spatial || (depth >= 48 && columns >= 48);
    bool matrix_unit = request->bf16 && request->isa.intel && repays;
    return depth >= WIDEST_VECTOR && (matrix_unit || one_vector) ? ENGINE_ONEDNN : ENGINE_DIRECT;
}

Pass *pass_create(const PassRequest *request, Error *error) {
    static Pass *(*const engines[])(const PassRequest *, Error *) = {
        [ENGINE_DIRECT] = direct_pass_create,     [ENGINE_DEPTHWISE] = depthwise_pass_create,
        [ENGINE_BF16] = bf16_pass_create,         [ENGINE_SPACE_TO_DEPTH] = space_to_depth_pass_create,
        [ENGINE_WINOGRAD] = winograd_pass_create, [ENGINE_WINOGRAD_LINE] = winograd_line_pass_create,
        [ENGINE_ONEDNN] = onednn_pass_create};
    error->kind = ERROR_NONE;
    Pass *pass = engines[pass_engine(request)](request, error);
    return pass || error->kind ? pass : direct_pass_create(request, error);
}

size_t pass_scratch_floats(const PassRequest *request) {
    Engine engine = pass_engine(request);
    if (engine == ENGINE_WINOGRAD)
        return winograd_scratch_floats(&request->convolution);
    if (engine == ENGINE_WINOGRAD_LINE)
        return winograd_line_scratch_floats(&request->convolution);
    return request->bf16 && (engine == ENGINE_BF16 || engine == ENGINE_SPACE_TO_DEPTH) ? bf16_scratch_floats(request)
                                                                                       : 0;
}

double pass_bytes(const PassRequest *request) {
    const Convolution *c = &request->convolution;
    double weights = (double)convolution_weight_floats(c) * sizeof(float);
    switch (pass_engine(request)) {
    case ENGINE_DEPTHWISE:
        return depthwise_bytes(c);
    case ENGINE_WINOGRAD:
    case ENGINE_WINOGRAD_LINE:
        return 5 * weights;
    case ENGINE_ONEDNN:
        return 3 * weights + ((double)shape_size(c->in) + (double)shape_size(c->out)) * request->images * sizeof(float);
    case ENGINE_DIRECT:
    case ENGINE_BF16:
    case ENGINE_SPACE_TO_DEPTH:
        return patches_bytes(c, request->images) + (request->kind == PASS_DATA ? 2 * weights : 0) +
               (request->bf16 ? 2 * weights : 0);
    }
    __builtin_unreachable();
}
