/* The engine for depthwise convolutions. It cuts any window into slides of stride 1.
 *
 * At stride S, the taps that lie S apart read every S-th input, and so form a slide. The input's gradient is written
 * S pixels apart, for each phase of the stride, by those same taps in reverse. */
#include "encoding/lowering.h"
#include "nn/cpu/convolution.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Pass base;
    PassRequest request;
    Convolution convolution;
    Strips strips;
    Strip *strip_list;
    Slide *slide_list;
    size_t slide_count;
} Depthwise;

/* Strips run along rows, so a single column is taken as a row. */
static Convolution lying(Convolution c) {
    Window w = c.window;
    if (c.in.width > 1 || w.kernel_w > 1)
        return c;
    c.in = (Shape){1, c.in.height, c.in.channels, false};
    c.out = (Shape){1, c.out.height, c.out.channels, false};
    c.window = window_of(1, w.kernel_h, 1, w.stride_h);
    c.window.pad_left = w.pad_top;
    return c;
}

/* The place on an axis that `tap` joins to `place` of the tensor that is written, or false if there is none. It can
 * lie outside the tensor. */
static bool source_of(bool backward, int64_t place, int tap, int stride, int pad, int64_t *source) {
    *source = backward ? (place + pad - tap) / stride : place * stride - pad + tap;
    return !backward || (place + pad - tap) % stride == 0;
}

/* Lists the slides of one row of the window. Without a list, it only counts them. */
static void list_slides(Depthwise *pass, int ky, int64_t row, int left, int pixels) {
    const Convolution *c = &pass->convolution;
    Window w = c->window;
    bool backward = pass->request.kind == PASS_DATA;
    int64_t width = backward ? c->out.width : c->in.width, column;
    for (int kx = 0; kx < w.kernel_w; kx++) {
        if (kx / w.stride_w % SLIDE_TAPS)
            continue;
        int taps = (w.kernel_w - 1 - kx) / w.stride_w + 1;
        taps = taps < SLIDE_TAPS ? taps : SLIDE_TAPS;
        int first = backward ? kx + (taps - 1) * w.stride_w : kx;
        if (!source_of(backward, left, first, w.stride_w, w.pad_left, &column))
            continue;
        Slide slide = {.input = (int32_t)((row * width + column) * c->in.channels),
                       .weight = (ky * w.kernel_w + first) * c->stride,
                       .taps = (uint16_t)taps};
        for (int i = 0; i < pixels + taps - 1; i++, column += backward ? 1 : w.stride_w)
            slide.columns |= (uint16_t)((column >= 0 && column < width) << i);
        if (slide.columns && pass->slide_list)
            pass->slide_list[pass->slide_count] = slide;
        pass->slide_count += slide.columns != 0;
    }
}

static void list_strips(Depthwise *pass) {
    const Convolution *c = &pass->convolution;
    Window w = c->window;
    bool backward = pass->request.kind == PASS_DATA;
    Shape source = backward ? c->out : c->in, target = backward ? c->in : c->out;
    int step = backward ? w.stride_w : 1;
    pass->strips.count = pass->slide_count = 0;
    for (int y = 0; y < target.height; y++)
        for (int x = 0; x < target.width; x++) {
            if (x / step % STRIP_PIXELS)
                continue;
            int pixels = (target.width - 1 - x) / step + 1;
            pixels = pixels < STRIP_PIXELS ? pixels : STRIP_PIXELS;
            if (pass->strip_list)
                pass->strip_list[pass->strips.count] =
                    (Strip){pass->slide_list + pass->slide_count, (y * target.width + x) * target.channels, pixels};
            pass->strips.count++;
            int64_t row;
            for (int ky = 0; ky < w.kernel_h; ky++)
                if (source_of(backward, y, ky, w.stride_h, w.pad_top, &row) && row >= 0 && row < source.height)
                    list_slides(pass, ky, row, x, pixels);
        }
}

static bool run(Pass *base, const PassCall *call) {
    const Depthwise *pass = (Depthwise *)base;
    const Convolution *c = &pass->convolution;
    const Kernels *kernels = pass->request.isa.kernels;
    PassKind kind = pass->request.kind;
    if (call->first_tile && kind == PASS_WEIGHTS)
        memset(call->c, 0, (size_t)convolution_weight_floats(c) * sizeof(float));
    for (int64_t image = 0, x = 0, y = 0; image < pass->request.images;
         image++, x += shape_size(c->in), y += shape_size(c->out))
        if (kind == PASS_WEIGHTS)
            kernels->depthwise_weights(&pass->strips, call->a + x, call->b + y, call->c);
        else if (kind == PASS_DATA)
            kernels->depthwise(&pass->strips, call->a + y, call->b, call->c + x);
        else
            kernels->depthwise(&pass->strips, call->a + x, call->b, call->c + y);
    return true;
}

static void destroy(Pass *base) {
    Depthwise *pass = (Depthwise *)base;
    free(pass->strip_list);
    free(pass->slide_list);
    free(pass);
}

static bool prepare(Depthwise *pass) {
    const Convolution *c = &pass->convolution;
    bool backward = pass->request.kind == PASS_DATA;
    ptrdiff_t pixel = c->in.channels, stride = c->window.stride_w;
    list_strips(pass);
    pass->strip_list = calloc(pass->strips.count + 1, sizeof(Strip));
    pass->slide_list = calloc(pass->slide_count + 1, sizeof(Slide));
    if (!pass->strip_list || !pass->slide_list)
        return false;
    pass->strips = (Strips){.strips = pass->strip_list,
                            .channels = (size_t)pixel,
                            .input_step = backward ? pixel : stride * pixel,
                            .output_step = backward ? stride * pixel : pixel,
                            .weight_step = (backward ? -stride : stride) * c->stride,
                            .ahead = pixel * 2 * STRIP_PIXELS};
    list_strips(pass);
    pass->strip_list[pass->strips.count].slides = pass->slide_list + pass->slide_count;
    return true;
}

double depthwise_bytes(const Convolution *c) {
    double strips = (double)c->in.height * c->in.width / STRIP_PIXELS + c->in.height;
    return strips * (sizeof(Strip) + (double)c->window.kernel_h * c->window.kernel_w * sizeof(Slide));
}

Pass *depthwise_pass_create(const PassRequest *request, Error *error) {
    Depthwise *pass = malloc(sizeof *pass);
    if (pass) {
        *pass = (Depthwise){.base = {run, destroy}, .request = *request, .convolution = lying(request->convolution)};
        if (prepare(pass))
            return &pass->base;
        destroy(&pass->base);
    }
    (void)fail_memory(error);
    return NULL;
}
