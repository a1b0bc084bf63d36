/* From what a reader has collected to a data set: labels, splits, and the front end. */
#pragma once

#include "data/reader.h"

/* Tells the notifier what came of it. `format` is the reader's name. */
bool collection_prepare(Collection *collection, const DataOptions *options, const char *format, Dataset *dataset,
                        Error *error);
