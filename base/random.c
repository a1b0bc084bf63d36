#include "base/random.h"

#include "base/hash.h"

Random random_start(uint64_t seed, const char *purpose) {
    return (Random){.key = hash_text(hash_mix(0, seed), purpose)};
}

uint64_t random_bits(Random *random) {
    return hash_mix(random->key, ++random->counter * 0x9e3779b97f4a7c15u);
}

double random_uniform(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

uint64_t random_below(Random *random, uint64_t count) {
    return random_bits(random) % count;
}

void random_shuffle(Random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        size_t pick = random_below(random, left);
        uint32_t item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}
