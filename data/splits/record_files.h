/* A run folder's splits.bin and tested.csv. */
#pragma once

#include "data/splits/record.h"

#define MOST_RECORD_BYTES ((size_t)8 << 30)

/* Free the record whatever this returns. */
bool split_record_read(const char *folder, SplitRecord *record, Error *error);
/* `facts` are added to those of the data set. */
bool split_record_write(const char *folder, const Dataset *data, json_t *facts, Error *error);
