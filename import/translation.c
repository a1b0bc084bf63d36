#include "import/translation.h"

#include "base/files.h"

#include <string.h>

/* What a type's first input may be, besides a tensor that is worked out: a constant, a softmax, or none. */
enum { FOLDS = 1, AFTER_SOFTMAX = 2, ANY = FOLDS | AFTER_SOFTMAX, NO_INPUT = 4 };
enum { MOST_PLACES_SHOWN = 3, MOST_LIST_BYTES = 1500 };

typedef struct {
    const char *onnx, *tflite;
    NodeFunction *function;
    int variant;
    unsigned takes;
} NodeType;

static const NodeType types[] = {{"Conv", "", node_conv, CONV_OF_ONNX, 0},
                                 {"", "CONV_2D", node_conv, CONV_OF_TFLITE, 0},
                                 {"", "DEPTHWISE_CONV_2D", node_conv, CONV_DEPTHWISE, 0},
                                 {"Gemm", "", node_gemm, 0, 0},
                                 {"MatMul", "", node_matmul, 0, 0},
                                 {"", "FULLY_CONNECTED", node_fully_connected, 0, 0},
                                 {"MaxPool", "MAX_POOL_2D", node_pool, OP_MAX_POOL, 0},
                                 {"AveragePool", "AVERAGE_POOL_2D", node_pool, OP_AVG_POOL, 0},
                                 {"GlobalAveragePool", "", node_global_pool, REDUCE_MEAN, 0},
                                 {"GlobalMaxPool", "", node_global_pool, REDUCE_MAX, 0},
                                 {"ReduceMean", "MEAN", node_reduce, REDUCE_MEAN, 0},
                                 {"ReduceMax", "REDUCE_MAX", node_reduce, REDUCE_MAX, 0},
                                 {"ReduceSum", "SUM", node_reduce, REDUCE_SUM, 0},
                                 {"Pad", "", node_pad, PAD_OF_ONNX, 0},
                                 {"", "PAD", node_pad, PAD_IN_PAIRS, 0},
                                 {"", "PADV2", node_pad, PAD_IN_PAIRS, 0},
                                 {"Add", "ADD", node_arithmetic, ARITHMETIC_ADD, FOLDS},
                                 {"Sub", "SUB", node_arithmetic, ARITHMETIC_SUB, FOLDS},
                                 {"Mul", "MUL", node_arithmetic, ARITHMETIC_MUL, FOLDS},
                                 {"Div", "DIV", node_arithmetic, ARITHMETIC_DIV, FOLDS},
                                 {"Mod", "FLOOR_MOD", node_arithmetic, ARITHMETIC_MOD, FOLDS},
                                 {"Neg", "NEG", node_negate, 0, 0},
                                 {"BatchNormalization", "", node_batch_norm, 0, 0},
                                 {"Relu", "RELU", node_activation, ACTIVATION_RELU, 0},
                                 {"", "RELU6", node_activation, ACTIVATION_RELU6, 0},
                                 {"Sigmoid", "LOGISTIC", node_activation, ACTIVATION_SIGMOID, 0},
                                 {"Tanh", "TANH", node_activation, ACTIVATION_TANH, 0},
                                 {"HardSwish", "HARD_SWISH", node_activation, ACTIVATION_HARD_SWISH, 0},
                                 {"HardSigmoid", "", node_hard_sigmoid, 0, 0},
                                 {"LeakyRelu", "LEAKY_RELU", node_leaky_relu, 0, 0},
                                 {"PRelu", "PRELU", node_leaky_relu, 0, 0},
                                 {"Clip", "", node_clip, CLIP_AS_GIVEN, 0},
                                 {"", "RELU_0_TO_1", node_clip, CLIP_FROM_0, 0},
                                 {"", "RELU_N1_TO_1", node_clip, CLIP_FROM_MINUS_1, 0},
                                 {"Max", "MAXIMUM", node_bound, BOUND_BELOW, 0},
                                 {"Min", "MINIMUM", node_bound, BOUND_ABOVE, 0},
                                 {"Softmax", "SOFTMAX", node_softmax, 0, 0},
                                 {"LogSoftmax", "LOG_SOFTMAX", node_softmax, 0, 0},
                                 {"QuantizeLinear", "", node_quantize, 0, ANY},
                                 {"DequantizeLinear", "", node_dequantize, 0, ANY},
                                 {"Identity", "QUANTIZE", node_same, 0, ANY},
                                 {"Dropout", "DEQUANTIZE", node_same, 0, ANY},
                                 {"Cast", "CAST", node_cast, 0, ANY},
                                 {"Reshape", "RESHAPE", node_reshape, 0, ANY},
                                 {"Flatten", "", node_flatten, 0, ANY},
                                 {"Squeeze", "SQUEEZE", node_squeeze, 0, ANY},
                                 {"Unsqueeze", "EXPAND_DIMS", node_unsqueeze, 0, ANY},
                                 {"Transpose", "TRANSPOSE", node_transpose, 0, ANY},
                                 {"Concat", "CONCATENATION", node_concat, 0, FOLDS},
                                 {"", "PACK", node_pack, 0, FOLDS},
                                 {"Shape", "SHAPE", node_shape, 0, ANY},
                                 {"Gather", "GATHER", node_gather, 0, FOLDS},
                                 {"Slice", "", node_slice, SLICE_OF_ONNX, FOLDS},
                                 {"", "STRIDED_SLICE", node_slice, SLICE_STRIDED, FOLDS},
                                 {"ReduceProd", "REDUCE_PROD", node_product, 0, FOLDS},
                                 {"ConstantOfShape", "", node_fill, 0, FOLDS},
                                 {"Constant", "", node_constant, 0, NO_INPUT}};

