/* A front end as ONNX nodes. */
#pragma once

#include "data/front_end.h"
#include "export/onnx_graph.h"

/* Returns the name of what the network sees, with channels last. Sets the shape of one example of `input`. */
const char *onnx_front_end(OnnxGraph *graph, const FrontEnd *front_end, const char *input, Shape *shape);
