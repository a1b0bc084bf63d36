#include "encoding/dropout.h"

#include "encoding/lowering.h"

#include <stdlib.h>

Graph *graph_with_dropout(const Graph *graph, double rate) {
    Graph *copy = malloc(sizeof *copy + 2 * (size_t)graph->op_count * sizeof(Op));
    if (!copy)
        return NULL;
    *copy = *graph;
    int tensors[MOST_OPS + 1] = {0};
    Lowering lowering = {.ops = copy->ops};
    for (int i = 0; i < graph->op_count; i++) {
        Op op = graph->ops[i];
        op.input = tensors[op.input];
        op.other = tensors[op.other];
        lowering.layer = op.layer;
        bool has_room = lowering.op_count + graph->op_count - i < MOST_OPS;
        if (op.kind == OP_DENSE && op.input && copy->ops[op.input - 1].kind != OP_DROPOUT && has_room)
            op.input = lower_dropout(&lowering, (Tensor){.id = op.input, .shape = op.in}, rate).id;
        copy->ops[lowering.op_count] = op;
        tensors[i + 1] = ++lowering.op_count;
    }
    copy->op_count = lowering.op_count;
    return copy;
}
