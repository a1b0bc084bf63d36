/* A table in a caller's memory, column by column. It is read as a file of the same cells would be. */
#pragma once

#include "data/inputs.h"
#include "data/reader.h"

#define FRAME_PLACE "table"

typedef struct FrameColumn {
    const char *name;  /* NULL in all columns of a table without a header */
    Array numbers;     /* a list, in which NaN is a gap; */
    const char *texts; /* or else these, one after another, each ending with NUL */
} FrameColumn;

/* Makes a source whose one file is the table of `options->arrays`. Labels and groups that are given apart become the
 * last columns, and replace any of their names. Close the source whatever this returns. */
bool frame_open_source(const DataOptions *options, Source *source, Error *error);
/* As inputs_read, but a row of nothing but gaps is an input too. */
bool frame_read_inputs(InputReader *reader, const Arrays *arrays, Error *error);
