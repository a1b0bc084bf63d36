/* The engine for so few channels that they leave most of a vector empty.
 *
 * In NHWC, a few neighbouring pixels are also one pixel with that many times the channels. So this runs the direct
 * engine on such a wider convolution, whose weights are ours, repeated at each pixel's place, with zeros between. */
#include "nn/cpu/convolution.h"
#include "nn/cpu/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PIXELS = 16 };

typedef struct {
    Convolution convolution;
    int pixels;      /* outputs in a group */
    int span, start; /* of a row of the kernel, and of the first output's taps in it, in pixels of the input */
} Widening;

typedef struct {
    Pass base;
    PassRequest request;
    Widening widening;
    Pass *direct;
    float *weights; /* or their gradient */
} SpaceToDepth;

/* The input's gradient has to be written in groups too. False if the widths do not divide. */
static bool widen(const PassRequest *request, int pixels, Widening *widening) {
    Convolution c = request->convolution;
    Window *w = &c.window;
    int stride = pixels * w->stride_w, inputs = request->kind == PASS_DATA ? stride : 1;
    if (c.out.width % pixels || c.in.width % inputs)
        return false;
    int pad = (w->pad_left + inputs - 1) / inputs, start = pad * inputs - w->pad_left;
    w->kernel_w = (start + stride - w->stride_w + w->kernel_w + inputs - 1) / inputs;
    w->stride_w = stride / inputs;
    w->pad_left = pad;
    c.in.width /= inputs;
    c.depth = c.in.channels *= inputs;
    c.out.width /= pixels;
    c.out.channels *= pixels;
    c.stride = (int)whole_vectors((size_t)c.out.channels);
    *widening = (Widening){c, pixels, w->kernel_w * inputs, start};
    return true;
}

/* In multiply-adds of vectors for a row of pixels. With one vector the product is short of loads. */
static double row_cost(const PassRequest *request, const Convolution *c) {
    bool backward = request->kind == PASS_DATA;
    int lanes = request->isa.kernels->lanes,
        vectors = ((backward ? c->in.channels : c->out.channels) + lanes - 1) / lanes;
    return (double)c->out.width * c->window.kernel_w * (backward ? c->out.channels : c->in.channels) *
           (vectors == 1 ? 1.5 : vectors);
}

static Widening best_widening(const PassRequest *request) {
    const Convolution *c = &request->convolution;
    Widening best = {.pixels = 1}, next;
    if (c->window.kernel_w > c->in.width || c->window.stride_w > c->in.width || convolution_weight_floats(c) > 1 << 16)
        return best;
    double least = 0.8 * row_cost(request, c);
    for (int pixels = 2; pixels <= MOST_PIXELS; pixels++)
        if (widen(request, pixels, &next) && row_cost(request, &next.convolution) < least) {
            least = 0.95 * row_cost(request, &next.convolution);
            best = next;
        }
    return best;
}

bool space_to_depth_pays(const PassRequest *request) {
    const Convolution *c = &request->convolution;
    /* Copying the weights has to be small beside using them. */
    return (int64_t)request->batch * c->out.height * c->out.width >= 1024 && best_widening(request).pixels > 1;
}

/* Copies our weights to each of their places, or with `folding` sums the gradients of those places. */
static void move_weights(const SpaceToDepth *pass, float *ours, bool folding) {
    const Convolution *c = &pass->request.convolution;
    const Widening *g = &pass->widening;
    size_t outputs = (size_t)c->out.channels, run = (size_t)c->window.kernel_w * (size_t)c->depth,
           stride = (size_t)g->convolution.stride;
    if (folding)
        memset(ours, 0, (size_t)convolution_weight_floats(c) * sizeof(float));
    for (int ky = 0; ky < c->window.kernel_h; ky++, ours += run * (size_t)c->stride)
        for (int pixel = 0; pixel < g->pixels; pixel++) {
            size_t first_row = (size_t)(ky * g->span + g->start + pixel * c->window.stride_w) * (size_t)c->depth;
            float *theirs = pass->weights + first_row * stride + (size_t)pixel * outputs;
            for (size_t i = 0; i < run; i++)
                if (folding)
                    pass->request.isa.kernels->add(ours + i * (size_t)c->stride, theirs + i * stride, outputs);
                else
                    memcpy(theirs + i * stride, ours + i * (size_t)c->stride, outputs * sizeof(float));
        }
}

static bool run(Pass *base, const PassCall *call) {
    SpaceToDepth *pass = (SpaceToDepth *)base;
    bool summed = pass->request.kind == PASS_WEIGHTS;
    if (call->first_tile && !summed)
        move_weights(pass, (float *)call->b, false);
    bool ok = pass->direct->run(pass->direct,
                                &(PassCall){call->first_tile, call->last_tile, call->a,
                                            summed ? call->b : pass->weights, summed ? pass->weights : call->c});
    if (call->last_tile && summed)
        move_weights(pass, call->c, true);
    return ok;
}

static void destroy(Pass *base) {
    SpaceToDepth *pass = (SpaceToDepth *)base;
    if (pass->direct)
        pass->direct->destroy(pass->direct);
    free(pass->weights);
    free(pass);
}

Pass *space_to_depth_pass_create(const PassRequest *request, Error *error) {
    SpaceToDepth *pass = malloc(sizeof *pass);
    if (pass) {
        *pass = (SpaceToDepth){.base = {run, destroy}, .request = *request, .widening = best_widening(request)};
        PassRequest wider = *request;
        wider.convolution = pass->widening.convolution;
        pass->direct = (bf16_pays(&wider) && !wider.isa.intel ? bf16_pass_create : direct_pass_create)(&wider, error);
        pass->weights = floats_create((size_t)convolution_weight_floats(&wider.convolution));
        if (pass->direct && pass->weights)
            return &pass->base;
        destroy(&pass->base);
    }
    (void)fail_memory(error);
    return NULL;
}
