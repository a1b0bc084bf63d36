/* Splits and classes from the folders that files lie in. */
#pragma once

#include "data/labelled/labelled.h"

/* Gives each file its split and class, and removes those that have none. Fails unless there are two classes. */
bool folders_label(const Labelling *labelling, Error *error);
/* For files whose labels come from elsewhere. Unless the folders give splits, all are for training. If they do, a file
 * outside them gets SPLIT_COUNT. */
void folders_assign_splits(LabelledFiles *files);