static const NodeType *type_named(const char *name) {
    for (const NodeType *type = types; *name && type < types + COUNT_OF(types); type++)
        if (strcmp(type->onnx, name) == 0 || strcmp(type->tflite, name) == 0)
            return type;
    return NULL;
}

static bool check_inputs(Call *call, const NodeType *type) {
    for (int i = 0; i < call->node->input_count; i++) {
        if (call->node->inputs[i] != NO_TENSOR && call->in[i]->kind == OPERAND_ABSENT)
            return refuse(call, "no earlier node writes its input %d, nor is that a constant of plain numbers", i + 1);
        if (call->in[i]->is_softmax && !(type->takes & AFTER_SOFTMAX))
            return refuse(call, "it follows a softmax, which can only come last");
    }
    OperandKind first = call->in[0]->kind;
    return first == OPERAND_WORKED_OUT || type->takes & NO_INPUT ||
           (first == OPERAND_CONSTANT && type->takes & FOLDS) ||
           refuse(call, "its first input does not depend on the model's");
}

/* TFLite has an activation and a scale with the node itself. */
static bool finish_output(Call *call) {
    const json_t *name = json_object_get(call->node->attributes, "activation");
    const NodeType *fused = type_named(json_get_text(call->node->attributes, "activation"));
    bool is_worked_out = call->out.kind == OPERAND_WORKED_OUT;
    if (name && (!is_worked_out || call->out.is_softmax || !fused ||
                 (fused->function != node_activation && fused->function != node_clip)))
        return refuse(call, "it has an activation that we lack there");
    call->variant = fused ? fused->variant : 0;
    const ForeignTensor *given = &call->translation->foreign->tensors[call->node->outputs[0]];
    return (!fused || fused->function(call)) && axes_check(call->out.given.axes, call->error) &&
           (!is_worked_out || !given->scales || call_quantize(call, *given->scales, given->zero));
}

/* What follows a node that was refused is lost with it, and is only refused itself if we lack its type. */
static bool take_node(Translation *translation, const Node *node, Error *error) {
    static const Operand absent = {.kind = OPERAND_ABSENT};
    const NodeType *type = type_named(node->type);
    Call call = {.translation = translation, .node = node, .variant = type ? type->variant : 0, .error = error};
    bool is_lost = false;
    for (int i = 0; i < MOST_NODE_TENSORS; i++) {
        call.in[i] =
            i < node->input_count && node->inputs[i] != NO_TENSOR ? &translation->operands[node->inputs[i]] : &absent;
        is_lost |= call.in[i]->kind == OPERAND_LOST;
    }
    call.out = *call.in[0];
    bool ok = type ? is_lost || ((node->outputs[0] != NO_TENSOR || refuse(&call, "it has no first output")) &&
                                 check_inputs(&call, type) && type->function(&call) && finish_output(&call))
                   : refuse(&call, "we have no such op");
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_TENSOR)
            translation->operands[node->outputs[i]] = !ok || is_lost ? (Operand){.kind = OPERAND_LOST}
                                                      : i            ? absent
                                                                     : call.out;
    return ok;
}

/* Those that lie between the input and the output. */
static bool *needed_nodes(Translation *translation, Error *error) {
    const Foreign *foreign = translation->foreign;
    bool *nodes = heap_take(&translation->draft.heap, foreign->node_count + foreign->tensor_count, sizeof(bool), error);
    if (!nodes)
        return NULL;
    bool *tensors = nodes + foreign->node_count;
    tensors[foreign->output] = true;
    for (int at = foreign->node_count - 1; at >= 0; at--) {
        const Node *node = &foreign->nodes[at];
        for (int i = 0; i < node->output_count; i++)
            nodes[at] |=
                node->outputs[i] != NO_TENSOR && node->outputs[i] != foreign->input && tensors[node->outputs[i]];
        for (int i = 0; nodes[at] && i < node->input_count; i++)
            if (node->inputs[i] != NO_TENSOR)
                tensors[node->inputs[i]] = true;
    }
    return nodes;
}

