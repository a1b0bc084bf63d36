#include "data/splits/links.h"

#include "base/hash.h"

#include <stdlib.h>

/* A set is large with over a third of its class, so that there is one for each split. */
enum { PARTS_OF_A_CLASS = 3, LEAST_LARGE_SET = 8 };

uint32_t *first_occurrences(const uint64_t *keys, size_t count) {
    size_t capacity = 16;
    while (capacity < 2 * count)
        capacity *= 2;
    uint32_t *slots = calloc(capacity, sizeof *slots), *firsts = slots ? calloc(count + 1, sizeof *firsts) : NULL;
    for (size_t i = 0; firsts && i < count; i++) {
        size_t at = hash_mix(0, keys[i]) & (capacity - 1);
        while (slots[at] && keys[slots[at] - 1] != keys[i])
            at = (at + 1) & (capacity - 1);
        slots[at] = slots[at] ? slots[at] : (uint32_t)i + 1;
        firsts[i] = slots[at] - 1;
    }
    free(slots);
    return firsts;
}

bool links_start(Links *links, size_t count) {
    *links = (Links){.parents = calloc(count + 1, sizeof(uint32_t)), .count = count};
    for (uint32_t row = 0; links->parents && row < count; row++)
        links->parents[row] = row;
    return links->parents != NULL;
}

uint32_t links_root(const Links *links, uint32_t row) {
    uint32_t *parents = links->parents;
    while (parents[row] != row)
        row = parents[row] = parents[parents[row]];
    return row;
}

void links_join(Links *links, uint32_t a, uint32_t b) {
    a = links_root(links, a);
    b = links_root(links, b);
    links->parents[a > b ? a : b] = a < b ? a : b;
}

void links_join_all(Links *links, const Links *others) {
    for (uint32_t row = 0; row < others->count; row++)
        links_join(links, row, others->parents[row]);
}

bool links_join_keys(Links *links, const uint64_t *keys) {
    Links equal = {.parents = first_occurrences(keys, links->count), .count = links->count};
    bool ok = equal.parents != NULL;
    if (ok)
        links_join_all(links, &equal);
    links_free(&equal);
    return ok;
}

size_t links_count(const Links *links) {
    size_t count = 0;
    for (uint32_t row = 0; row < links->count; row++)
        count += links->parents[row] != row;
    return count;
}

bool links_dissolve_large(Links *links, const Dataset *examples) {
    uint32_t *sizes = calloc(links->count + (size_t)examples->stratum_count, sizeof *sizes);
    if (!sizes)
        return false;
    uint32_t *class_sizes = sizes + links->count;
    for (uint32_t row = 0; row < links->count; row++) {
        uint32_t root = links->parents[row] = links_root(links, row);
        class_sizes[examples->strata[row]]++;
        sizes[root] += examples->strata[row] == examples->strata[root];
    }
    for (uint32_t row = 0; row < links->count; row++) {
        uint32_t root = links->parents[row];
        if (sizes[root] >= LEAST_LARGE_SET && PARTS_OF_A_CLASS * sizes[root] > class_sizes[examples->strata[root]])
            links->parents[row] = row;
    }
    free(sizes);
    return true;
}

void links_free(Links *links) {
    free(links->parents);
    *links = (Links){0};
}
