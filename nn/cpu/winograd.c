/* The engine for 3x3 convolutions at stride 1. A square of 4x4 outputs takes 36 products of channel matrices, not 144.
 * The input's gradient is the same convolution of dy, with the weights transposed and turned by half. */
#include "nn/cpu/convolution.h"
#include "nn/cpu/memory.h"

#include <stdlib.h>

enum { POINTS = 36, SIDE = 4, GROUP = 32 /* squares at a time */ };

/* An image tensor as the pass sees it, with a group's squares transformed, as [square][point][stride]. */
typedef struct {
    Shape shape;
    int pad_top, pad_left;
    size_t stride;
    float *points;
} Side;

typedef struct {
    Pass base;
    PassRequest request;
    Side source, target; /* x and y; for PASS_DATA dy and dx */
    int squares_across, squares_down;
    size_t weight_stride, point_floats;
    float *weights; /* or their gradient, as [point][source channel][weight_stride] */
    float *transposed;
    Link squares[GROUP], *channels;
} Winograd;

static unsigned cells_inside(int start, int size) {
    int end = size - start < 6 ? size - start : 6;
    return (1u << end) - (1u << (start < 0 ? -start : 0));
}

static void transform_group(const Winograd *pass, WinogradTransform transform, const Side *side, const float *images,
                            int first, int count) {
    Shape shape = side->shape;
    ptrdiff_t pixel = shape.channels, row = pixel * shape.width;
    int across = first % pass->squares_across, down = first / pass->squares_across % pass->squares_down;
    ptrdiff_t image = first / pass->squares_across / pass->squares_down;
    for (size_t i = 0; i < (size_t)count; i++) {
        int top = SIDE * down - side->pad_top, left = SIDE * across - side->pad_left;
        Square square = {(float *)images,
                         (image * shape.height + top) * row + left * pixel,
                         row,
                         pixel,
                         cells_inside(top, shape.height),
                         cells_inside(left, shape.width)};
        pass->request.isa.kernels->winograd(transform, &square, side->points + i * POINTS * side->stride,
                                            (ptrdiff_t)side->stride, (size_t)pixel);
        if (++across < pass->squares_across)
            continue;
        across = 0;
        down = down + 1 < pass->squares_down ? down + 1 : 0;
        image += !down;
    }
}

static void transform_weights(const Winograd *pass, WinogradTransform transform, const float *weights, bool turned) {
    ptrdiff_t tap = (ptrdiff_t)pass->weight_stride * pass->source.shape.channels, step = turned ? -tap : tap;
    Square square = {(float *)weights, turned ? 8 * tap : 0, 3 * step, step, 7, 7};
    pass->request.isa.kernels->winograd(transform, &square, pass->weights, (ptrdiff_t)pass->point_floats, (size_t)tap);
}

static void multiply_group(const Winograd *pass, int count, bool accumulate) {
    bool summed = pass->request.kind == PASS_WEIGHTS;
    int depth = pass->source.shape.channels;
    Patch patch = summed ? (Patch){pass->channels, pass->squares, depth, count}
                         : (Patch){pass->squares, pass->channels, count, depth};
    for (size_t point = 0; point < POINTS; point++) {
        float *weights = pass->weights + point * pass->point_floats,
              *target = pass->target.points + point * pass->target.stride;
        Operands operands = {pass->source.points + point * pass->source.stride, summed ? target : weights,
                             summed ? weights : target, pass->target.shape.channels, accumulate};
        pass->request.isa.kernels->product(&patch, &operands);
    }
}

static bool run(Pass *base, const PassCall *call) {
    Winograd *pass = (Winograd *)base;
    bool summed = pass->request.kind == PASS_WEIGHTS;
    if (call->first_tile && pass->transposed)
        transpose_weights(&pass->request, call->b, pass->transposed, pass->weight_stride);
    if (call->first_tile && !summed)
        transform_weights(pass, TRANSFORM_WEIGHTS, pass->transposed ? pass->transposed : call->b,
                          pass->transposed != NULL);
    int squares = pass->request.images * pass->squares_down * pass->squares_across;
    for (int first = 0; first < squares; first += GROUP) {
        int count = squares - first < GROUP ? squares - first : GROUP;
        transform_group(pass, TRANSFORM_INPUT, &pass->source, call->a, first, count);
        if (summed)
            transform_group(pass, TRANSFORM_OUTPUT_GRADIENT, &pass->target, call->b, first, count);
        multiply_group(pass, count, summed && (first || !call->first_tile));
        if (!summed)
            transform_group(pass, TRANSFORM_OUTPUT, &pass->target, call->c, first, count);
    }
    if (call->last_tile && summed)
        transform_weights(pass, TRANSFORM_WEIGHT_GRADIENT, call->c, false);
    return true;
}

static void destroy(Pass *base) {
    Winograd *pass = (Winograd *)base;
    free(pass->weights);
    free(pass->transposed);
    free(pass->channels);
    free(pass);
}

static size_t group_floats(Shape shape) {
    return (size_t)GROUP * POINTS * whole_vectors((size_t)shape.channels);
}

static bool prepare(Winograd *pass, float *scratch) {
    const Convolution *c = &pass->request.convolution;
    bool backward = pass->request.kind == PASS_DATA;
    Shape source = backward ? c->out : c->in, target = backward ? c->in : c->out;
    pass->source =
        (Side){source, backward ? 2 - c->window.pad_top : c->window.pad_top,
               backward ? 2 - c->window.pad_left : c->window.pad_left, whole_vectors((size_t)source.channels), scratch};
    pass->target = (Side){target, 0, 0, whole_vectors((size_t)target.channels), scratch + group_floats(source)};
    pass->squares_across = (target.width + SIDE - 1) / SIDE;
    pass->squares_down = (target.height + SIDE - 1) / SIDE;
    pass->weight_stride = backward ? pass->target.stride : (size_t)c->stride;
    size_t tap_floats = pass->weight_stride * (size_t)source.channels;
    pass->point_floats = whole_vectors(tap_floats) + WIDEST_VECTOR; /* so that the 36 do not share one set of L1 */
    pass->weights = floats_create(POINTS * pass->point_floats);
    pass->transposed = backward ? floats_create(9 * tap_floats) : NULL;
    pass->channels = calloc((size_t)source.channels, sizeof(Link));
    if (!pass->weights || !pass->channels || (backward && !pass->transposed))
        return false;
    for (int i = 0; i < GROUP; i++)
        pass->squares[i] = (Link){i * POINTS * (int)pass->source.stride, i * POINTS * (int)pass->target.stride};
    for (int i = 0; i < source.channels; i++)
        pass->channels[i] = (Link){i, i * (int)pass->weight_stride};
    return true;
}

size_t winograd_scratch_floats(const Convolution *convolution) {
    return group_floats(convolution->in) + group_floats(convolution->out);
}

Pass *winograd_pass_create(const PassRequest *request, Error *error) {
    Winograd *pass = malloc(sizeof *pass);
    if (pass) {
        *pass = (Winograd){.base = {run, destroy}, .request = *request};
        if (prepare(pass, request->scratch))
            return &pass->base;
        destroy(&pass->base);
    }
    (void)fail_memory(error);
    return NULL;
}
