/* An op is stored as a layer is, with the same fields, and is read by lowering it. So shapes and sizes are worked out
 * in one place, and a file cannot state any that do not fit. */
#include "encoding/graph_json.h"

#include "encoding/feasibility.h"

#include <stdlib.h>
#include <string.h>

/* The places of a conv's values. */
enum { FILTERS, WINDOW, PADDING = WINDOW + 4, BIAS };

static const char *const tensor_names[] = {"weight", "bias", "statistics", NULL};

static LayerType stored_type(OpKind kind) {
    static const LayerType types[OP_KIND_COUNT] = {
        [OP_CONV].fields = {COUNT_FIELD("filters"),
                            WINDOW_FIELDS,
                            PADDING_FIELD,
                            {.name = "bias", .kind = FIELD_FLAG, .fallback = true}},
        [OP_DEPTHWISE].fields = {WINDOW_FIELDS},
        [OP_MAX_POOL].fields = {WINDOW_FIELDS},
        [OP_AVG_POOL].fields = {WINDOW_FIELDS},
        [OP_DENSE].fields = {COUNT_FIELD("units")},
        [OP_ACTIVATION].fields = {ACTIVATION_FIELD_OR(REQUIRED)},
        [OP_DROPOUT].fields = {{.name = "rate", .kind = FIELD_SHARE, .fallback = REQUIRED}}};
    LayerType type = types[kind];
    type.name = op_types[kind].name;
    return type;
}

static Layer stored_values(const Op *op) {
    Window w = op->window;
    switch (op->kind) {
    case OP_CONV:
        return (Layer){.values = {op->out.channels, w.kernel_h, w.kernel_w, w.stride_h, w.stride_w,
                                  window_is_padded(w) ? PADDING_SAME : PADDING_VALID, op->bias.count > 0}};
    case OP_DEPTHWISE:
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        return (Layer){.values = {w.kernel_h, w.kernel_w, w.stride_h, w.stride_w}};
    case OP_DENSE:
        return (Layer){.values = {op->out.channels}};
    case OP_ACTIVATION:
        return (Layer){.values = {op->activation}};
    case OP_DROPOUT:
    case OP_NORM:
    case OP_ADD:
        break;
    }
    return (Layer){.values = {op->rate}};
}

static Tensor lower_op(Lowering *lowering, OpKind kind, const Tensor inputs[2], const double *values) {
    switch (kind) {
    case OP_CONV:
        return lower_conv(lowering, *inputs, (int)values[FILTERS], window_from(values + WINDOW),
                          (Padding)values[PADDING], values[BIAS] != 0 ? WITH_BIAS : WITHOUT_BIAS);
    case OP_DEPTHWISE:
        return lower_depthwise(lowering, *inputs, window_from(values));
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        return lower_pool(lowering, *inputs, kind, window_from(values));
    case OP_DENSE:
        return lower_dense(lowering, *inputs, (int)*values);
    case OP_ACTIVATION:
        return lower_activation(lowering, *inputs, (Activation)*values);
    case OP_DROPOUT:
        return lower_dropout(lowering, *inputs, *values);
    case OP_NORM:
        return lower_norm(lowering, *inputs);
    case OP_ADD:
        break;
    }
    return lower_add(lowering, inputs[0], inputs[1]);
}

static json_t *op_to_json(const Op *op) {
    LayerType type = stored_type(op->kind);
    json_t *object = fields_to_json(&type, stored_values(op).values);
    json_object_set_new(object, "inputs", json_pack(op_type(op)->inputs == 2 ? "[ii]" : "[i]", op->input, op->other));
    if (op->layer != NO_LAYER)
        json_object_set_new(object, "layer", json_integer(op->layer));
    const Frozen frozen = op->frozen;
    if (frozen.weights || frozen.bias || frozen.statistics)
        json_object_set_new(object, "frozen",
                            json_pack("[s*s*s*]", frozen.weights ? tensor_names[0] : NULL,
                                      frozen.bias ? tensor_names[1] : NULL,
                                      frozen.statistics ? tensor_names[2] : NULL));
    return object;
}

json_t *graph_to_json(const Graph *graph) {
    json_t *ops = json_array();
    for (int i = 0; i < graph->op_count; i++)
        json_array_append_new(ops, op_to_json(&graph->ops[i]));
    return json_pack("{so so}", "input", shape_to_json(graph->input), "ops", ops);
}

typedef struct {
    Lowering lowering;
    Tensor tensors[MOST_OPS + 1];
    bool is_read[MOST_OPS + 1];
} Reader;

