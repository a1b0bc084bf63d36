/* Which examples belong together, as disjoint sets. A set's root is its first example. */
#pragma once

#include "data/dataset.h"

typedef struct {
    uint32_t *parents;
    size_t count;
} Links;

/* Each example starts alone. These are false if memory runs out. */
bool links_start(Links *links, size_t count);
bool links_join_keys(Links *links, const uint64_t *keys);
uint32_t links_root(const Links *links, uint32_t row);
void links_join(Links *links, uint32_t a, uint32_t b);
void links_join_all(Links *links, const Links *others);
/* How many examples are linked to an earlier one. */
size_t links_count(const Links *links);
/* Unlinks the sets that are a large part of a class: their examples are just alike, and could not be held out. */
bool links_dissolve_large(Links *links, const Dataset *examples);
void links_free(Links *links);

/* For each key, the position of the first one that is equal. The caller frees them. */
uint32_t *first_occurrences(const uint64_t *keys, size_t count);
