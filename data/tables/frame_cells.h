/* Goes through the cells of a table in memory, for frame.h. */
#pragma once

#include "data/tables/frame.h"

/* The columns, with `extra` zeroed ones after them, for the caller to free. NULL if memory runs out. */
FrameColumn *frame_columns(const Arrays *arrays, size_t extra);
/* The number that a file would spell, so 0.1 for the float that is nearest to that. */
double frame_number(const FrameColumn *column, size_t row);
/* Appends a cell, without a NUL. A column of texts moves on with this, so its rows have to come in order. */
void frame_add_cell(FrameColumn *column, size_t row, Buffer *out);
/* Appends the table as a TSV file. `options` names the labels and the groups; without it they are left out. */
bool frame_write(const Arrays *arrays, const DataOptions *options, Buffer *out, Error *error);
