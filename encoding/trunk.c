#include "encoding/trunk.h"

#include "encoding/layer.h"

#include <math.h>
#include <string.h>

/* A stored op is a list of these numbers. */
enum { KIND, INPUT, OTHER, STAGE, CHANNELS, ACTIVATION, PADDING, WINDOW, PADS = WINDOW + 4, ROW_LENGTH = PADS + 4 };

static bool is_product(OpKind kind) {
    return op_types[kind].family == FAMILY_PRODUCT;
}

static bool is_read_from(const Graph *graph, int tensor, int first) {
    while (first < graph->op_count && !op_reads(&graph->ops[first], tensor))
        first++;
    return first < graph->op_count;
}

/* It starts where the places become one, or for flat features and for a map with the output layer. */
static bool starts_head(const Graph *graph, int index) {
    const Op *op = &graph->ops[index];
    if (graph->input.flat)
        return op->kind == OP_DENSE && (index + 1 == graph->op_count || (index && graph->ops[index + 1].input == 0));
    return op->kind == OP_DENSE || index + 1 == graph->op_count ||
           (op_type(op)->family == FAMILY_POOL && op->out.height * op->out.width == 1);
}

/* Before a product, if no branch is open. Further members of an ensemble may still read the input. */
static bool may_cut_before(const Graph *graph, int index) {
    bool may = index && graph->ops[index].input == index && is_product(graph->ops[index].kind);
    for (int tensor = 1; may && tensor < index; tensor++)
        may = !is_read_from(graph, tensor, index);
    return may;
}

int trunk_list(const Graph *graph, TrunkOp ops[MOST_OPS]) {
    int tensors[MOST_OPS + 1] = {0}, count = 0, stage = 1;
    for (int i = 0; !starts_head(graph, i); i++) {
        const Op *op = &graph->ops[i];
        bool folds =
            op->kind == OP_NORM && i && op->input == i && is_product(op[-1].kind) && !is_read_from(graph, i, i + 1);
        stage += may_cut_before(graph, i);
        if (folds)
            ops[count - 1].norm = op;
        else if (op->kind != OP_DROPOUT)
            ops[count++] = (TrunkOp){.spec = op_spec(op),
                                     .input = tensors[op->input],
                                     .other = tensors[op->other],
                                     .stage = stage,
                                     .source = op};
        tensors[i + 1] = op->kind == OP_DROPOUT ? tensors[op->input] : count;
    }
    return count;
}

json_t *trunk_to_json(const TrunkOp *ops, int count, const char *weights) {
    json_t *rows = json_array();
    for (const TrunkOp *op = ops; op < ops + count; op++) {
        Window w = op->spec.window;
        json_array_append_new(rows, json_pack("[siiiiiiiiiiiiii]", op_types[op->spec.kind].name, op->input, op->other,
                                              op->stage, op->spec.channels, (int)op->spec.activation,
                                              (int)op->spec.padding, w.kernel_h, w.kernel_w, w.stride_h, w.stride_w,
                                              w.pad_top, w.pad_left, w.pad_bottom, w.pad_right));
    }
    return json_pack("{ss so}", "weights", weights, "ops", rows);
}

static bool read_row(const json_t *row, int index, TrunkOp *op) {
    int n[ROW_LENGTH] = {0};
    const char *name = json_string_value(json_array_get(row, KIND));
    while (name && n[KIND] < OP_DROPOUT && strcmp(op_types[n[KIND]].name, name) != 0)
        n[KIND]++;
    bool ok = name && n[KIND] < OP_DROPOUT;
    for (int i = INPUT; ok && i < ROW_LENGTH; i++) {
        int64_t least = i == STAGE || i == CHANNELS || (i >= WINDOW && i < PADS), value = 0;
        int64_t most = i <= OTHER        ? index
                       : i == ACTIVATION ? ACTIVATION_RELU6
                       : i == PADDING    ? PADDING_GIVEN
                       : i >= PADS       ? n[WINDOW + (i - PADS) % 2] - 1
                                         : INT32_MAX;
        ok = json_whole(json_array_get(row, (size_t)i), least, most, &value);
        n[i] = (int)value;
    }
    const int *w = n + WINDOW;
    *op = (TrunkOp){.spec = {.kind = (OpKind)n[KIND],
                             .channels = n[CHANNELS],
                             .window = {w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]},
                             .padding = (Padding)n[PADDING],
                             .activation = (Activation)n[ACTIVATION]},
                    .input = n[INPUT],
                    .other = n[OTHER],
                    .stage = n[STAGE]};
    return ok;
}

bool trunk_check(const json_t *network) {
    const json_t *rows = json_object_get(network, "ops");
    bool ok = json_array_size(rows) && json_array_size(rows) <= MOST_OPS;
    for (size_t i = 0; ok && i < json_array_size(rows); i++)
        ok = read_row(json_array_get(rows, i), (int)i, &(TrunkOp){0});
    return ok;
}

static void freeze_latest(Lowering *lowering, bool whole) {
    Op *op = lowering->ops && !lowering->fault ? &lowering->ops[lowering->op_count - 1] : NULL;
    if (op)
        op->frozen = (Frozen){.weights = whole && op->weights.count,
                              .bias = whole && op->bias.count,
                              .statistics = op->statistics.count > 0};
}

/* A norm first turns our standardizing into the model's. A product that learns gets a norm of its own. That is frozen,
 * since small batches would upset the model, until an op is pruned: all from there on has to learn and to adapt. */
static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    const json_t *rows = json_object_get(lowering->object, "ops");
    lowering->fault = lowering->fault || !lowering->layer ? lowering->fault : FAULT_PRETRAINED;
    Tensor tensors[MOST_OPS + 1];
    x = tensors[0] = lower_norm(lowering, x);
    freeze_latest(lowering, true);
    bool is_pruned = false;
    TrunkOp op;
    for (int i = 0;
         read_row(json_array_get(rows, (size_t)i), i, &op) && op.stage <= values[TRUNK_STAGES] && !lowering->fault;
         i++) {
        bool product = is_product(op.spec.kind);
        is_pruned |= product && op.spec.kind != OP_DEPTHWISE && op.spec.channels > values[TRUNK_FILTERS];
        bool learns = is_pruned || op.stage > values[TRUNK_STAGES] - values[TRUNK_TUNED];
        op.spec.channels = (int)fmin(op.spec.channels, values[TRUNK_FILTERS]);
        op.spec.bias = learns ? WITHOUT_BIAS : WITH_BIAS;
        if (op.spec.kind == OP_ADD && shape_size(tensors[op.input].shape) != shape_size(tensors[op.other].shape))
            lowering->fault = FAULT_PRETRAINED;
        x = lower_op(lowering, &op.spec, tensors[op.input], tensors[op.other]);
        freeze_latest(lowering, !learns);
        x = tensors[i + 1] = product && learns ? lower_norm(lowering, x) : x;
        if (product && learns && !is_pruned)
            freeze_latest(lowering, true);
    }
    return x;
}

const LayerType pretrained_layer = {.name = "pretrained",
                                    .fields = {COUNT_FIELD("stages"),
                                               {.name = "tuned", .kind = FIELD_WHOLE},
                                               COUNT_FIELD("filters"),
                                               {.name = "network", .kind = FIELD_TRUNK, .fallback = REQUIRED}},
                                    .lower = lower};
