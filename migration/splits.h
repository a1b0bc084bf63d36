/* The splits of runs that earlier releases began. */
#pragma once

#include "data/splits/record.h"

/* The first release kept no record. */
enum { FIRST_READERS = -1, SECOND_READERS = 0 };

/* As split_record_read, for any format. A folder that has kept nothing gives a record without examples. */
bool migration_read_split(const char *folder, SplitRecord *record, Error *error);
