/* Labels of a regression that are no measurements, such as 999999 for "unknown" or a slip of the decimal point. */
#pragma once

#include "data/dataset.h"

/* The labels outside of it are far. */
typedef struct {
    double least, most;
} Reach;

/* Such as -200 or 999, which usually stand for "unknown". */
bool label_is_usual_code(double value);
/* False if memory runs out. */
bool far_labels_find(const double *values, size_t count, Reach *reach);
/* Names them, and returns how many there are. */
size_t far_labels_tell(const Dataset *examples, const double *values, Reach reach, const Notifier *notifier);

static inline bool label_is_far(Reach reach, double value) {
    return value < reach.least || value > reach.most;
}
