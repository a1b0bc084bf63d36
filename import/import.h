/* From a TFLite or an ONNX file to a model of ours. docs/import.md says what is read, and the limits. */
#pragma once

#include "data/inputs.h"
#include "nn/model.h"

typedef struct {
    const double *range; /* what the pixels 0 and 255 become, once or for each channel; NULL if it takes floats */
    size_t range_count;  /* of those numbers */
    json_t *class_names; /* a list of texts, or NULL */
    const char *folder;  /* of the file, in which ONNX may keep weights; or NULL */
} ImportOptions;

/* Free the model whatever these return. It has ranges only if the file is in int8. */
bool import_bytes(const void *bytes, size_t size, const ImportOptions *options, Model *model, Error *error);
/* Errors name the path. */
bool import_file(const char *path, ImportOptions options, Model *model, Error *error);

/* From a user's file with a name on each line. */
json_t *import_read_class_names(const char *path, Error *error);
/* Measures the model's ranges on inputs without labels: those at the path, or else the arrays'. */
bool import_calibrate(Model *model, const char *path, const Arrays *arrays, const Notifier *notifier, Error *error);
