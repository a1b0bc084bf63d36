/* The engine for convolutions along a sequence. A block of four outputs of five taps takes 8 products of channel
 * matrices and not 20, and so do six outputs of three taps.
 *
 * At stride S the phases of the input count as S times the channels. A longer kernel is cut into pieces four taps
 * apart, each of which reads the inputs of the next block. So an image takes a few more slots than it has blocks. */
#include "nn/cpu/convolution.h"
#include "nn/cpu/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 48 /* slots at a time */ };

typedef struct {
    int outputs; /* of a block */
    int pieces, blocks, slots;
    int inputs; /* channels, of all phases */
} Cut;

/* As [point][slot][channels]. */
typedef struct {
    float *at;
    ptrdiff_t point_stride;
} Points;

typedef struct {
    Pass base;
    PassRequest request;
    Cut cut;
    Points x, y;
    Points weights;    /* or their gradient, as [point][piece][input][the weights' stride] */
    Points transposed; /* for PASS_DATA, as [point][piece, from the last][output][whole vectors of inputs] */
    Link *depth;
    int depth_count;
} WinogradLine;

static Cut cut_of(const Convolution *c) {
    int taps = (c->window.kernel_w - 1) / c->window.stride_w + 1;
    Cut cut = {.outputs = taps > 3 ? 4 : 6,
               .pieces = taps > 3 ? (taps + 2) / 4 : 1,
               .inputs = c->window.stride_w * c->in.channels};
    cut.blocks = (c->out.width - 1) / cut.outputs + 1;
    cut.slots = cut.blocks + cut.pieces - 1;
    return cut;
}

/* The bits of the cells start + i * step that lie in [0, size). */
static unsigned cells_inside(int start, int step, int size) {
    unsigned cells = (1u << LINE_POINTS) - 1;
    for (int i = 0; (start < 0 || start + (LINE_POINTS - 1) * step >= size) && i < LINE_POINTS; i++)
        cells &= ~((unsigned)(start + i * step < 0 || start + i * step >= size) << i);
    return cells;
}

static void move_inputs(const WinogradLine *pass, bool collects, const float *x, int first, int count) {
    const Convolution *c = &pass->request.convolution;
    int stride = c->window.stride_w, image = first / pass->cut.slots, slot = first % pass->cut.slots;
    ptrdiff_t pixel = c->in.channels;
    float *points = pass->x.at;
    for (int i = 0; i < count && image < pass->request.images; i++) {
        for (int phase = 0; phase < stride; phase++, points += pixel) {
            int left = slot * pass->cut.outputs * stride + phase - c->window.pad_left;
            Line line = {(float *)x, ((ptrdiff_t)image * c->in.width + left) * pixel, stride * pixel,
                         cells_inside(left, stride, c->in.width)};
            pass->request.isa.kernels->line(LINE_INPUTS, collects, &line, points, pass->x.point_stride, (size_t)pixel);
        }
        slot = slot + 1 < pass->cut.slots ? slot + 1 : 0;
        image += !slot;
    }
}

/* A slot that is no block has no cells. Those before the first image are like the last ones of any image. */
static void move_outputs(const WinogradLine *pass, bool collects, const float *y, int first, int count) {
    Shape out = pass->request.convolution.out;
    int image = (first + pass->cut.slots) / pass->cut.slots - 1, slot = (first + pass->cut.slots) % pass->cut.slots;
    ptrdiff_t pixel = out.channels;
    for (int i = 0; i < count; i++) {
        int left = slot * pass->cut.outputs;
        Line line = {(float *)y, ((ptrdiff_t)image * out.width + left) * pixel, pixel,
                     cells_inside(left, 1, out.width)};
        pass->request.isa.kernels->line(pass->cut.outputs == 4 ? LINE_4_OUTPUTS : LINE_6_OUTPUTS, collects, &line,
                                        pass->y.at + i * pixel, pass->y.point_stride, (size_t)pixel);
        slot = slot + 1 < pass->cut.slots ? slot + 1 : 0;
        image += !slot;
    }
}

