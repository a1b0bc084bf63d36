/* The splits of runs that earlier releases began, and what their readers saw otherwise. */
#pragma once

#include "data/splits/record.h"

/* As split_record_read, for any format. A folder that has kept nothing gives a record without examples. */
bool migration_read_split(const char *folder, SplitRecord *record, Error *error);
/* Whether the readers that a record is of may have seen other examples in the files of this data set. Any other
 * difference lies in the files. `follows` says that the run started from another. */
bool migration_may_have_mended(const SplitRecord *record, const Dataset *data, bool follows);
/* The revision of the readers of a run that has no record. `config` is as it was stored. */
int migration_readers_of(const json_t *config);
