/* Adds examples that are made of those that were read, and gives the data set new splits of them. */
#pragma once

#include "data/reader.h"

/* Starts zeroed but for the collection, whose values have been scaled. */
typedef struct {
    Collection *collection;
    size_t count;
    Buffer starts, targets, strata, marks, origins, groups, group_numbers, leaked; /* by example */
    Buffer splits[SPLIT_COUNT];                                                    /* uint32_t */
    Buffer rows;
    const Partition *read; /* of the examples that were read */
    Partition partition;   /* of all, once it is finished; it borrows from the above */
} Derivation;

typedef struct {
    uint32_t source; /* whose group, stratum and file it has */
    uint64_t start;  /* among the collection's values */
    float target;
    uint8_t marks;
    size_t number; /* of its origin */
} Derived;

/* Takes in the examples that were read, which keep their numbers. */
void derivation_start(Derivation *derivation, const Partition *read);
/* An example that was read, as it is. */
Derived derivation_copy(const Derivation *derivation, uint32_t source);
/* The same, moved at random within its leeway. */
Derived derivation_move(const Derivation *derivation, uint32_t source, Random *random);
/* Returns its number. */
uint32_t derivation_add(Derivation *derivation, Derived derived);
void derivation_put(Derivation *derivation, SplitKind split, uint32_t row);
/* Room for one more example's values, whose start `*start` gets; or NULL. It may move all values. */
void *derivation_add_values(Derivation *derivation, uint64_t *start);
/* The collection's examples become the new ones, and borrow from the derivation. */
bool derivation_finish(Derivation *derivation, bool has_marks, Error *error);
void derivation_free(Derivation *derivation);
