/* The trunk of a pretrained model: its ops without the head, in stages after each of which it can be cut. A
 * `pretrained` layer carries it as its "network", so an architecture needs no other file but for the weights. */
#pragma once

#include "base/json.h"
#include "encoding/lowering.h"

/* Tensor 0 is the input, and op i writes tensor i + 1. A product has a bias, which holds any norm that followed it. */
typedef struct {
    OpSpec spec;
    int input, other, stage; /* stages count from 1 */
    const Op *source, *norm; /* in the graph that it was listed from; the second may be NULL */
} TrunkOp;

/* Returns their count, which is 0 if no stage comes before the head. */
int trunk_list(const Graph *graph, TrunkOp ops[MOST_OPS]);
/* `weights` names those that belong to it. */
json_t *trunk_to_json(const TrunkOp *ops, int count, const char *weights);
bool trunk_check(const json_t *network);

/* The fields of a `pretrained` layer. */
enum { TRUNK_STAGES, TRUNK_TUNED, TRUNK_FILTERS };
