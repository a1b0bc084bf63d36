/* Our bf16 engine: the direct one's patches, on words that hold two factors each, which halves the depth.
 *
 * Forward and for the input's gradient, word i holds values i and i + 1, so a pair may start anywhere, whatever the
 * channel count. For the weights' gradient, a word holds the same value of two images. */
#include "nn/cpu/memory.h"
#include "nn/cpu/patches.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Pass base;
    PassRequest request;
    Patches patches;
    size_t stride, weight_floats;
    float *transposed;
    float *weights; /* each row with the next, and then each row with zero */
} Bf16;

static size_t tile_floats(const PassRequest *request, Shape shape) {
    return (size_t)shape_size(shape) * (size_t)request->images;
}

static Operands pair_images(const Bf16 *pass, const PassCall *call) {
    const PassRequest *request = &pass->request;
    size_t x_half = tile_floats(request, request->convolution.in) / 2,
           dy_half = tile_floats(request, request->convolution.out) / 2;
    float *x = request->scratch, *dy = x + whole_vectors(x_half);
    request->isa.kernels->pair(call->a, call->a + x_half, x, x_half);
    request->isa.kernels->pair(call->b, call->b + dy_half, dy, dy_half);
    if (call->first_tile)
        memset(call->c, 0, pass->weight_floats * sizeof(float));
    return (Operands){x, dy, call->c, request->convolution.out.channels, true};
}

static Operands pair_neighbours(const Bf16 *pass, const PassCall *call) {
    const PassRequest *request = &pass->request;
    const Kernels *kernels = request->isa.kernels;
    const Convolution *c = &request->convolution;
    if (call->first_tile && pass->transposed)
        transpose_weights(request, call->b, pass->transposed, pass->stride);
    if (call->first_tile) {
        const float *weights = pass->transposed ? pass->transposed : call->b;
        kernels->pair(weights, weights + pass->stride, pass->weights, pass->weight_floats - pass->stride);
        kernels->pair(weights, NULL, pass->weights + whole_vectors(pass->weight_floats), pass->weight_floats);
    }
    size_t last = tile_floats(request, pass->transposed ? c->out : c->in) - 1;
    kernels->pair(call->a, call->a + 1, request->scratch, last);
    kernels->pair(call->a + last, NULL, request->scratch + last, 1);
    return (Operands){request->scratch, pass->weights, call->c, pass->transposed ? c->in.channels : c->out.channels,
                      false};
}

static bool run(Pass *base, const PassCall *call) {
    Bf16 *pass = (Bf16 *)base;
    Operands operands = pass->request.kind == PASS_WEIGHTS ? pair_images(pass, call) : pair_neighbours(pass, call);
    for (size_t i = 0; i < pass->patches.count; i++)
        pass->request.isa.kernels->paired_product(&pass->patches.patches[i], &operands);
    return true;
}

static void destroy(Pass *base) {
    Bf16 *pass = (Bf16 *)base;
    patches_free(&pass->patches);
    free(pass->transposed);
    free(pass->weights);
    free(pass);
}

/* Merges each step with the next where both factors are neighbours. A step that stays alone is paired with zero. */
static void halve_depth(const Bf16 *pass, Patch *patch) {
    Link *steps = pass->patches.links + (patch->depth - pass->patches.links);
    int count = 0;
    for (int i = 0; i < patch->depth_count; i++) {
        Link step = steps[i];
        if (i + 1 < patch->depth_count && steps[i + 1].a == step.a + 1 &&
            steps[i + 1].other == step.other + (int)pass->stride)
            i++;
        else
            step.other += (int)whole_vectors(pass->weight_floats);
        steps[count++] = step;
    }
    patch->depth_count = count;
}

static bool prepare(Bf16 *pass) {
    PassRequest request = pass->request;
    const Convolution *c = &request.convolution;
    bool backward = request.kind == PASS_DATA;
    pass->stride = backward ? whole_vectors((size_t)c->in.channels) : (size_t)c->stride;
    pass->weight_floats = (size_t)c->window.kernel_h * (size_t)c->window.kernel_w *
                          (size_t)(backward ? c->out.channels : c->depth) * pass->stride;
    request.images /= request.kind == PASS_WEIGHTS ? 2 : 1;
    if (!patches_build(&request, (int)pass->stride, &pass->patches))
        return false;
    if (request.kind == PASS_WEIGHTS)
        return true;
    for (size_t i = 0; i < pass->patches.count; i++)
        halve_depth(pass, &pass->patches.patches[i]);
    pass->weights = floats_create(2 * whole_vectors(pass->weight_floats));
    pass->transposed = backward ? floats_create(pass->weight_floats) : NULL;
    return pass->weights && (!backward || pass->transposed);
}

size_t bf16_scratch_floats(const PassRequest *request) {
    size_t x = tile_floats(request, request->convolution.in), y = tile_floats(request, request->convolution.out);
    return whole_vectors(request->kind == PASS_WEIGHTS ? (x + y) / 2
                         : request->kind == PASS_DATA  ? y
                                                       : x) +
           (size_t)2 * SLACK_FLOATS;
}

/* Pairing the tensors and the weights has to be small beside the products that it halves. */
bool bf16_pays(const PassRequest *request) {
    const Convolution *c = &request->convolution;
    double pixels = (double)c->out.height * c->out.width;
    double macs = pixels * request->images * (double)convolution_weight_floats(c);
    return request->bf16 && (request->kind != PASS_WEIGHTS || request->images % 2 == 0) &&
           pixels * request->batch >= 128 && macs >= 24 * (double)bf16_scratch_floats(request);
}

Pass *bf16_pass_create(const PassRequest *request, Error *error) {
    Bf16 *pass = malloc(sizeof *pass);
    if (pass) {
        *pass = (Bf16){.base = {run, destroy}, .request = *request};
        if (prepare(pass))
            return &pass->base;
        destroy(&pass->base);
    }
    (void)fail_memory(error);
    return NULL;
}
