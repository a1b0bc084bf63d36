/* model.safetensors, whose format is in docs/files.md. */
#pragma once

#include "encoding/feasibility.h"
#include "model/model.h"

/* Writes the file's bytes into an empty buffer. The front end, the task and the ranges are those of the data.
 * `architecture` is NULL for a graph that came from none. */
bool model_encode(const Architecture *architecture, const Graph *graph, const float *values, const Dataset *data,
                  Buffer *out, Error *error);
/* Writes a loaded model with the ranges that it has now. The data is that of its training, or NULL if that was
 * elsewhere. */
bool model_save(const Model *model, const Dataset *data, const char *path, Error *error);
/* Both refuse a damaged one. Free the model whatever they return. The path may be that of a run folder. */
bool model_decode(const void *bytes, size_t size, Model *model, Error *error);
bool model_load(const char *path, Model *model, Error *error);
void model_free(Model *model);
