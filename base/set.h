/* A set of hashes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    uint64_t *slots;
    size_t count, capacity;
} HashSet;

bool set_has(const HashSet *set, uint64_t hash);
/* False if memory runs out. */
bool set_add(HashSet *set, uint64_t hash);
void set_free(HashSet *set);
