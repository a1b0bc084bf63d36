/* Pooling, with the channels across the vector. A max pool's first largest value wins. */
#include "nn/cpu/kernels/vector.h"

typedef struct {
    size_t channels, in_row, out_row; /* in floats */
    Window window;
    float share;
} Geometry;

static Geometry geometry_of(const Op *op) {
    size_t channels = (size_t)op->in.channels;
    return (Geometry){channels, channels * (size_t)op->in.width, channels * (size_t)op->out.width, op->window,
                      1 / ((float)op->window.kernel_h * (float)op->window.kernel_w)};
}

INLINE void pool_pixel(bool largest, Geometry g, const float *x, float *y, float *argmax) {
    for (size_t c = 0; c < g.channels; c += LANES) {
        Vector value = largest ? load(x + c) : splat(0), winner = splat(0);
        Integers place = {0};
        for (int ky = 0; ky < g.window.kernel_h; ky++)
            for (int kx = 0; kx < g.window.kernel_w; kx++, place += 1) {
                Vector next = load(x + (size_t)ky * g.in_row + (size_t)kx * g.channels + c);
                winner = if_above(next, value, (Vector)place, winner);
                value = largest ? larger(next, value) : value + next;
            }
        store(y + c, largest ? value : value * g.share, g.channels - c);
        if (largest)
            store(argmax + c, winner, g.channels - c);
    }
}

INLINE void pool_images(bool largest, Geometry g, const Op *op, int images, const float *x, float *y, float *argmax) {
    size_t at = 0;
    for (int image = 0; image < images; image++, x += (size_t)op->in.height * g.in_row)
        for (size_t oy = 0; oy < (size_t)op->out.height; oy++)
            for (size_t ox = 0; ox < (size_t)op->out.width; ox++, at += g.channels)
                pool_pixel(largest, g,
                           x + oy * (size_t)g.window.stride_h * g.in_row + ox * (size_t)g.window.stride_w * g.channels,
                           y + at, largest ? argmax + at : NULL);
}

/* The commonest windows get constants, so that their loops unroll. */
INLINE bool is_max_of(const Op *op, int height, int width) {
    return op->kind == OP_MAX_POOL && op->window.kernel_h == height && op->window.kernel_w == width;
}

INLINE Geometry with_window(const Op *op, int height, int width) {
    Geometry g = geometry_of(op);
    g.window.kernel_h = height;
    g.window.kernel_w = width;
    return g;
}

/* Several sums at once, so that none waits for the addition before it. */
static void mean_of_images(Geometry g, int images, const float *x, float *y) {
    enum { AT_ONCE = 4 };
    size_t pixels = (size_t)g.window.kernel_h * (size_t)g.window.kernel_w;
    for (int image = 0; image < images; image++, x += pixels * g.channels, y += g.channels)
        for (size_t c = 0; c < g.channels; c += LANES) {
            Vector sums[AT_ONCE] = {0};
            size_t i = 0;
            for (; i + AT_ONCE <= pixels; i += AT_ONCE)
                UNROLLED for (size_t j = 0; j < AT_ONCE; j++) sums[j] += load(x + (i + j) * g.channels + c);
            for (; i < pixels; i++)
                sums[0] += load(x + i * g.channels + c);
            store(y + c, (sums[0] + sums[1] + (sums[2] + sums[3])) * g.share, g.channels - c);
        }
}

static bool is_global_mean(const Op *op) {
    return op->kind == OP_AVG_POOL && op->window.kernel_h == op->in.height && op->window.kernel_w == op->in.width;
}

void KERNEL(pool)(const Op *op, int images, const float *x, float *y, float *argmax) {
    if (is_max_of(op, 2, 2))
        pool_images(true, with_window(op, 2, 2), op, images, x, y, argmax);
    else if (is_max_of(op, 1, 2))
        pool_images(true, with_window(op, 1, 2), op, images, x, y, argmax);
    else if (op->kind == OP_MAX_POOL)
        pool_images(true, geometry_of(op), op, images, x, y, argmax);
    else if (is_global_mean(op))
        mean_of_images(geometry_of(op), images, x, y);
    else
        pool_images(false, geometry_of(op), op, images, x, y, NULL);
}

/* The outputs whose windows cover an input position, as that moves along its axis. */
typedef struct {
    int first, end;
} Cover;

INLINE Cover cover_next(Cover cover, int position, int kernel, int stride, int outputs) {
    cover.end += cover.end < outputs && (int64_t)cover.end * stride == position;
    cover.first += cover.first < cover.end && (int64_t)cover.first * stride + kernel == position;
    return cover;
}

