/* Which examples train and which validate in each fold of a cross-validation.
 *
 * Fold 0 validates on the validation split. The training split is cut into parts, one for each other fold, which
 * validates on that part and trains on all the rest, the validation split included. A group is never cut. */
#pragma once

#include "data/dataset.h"

typedef struct {
    Split train, validation; /* the second is empty if there are too few examples or groups for this fold */
    uint32_t *rows;          /* what the two point into, or NULL; the caller frees it */
} Fold;

bool fold_of(const Dataset *data, int64_t number, int64_t folds, Fold *fold, Error *error);
/* It trains on both splits, and still has the validation split. */
bool fold_of_refit(const Dataset *data, Fold *fold, Error *error);
