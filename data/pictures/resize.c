/* Gives the bytes that Pillow's convert and then its resize with BILINEAR give. */
#include "data/pictures/picture.h"

#include "base/machine.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WEIGHT_BITS = 22 };

/* The input is `outer` blocks of `from` lines of `inner` bytes. Each block becomes `to` lines. */
typedef struct {
    size_t outer, from, to, inner;
} Axis;

/* A triangle that is as wide as two output pixels, or as two input pixels if those are larger. */
static size_t find_weights(Axis axis, size_t at, size_t *first, int32_t *weights) {
    double scale = (double)axis.from / (double)axis.to, reach = fmax(scale, 1), centre = ((double)at + 0.5) * scale,
           sum = 0;
    *first = (size_t)fmax(centre - reach + 0.5, 0);
    size_t count = (size_t)fmin(centre + reach + 0.5, (double)axis.from) - *first;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < count; i++) {
            double weight = fmax(1 - fabs(((double)(*first + i) + 0.5 - centre) / reach), 0);
            if (pass)
                weights[i] = (int32_t)lround(weight / sum * (1 << WEIGHT_BITS));
            else
                sum += weight;
        }
    return count;
}

typedef int32_t Lanes __attribute__((vector_size(16)));

static uint8_t rounded(int32_t sum) {
    sum = (sum + (1 << (WEIGHT_BITS - 1))) >> WEIGHT_BITS;
    return (uint8_t)(sum > 255 ? 255 : sum);
}

/* Pixels of RGB, each read as a word. So one more byte has to follow them. */
__attribute__((always_inline)) static inline void blend_pixels(const uint8_t *in, const int32_t *weights, size_t count,
                                                               uint8_t *out) {
    Lanes sums = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, in + 3 * i, sizeof word);
        sums += (((Lanes){0} + (int32_t)le32toh(word)) >> (Lanes){0, 8, 16, 24} & 255) * weights[i];
    }
    for (int channel = 0; channel < 3; channel++)
        out[channel] = rounded(sums[channel]);
}

__attribute__((always_inline)) static inline void blend_lines(const uint8_t *in, size_t inner, const int32_t *weights,
                                                              size_t count, uint8_t *out) {
    enum { PIECE = 32 };
    size_t at = 0;
    for (; at + PIECE <= inner; at += PIECE) {
        int32_t sums[PIECE] = {0};
        for (size_t line = 0; line < count; line++)
            for (size_t i = 0; i < PIECE; i++)
                sums[i] += weights[line] * in[line * inner + at + i];
        for (size_t i = 0; i < PIECE; i++)
            out[at + i] = rounded(sums[i]);
    }
    for (; at < inner; at++) {
        int32_t sum = 0;
        for (size_t line = 0; line < count; line++)
            sum += weights[line] * in[line * inner + at];
        out[at] = rounded(sum);
    }
}

/* The lines that make one of the output. */
typedef struct {
    size_t first, count;
    const int32_t *weights;
} Span;

ALSO_FOR_AVX2 static void resample(Axis axis, const uint8_t *in, uint8_t *out, Span *spans, int32_t *weights) {
    for (size_t at = 0; at < axis.to; weights += spans[at++].count) {
        spans[at].weights = weights;
        spans[at].count = find_weights(axis, at, &spans[at].first, weights);
    }
    for (size_t block = 0; block < axis.outer; block++)
        for (const Span *span = spans; span < spans + axis.to; span++, out += axis.inner) {
            const uint8_t *lines = in + (block * axis.from + span->first) * axis.inner;
            if (axis.inner == 3 && block + 1 < axis.outer)
                blend_pixels(lines, span->weights, span->count, out);
            else
                blend_lines(lines, axis.inner, span->weights, span->count, out);
        }
}

static void convert(const Picture *picture, uint8_t *out) {
    size_t count = (size_t)picture->shape.height * (size_t)picture->shape.width;
    const uint8_t *in = picture->pixels;
    for (size_t i = 0; i < count; i++)
        if (picture->shape.channels == 1)
            memset(out + 3 * i, in[i], 3);
        else
            out[i] = (uint8_t)((19595 * in[3 * i] + 38470 * in[3 * i + 1] + 7471 * in[3 * i + 2] + 0x8000) >> 16);
}

bool picture_fit(const Picture *picture, Shape shape, uint8_t *out, Error *error) {
    size_t height = (size_t)picture->shape.height, width = (size_t)picture->shape.width,
           channels = (size_t)shape.channels;
    if (shape_equal(picture->shape, shape)) {
        memcpy(out, picture->pixels, height * width * channels);
        return true;
    }
    bool converts = picture->shape.channels != shape.channels;
    uint8_t *converted = converts ? calloc(height * width, channels) : NULL,
            *narrow = calloc(height * (size_t)shape.width, channels);
    size_t sides = (size_t)shape.height + (size_t)shape.width;
    Span *spans = calloc(sides, sizeof *spans);
    int32_t *weights = calloc(2 * (height + width) + 3 * sides, sizeof *weights);
    bool ok = ((converted || !converts) && narrow && spans && weights) || fail_memory(error);
    if (ok && converts)
        convert(picture, converted);
    if (ok) {
        resample((Axis){height, width, (size_t)shape.width, channels}, converts ? converted : picture->pixels, narrow,
                 spans, weights);
        resample((Axis){1, height, (size_t)shape.height, (size_t)shape.width * channels}, narrow, out, spans, weights);
    }
    free(converted);
    free(narrow);
    free(spans);
    free(weights);
    return ok;
}
