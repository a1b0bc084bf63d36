/* Tells a series from examples that are just sorted, by how their distance grows with the steps between them. In a
 * random walk it grows with the root of the steps. In a sorted table it is all noise for the first steps, and hardly
 * grows. */
#pragma once

#include "data/splits/sketch.h"

typedef struct {
    bool walks;           /* as a random walk's steps do */
    bool labels_resemble; /* each other, whatever the cause */
} WalkVerdict;

/* Of the examples `rows`, in that order. `by_clock` says that this is the order of their times, so that a feature
 * which only rises is not what they were sorted by. False if memory runs out. */
bool walks_judge(const Sketcher *sketcher, const double *label_values, Split rows, bool by_clock, WalkVerdict *verdict);
