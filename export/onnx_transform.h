/* The front end's transform, as ONNX's nodes. */
#pragma once

#include "data/views/transforming.h"
#include "export/onnx_graph.h"

/* From scaled features to what is standardized. */
const char *onnx_transform(OnnxGraph *graph, const Transformer *transformer, const char *x);
