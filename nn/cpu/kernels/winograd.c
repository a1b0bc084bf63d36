/* The transforms of Winograd's F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity, with channels across the
 * vector. With matrices B, G and A: y = A'((G w G') * (B' x B))A, and dw = G'((A dy A') * (B' x B))G. */
#include "nn/cpu/kernels/vector.h"

INLINE int inputs_of(WinogradTransform transform) {
    return transform == TRANSFORM_WEIGHTS ? 3 : transform == TRANSFORM_OUTPUT_GRADIENT ? 4 : 6;
}

INLINE int outputs_of(WinogradTransform transform) {
    return transform == TRANSFORM_WEIGHT_GRADIENT ? 3 : transform == TRANSFORM_OUTPUT ? 4 : 6;
}

/* B' */
INLINE void spread_input(const Vector *x, Vector *y) {
    Vector even = x[4] - 4 * x[2], odd = x[3] - 4 * x[1], far_even = x[4] - x[2], far_odd = x[3] - x[1];
    y[0] = 4 * x[0] + (x[4] - 5 * x[2]);
    y[1] = even + odd;
    y[2] = even - odd;
    y[3] = far_even + 2 * far_odd;
    y[4] = far_even - 2 * far_odd;
    y[5] = 4 * x[1] + (x[5] - 5 * x[3]);
}

/* G */
INLINE void spread_weights(const Vector *x, Vector *y) {
    Vector even = (x[0] + x[2]) * (-1.f / 6), far_even = x[0] * (1.f / 24) + x[2] * (1.f / 6);
    y[0] = x[0] * 0.25f;
    y[1] = even - x[1] * (1.f / 6);
    y[2] = even + x[1] * (1.f / 6);
    y[3] = far_even + x[1] * (1.f / 12);
    y[4] = far_even - x[1] * (1.f / 12);
    y[5] = x[2];
}

/* A */
INLINE void spread_output_gradient(const Vector *x, Vector *y) {
    Vector even = x[0] + x[2], odd = x[1] + x[3], far_even = x[0] + 4 * x[2], far_odd = x[1] + 4 * x[3];
    y[0] = x[0];
    y[1] = even + odd;
    y[2] = even - odd;
    y[3] = far_even + 2 * far_odd;
    y[4] = far_even - 2 * far_odd;
    y[5] = x[3];
}

/* A' and G' */
INLINE void collect(WinogradTransform transform, const Vector *x, Vector *y) {
    Vector sum = x[1] + x[2], difference = x[1] - x[2], far_sum = x[3] + x[4], far_difference = x[3] - x[4];
    if (transform == TRANSFORM_OUTPUT) {
        y[0] = x[0] + sum + far_sum;
        y[1] = difference + 2 * far_difference;
        y[2] = sum + 4 * far_sum;
        y[3] = difference + 8 * far_difference + x[5];
    } else {
        y[0] = x[0] * 0.25f - sum * (1.f / 6) + far_sum * (1.f / 24);
        y[1] = far_difference * (1.f / 12) - difference * (1.f / 6);
        y[2] = (far_sum - sum) * (1.f / 6) + x[5];
    }
}

INLINE void along_axis(WinogradTransform transform, const Vector *x, Vector *y) {
    if (transform == TRANSFORM_INPUT)
        spread_input(x, y);
    else if (transform == TRANSFORM_WEIGHTS)
        spread_weights(x, y);
    else if (transform == TRANSFORM_OUTPUT_GRADIENT)
        spread_output_gradient(x, y);
    else
        collect(transform, x, y);
}

/* One vector of channels. `whole` says that the square has all its cells, and is a constant. */
INLINE void square_at(WinogradTransform transform, bool whole, Square square, float *points, ptrdiff_t point_stride,
                      ptrdiff_t at, size_t lanes) {
    const int inputs = inputs_of(transform), outputs = outputs_of(transform);
    const bool spreads = outputs == 6;
    Vector half[6][6], x[6], y[6];
    UNROLLED for (int j = 0; j < inputs; j++) {
        UNROLLED for (int i = 0; i < inputs; i++) {
            ptrdiff_t cell = square.start + i * square.row_stride + j * square.column_stride + at;
            if (!spreads)
                x[i] = load(points + (6 * i + j) * point_stride + at);
            else
                x[i] = whole || (square.rows >> i & square.columns >> j & 1) ? load(square.values + cell) : splat(0);
        }
        along_axis(transform, x, y);
        UNROLLED for (int i = 0; i < outputs; i++) half[i][j] = y[i];
    }
    UNROLLED for (int i = 0; i < outputs; i++) {
        along_axis(transform, half[i], y);
        UNROLLED for (int j = 0; j < outputs; j++) {
            if (spreads)
                store(points + (6 * i + j) * point_stride + at, y[j], LANES);
            else if (whole || (square.rows >> i & square.columns >> j & 1))
                store(square.values + square.start + i * square.row_stride + j * square.column_stride + at, y[j],
                      lanes);
        }
    }
}

INLINE void whole_square(WinogradTransform transform, Square square, float *points, ptrdiff_t point_stride,
                         size_t count) {
    const unsigned all = (1u << (outputs_of(transform) == 6 ? inputs_of(transform) : outputs_of(transform))) - 1;
    size_t at = 0;
    for (; (square.rows & square.columns & all) == all && at + LANES <= count; at += LANES)
        square_at(transform, true, square, points, point_stride, (ptrdiff_t)at, LANES);
    for (; at < count; at += LANES)
        square_at(transform, false, square, points, point_stride, (ptrdiff_t)at, count - at);
}

#define TRANSFORM(name, transform)                                                                \
    static void name(const Square *square, float *points, ptrdiff_t point_stride, size_t count) { \
        whole_square(transform, *square, points, point_stride, count);                            \
    }

TRANSFORM(input, TRANSFORM_INPUT)
TRANSFORM(weights, TRANSFORM_WEIGHTS)
TRANSFORM(output_gradient, TRANSFORM_OUTPUT_GRADIENT)
TRANSFORM(output, TRANSFORM_OUTPUT)
TRANSFORM(weight_gradient, TRANSFORM_WEIGHT_GRADIENT)

void KERNEL(winograd)(WinogradTransform transform, const Square *square, float *points, ptrdiff_t point_stride,
                      size_t count) {
    static void (*const functions[])(const Square *, float *, ptrdiff_t, size_t) = {input, weights, output_gradient,
                                                                                    output, weight_gradient};
    functions[transform](square, points, point_stride, count);
}
