/* Augmentation beyond flips and shifts, as a description that both back ends and the reference carry out.
 *
 * A value of a changed example is read between the example's own (`crop`, `warp`, a picture's `turn`), blended with its
 * neighbours in a triple of channels (a sensor's `turn`, `colour`), standardized, and shaded (`gain`, `colour`,
 * `noise`, `cutout`). With `mix`, two changed examples of the batch then become one, and their targets count by their
 * shares. */
#pragma once

#include "base/shape.h"
#include "nn/noise.h"

#include <math.h>
#include <stddef.h>

enum { WARP_KNOTS = 5, TRIPLE = 3 };

/* An example as the data set has it: bytes, or else floats. */
typedef struct {
    const uint8_t *bytes;
    const float *floats;
    const float *mean, *scale;
    Shape shape;
} Original;

typedef struct {
    Jitter jitter;
    bool resamples, blends;
    float along[3], down[3]; /* the place that pixel (y, x) shows: [0] * x + [1] * y + [2] */
    float knots[WARP_KNOTS]; /* what the warp adds to `along`, at even distances */
    float blend[TRIPLE][TRIPLE];
    float gain, offset, noise;
    uint32_t key;
    int top, bottom, left, right; /* of what is cut out */
} Distortion;

/* An example's partner, and the partner's share. */
typedef struct {
    int place;
    float share;
} Mixing;

ON_ANY_DEVICE bool strengths_distort(Strengths s) {
    return s.warp + s.crop + s.turn + s.gain + s.colour + s.noise + s.cutout > 0;
}

ON_ANY_DEVICE uint32_t example_key(const Step *step, int place_in_batch) {
    return dropout_key(step->key, -2 - place_in_batch);
}

/* From -1 to 1. */
ON_ANY_DEVICE float draw_even(uint32_t key, uint32_t position) {
    return (float)(int32_t)noise_at(key, position) / 8388608.0f - 1;
}

/* Close to normal, and within three deviations. */
ON_ANY_DEVICE float draw_normal(uint32_t key, uint32_t position) {
    uint32_t bits = noise_at(key, position);
    return ((float)(int32_t)((bits & 255) + (bits >> 8 & 255) + (bits >> 16)) - 382.5f) / 128;
}

/* Which of an example's draws serves what. Those of its noise follow. */
enum {
    DRAW_MIX = 0,
    DRAW_CROP = 2,
    DRAW_TURN = 5,
    DRAW_SHADE = 9,
    DRAW_CUTOUT = 12,
    DRAW_KNOTS = 14,
    DRAW_NOISE = DRAW_KNOTS + WARP_KNOTS
};

/* The batch is shuffled, so any partner is as good as another. */
ON_ANY_DEVICE Mixing mixing_at(JitterRange how, const Step *step, int place_in_batch, int batch) {
    uint32_t key = example_key(step, place_in_batch);
    Mixing mixing = {(place_in_batch + 1) % batch, 0};
    if (how.strengths.mix > 0 && (draw_even(key, DRAW_MIX) + 1) / 2 < (float)how.strengths.mix)
        mixing.share = (draw_even(key, DRAW_MIX + 1) + 1) / 4;
    return mixing;
}

/* A crop zooms in or out around a place that keeps the smaller of the two frames within the larger. */
ON_ANY_DEVICE void distortion_place(Distortion *d, Strengths s, Shape shape, float angle) {
    float zoom = expf((float)s.crop * draw_even(d->key, DRAW_CROP)), room = fabsf(1 - zoom);
    float half_w = (float)(shape.width - 1) / 2, half_h = (float)(shape.height - 1) / 2;
    float cosine = zoom * cosf(angle), sine = zoom * sinf(angle), side = d->jitter.flip ? -1.0f : 1.0f;
    float right = (float)d->jitter.right + room * half_w * draw_even(d->key, DRAW_CROP + 1);
    float down = (float)d->jitter.down + room * half_h * draw_even(d->key, DRAW_CROP + 2);
    d->along[0] = side * cosine;
    d->along[1] = -side * sine;
    d->along[2] = half_w + side * (right - cosine * half_w + sine * half_h);
    d->down[0] = sine;
    d->down[1] = cosine;
    d->down[2] = half_h + down - sine * half_w - cosine * half_h;
    for (int i = 0; i < WARP_KNOTS; i++)
        d->knots[i] = (float)s.warp * (float)shape.width * draw_normal(d->key, (uint32_t)(DRAW_KNOTS + i));
}

/* Rodrigues' formula, about any axis. */
ON_ANY_DEVICE void distortion_turn_sensor(Distortion *d, float angle) {
    float axis[TRIPLE], length = 0, cosine = cosf(angle), sine = sinf(angle);
    for (int i = 0; i < TRIPLE; i++) {
        axis[i] = draw_normal(d->key, (uint32_t)(DRAW_TURN + 1 + i));
        length += axis[i] * axis[i];
    }
    length = sqrtf(length);
    for (int i = 0; i < TRIPLE; i++)
        for (int j = 0; j < TRIPLE; j++)
            d->blend[i][j] = (1 - cosine) * axis[i] * axis[j] / (length * length) +
                             (i == j ? cosine : (j == (i + 1) % TRIPLE ? -sine : sine) * axis[TRIPLE - i - j] / length);
}

ON_ANY_DEVICE void distortion_saturate(Distortion *d, float saturation) {
    for (int i = 0; i < TRIPLE; i++)
        for (int j = 0; j < TRIPLE; j++)
            d->blend[i][j] = (1 - saturation) / TRIPLE + (i == j ? saturation : 0);
}

