/* Several trainings of one network as one model. The members lie side by side in the graph, their outputs are added up,
 * and a last dense op takes the mean. */
#pragma once

#include "encoding/graph.h"

#include <stddef.h>

enum { MOST_MEMBERS = 32 };

/* Turns the values of so many members of the graph `one`, each after the other, into those of the whole. */
void ensemble_join(const Graph *one, int members, const float *values, float *joined);
/* Of the whole. */
size_t ensemble_value_count(const Graph *one, int members);
