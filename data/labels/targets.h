/* Labels as the values of a regression. */
#pragma once

#include "data/labels/tally.h"

/* What `data.task=auto` comes to: a regression if the training labels are plainly measurements. It says what it
 * decided. */
HeadKind targets_choose_head(const Collection *collection, const Tally *tally, const Notifier *notifier);
/* Sets a value for each example, and replaces the labels by `*ranges` ranges of values that are equally full, so that
 * the splits get their share of each. Fails on a label that is no number. */
bool targets_read(Collection *collection, const Tally *tally, double *values, int *ranges, Error *error);
