/* Which labels stand for no event or no anomaly (data.normal), and where labels are that may be absent. */
#pragma once

#include "data/reader.h"
#include "data/tables/header.h"

/* The label of whatever has none. It is normal. */
#define NO_LABEL ""

bool label_is_normal(const char *label, const DataOptions *options);
/* Makes all normal labels class 0, and for anomalies all others class 1. If the training's only class is taken for the
 * normal one, `*taken` gets its name. */
bool normal_merge(Collection *collection, const DataOptions *options, json_t **taken, Error *error);

/* The column of a table or a log that has the anomalies' labels. If it has none, one is added to the names. */
size_t normal_find_column(json_t *names, const DataOptions *options);
/* After header_match: a file that lacks that column may have its labels under another name. */
void normal_match_column(TableFile *file, size_t columns, size_t label, const DataOptions *options);
