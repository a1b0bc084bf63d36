/* Holds out the latest examples, and keeps those that overlap apart. */
#pragma once

#include "data/reader.h"
#include "data/splits/deal.h"

typedef struct {
    const Dataset *examples;
    const double *times;
    const Extent *extents; /* NULL unless examples overlap */
    bool has_classes;      /* and not ranges of values */
    bool is_strict;        /* a held-out split may then have a single class */
} Timeline;

/* Moves the latest `share` of the training examples to `split`. Where that would take a class away from training, or
 * leave the split little but one class, it takes the latest of each class. `classes` may be NULL, or else it takes the
 * latest of those that it marks. False if memory runs out. */
bool latest_hold_out(const Timeline *timeline, SplitKind split, double share, const bool *classes, Placement *placed);
/* Leaves out each example that overlaps one of a later split. */
void overlaps_leave_out(const Extent *extents, size_t count, Placement *placed);
/* Keeps the moved copies of each example off the examples of other splits. */
void overlaps_limit_leeways(const Extent *extents, size_t count, const Placement *placed, Leeway *leeways);
