/* Labels as the values of a regression. */
#pragma once

#include "data/labels/tally.h"

/* What `data.task=auto` comes to: a regression if the training labels are plainly measurements. It says what it
 * decided. */
HeadKind targets_choose_head(const Collection *collection, const Tally *tally, const Notifier *notifier);
/* Gives the examples a task of this head, which has one value or several, and their values: all examples' first, and
 * then all of their second. The caller frees those. It replaces the labels by ranges of the first value that are
 * equally full, so that the splits get their share of each. Fails on a label that is no number. */
double *targets_read(Collection *collection, const Tally *tally, HeadKind head, const DataOptions *options,
                     Error *error);
