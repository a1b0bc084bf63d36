/* The scales of a model that came from an int8 file. With them, quantizing gives that file's integers again. */
#pragma once

#include "base/json.h"
#include "encoding/graph.h"

/* Of one tensor of the graph, and of the op that writes it. */
typedef struct {
    float scale; /* an int8 stands for (value - zero) * scale; 0 if the file had no such tensor */
    int32_t zero;
    float *weights; /* the scale of each output channel's weights; NULL unless the op is a product */
} KeptScale;

/* One for each tensor, all 0, in one block for the caller to free. NULL if memory runs out. */
KeptScale *kept_scales_create(const Graph *graph);
json_t *kept_scales_to_json(const KeptScale *kept, const Graph *graph);
KeptScale *kept_scales_from_json(const json_t *list, const Graph *graph, Error *error);
