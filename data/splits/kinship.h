/* All that makes one example known to a model that has trained on another. */
#pragma once

#include "data/splits/groups.h"
#include "data/splits/order.h"

/* Starts zeroed. */
typedef struct {
    Links copies;
    Groups groups;
    Order order;
} Kinship;

/* The examples have their features, and `label_values` are a regression's. Free it whatever this returns. */
bool kinship_find(const Collection *collection, const Dataset *examples, const double *label_values,
                  const DataOptions *options, Kinship *kinship, Error *error);
void kinship_free(Kinship *kinship);
/* Sets the partition's `leaked`. Its `groups` count too. */
bool kinship_mark_leaks(const Kinship *kinship, const Dataset *examples, Partition *partition, Error *error);
