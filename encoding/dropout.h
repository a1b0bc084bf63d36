/* `training.dropout`, which a training adds to its network and which no model keeps. */
#pragma once

#include "encoding/graph.h"

/* A copy with the same values, in which each dense op that does not read the input gets its own through a dropout. The
 * caller frees it. NULL if memory runs out. */
Graph *graph_with_dropout(const Graph *graph, double rate);
