/* Labels as the classes of a classification. */
#pragma once

#include "data/labels/tally.h"

/* Renumbers the labels that occur as 0, 1, ..., and appends their names. Fails if there are too few or too many, or if
 * the labels of a given split are not those of the training data. */
bool classes_number(Collection *collection, Tally *tally, Buffer *names, int *classes, Error *error);
void classes_warn_of_spellings(const Tally *tally, const Notifier *notifier);
/* Fails unless a model can be trained on the numbered classes, and the splits that came with the data fit each other.
 */
bool classes_check(const Collection *collection, const Tally *tally, int classes, Error *error);
