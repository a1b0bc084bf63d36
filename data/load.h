/* From a user's path to a data set. */
#pragma once

#include "data/options.h"

enum { MOST_EXAMPLES = 100000000, MOST_EXAMPLE_VALUES = 1 << 24, MOST_DATA_CLASSES = 100000 };

/* Tells the notifier what it read. Errors name file, place and cause. */
bool data_load(const char *path, const DataOptions *options, Dataset *dataset, Error *error);

typedef struct {
    const char *path;
    Arrays arrays;            /* as in DataOptions */
    const SplitRecord *split; /* optional: the one that the model's run had */
    bool is_unsplit;
    bool keeps_to_test;       /* as in DataOptions */
    const Notifier *notifier; /* optional: hears the warnings about data that is not split */
} DataRequest;

/* Reads through a model's front end, and splits as its training did, unless the request says otherwise. Data that
 * is not split, or cannot be, is all in the training split. */
bool data_load_for(const FrontEnd *front_end, const Task *task, const DataRequest *request, Dataset *dataset,
                   Error *error);
/* As data_load, with the preprocessing that a run has stored, if `description` is not NULL. */
bool data_load_through(const json_t *description, const char *path, DataOptions options, Dataset *data, Error *error);
