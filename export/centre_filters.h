/* heads/centres.h as a graph, which ONNX and TFLite both follow. The logits have the threshold taken off, so that the
 * zeros around the map never beat a cell that passes it.
 *
 *     margin = logits
 *     for each neighbour:
 *         lead   = depthwise(logits)                own - other
 *         apart  = depthwise(ways)                  other - own + the neighbour's place
 *         excess = the sum of each pair of apart^2, less CENTRES_APART
 *         margin = min(margin, max(lead, excess))
 *     scores = sigmoid(logits + threshold) where margin > 0, and else 0 */
#pragma once

#include "heads/matching.h"

enum { NEIGHBOURS = 8, WINDOW_TAPS = 9, OWN_TAP = 4 };

typedef struct {
    int tap;         /* in a 3x3 window, row by row */
    int place[2];    /* right, and down */
    bool loses_ties; /* it comes later */
} Neighbour;

static inline Neighbour neighbour_at(int index) {
    int tap = index + (index >= OWN_TAP), right = tap % 3 - 1, down = tap / 3 - 1;
    Neighbour neighbour = {tap, {right, down}, tap > OWN_TAP};
    return neighbour;
}
