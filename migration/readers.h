/* Runs that were begun by readers which have been mended since, and saw other examples in the same files. */
#pragma once

#include "data/options.h"
#include "data/splits/record.h"

/* Adds the facts that the next two need. The record may be zeroed, and `config` is as it was stored. */
void migration_complete_record(const char *folder, const char *path, const json_t *config, SplitRecord *record);
/* Whether a mend may be why the data differs from the run's, or was refused if it is NULL. Any other difference lies in
 * the files. `follows` says that the run started from another. */
bool migration_explains(const SplitRecord *record, const Dataset *data, bool follows);
/* Loads the data as the run's models take it. If the run can go on with that, `binding` is the preprocessing that it
 * keeps from now on. `from` is `search.from`. */
bool migration_adopt(const SplitRecord *record, const char *from, const char *path, DataOptions options, Dataset *data,
                     json_t **binding, Error *error);
/* For a model without a fingerprint: whether its means are those of this training split. */
bool migration_was_trained_on(const FrontEnd *front_end, const Dataset *data);
