#include "base/set.h"

#include <stdlib.h>

/* An empty slot holds 0, so the hashes 0 and 1 count as one. */
static uint64_t stored(uint64_t hash) {
    return hash ? hash : 1;
}

static uint64_t *slot_of(const HashSet *set, uint64_t hash) {
    size_t at = stored(hash) & (set->capacity - 1);
    while (set->slots[at] && set->slots[at] != stored(hash))
        at = (at + 1) & (set->capacity - 1);
    return &set->slots[at];
}

bool set_has(const HashSet *set, uint64_t hash) {
    return set->count && *slot_of(set, hash);
}

static bool grow(HashSet *set) {
    HashSet larger = {.count = set->count, .capacity = set->capacity ? 2 * set->capacity : 256};
    larger.slots = calloc(larger.capacity, sizeof(uint64_t));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            *slot_of(&larger, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
    return true;
}

bool set_add(HashSet *set, uint64_t hash) {
    if (2 * set->count >= set->capacity && !grow(set))
        return false;
    uint64_t *slot = slot_of(set, hash);
    set->count += !*slot;
    *slot = stored(hash);
    return true;
}

void set_free(HashSet *set) {
    free(set->slots);
    *set = (HashSet){0};
}
