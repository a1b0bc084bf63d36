/* The steps from loaded data to a view. Each replaces `data` by a data set that is derived from it, and brings the
 * front end's description up to date. */
#pragma once

#include "data/views/view.h"

typedef struct {
    View view;
    CopyNeeds needs;
    const FrontEnd *fitted; /* a model's, or NULL to fit one */
    FrontEnd loaded;
    json_t *description;
} Viewing;

/* Makes room for `rows` examples of this shape. With `starts`, it makes room for one of those for each row of the data
 * set, which has `copies` from now on. The caller fills both in. */
void *stage_derive(Dataset *data, Shape shape, int copies, size_t rows, uint64_t **starts, Error *error);

bool stage_resize_pictures(const Viewing *viewing, Dataset *data, Error *error);
bool stage_shorten_windows(const Viewing *viewing, Dataset *data, Error *error);
bool stage_coarsen_sound(const Viewing *viewing, Dataset *data, Error *error);
bool stage_transform(const Viewing *viewing, Dataset *data, Error *error);

/* Sets the mean and scale by the training split. Those of `flags`, which may be NULL, stay 0 and 1. */
bool stage_standardize(Dataset *data, const bool *flags, Error *error);
