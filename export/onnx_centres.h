/* Finds the centres in a map, as export/centre_filters.h describes it. */
#pragma once

#include "export/onnx_graph.h"
#include "heads/task.h"

/* Takes the map with its channels first, and adds the graph's outputs of these names, with theirs last. */
void onnx_centres(OnnxGraph *graph, const Task *task, const char *map, const char *scores, const char *offsets);