static bool read_kind(const json_t *object, OpKind *kind, Error *error) {
    Suggestion nearest = {.word = json_get_text(object, "type")};
    for (int i = 0; i < OP_KIND_COUNT; i++) {
        *kind = (OpKind)i;
        if (strcmp(op_types[i].name, nearest.word) == 0)
            return true;
        suggestion_offer(&nearest, op_types[i].name);
    }
    return fail(error, ERROR_INPUT, "unknown op type \"%s\"; did you mean \"%s\"?", nearest.word, nearest.best);
}

static bool read_inputs(Reader *reader, const json_t *list, const OpType *type, Tensor inputs[2], Error *error) {
    int latest = reader->lowering.op_count;
    for (int i = 0; i < type->inputs; i++) {
        int64_t id;
        if (json_array_size(list) != (size_t)type->inputs || !json_whole(json_array_get(list, i), 0, latest, &id))
            return fail(error, ERROR_INPUT, "inputs: expected a list of %d of the tensors 0 to %d, got %s",
                        type->inputs, latest, label_json(list).text);
        inputs[i] = reader->tensors[id];
        reader->is_read[id] = true;
    }
    return type->inputs == 1 || shape_equal(inputs[0].shape, inputs[1].shape) ||
           fail(error, ERROR_INPUT, "%s needs inputs of one shape, but has %s and %s", type->name,
                label_shape(inputs[0].shape).text, label_shape(inputs[1].shape).text);
}

static bool read_frozen(const json_t *list, Op *op, Error *error) {
    bool *const flags[] = {&op->frozen.weights, &op->frozen.bias, &op->frozen.statistics};
    const Span spans[] = {op->weights, op->bias, op->statistics};
    bool ok = !list || json_is_array(list);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        int found = text_find(tensor_names, json_string_value(json_array_get(list, i)));
        ok = found >= 0 && spans[found].count;
        if (ok)
            *flags[found] = true;
    }
    return ok || fail(error, ERROR_INPUT, "frozen: expected a list of the op's own weight, bias or statistics, got %s",
                      label_json(list).text);
}

static bool read_op(Reader *reader, const json_t *object, Error *error) {
    Lowering *lowering = &reader->lowering;
    OpKind kind;
    Tensor inputs[2] = {0};
    if (!read_kind(object, &kind, error) ||
        !read_inputs(reader, json_object_get(object, "inputs"), &op_types[kind], inputs, error))
        return false;
    const json_t *origin = json_object_get(object, "layer");
    int64_t number = NO_LAYER;
    if (origin && !json_whole(origin, 0, MOST_LAYERS, &number))
        return fail(error, ERROR_INPUT, "layer: expected 0 to %d, got %s", MOST_LAYERS, label_json(origin).text);
    lowering->layer = (int)number;
    json_auto_t *fields = json_copy((json_t *)object);
    json_object_del(fields, "inputs");
    json_object_del(fields, "layer");
    json_object_del(fields, "frozen");
    LayerType type = stored_type(kind);
    Layer layer;
    if (!fields_from_json(&type, fields, &layer, error))
        return false;
    int index = lowering->op_count;
    reader->tensors[index + 1] = lower_op(lowering, kind, inputs, layer.values);
    if (lowering->op_count == index)
        return fail(error, ERROR_INPUT, "%s %s", type.name,
                    lowering->fault ? fault_cause(lowering->fault) : "changes nothing here; leave it out");
    return read_frozen(json_object_get(object, "frozen"), &lowering->ops[index], error);
}

static bool read_graph(const json_t *object, Graph *graph, Error *error) {
    Reader reader = {.lowering = {.ops = graph->ops}};
    const json_t *ops = json_object_get(object, "ops");
    size_t count = json_array_size(ops);
    if (!shape_from_json(json_object_get(object, "input"), &reader.tensors[0].shape, error))
        return fail_at(error, "input");
    if (!count || count > MOST_OPS)
        return fail(error, ERROR_INPUT, "ops: expected a list of 1 to %d, got %zu", MOST_OPS, count);
    for (size_t i = 0; i < count; i++)
        if (!read_op(&reader, json_array_get(ops, i), error))
            return fail_at(error, "ops[%zu]", i);
    for (size_t i = 1; i < count; i++)
        if (!reader.is_read[i])
            return fail(error, ERROR_INPUT, "ops[%zu]: no op reads its output, which is tensor %zu", i - 1, i);
    if (graph->ops[count - 1].kind != OP_DENSE)
        return fail(error, ERROR_INPUT, "ops[%zu]: the last op gives the outputs, and must be dense", count - 1);
    lowering_finish(&reader.lowering, reader.tensors[0].shape, graph);
    return true;
}

Graph *graph_from_json(const json_t *object, Error *error) {
    Graph *graph = calloc(1, sizeof *graph + MOST_OPS * sizeof(Op));
    if (graph ? read_graph(object, graph, error) : fail_memory(error))
        return graph;
    free(graph);
    return NULL;
}
