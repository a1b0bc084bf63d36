/* Makes a classifier's probabilities mean what they say: all its logits are multiplied by one factor, which therefore
 * changes no answer. It is folded into the last layer, so that every export has it. */
#pragma once

#include "nn/held_out.h"

/* More held-out examples would hardly change the factor. */
enum { MOST_CALIBRATING_EXAMPLES = 4000 };

static inline bool temperature_applies(const Task *task) {
    return head_of(task->head)->way_out == WAY_OUT_SOFTMAX && head_of(task->head)->watch == WATCH_NOTHING;
}

/* The factor under which the held-out labels are likeliest. */
double temperature_fit(const HeldOut *held_out, const Dataset *data);
/* Leaves the values as they are unless the graph ends in a product. */
void temperature_apply(const Graph *graph, double logit_scale, float *values);
