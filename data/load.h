/* From a user's path to a data set. */
#pragma once

#include "data/dataset.h"

/* Whether a reader takes this path for its format. */
bool data_is_recognized(const char *path);
/* Tells the notifier what it read. Errors name file, place and cause. */
bool data_load(const char *path, SplitOptions options, const Notifier *notifier, Dataset *dataset, Error *error);