/* `refusals` has the places of the nodes for each type and cause. */
static void note_refusal(json_t *refusals, const Node *node, int index, const Error *cause) {
    Path key = path_format("%s: %.300s", node->type, cause->message);
    if (!json_object_get(refusals, key.text))
        json_object_set_new_nocheck(refusals, key.text, json_array());
    Path place = *node->name ? path_format("%d \"%s\"", index, node->name) : path_format("%d", index);
    json_array_append_new(json_object_get(refusals, key.text), json_from_text(place.text));
}

/* The places give way to the types, if there are very many. */
static void list_refusals(json_t *refusals, size_t most_places, bool with_names, Buffer *list) {
    const char *key;
    json_t *places;
    buffer_drop(list, list->size);
    json_object_foreach (refusals, key, places) {
        size_t count = json_array_size(places);
        buffer_printf(list, "\n  %.*s, at node%s", (int)(with_names ? strlen(key) : strcspn(key, ":")), key,
                      count > 1 ? "s" : "");
        for (size_t i = 0; i < count && i < most_places; i++) {
            const char *place = json_string_value(json_array_get(places, i));
            buffer_printf(list, "%s %.*s", i ? "," : "", (int)strcspn(place, with_names ? "" : " "), place);
        }
        if (count > most_places)
            buffer_printf(list, " and %zu more", count - most_places);
    }
}

static bool refuse_all(json_t *refusals, Error *error) {
    Buffer list = {0};
    for (size_t places = MOST_PLACES_SHOWN; !list.size || list.size > MOST_LIST_BYTES; places--) {
        list_refusals(refusals, places ? places : 1, places > 0, &list);
        if (!places)
            break;
    }
    error_set(error, ERROR_INPUT, "these ops cannot be imported:%s", buffer_text(&list));
    buffer_free(&list);
    return false;
}

static bool take_nodes(Translation *translation, Error *error) {
    const Foreign *foreign = translation->foreign;
    const bool *needed = needed_nodes(translation, error);
    json_auto_t *refusals = json_object();
    for (int i = 0; needed && i < foreign->node_count; i++) {
        if (!needed[i] || take_node(translation, &foreign->nodes[i], error))
            continue;
        if (error->kind != ERROR_INPUT)
            return false;
        translation->first_refused = i < translation->first_refused ? i : translation->first_refused;
        note_refusal(refusals, &foreign->nodes[i], i, error);
    }
    return needed && (translation->first_refused == foreign->node_count || refuse_all(refusals, error));
}

/* A window that covers its whole input has its weights as a dense op does. */
static bool is_as_dense(const DraftOp *op, Shape in) {
    Window w = op->spec.window;
    return op->spec.kind == OP_DENSE ||
           (op->spec.kind == OP_CONV && w.kernel_h == in.height && w.kernel_w == in.width && !window_is_padded(w));
}

/* The last op of a graph is dense. Norms after one go into its weights. */
static bool end_with_dense(Call *call) {
    DraftOp *last = call_writer(call, &call->out), *ops = call->translation->draft.ops, *product = last;
    while (product->spec.kind == OP_NORM)
        product = &ops[product->input];
    if (product == ops || !is_as_dense(product, ops[product->input].out))
        return call_spread(call, 0, axes_count(call->out.given.axes)) || fail_at(call->error, "its output");
    for (DraftOp *op = last; op >= product; op = &ops[op->input])
        op->out.flat = true;
    product->spec.kind = OP_DENSE;
    return true;
}

bool translate(const Foreign *foreign, InputOrder input, Translation *translation, Error *error) {
    const ForeignTensor *given = &foreign->tensors[foreign->input];
    *translation = (Translation){.foreign = foreign, .batch = 1, .first_refused = foreign->node_count};
    if (!draft_start(&translation->draft, input.shape, error) ||
        !(translation->operands = heap_take(&translation->draft.heap, foreign->tensor_count, sizeof(Operand), error)))
        return false;
    for (int i = 0; i < foreign->tensor_count; i++)
        if (foreign->tensors[i].numbers)
            translation->operands[i] = (Operand){.kind = OPERAND_CONSTANT, .given = foreign->tensors[i]};
    Call call = {.translation = translation,
                 .error = error,
                 .out = {.kind = OPERAND_WORKED_OUT,
                         .given.axes = given->axes,
                         .order = input.channels_first ? CHANNELS_FIRST : CHANNELS_LAST}};
    if (given->axes.rank > 1) {
        translation->batch = given->axes.sizes[0] > 1 ? given->axes.sizes[0] : 1;
        call.out.given.axes.sizes[0] = 1;
    }
    if (given->scales && !call_quantize(&call, *given->scales, given->zero))
        return fail_at(error, "its input");
    translation->operands[foreign->input] = call.out;
    if (!take_nodes(translation, error))
        return false;
    call.out = translation->operands[foreign->output];
    if (call.out.kind != OPERAND_WORKED_OUT)
        return fail(error, ERROR_INPUT, "its output does not depend on its input");
    bool ok = end_with_dense(&call);
    translation->output = call.out;
    return ok;
}