/* Its middle is anywhere, so it may reach past the edge. */
ON_ANY_DEVICE void cutout_span(float draw, double share, int size, int *first, int *end) {
    int length = (int)((float)share * (float)size + 0.5f);
    *first = size == 1 ? 0 : (int)((draw + 1) / 2 * (float)size) - length / 2;
    *end = size == 1 ? share > 0 : *first + length;
}

ON_ANY_DEVICE Distortion distortion_at(JitterRange how, const Step *step, int place_in_batch, uint32_t row,
                                       Shape shape) {
    Strengths s = how.strengths;
    Distortion d;
    d.jitter = jitter_at(how, step, place_in_batch, row);
    d.key = example_key(step, place_in_batch);
    bool is_picture = shape.height > 1, turns_sensor = !is_picture && s.turn > 0;
    float angle = (float)s.turn * (3.14159265f / 180) * draw_even(d.key, DRAW_TURN), colour = (float)s.colour;
    d.resamples = s.warp > 0 || s.crop > 0 || (is_picture && s.turn > 0);
    d.blends = shape.channels % TRIPLE == 0 && !shape.flat && (turns_sensor || (is_picture && s.colour > 0));
    distortion_place(&d, s, shape, is_picture ? angle : 0);
    if (turns_sensor)
        distortion_turn_sensor(&d, angle);
    else
        distortion_saturate(&d, expf(colour * draw_even(d.key, DRAW_SHADE)));
    d.gain = expf(((float)s.gain + colour) * draw_even(d.key, DRAW_SHADE + 1));
    d.offset = colour * draw_even(d.key, DRAW_SHADE + 2);
    d.noise = (float)s.noise;
    cutout_span(draw_even(d.key, DRAW_CUTOUT), shape.flat ? 0 : s.cutout, shape.height, &d.top, &d.bottom);
    cutout_span(draw_even(d.key, DRAW_CUTOUT + 1), s.cutout, shape.width, &d.left, &d.right);
    return d;
}

/* Mirrored at the ends of the axis. */
ON_ANY_DEVICE float place_within(float place, int size) {
    float last = (float)(size - 1), inside = last - fabsf(last - fabsf(place));
    return inside > 0 ? inside : 0;
}

/* These two give the place that (y, x) shows, which may lie outside the example. */
ON_ANY_DEVICE float distortion_along(const Distortion *d, float y, float x, int width) {
    float place = d->along[0] * x + d->along[1] * y + d->along[2];
    float knot = x * ((float)(WARP_KNOTS - 1) / (float)(width > 1 ? width - 1 : 1));
    for (int i = 0; i < WARP_KNOTS; i++) {
        float nearness = 1 - fabsf(knot - (float)i);
        place += (nearness > 0 ? nearness : 0) * d->knots[i];
    }
    return place;
}

ON_ANY_DEVICE float distortion_down(const Distortion *d, float y, float x) {
    return d->down[0] * x + d->down[1] * y + d->down[2];
}

ON_ANY_DEVICE float distortion_column(const Distortion *d, int y, int x, int width) {
    return place_within(distortion_along(d, (float)y, (float)x, width), width);
}

ON_ANY_DEVICE float distortion_row(const Distortion *d, int y, int x, int height) {
    return place_within(distortion_down(d, (float)y, (float)x), height);
}

ON_ANY_DEVICE float original_at(Original from, int y, int x, int channel) {
    int at = (y * from.shape.width + x) * from.shape.channels + channel;
    return from.bytes ? (float)from.bytes[at] : from.floats[at];
}

ON_ANY_DEVICE float original_along(Original from, int y, float column, int channel) {
    int x = (int)column;
    float value = original_at(from, y, x, channel);
    return value + (column - (float)x) * (original_at(from, y, x + (x + 1 < from.shape.width), channel) - value);
}

ON_ANY_DEVICE float original_between(Original from, float row, float column, int channel) {
    int y = (int)row;
    float value = original_along(from, y, column, channel);
    return value + (row - (float)y) * (original_along(from, y + (y + 1 < from.shape.height), column, channel) - value);
}

ON_ANY_DEVICE float distortion_read(const Distortion *d, Original from, int y, int x, int channel) {
    Shape shape = from.shape;
    return d->resamples ? original_between(from, distortion_row(d, y, x, shape.height),
                                           distortion_column(d, y, x, shape.width), channel)
                        : original_at(from, reflect(y + d->jitter.down, shape.height),
                                      jitter_column(d->jitter, x, shape.width), channel);
}

ON_ANY_DEVICE float distortion_blend(const Distortion *d, int member, float first, float second, float third) {
    return d->blend[member][0] * first + d->blend[member][1] * second + d->blend[member][2] * third;
}

/* Of the standardized value with this index in the example. */
ON_ANY_DEVICE float distortion_shade(const Distortion *d, float value, int index) {
    return value * d->gain + d->offset + d->noise * draw_normal(d->key, (uint32_t)(DRAW_NOISE + index));
}

/* All of it, for one value. */
ON_ANY_DEVICE float distorted_value(const Distortion *d, Original from, int y, int x, int channel) {
    if (y >= d->top && y < d->bottom && x >= d->left && x < d->right)
        return 0;
    int member = channel % TRIPLE, first = channel - member;
    float value = d->blends ? distortion_blend(d, member, distortion_read(d, from, y, x, first),
                                               distortion_read(d, from, y, x, first + 1),
                                               distortion_read(d, from, y, x, first + 2))
                            : distortion_read(d, from, y, x, channel);
    return distortion_shade(d, (value - from.mean[channel]) * from.scale[channel],
                            (y * from.shape.width + x) * from.shape.channels + channel);
}
