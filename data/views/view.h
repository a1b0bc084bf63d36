/* The data set that a view shows: the same rows and splits, with its own values, mean, scale and recipe. */
#pragma once

#include "data/front_end.h"

/* The changed copies that a training will draw on. Zeroed, there are none. */
typedef struct {
    int copies;      /* of each example, at most */
    size_t examples; /* if not 0, only so many of the training split need theirs */
} CopyNeeds;

/* `seen` borrows from `loaded`. A copy that it has is the same whatever the needs are. Free it whatever this returns.
 */
bool dataset_view(const Dataset *loaded, View view, CopyNeeds needs, Dataset *seen, Error *error);
/* Turns data that was read for a model into what its network gets, with all that was fitted for that model. The data
 * has the form in which the model's was loaded, or else that of its features. Free it whatever this returns. */
bool dataset_view_as(const FrontEnd *front_end, Dataset *data, Error *error);

/* The facts of data as it was loaded. */
bool dataset_facts(const Dataset *loaded, InputFacts *facts, Error *error);
