/* What the examples' groups are called, for scores by group. The split knows them only by their hashes. */
#pragma once

#include "data/options.h"

/* Starts zeroed. It has a name for each example, or none at all. */
typedef struct {
    json_t *index;
    Buffer numbers; /* uint32_t */
    Buffer texts;   /* each distinct name, ending with NUL */
} GroupNames;

void group_names_add(GroupNames *names, const char *name);
/* Names them by data.group, by their recording or by their first example, unless the reader has. The examples then
 * borrow the names, unless the groups are too many or too small for a score of their own. */
bool group_names_settle(GroupNames *names, const DataOptions *options, const Partition *partition, bool are_windows,
                        Dataset *examples, Error *error);
void group_names_free(GroupNames *names);
