/* A run folder's splits.bin and tested.csv. */
#pragma once

#include "data/splits/record.h"

/* Reads any format. A folder without them gives a record without examples. Free it whatever this returns. */
bool split_record_read(const char *folder, SplitRecord *record, Error *error);
/* `facts` are added to those of the data set. */
bool split_record_write(const char *folder, const Dataset *data, json_t *facts, Error *error);
