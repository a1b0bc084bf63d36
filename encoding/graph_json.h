/* A graph as a model stores it. docs/files.md has the form. */
#pragma once

#include "base/json.h"
#include "encoding/graph.h"

json_t *graph_to_json(const Graph *graph);
/* Whether it has pads of its own, a relu6, or a depthwise op with a bias or without "same". */
bool graph_needs_format_5(const Graph *graph);
/* Refuses any graph that a back end or an exporter could not take. The caller frees it with free(). */
Graph *graph_from_json(const json_t *object, Error *error);
