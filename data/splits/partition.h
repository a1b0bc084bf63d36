/* Chooses the splits, so that the held-out examples are new to a model. */
#pragma once

#include "data/splits/deal.h"
#include "data/splits/kinship.h"

typedef struct {
    const DataOptions *options;
    const Collection *collection;
    const Dataset *examples;
    const Kinship *kinship;
    bool has_classes; /* and not ranges of values */
} Splitting;

/* These take a zeroed partition, which is to be freed whatever they return. */

/* At random, by the reader's groups and data.test, and nothing else. */
bool partition_deal(const Dataset *examples, const DataOptions *options, Partition *partition, Error *error);
/* By data.split and the kinship, and says how in its `line`. `*uses_groups` tells whether it used the kinship's. */
bool partition_choose(const Splitting *splitting, Partition *partition, bool *uses_groups, Error *error);

/* For each example; the caller frees them. NULL if memory runs out. */
Placement *partition_placements(const Partition *partition, size_t count);
/* Moves the examples, which keep their order as far as they can. Fails if none is left to train on or to validate. */
bool partition_move(Partition *partition, const Placement *placed, Error *error);
/* Points the splits into the partition's `rows`. */
void partition_cut(Partition *partition, const size_t counts[SPLIT_COUNT]);
void partition_free(Partition *partition);
