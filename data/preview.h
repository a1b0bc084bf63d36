/* An example as people would look at it, small enough for a report. docs/files.md has the fields. */
#pragma once

#include "data/front_end.h"

/* An object with "origin", and one of "picture", "lines" and "cells". */
json_t *preview_of(const Dataset *data, const FrontEnd *front_end, uint32_t row, Error *error);
/* The example's class, or its value. */
json_t *preview_label(const Dataset *data, uint32_t row);
/* The same for a class's number or a standardized value. */
json_t *preview_answer(const Dataset *data, double answer);
