/* One vector type for the instruction set that this file is compiled for. The build defines ISA, its name. */
#pragma once

#include "nn/cpu/kernels.h"

#include <math.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#else
#define LANES 4
#endif

#define PASTE(name, isa) name##_##isa
#define WITH_ISA(name, isa) PASTE(name, isa)
#define KERNEL(name) WITH_ISA(name, ISA)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float Vector __attribute__((vector_size(LANES * 4)));
typedef int32_t Integers __attribute__((vector_size(LANES * 4)));
typedef uint32_t Bits __attribute__((vector_size(LANES * 4)));
typedef float Unaligned __attribute__((vector_size(LANES * 4), aligned(4)));

INLINE Vector splat(float value) {
    return value - (Vector){0};
}

INLINE Vector load(const float *from) {
    return *(const Unaligned *)from;
}

INLINE Integers lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Integers lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

/* Stores the first `lanes` lanes, or all if that is more. */
INLINE void store(float *to, Vector value, size_t lanes) {
    if (lanes >= LANES) {
        *(Unaligned *)to = value;
        return;
    }
#if LANES == 16
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << lanes) - 1), value);
#elif LANES == 8
    /* AMD's processors take dozens of cycles over AVX2's masked store. */
    __m128 rest = _mm256_castps256_ps128(value);
    if (lanes & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(value, 1);
    }
    if (lanes & 2) {
        _mm_storeu_si64(to + (lanes & 4), (__m128i)rest);
        rest = _mm_movehl_ps(rest, rest);
    }
    if (lanes & 1)
        to[lanes - 1] = rest[0];
#else
    for (size_t i = 0; i < lanes; i++)
        to[i] = value[i];
#endif
}

/* Lane by lane: a > b ? yes : no. */
INLINE Vector if_above(Vector a, Vector b, Vector yes, Vector no) {
#if LANES == 16
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), no, yes);
#else
    Integers above = a > b;
    return (Vector)((above & (Integers)yes) | (~above & (Integers)no));
#endif
}

/* Both give `b` if either is NaN. */
INLINE Vector larger(Vector a, Vector b) {
#if LANES == 16
    return _mm512_max_ps(a, b);
#elif LANES == 8
    return _mm256_max_ps(a, b);
#else
    return if_above(a, b, a, b);
#endif
}

INLINE Vector smaller(Vector a, Vector b) {
#if LANES == 16
    return _mm512_min_ps(a, b);
#elif LANES == 8
    return _mm256_min_ps(a, b);
#else
    return if_above(b, a, a, b);
#endif
}

INLINE Vector square_root(Vector x) {
#if LANES == 16
    return _mm512_sqrt_ps(x);
#elif LANES == 8
    return _mm256_sqrt_ps(x);
#else
    return (Vector){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
#endif
}

void KERNEL(product)(const Patch *patch, const Operands *operands);
void KERNEL(depthwise)(const Strips *strips, const float *x, const float *weights, float *y);
void KERNEL(depthwise_weights)(const Strips *strips, const float *x, const float *dy, float *gradient);
void KERNEL(paired_product)(const Patch *patch, const Operands *operands);
void KERNEL(pair)(const float *low, const float *high, float *words, size_t count);
void KERNEL(transpose)(const float *from, size_t from_stride, float *to, size_t to_stride, size_t rows, size_t columns);
void KERNEL(winograd)(WinogradTransform transform, const Square *square, float *points, ptrdiff_t point_stride,
                      size_t count);
void KERNEL(line)(LineKind kind, bool collects, const Line *line, float *points, ptrdiff_t point_stride, size_t count);
void KERNEL(pointwise)(const Pointwise *op, const float *x, const float *other, float *y);
void KERNEL(pointwise_backward)(const Pointwise *op, const float *x, const float *y, float *gradient, Sums sums);
void KERNEL(deviation_sums)(size_t count, size_t period, const float *x, Sums sums);
void KERNEL(norm_backward)(size_t count, size_t period, float *const factors[4], const float *gradient, const float *x,
                           float *out);
void KERNEL(exponentials)(const float *x, float less, float *y, size_t count);
void KERNEL(pool)(const Op *op, int images, const float *x, float *y, float *argmax);
void KERNEL(pool_backward)(const Op *op, int images, const float *dy, const float *argmax, float *dx);
void KERNEL(gather)(const Gather *gather, uint32_t row, Jitter jitter, float *image);
void KERNEL(distort)(const Gather *gather, uint32_t row, const Distortion *distortion, float *image);
void KERNEL(mix)(float *image, const float *other, float share, size_t count);
void KERNEL(add)(float *sum, const float *term, size_t count);
void KERNEL(adamw)(Step step, size_t count, const float *gradient, float *first, float *second, float *weights);
void KERNEL(nesterov)(Step step, size_t count, const float *gradient, float *moment, float *direction, float *weights);
void KERNEL(to_bf16)(const float *from, uint16_t *to, size_t count);
