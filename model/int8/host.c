#include "model/int8/host.h"

#include <stdlib.h>

enum { LANES = 8, BLOCK_PIXELS = 4, BLOCK_VECTORS = 2, LINE_BYTES = 64 };

static int64_t rounded_up(int64_t count, int64_t unit) {
    return (count + unit - 1) / unit * unit;
}

bool host_runs(const ChipStep *planned) {
    return planned->op && op_type(planned->op)->family == FAMILY_PRODUCT && planned->kernel != KERNEL_SCORES;
}

/* A product first copies its input to int16, with its padding and an even count of channels. */
static Shape widened_shape(const Op *op) {
    Window w = op->window;
    Shape in = op->kind == OP_DENSE ? flat_shape((int)shape_size(op->in)) : op->in;
    return (Shape){.height = (op->out.height - 1) * w.stride_h + w.kernel_h,
                   .width = (op->out.width - 1) * w.stride_w + w.kernel_w,
                   .channels = (int)rounded_up(in.channels, 2)};
}

void host_plan(ChipPlan *plan) {
    int64_t scratch_bytes = 0;
    for (const ChipStep *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (host_runs(step) && 2 * shape_size(widened_shape(step->op)) > scratch_bytes)
            scratch_bytes = 2 * shape_size(widened_shape(step->op));
    plan->arena_bytes = rounded_up(scratch_bytes, LINE_BYTES) + LINE_BYTES;
    for (int i = 0; i < plan->step_count; i++) {
        ChipStep *step = &plan->steps[i];
        step->runner = step->lead = i;
        step->fused = step->turn_rows = step->held_rows = 0;
        step->pool_h = step->pool_w = 1;
        step->looks_up = false;
        step->out = step->op ? step->op->out : step->out;
        step->scratch = 0;
        step->offset = plan->arena_bytes;
        plan->arena_bytes += rounded_up(shape_size(step->out), LINE_BYTES) + LINE_BYTES;
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 static __attribute__((target("avx2")))
#define INLINE_AVX2 WITH_AVX2 inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

typedef struct {
    const int16_t *values;
    ptrdiff_t pixel, row; /* in values */
} Widened;

WITH_AVX2 Widened widen(const Operation *step, int8_t *arena) {
    ptrdiff_t channels = step->in_channels, pixel = rounded_up(channels, 2),
              width = (ptrdiff_t)(step->out_width - 1) * step->stride_w + step->kernel_w,
              height = (ptrdiff_t)(step->out_pixels / step->out_width - 1) * step->stride_h + step->kernel_h,
              copied = width - step->pad_left < step->in_width ? width - step->pad_left : step->in_width;
    ptrdiff_t run = pixel == channels ? copied * channels : channels;
    int16_t *all = (int16_t *)(void *)(arena + step->scratch), zero = (int16_t)step->in_zero;
    for (ptrdiff_t y = 0; y < height; y++) {
        int16_t *restrict to = all + y * width * pixel;
        bool inside = y >= step->pad_top && y - step->pad_top < step->in_height;
        for (ptrdiff_t i = 0; (!inside || copied < width) && i < width * pixel; i++)
            to[i] = zero;
        for (ptrdiff_t x = 0; inside && x < copied; x += run / channels) {
            const int8_t *restrict from = arena + step->input + ((y - step->pad_top) * step->in_width + x) * channels;
            for (ptrdiff_t i = 0; i < run; i++)
                to[(x + step->pad_left) * pixel + i] = (int16_t)from[i];
        }
    }
    return (Widened){all, pixel, width * pixel};
}

INLINE_AVX2 __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

/* As `rescale`. It stores eight bytes, however many channels are left. */
INLINE_AVX2 void finish(__m256i sums, __m256i multipliers, __m256i zero, int8_t *out) {
    __m256i half = _mm256_set1_epi64x(0x80000000), even = _mm256_mul_epi32(sums, multipliers),
            odd = _mm256_mul_epi32(_mm256_srli_epi64(sums, 32), _mm256_srli_epi64(multipliers, 32));
    __m256i values = _mm256_add_epi32(zero, _mm256_blend_epi32(_mm256_srli_epi64(_mm256_add_epi64(even, half), 32),
                                                               _mm256_add_epi64(odd, half), 0xaa));
    __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
    _mm_storel_epi64((void *)out, _mm_packs_epi16(shorts, shorts));
}

/* Some pixels by some vectors of channels. The three arguments after `step` are constants. */
INLINE_AVX2 void block(const Operation *step, bool depthwise, int pixels, int vectors, Widened x,
                       const int16_t *const *windows, ptrdiff_t channel, int8_t *out) {
    const ptrdiff_t padded = rounded_up(step->out_channels, LANES), span = step->kernel_w * x.pixel,
                    depth_step = depthwise ? x.pixel : 2, channels = step->out_channels;
    const int32_t *weights = (const int32_t *)(const void *)step->weights + channel, *table = step->table + channel;
    __m256i sums[BLOCK_PIXELS][BLOCK_VECTORS], zero = _mm256_set1_epi32(step->out_zero);
    UNROLLED for (int p = 0; p < pixels; p++) {
        UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) sums[p][v] = load(table + v * LANES);
    }
    for (ptrdiff_t row = 0; row < step->kernel_h * x.row; row += x.row)
        for (ptrdiff_t at = row; at < row + span; at += depth_step, weights += padded) {
            UNROLLED for (int p = 0; p < pixels; p++) {
                UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) {
                    const void *from = windows[p] + at + (depthwise ? channel + v * LANES : 0);
                    __m256i values = depthwise ? _mm256_cvtepi16_epi32(_mm_loadu_si128(from))
                                               : _mm256_broadcastd_epi32(_mm_loadu_si32(from));
                    sums[p][v] = _mm256_add_epi32(sums[p][v], _mm256_madd_epi16(values, load(weights + v * LANES)));
                }
            }
        }
    UNROLLED for (ptrdiff_t p = 0; p < pixels; p++) {
        UNROLLED for (ptrdiff_t v = 0; v < vectors; v++)
            finish(sums[p][v], load(table + padded + v * LANES), zero, out + p * channels + channel + v * LANES);
    }
}

/* From the last channels to the first, so that what a pixel writes too much is overwritten. */
INLINE_AVX2 void run_pixels(const Operation *step, bool depthwise, int pixels, Widened x, int first, int8_t *out) {
    const int16_t *windows[BLOCK_PIXELS];
    UNROLLED for (int p = 0; p < pixels; p++) windows[p] =
        x.values + (ptrdiff_t)((first + p) / step->out_width) * step->stride_h * x.row +
        (ptrdiff_t)((first + p) % step->out_width) * step->stride_w * x.pixel;
    const ptrdiff_t both = (ptrdiff_t)BLOCK_VECTORS * LANES;
    ptrdiff_t end = rounded_up(step->out_channels, LANES);
    if (end % both)
        block(step, depthwise, pixels, 1, x, windows, end -= LANES, out);
    while (end)
        block(step, depthwise, pixels, BLOCK_VECTORS, x, windows, end -= both, out);
}

INLINE_AVX2 void run_product(const Operation *step, bool depthwise, int8_t *arena) {
    Widened x = widen(step, arena);
    int first = 0;
    int8_t *out = arena + step->output;
    for (; first + BLOCK_PIXELS <= step->out_pixels; first += BLOCK_PIXELS)
        run_pixels(step, depthwise, BLOCK_PIXELS, x, first, out + (ptrdiff_t)first * step->out_channels);
    for (; first < step->out_pixels; first++)
        run_pixels(step, depthwise, 1, x, first, out + (ptrdiff_t)first * step->out_channels);
}

WITH_AVX2 void run_full(const Operation *step, int8_t *arena, const Portion *whole) {
    (void)whole;
    run_product(step, false, arena);
}

WITH_AVX2 void run_depthwise(const Operation *step, int8_t *arena, const Portion *whole) {
    (void)whole;
    run_product(step, true, arena);
}

Layout host_layout(void) {
    return __builtin_cpu_supports("avx2") ? LAYOUT_HOST : LAYOUT_PLAIN;
}
#else
static RunStep *const run_full = NULL, *const run_depthwise = NULL;

Layout host_layout(void) {
    return LAYOUT_PLAIN;
}
#endif

/* A word holds a channel's weights for two neighbouring inputs, or for one tap and a zero. The words of all channels
 * follow one another. The table has the biases and then the multipliers. */
bool host_pack(const ChipStep *planned, const QuantizedStep *numbers, Operation *step) {
    const Op *op = planned->op;
    bool depthwise = op->kind == OP_DEPTHWISE;
    int64_t count = op->weights.count / op->out.channels, padded = rounded_up(op->out.channels, LANES),
            taps = (int64_t)op->window.kernel_h * op->window.kernel_w, depth = count / taps,
            even = rounded_up(depth, 2);
    int16_t *weights = calloc((size_t)(taps * even * padded), sizeof *weights);
    int32_t *table = calloc(2 * (size_t)padded, sizeof *table);
    step->weights = (const int8_t *)weights;
    step->table = table;
    step->in_zero = (int8_t)numbers->in.zero;
    step->out_zero = (int8_t)numbers->out.zero;
    step->run = depthwise ? run_depthwise : run_full;
    if (op->kind == OP_DENSE) {
        step->in_height = step->in_width = 1;
        step->in_channels = (int32_t)depth;
    }
    for (int64_t c = 0; weights && table && c < op->out.channels; c++) {
        for (int64_t k = 0; k < count; k++) {
            int64_t place = k / depth * even + k % depth;
            weights[(place / 2 * padded + c) * 2 + place % 2] = (int16_t)numbers->weights[c * count + k];
        }
        ChannelNumbers channel = channel_numbers(numbers, c, count);
        table[c] = channel.bias;
        table[padded + c] = channel.multiplier;
    }
    return weights && table;
}