/* The tap that two pieces could share belongs to the earlier one. */
static void move_weights(const WinogradLine *pass, bool collects, const float *weights) {
    const Convolution *c = &pass->request.convolution;
    int stride = c->window.stride_w;
    ptrdiff_t tap = (ptrdiff_t)c->depth * c->stride;
    for (int i = 0; i < pass->cut.pieces * stride; i++) {
        int piece = i / stride, first = piece * pass->cut.outputs * stride + i % stride;
        Line line = {(float *)weights, first * tap, stride * tap,
                     cells_inside(first, stride, c->window.kernel_w) & (piece ? ~1u : ~0u)};
        pass->request.isa.kernels->line(pass->cut.outputs == 4 ? LINE_5_WEIGHTS : LINE_3_WEIGHTS, collects, &line,
                                        pass->weights.at + i * tap, pass->weights.point_stride, (size_t)tap);
    }
}

static void transpose_points(const WinogradLine *pass) {
    const Convolution *c = &pass->request.convolution;
    size_t inputs = (size_t)pass->cut.inputs, outputs = (size_t)c->out.channels, pieces = (size_t)pass->cut.pieces;
    for (ptrdiff_t point = 0; point < LINE_POINTS; point++)
        for (size_t piece = 0; piece < pieces; piece++)
            pass->request.isa.kernels->transpose(pass->weights.at + point * pass->weights.point_stride +
                                                     piece * inputs * (size_t)c->stride,
                                                 (size_t)c->stride,
                                                 pass->transposed.at + point * pass->transposed.point_stride +
                                                     (pieces - 1 - piece) * outputs * whole_vectors(inputs),
                                                 whole_vectors(inputs), inputs, outputs);
}

static void multiply_group(const WinogradLine *pass, int first, int count, bool accumulate) {
    PassKind kind = pass->request.kind;
    int inputs = pass->cut.inputs, outputs = pass->request.convolution.out.channels, used = 0;
    Link slots[GROUP];
    for (int i = 0; i < count; i++)
        if (kind == PASS_DATA)
            slots[used++] = (Link){i * outputs, i * inputs};
        else if ((first + i) % pass->cut.slots < pass->cut.blocks)
            slots[used++] = (Link){i * inputs, i * outputs};
    Patch patch = kind == PASS_WEIGHTS ? (Patch){pass->depth, slots, pass->depth_count, used}
                                       : (Patch){slots, pass->depth, used, pass->depth_count};
    Points matrices = kind == PASS_DATA ? pass->transposed : pass->weights;
    for (ptrdiff_t point = 0; point < LINE_POINTS; point++) {
        float *x = pass->x.at + point * pass->x.point_stride, *y = pass->y.at + point * pass->y.point_stride,
              *w = matrices.at + point * matrices.point_stride;
        Operands operands = kind == PASS_FORWARD ? (Operands){x, w, y, outputs, false}
                            : kind == PASS_DATA  ? (Operands){y, w, x, inputs, false}
                                                 : (Operands){x, y, w, outputs, accumulate};
        pass->request.isa.kernels->product(&patch, &operands);
    }
}

static void run_group(const WinogradLine *pass, const PassCall *call, int first, int count) {
    int more = pass->cut.pieces - 1;
    PassKind kind = pass->request.kind;
    if (kind == PASS_DATA)
        move_outputs(pass, false, call->a, first - more, count + more);
    else
        move_inputs(pass, false, call->a, first, count + more);
    if (kind == PASS_WEIGHTS)
        move_outputs(pass, false, call->b, first, count);
    multiply_group(pass, first, count, first || !call->first_tile);
    if (kind == PASS_DATA)
        move_inputs(pass, true, call->c, first, count);
    else if (kind == PASS_FORWARD)
        move_outputs(pass, true, call->c, first, count);
}

