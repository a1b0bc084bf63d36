/* model.safetensors: a network's values, with all that it takes to use them. docs/files.md has the format. */
#pragma once

#include "data/dataset.h"
#include "encoding/feasibility.h"
#include "nn/ranges.h"

enum { MODEL_FORMAT = 1 };

typedef struct {
    Architecture architecture;
    Graph *graph;
    float *values;
    json_t *preprocessing, *class_names;
    ValueType type;
    float *mean, *scale; /* per channel, from the preprocessing */
    Range *ranges;       /* per tensor; NULL if the file has none */
} Model;

/* Appends the file's bytes. Preprocessing, class names and ranges are those of the data. */
bool model_encode(const Architecture *architecture, const Graph *graph, const float *values, const Dataset *data,
                  Buffer *out, Error *error);
/* Free the model whatever these return. The path may be that of a run folder. */
bool model_decode(const void *bytes, size_t size, Model *model, Error *error);
bool model_load(const char *path, Model *model, Error *error);
void model_free(Model *model);

static inline const char *model_class_name(const Model *model, int index) {
    return json_string_value(json_array_get(model->class_names, (size_t)index));
}
