/* Joins the files of a recording's sensors into one table, at the times of the first. */
#pragma once

#include "data/logs/recording.h"

enum { MOST_SENSORS = 32 };

/* Starts zeroed but for `source`. */
typedef struct {
    Source *source;
    size_t count;
    const char *names[MOST_SENSORS];
    LogLayout layouts[MOST_SENSORS];
} Joiner;

/* Adds a sensor, whose name it borrows, with the columns that this file has, unless none is a channel. `*seconds` lie
 * between its rows, or 0. */
bool joiner_add(Joiner *joiner, const char *name, const SourceFile *file, double *seconds, Error *error);
/* `files` has one for each sensor. Errors name the file. */
bool joiner_join(const Joiner *joiner, const SourceFile *const *files, Buffer *table, Repairs *repairs, Error *error);
void joiner_free(Joiner *joiner);
