/* model.safetensors: a network's values, with all that it takes to use them. docs/files.md has the format. */
#pragma once

#include "data/dataset.h"
#include "encoding/feasibility.h"

enum { MODEL_FORMAT = 1 };

typedef struct {
    Architecture architecture;
    Graph *graph;
    float *values;
    json_t *preprocessing, *class_names;
} Model;

/* Appends the file's bytes. Preprocessing and class names are those of the data. */
bool model_encode(const Architecture *architecture, const Graph *graph, const float *values, const Dataset *data,
                  Buffer *out, Error *error);
/* Free the model whatever these return. */
bool model_decode(const void *bytes, size_t size, Model *model, Error *error);
bool model_load(const char *path, Model *model, Error *error);
void model_free(Model *model);
