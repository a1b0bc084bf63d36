/* A model as C for a microcontroller. docs/export.md describes the files. */
#pragma once

#include "model/int8/inference.h"

bool c_files_check_prefix(const char *prefix, Error *error);
/* Writes PREFIX.c, PREFIX.h and PREFIX_test.h. The test input comes from `data`, or is made up if that is NULL. */
bool c_files_write(const Int8Model *int8, const char *folder, const char *prefix, const Dataset *data, Error *error);
/* The name of the example for its kind of input, whose text is templates/example_NAME.in. */
const char *c_files_example(const Model *model);
/* Whether the front end does more than hand bytes on. */
bool c_files_need_front_end(const Model *model);
/* Writes PREFIX.c and PREFIX.h with the front end alone, for a TFLite model. */
bool c_files_write_front_end(const Int8Model *int8, const char *folder, const char *prefix, Error *error);