INLINE void pool_backward_pixel(bool largest, Geometry g, int iy, int ix, Cover rows, Cover columns, const float *dy,
                                const float *argmax, float *dx) {
    for (size_t c = 0; c < g.channels; c += LANES) {
        Vector sum = splat(0);
        for (int oy = rows.first; oy < rows.end; oy++)
            for (int ox = columns.first; ox < columns.end; ox++) {
                size_t at = (size_t)oy * g.out_row + (size_t)ox * g.channels + c;
                int place = (iy - oy * g.window.stride_h) * g.window.kernel_w + ix - ox * g.window.stride_w;
                sum += largest ? (Vector)((Integers)load(dy + at) & ((Integers)load(argmax + at) == place))
                               : load(dy + at);
            }
        store(dx + c, largest ? sum : sum * g.share, g.channels - c);
    }
}

INLINE void pool_backward_images(bool largest, Geometry g, const Op *op, int images, const float *dy,
                                 const float *argmax, float *dx) {
    for (int image = 0; image < images; image++) {
        size_t start = (size_t)image * (size_t)op->out.height * g.out_row;
        Cover rows = {0};
        for (int iy = 0; iy < op->in.height; iy++) {
            rows = cover_next(rows, iy, g.window.kernel_h, g.window.stride_h, op->out.height);
            Cover columns = {0};
            for (int ix = 0; ix < op->in.width; ix++, dx += g.channels) {
                columns = cover_next(columns, ix, g.window.kernel_w, g.window.stride_w, op->out.width);
                pool_backward_pixel(largest, g, iy, ix, rows, columns, dy + start, largest ? argmax + start : NULL, dx);
            }
        }
    }
}

INLINE void scatter_pixel(bool largest, Geometry g, const float *dy, const float *argmax, float *dx) {
    for (size_t c = 0; c < g.channels; c += LANES) {
        Vector gradient = largest ? load(dy + c) : load(dy + c) * g.share;
        /* To the winner. It is unsigned, since the lanes past the last channel hold anything. */
        Bits way = largest ? (Bits)load(argmax + c) : (Bits){0};
        for (int ky = 0; ky < g.window.kernel_h; ky++)
            for (int kx = 0; kx < g.window.kernel_w; kx++, way -= 1)
                store(dx + (size_t)ky * g.in_row + (size_t)kx * g.channels + c,
                      largest ? (Vector)((Integers)gradient & (way == 0)) : gradient, g.channels - c);
    }
}

/* Windows that do not overlap write their inputs' gradients outright. */
INLINE void scatter_images(bool largest, Geometry g, const Op *op, int images, const float *dy, const float *argmax,
                           float *dx) {
    size_t at = 0, image_floats = (size_t)op->in.height * g.in_row;
    bool covered =
        op->out.height * g.window.kernel_h == op->in.height && op->out.width * g.window.kernel_w == op->in.width;
    for (int image = 0; image < images; image++, dx += image_floats) {
        if (!covered)
            memset(dx, 0, image_floats * sizeof *dx);
        for (size_t oy = 0; oy < (size_t)op->out.height; oy++)
            for (size_t ox = 0; ox < (size_t)op->out.width; ox++, at += g.channels)
                scatter_pixel(largest, g, dy + at, largest ? argmax + at : NULL,
                              dx + oy * (size_t)g.window.stride_h * g.in_row +
                                  ox * (size_t)g.window.stride_w * g.channels);
    }
}

static void share_among_pixels(Geometry g, int images, const float *dy, float *dx) {
    for (int image = 0; image < images; image++, dy += g.channels)
        for (int i = 0; i < g.window.kernel_h * g.window.kernel_w; i++, dx += g.channels)
            for (size_t c = 0; c < g.channels; c += LANES)
                store(dx + c, load(dy + c) * g.share, g.channels - c);
}

void KERNEL(pool_backward)(const Op *op, int images, const float *dy, const float *argmax, float *dx) {
    Window w = op->window;
    bool apart = (w.stride_h >= w.kernel_h || op->out.height == 1) && (w.stride_w >= w.kernel_w || op->out.width == 1);
    if (apart && is_max_of(op, 2, 2))
        scatter_images(true, with_window(op, 2, 2), op, images, dy, argmax, dx);
    else if (apart && is_max_of(op, 1, 2))
        scatter_images(true, with_window(op, 1, 2), op, images, dy, argmax, dx);
    else if (is_global_mean(op))
        share_among_pixels(geometry_of(op), images, dy, dx);
    else if (apart && op->kind == OP_MAX_POOL)
        scatter_images(true, geometry_of(op), op, images, dy, argmax, dx);
    else if (apart)
        scatter_images(false, geometry_of(op), op, images, dy, NULL, dx);
    else if (op->kind == OP_MAX_POOL)
        pool_backward_images(true, geometry_of(op), op, images, dy, argmax, dx);
    else
        pool_backward_images(false, geometry_of(op), op, images, dy, NULL, dx);
}
