/* Seeded random numbers. Resuming a run replays them, so a stream never changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key, counter;
} Random;

/* Streams of one seed with different purposes are independent. */
Random random_start(uint64_t seed, const char *purpose);
uint64_t random_bits(Random *random);
/* In [0, 1). */
double random_uniform(Random *random);
/* In [0, count), for count > 0. */
uint64_t random_below(Random *random, uint64_t count);
void random_shuffle(Random *random, uint32_t *items, size_t count);
