/* Dropout and augmentation are functions of a step's key and a position, so every back end draws the same. */
#pragma once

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

ON_ANY_DEVICE Jitter jitter_at(uint32_t step_key, int place_in_batch, bool flip, int shift_h, int shift_w) {
    uint32_t position = 3 * (uint32_t)place_in_batch;
    Jitter jitter;
    jitter.flip = flip && noise_at(step_key, position) >> 23;
    jitter.down = (int)((uint64_t)noise_at(step_key, position + 1) * (uint32_t)(2 * shift_h + 1) >> 24) - shift_h;
    jitter.right = (int)((uint64_t)noise_at(step_key, position + 2) * (uint32_t)(2 * shift_w + 1) >> 24) - shift_w;
    return jitter;
}

ON_ANY_DEVICE int reflect(int index, int size) {
    return index < 0 ? -index : index >= size ? 2 * (size - 1) - index : index;
}

ON_ANY_DEVICE int jitter_column(Jitter jitter, int x, int width) {
    int column = reflect(x + jitter.right, width);
    return jitter.flip ? width - 1 - column : column;
}
