/* Gives each candidate one trial number, so that none is trained twice. */
#pragma once

#include "oracle/master/queue.h"

typedef struct {
    int64_t number; /* from 1; 0 in a gap */
    uint64_t hash;
    Work *work;    /* its first training, while that is queued or in hand */
    bool proposed; /* since this process started */
} CacheEntry;

/* Starts zeroed. Pointers to entries last until the next cache_add. */
typedef struct {
    CacheEntry *entries; /* trial n is at n - 1 */
    size_t end, capacity, count, first_gap;
    uint32_t *buckets;
    size_t bucket_count;
} Cache;

CacheEntry *cache_find(const Cache *cache, uint64_t hash);
/* NULL if there is none of this number. */
CacheEntry *cache_entry(const Cache *cache, int64_t number);
/* The lowest number that is free. A search that runs again fills the gaps in the order that made them. */
int64_t cache_next_number(Cache *cache);
/* The number must be free. NULL if memory runs out. */
CacheEntry *cache_add(Cache *cache, int64_t number, uint64_t hash);
void cache_free(Cache *cache);
