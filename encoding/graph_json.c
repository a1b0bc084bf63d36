/* An op is stored as a layer is, with the same fields, and is read by lowering it. So shapes and sizes are worked out
 * in one place, and a file cannot state any that do not fit. */
#include "encoding/graph_json.h"

#include "encoding/feasibility.h"

#include <stdlib.h>
#include <string.h>

/* The places of a conv's values. A depthwise op has the same without the first, and a pool only the window. */
enum { FILTERS, WINDOW, PADDING = WINDOW + 4, BIAS };
enum { SIDES = 4 };

static const char *const tensor_names[] = {"weight", "bias", "statistics", NULL};

static LayerType stored_type(OpKind kind) {
    static const LayerType types[OP_KIND_COUNT] = {
        [OP_CONV].fields = {COUNT_FIELD("filters"),
                            WINDOW_FIELDS,
                            PADDING_FIELD,
                            {.name = "bias", .kind = FIELD_FLAG, .fallback = true}},
        [OP_DEPTHWISE]
            .fields = {WINDOW_FIELDS,
                       {.name = "padding", .kind = FIELD_CHOICE, .fallback = PADDING_SAME, .choices = padding_names},
                       {.name = "bias", .kind = FIELD_FLAG, .fallback = false}},
        [OP_MAX_POOL].fields = {WINDOW_FIELDS},
        [OP_AVG_POOL].fields = {WINDOW_FIELDS},
        [OP_DENSE].fields = {COUNT_FIELD("units")},
        [OP_ACTIVATION].fields = {ACTIVATION_FIELD_OR(REQUIRED)},
        [OP_DROPOUT].fields = {{.name = "rate", .kind = FIELD_SHARE, .fallback = REQUIRED}}};
    LayerType type = types[kind];
    type.name = op_types[kind].name;
    return type;
}

static Layer stored_values(OpSpec spec) {
    Window w = spec.window;
    double padding = spec.padding == PADDING_SAME ? PADDING_SAME : PADDING_VALID, bias = spec.bias == WITH_BIAS;
    switch (spec.kind) {
    case OP_CONV:
    case OP_DENSE:
        return (Layer){.values = {spec.channels, w.kernel_h, w.kernel_w, w.stride_h, w.stride_w, padding, bias}};
    case OP_DEPTHWISE:
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        return (Layer){.values = {w.kernel_h, w.kernel_w, w.stride_h, w.stride_w, padding, bias}};
    case OP_ACTIVATION:
        return (Layer){.values = {spec.activation}};
    case OP_DROPOUT:
    case OP_NORM:
    case OP_ADD:
        break;
    }
    return (Layer){.values = {spec.rate}};
}

static OpSpec with_window(OpSpec spec, const double *window) {
    spec.window = window_from(window);
    spec.padding = (Padding)window[PADDING - WINDOW];
    spec.bias = window[BIAS - WINDOW] != 0 ? WITH_BIAS : WITHOUT_BIAS;
    return spec;
}

static OpSpec spec_of_values(OpKind kind, const double *values) {
    switch (kind) {
    case OP_CONV:
    case OP_DENSE:
        return with_window((OpSpec){.kind = kind, .channels = (int)values[FILTERS]}, values + WINDOW);
    case OP_DEPTHWISE:
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        return with_window((OpSpec){.kind = kind}, values);
    case OP_ACTIVATION:
        return (OpSpec){.kind = kind, .activation = (Activation)*values};
    case OP_DROPOUT:
    case OP_NORM:
    case OP_ADD:
        break;
    }
    return (OpSpec){.kind = kind, .rate = *values};
}

static bool is_of_format_4(OpSpec spec) {
    return spec.padding != PADDING_GIVEN && spec.activation != ACTIVATION_RELU6 &&
           (spec.kind != OP_DEPTHWISE || (spec.padding == PADDING_SAME && spec.bias == WITHOUT_BIAS));
}

bool graph_needs_format_5(const Graph *graph) {
    for (int i = 0; i < graph->op_count; i++)
        if (!is_of_format_4(op_spec(&graph->ops[i])))
            return true;
    return false;
}

static json_t *op_to_json(const Op *op) {
    LayerType type = stored_type(op->kind);
    OpSpec spec = op_spec(op);
    Window w = op->window;
    json_t *object = fields_to_json(&type, stored_values(spec).values);
    if (op->kind == OP_DEPTHWISE && is_of_format_4(spec)) {
        json_object_del(object, "padding");
        json_object_del(object, "bias");
    }
    if (spec.padding == PADDING_GIVEN)
        json_object_set_new(object, "padding", json_pack("[iiii]", w.pad_top, w.pad_left, w.pad_bottom, w.pad_right));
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

static bool read_pads(const json_t *list, OpSpec *spec, Error *error) {
    Window *w = &spec->window;
    int *const pads[SIDES] = {&w->pad_top, &w->pad_left, &w->pad_bottom, &w->pad_right};
    for (int i = 0; i < SIDES; i++) {
        int64_t pad;
        if (json_array_size(list) != SIDES ||
            !json_whole(json_array_get(list, (size_t)i), 0, (i % 2 ? w->kernel_w : w->kernel_h) - 1, &pad))
            return fail(error, ERROR_INPUT,
                        "padding: expected [top, left, bottom, right], each less than the kernel, got %s",
                        label_json(list).text);
        *pads[i] = (int)pad;
    }
    spec->padding = PADDING_GIVEN;
    return true;
}

static bool read_spec(const json_t *object, OpKind kind, OpSpec *spec, Error *error) {
    const json_t *padding = json_object_get(object, "padding");
    bool has_pads = json_is_array(padding) && (kind == OP_CONV || kind == OP_DEPTHWISE);
    json_auto_t *fields = json_copy((json_t *)object);
    json_object_del(fields, "inputs");
    json_object_del(fields, "layer");
    json_object_del(fields, "frozen");
    if (has_pads)
        json_object_del(fields, "padding");
    LayerType type = stored_type(kind);
    Layer layer;
    if (!fields_from_json(&type, fields, &layer, error))
        return false;
    *spec = spec_of_values(kind, layer.values);
    return !has_pads || read_pads(padding, spec, error);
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
    OpSpec spec;
    if (!read_spec(object, kind, &spec, error))
        return false;
    int index = lowering->op_count;
    reader->tensors[index + 1] = lower_op(lowering, &spec, inputs[0], inputs[1]);
    if (lowering->op_count == index)
        return fail(error, ERROR_INPUT, "%s %s", op_types[kind].name,
                    lowering->fault ? fault_cause(lowering->fault) : "changes nothing here; leave it out");
    return read_frozen(json_object_get(object, "frozen"), &lowering->ops[index], error);
}

static bool is_output_layer(const Op *op) {
    Window w = op->window;
    return op->kind == OP_DENSE || (op->kind == OP_CONV && op->bias.count && w.kernel_h == 1 && w.kernel_w == 1 &&
                                    w.stride_h == 1 && w.stride_w == 1);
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
    if (!is_output_layer(&graph->ops[count - 1]))
        return fail(error, ERROR_INPUT,
                    "ops[%zu]: the last op gives the outputs, and must be dense, or for a map a 1x1 conv", count - 1);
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
