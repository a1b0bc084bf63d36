/* The windows of a log as inputs for a trained model. */
#pragma once

#include "base/buffer.h"
#include "data/inputs.h"
#include "data/sources/source.h"

/* Makes one table of each recording, as the training did. */
bool log_gather_inputs(const InputReader *reader, Source *source, Error *error);
/* `values` has room for one input. A log that cannot be read is named and counted as broken. */
bool log_read_inputs(InputReader *reader, Buffer *content, const char *place, float *values, Error *error);
