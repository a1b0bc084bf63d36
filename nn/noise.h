/* Dropout and augmentation are functions of a step and a position, so every back end draws the same. */
#pragma once

#include "base/strengths.h"
#include "nn/step.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define ON_ANY_DEVICE static inline __host__ __device__
#else
#define ON_ANY_DEVICE static inline
#endif

/* A macro, so that it serves vectors too. It scrambles `x`, which starts as the position. */
#define NOISE_SCRAMBLE(x, key)                 \
    do {                                       \
        (x) = (x)*0x9e3779b1u ^ (key);         \
        (x) = ((x) ^ (x) >> 16) * 0x85ebca6bu; \
        (x) = ((x) ^ (x) >> 13) * 0xc2b2ae35u; \
    } while (0)

/* 24 random bits. */
ON_ANY_DEVICE uint32_t noise_at(uint32_t key, uint32_t position) {
    NOISE_SCRAMBLE(position, key);
    return position >> 8;
}

/* Dropout keeps element i of the batch's tensor if noise_at(dropout_key(...), i) >= dropout_threshold(rate). */
ON_ANY_DEVICE uint32_t dropout_key(uint32_t step_key, int op_index) {
    uint32_t key = (uint32_t)op_index + 1;
    NOISE_SCRAMBLE(key, ~step_key);
    return key;
}

ON_ANY_DEVICE uint32_t dropout_threshold(double rate) {
    return (uint32_t)(rate * 16777216.0);
}

/* Output pixel (y, x) shows pixel (reflect(y + down), reflect(x + right)) of the picture, which is flipped first. */
typedef struct {
    bool flip;
    int down, right;
} Jitter;

typedef struct {
    bool flip;
    bool cycles;          /* an example's changes follow from its row and the epoch, and not from chance */
    int shift_h, shift_w; /* each less than its axis */
    Strengths strengths;
} JitterRange;

/* 24 bits for one of an example's three choices. From epoch to epoch a cycle goes on by half a turn for the flip, and
 * for the shifts by the two fractions of the R2 sequence (Roberts, 2018), which covers a square evenly. */
ON_ANY_DEVICE uint32_t jitter_draw(JitterRange how, const Step *step, int place_in_batch, uint32_t row,
                                   uint32_t choice) {
    uint32_t turn = choice == 0 ? 0x800000 : choice == 1 ? 0xc13fa9 : 0x91e10d;
    return how.cycles ? (noise_at(turn, row) + turn * step->epoch) & 0xffffff
                      : noise_at(step->key, 3 * (uint32_t)place_in_batch + choice);
}

ON_ANY_DEVICE int shift_of(uint32_t draw, int most) {
    return (int)((uint64_t)draw * (uint32_t)(2 * most + 1) >> 24) - most;
}

ON_ANY_DEVICE Jitter jitter_at(JitterRange how, const Step *step, int place_in_batch, uint32_t row) {
    Jitter jitter;
    jitter.flip = how.flip && jitter_draw(how, step, place_in_batch, row, 0) >> 23;
    jitter.down = shift_of(jitter_draw(how, step, place_in_batch, row, 1), how.shift_h);
    jitter.right = shift_of(jitter_draw(how, step, place_in_batch, row, 2), how.shift_w);
    return jitter;
}

ON_ANY_DEVICE int reflect(int index, int size) {
    return index < 0 ? -index : index >= size ? 2 * (size - 1) - index : index;
}

ON_ANY_DEVICE int jitter_column(Jitter jitter, int x, int width) {
    int column = reflect(x + jitter.right, width);
    return jitter.flip ? width - 1 - column : column;
}
