/* Archives of series in the .ts format of sktime and aeon: a line for each, with a colon after each channel. */
#pragma once

#include "data/inputs.h"
#include "data/sources/source.h"

bool is_series_file(const Source *source, const SourceFile *file);
/* Gives the reader each series. `values` has room for one input. */
bool series_read_inputs(InputReader *reader, Buffer *content, const char *place, float *values, Error *error);
