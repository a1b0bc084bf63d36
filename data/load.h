/* From a user's path to a data set. */
#pragma once

#include "data/dataset.h"

enum { MOST_EXAMPLES = 100000000, MOST_EXAMPLE_VALUES = 1 << 24, MOST_DATA_CLASSES = 100000 };

/* The settings under `data`. What is 0 or NULL is worked out from the data. */
typedef struct {
    SplitOptions split;
    const char *label, *group, *layout;
    int height, width, channels;
    const Notifier *notifier;
} DataOptions;

/* Tells the notifier what it read. Errors name file, place and cause. */
bool data_load(const char *path, const DataOptions *options, Dataset *dataset, Error *error);
