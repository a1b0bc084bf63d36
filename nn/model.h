/* model.safetensors: a network's values, with all that it takes to use them. docs/files.md has the format. */
#pragma once

#include "data/front_end.h"
#include "encoding/feasibility.h"
#include "nn/ranges.h"

typedef struct {
    Architecture architecture;
    Graph *graph;
    float *values;
    FrontEnd front_end;
    OwnedTask task;
    Range *ranges;             /* per tensor; NULL if the file has none */
    uint64_t data_fingerprint; /* of the data that it was trained on; 0 if the file has none */
} Model;

/* Writes the file's bytes into an empty buffer. Preprocessing, class names and ranges are those of the data. */
bool model_encode(const Architecture *architecture, const Graph *graph, const float *values, const Dataset *data,
                  Buffer *out, Error *error);
/* Writes a loaded model with the ranges that it has now. The data is that of its training. */
bool model_save(const Model *model, const Dataset *data, const char *path, Error *error);
/* Both refuse a damaged one. Free the model whatever they return. The path may be that of a run folder. */
bool model_decode(const void *bytes, size_t size, Model *model, Error *error);
bool model_load(const char *path, Model *model, Error *error);
void model_free(Model *model);

static inline const Head *model_head(const Model *model) {
    return head_of(model->task.task.head);
}
