/* An example as people would look at it, small enough for a report. docs/files.md has the fields. */
#pragma once

#include "data/front_end.h"

/* The label that a class's number or a standardized value stands for. */
json_t *preview_answer(const Dataset *data, double answer);
/* As tested.csv has them. With predictions, which may be NULL, it also has the answers, and leaves out the quiet. */
void preview_add_table(const Dataset *data, Split split, const Prediction *predictions, Buffer *out);
/* As mistakes.json has them, from the list of a test. */
json_t *preview_mistakes(const Dataset *data, const json_t *mistakes, Error *error);