static bool run(Pass *base, const PassCall *call) {
    const WinogradLine *pass = (WinogradLine *)base;
    const PassRequest *request = &pass->request;
    if (call->first_tile && request->kind != PASS_WEIGHTS)
        move_weights(pass, false, call->b);
    if (call->first_tile && request->kind == PASS_DATA)
        transpose_points(pass);
    if (request->kind == PASS_DATA)
        memset(call->c, 0, (size_t)(shape_size(request->convolution.in) * request->images) * sizeof(float));
    for (int first = 0, slots = request->images * pass->cut.slots; first < slots; first += GROUP)
        run_group(pass, call, first, slots - first < GROUP ? slots - first : GROUP);
    if (call->last_tile && request->kind == PASS_WEIGHTS)
        move_weights(pass, true, call->c);
    return true;
}

static void destroy(Pass *base) {
    WinogradLine *pass = (WinogradLine *)base;
    free(pass->weights.at);
    free(pass->transposed.at);
    free(pass->depth);
    free(pass);
}

/* An odd number of cache lines, so that the points do not share one set of L1. */
static ptrdiff_t point_stride(int64_t rows, int64_t row_floats) {
    return (ptrdiff_t)(whole_vectors((size_t)(rows * row_floats)) | WIDEST_VECTOR);
}

size_t winograd_line_scratch_floats(const Convolution *c) {
    Cut cut = cut_of(c);
    return LINE_POINTS *
           (size_t)(point_stride(GROUP + cut.pieces, cut.inputs) + point_stride(GROUP + cut.pieces, c->out.channels));
}

static bool prepare(WinogradLine *pass) {
    const Convolution *c = &pass->request.convolution;
    Cut cut = pass->cut;
    bool backward = pass->request.kind == PASS_DATA;
    int row_floats = backward ? (int)whole_vectors((size_t)cut.inputs) : c->stride;
    pass->x = (Points){pass->request.scratch, point_stride(GROUP + cut.pieces, cut.inputs)};
    pass->y =
        (Points){pass->x.at + LINE_POINTS * pass->x.point_stride, point_stride(GROUP + cut.pieces, c->out.channels)};
    pass->depth_count = cut.pieces * (backward ? c->out.channels : cut.inputs);
    pass->weights.point_stride = point_stride((int64_t)cut.pieces * cut.inputs, c->stride);
    pass->transposed.point_stride = backward ? point_stride(pass->depth_count, row_floats) : 0;
    pass->weights.at = floats_create(LINE_POINTS * (size_t)pass->weights.point_stride);
    pass->transposed.at = floats_create(LINE_POINTS * (size_t)pass->transposed.point_stride);
    pass->depth = calloc((size_t)pass->depth_count, sizeof(Link));
    for (int i = 0; pass->depth && i < pass->depth_count; i++)
        pass->depth[i] = (Link){i, i * row_floats};
    return pass->weights.at && pass->transposed.at && pass->depth;
}

/* In multiply-adds, with those that a channel's transforms and a weight's are worth. */
bool winograd_line_pays(const PassRequest *request) {
    const double channel_cost = 70, weight_cost = 16, least_gain = 1.15;
    const Convolution *c = &request->convolution;
    Window w = c->window;
    if (c->in.height > 1 || w.kernel_h > 1 || w.stride_w >= w.kernel_w || convolution_weight_floats(c) > 1 << 20)
        return false;
    Cut cut = cut_of(c);
    double inputs = fmax(c->in.channels, request->isa.kernels->lanes) * w.stride_w,
           weights = (double)LINE_POINTS * cut.pieces * cut.inputs * c->out.channels;
    double cost =
        (cut.blocks + weight_cost / request->batch) * weights + cut.slots * channel_cost * (inputs + c->out.channels);
    return request->images * cut.blocks >= 8 &&
           least_gain * cost < (double)c->out.width * w.kernel_w * c->in.channels * c->out.channels;
}

Pass *winograd_line_pass_create(const PassRequest *request, Error *error) {
    WinogradLine *pass = malloc(sizeof *pass);
    if (pass) {
        *pass = (WinogradLine){.base = {run, destroy}, .request = *request, .cut = cut_of(&request->convolution)};
        if (prepare(pass))
            return &pass->base;
        destroy(&pass->base);
    }
    (void)fail_memory(error);
    return NULL;
}
