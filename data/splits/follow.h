/* Splits examples as a run has done before. They are known by their values, by their origins, and by their groups. */
#pragma once

#include "data/splits/partition.h"
#include "data/splits/record.h"

/* Puts the record's split in the partition's place, if it is of so many examples. */
bool follow_exactly(const SplitRecord *record, size_t count, Partition *partition, Error *error);
/* Moves the examples of a partition, which have been through the front end. Says what it did in the partition's line.
 */
bool follow_record(const Splitting *splitting, Partition *partition, Error *error);
