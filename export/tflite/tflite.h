/* A model as a TFLite file that is int8 throughout. docs/export.md describes it. */
#pragma once

#include "model/int8/quantize.h"

/* TFLite's ops fix some grids, so a model has to be quantized under this rule. */
Grid tflite_grid_rule(const Op *op, Grid in, Grid best);
/* Sets `value_form` for a regression. Appends to `remarks` what a user has to know of the file. */
bool tflite_write(const Quantized *quantized, const char *path, ValueForm *value_form, Buffer *remarks, Error *error);
