/* ONNX wants channels first, so pictures are turned on the way in, and back before a dense layer flattens them. */
#include "export/onnx.h"

#include "base/files.h"
#include "export/onnx_centres.h"
#include "export/onnx_front_end.h"
#include "heads/alarms.h"

#include <stdlib.h>
#include <string.h>

enum { IR_VERSION = 7, OPSET = 13 };

typedef struct {
    const Model *model;
    OnnxGraph graph;
    Shape input;
    float *values; /* the model's, with convolutions as [out][in][kernel_h][kernel_w] */
    const char *tensors[MOST_OPS + 1];
} Translation;

static const char *vector(Translation *t, int64_t offset, int64_t count) {
    return count ? onnx_constant(&t->graph, t->values + offset, &count, 1) : NULL;
}

static const char *transposed(Translation *t, const char *x, const int64_t order[4]) {
    const char *y = onnx_node(&t->graph, "Transpose", INPUTS(x));
    onnx_integers(&t->graph, "perm", order, 4);
    return y;
}

static void add_window(Translation *t, Window w) {
    onnx_integers(&t->graph, "kernel_shape", (int64_t[]){w.kernel_h, w.kernel_w}, 2);
    onnx_integers(&t->graph, "strides", (int64_t[]){w.stride_h, w.stride_w}, 2);
    onnx_integers(&t->graph, "pads", (int64_t[]){w.pad_top, w.pad_left, w.pad_bottom, w.pad_right}, 4);
}

static const char *convolution(Translation *t, const Op *op, const char *x) {
    int64_t depth = op->kind == OP_CONV ? op->in.channels : 1,
            taps = (int64_t)op->window.kernel_h * op->window.kernel_w;
    float *weights = t->values + op->weights.offset;
    for (int64_t i = 0; i < op->weights.count; i++)
        weights[(i / (taps * depth) * depth + i % depth) * taps + i / depth % taps] =
            t->model->values[op->weights.offset + i];
    const char *kernel = onnx_constant(
        &t->graph, weights, (int64_t[]){op->out.channels, depth, op->window.kernel_h, op->window.kernel_w}, 4);
    const char *y = onnx_node(&t->graph, "Conv", INPUTS(x, kernel, vector(t, op->bias.offset, op->bias.count)));
    add_window(t, op->window);
    onnx_integer(&t->graph, "group", op->in.channels / depth);
    return y;
}

static const char *dense(Translation *t, const Op *op, const char *x) {
    x = op->in.height * op->in.width > 1 ? transposed(t, x, (int64_t[]){0, 2, 3, 1}) : x;
    x = onnx_node(&t->graph, "Flatten", INPUTS(x));
    const char *weights =
        onnx_constant(&t->graph, t->values + op->weights.offset, (int64_t[]){op->out.channels, shape_size(op->in)}, 2);
    const char *y = onnx_node(&t->graph, "Gemm", INPUTS(x, weights, vector(t, op->bias.offset, op->bias.count)));
    onnx_integer(&t->graph, "transB", 1);
    return y;
}

static const char *norm(Translation *t, const Op *op, const char *x) {
    const int64_t count = op->out.channels, offsets[] = {op->weights.offset, op->bias.offset, op->statistics.offset,
                                                         op->statistics.offset + count};
    const char *inputs[5] = {x};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        inputs[i + 1] = vector(t, offsets[i], count);
    const char *y = onnx_node(&t->graph, "BatchNormalization", inputs);
    onnx_real(&t->graph, "epsilon", (float)NORM_EPSILON);
    return y;
}

/* Our opset has no node for it. */
static const char *hard_swish(Translation *t, const char *x) {
    const char *gate = onnx_node(&t->graph, "HardSigmoid", INPUTS(x));
    onnx_real(&t->graph, "alpha", 1.f / 6);
    return onnx_node(&t->graph, "Mul", INPUTS(x, gate));
}

static const char *relu6(Translation *t, const char *x) {
    const char *least = onnx_numbers(&t->graph, &(double){0}, &(int64_t){0}, 0, false),
               *most = onnx_numbers(&t->graph, &(double){6}, &(int64_t){0}, 0, false);
    return onnx_node(&t->graph, "Clip", INPUTS(x, least, most));
}

static const char *activate(Translation *t, Activation activation, const char *x) {
    switch (activation) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return onnx_node(&t->graph, "Relu", INPUTS(x));
    case ACTIVATION_RELU6:
        return relu6(t, x);
    case ACTIVATION_SIGMOID:
        return onnx_node(&t->graph, "Sigmoid", INPUTS(x));
    case ACTIVATION_TANH:
        return onnx_node(&t->graph, "Tanh", INPUTS(x));
    case ACTIVATION_HARD_SWISH:
        return hard_swish(t, x);
    }
    return x;
}

static const char *pool(Translation *t, const char *type, Window window, const char *x) {
    const char *y = onnx_node(&t->graph, type, INPUTS(x));
    add_window(t, window);
    return y;
}

static const char *translate(Translation *t, const Op *op) {
    const char *x = t->tensors[op->input];
    switch (op->kind) {
    case OP_CONV:
    case OP_DEPTHWISE:
        return convolution(t, op, x);
    case OP_DENSE:
        return dense(t, op, x);
    case OP_NORM:
        return norm(t, op, x);
    case OP_ACTIVATION:
        return activate(t, op->activation, x);
    case OP_ADD:
        return onnx_node(&t->graph, "Add", INPUTS(x, t->tensors[op->other]));
    case OP_MAX_POOL:
        return pool(t, "MaxPool", op->window, x);
    case OP_AVG_POOL:
        return pool(t, "AveragePool", op->window, x);
    case OP_DROPOUT:
        break;
    }
    return x;
}

/* As heads/distances.h. */
static void least_distance(Translation *t, const char *x) {
    OnnxGraph *graph = &t->graph;
    Alarm alarm = t->model->task.task.alarm;
    const int64_t start = 0, end = (int64_t)alarm.components * alarm.axes, axis = 1;
    x = onnx_node(graph, "Slice",
                  INPUTS(x, onnx_sizes(graph, &start, 1), onnx_sizes(graph, &end, 1), onnx_sizes(graph, &axis, 1)));
    x = onnx_node(graph, "Reshape", INPUTS(x, onnx_sizes(graph, (int64_t[]){-1, alarm.components, alarm.axes}, 3)));
    x = onnx_node(graph, "ReduceSumSquare", INPUTS(x));
    onnx_integers(graph, "axes", &(int64_t){2}, 1);
    onnx_integer(graph, "keepdims", 0);
    onnx_node(graph, "ReduceMin", INPUTS(x));
    onnx_integers(graph, "axes", &axis, 1);
}

/* A node whose second input has a number for each output: its unit, or its origin. */
static const char *with_scales(Translation *t, const char *type, const char *x, bool units) {
    const Task *task = &t->model->task.task;
    int64_t count = task_outputs(task);
    double *numbers = calloc((uint32_t)count, sizeof *numbers);
    t->graph.failed |= !numbers;
    for (int i = 0; numbers && i < count; i++)
        numbers[i] = units ? task->scales[i].unit : task->scales[i].origin;
    const char *y = onnx_node(&t->graph, type, INPUTS(x, onnx_numbers(&t->graph, numbers, &count, 1, false)));
    free(numbers);
    return y;
}

typedef struct {
    const char *name; /* NULL for none */
    Shape shape;
} Output;

enum { MOST_OUTPUTS = 2 };

static void translate_head(Translation *t, const char *x, Output outputs[MOST_OUTPUTS]) {
    const Task *task = &t->model->task.task;
    Shape map = {.height = task->alarm.map_height, .width = task->alarm.map_width, .channels = task_answers(task)};
    outputs->shape = flat_shape(task_answers(task));
    switch (model_head(t->model)->way_out) {
    case WAY_OUT_SOFTMAX:
        onnx_node(&t->graph, "Softmax", INPUTS(x));
        outputs->name = "probabilities";
        break;
    case WAY_OUT_SCALE:
        with_scales(t, "Add", with_scales(t, "Mul", x, true), false);
        outputs->name = "value";
        break;
    case WAY_OUT_DISTANCE:
        least_distance(t, x);
        outputs->name = "score";
        break;
    case WAY_OUT_CENTRES:
        outputs[0] = (Output){.name = "scores", .shape = map};
        outputs[1] = (Output){.name = "offsets", .shape = {map.height, map.width, 2 * map.channels, false}};
        onnx_centres(&t->graph, task, x, outputs[0].name, outputs[1].name);
        return;
    }
    onnx_name_output(&t->graph, outputs->name);
}

static void translate_all(Translation *t, Output outputs[MOST_OUTPUTS]) {
    const Graph *graph = t->model->graph;
    const char *x = onnx_front_end(&t->graph, &t->model->front_end, "input", &t->input);
    t->tensors[0] = graph->input.flat ? x : transposed(t, x, (int64_t[]){0, 3, 1, 2});
    for (int i = 0; i < graph->op_count; i++)
        t->tensors[i + 1] = translate(t, &graph->ops[i]);
    translate_head(t, t->tensors[graph->op_count], outputs);
}

/* The graph's input or output. It must not move. */
typedef struct {
    Onnx__ValueInfoProto message, *list;
    Onnx__TypeProto type;
    Onnx__TypeProto__Tensor tensor;
    Onnx__TensorShapeProto shape;
    Onnx__TensorShapeProto__Dimension axes[4], *axis_list[4];
} Port;

static void describe_port(Port *port, const char *name, Shape shape, bool doubles) {
    *port = (Port){.message = ONNX__VALUE_INFO_PROTO__INIT,
                   .list = &port->message,
                   .type = ONNX__TYPE_PROTO__INIT,
                   .tensor = ONNX__TYPE_PROTO__TENSOR__INIT,
                   .shape = ONNX__TENSOR_SHAPE_PROTO__INIT};
    const int sizes[] = {0, shape.flat ? shape.channels : shape.height, shape.width, shape.channels};
    port->shape.n_dim = shape.flat ? 2 : 4;
    port->shape.dim = port->axis_list;
    for (size_t i = 0; i < port->shape.n_dim; i++) {
        Onnx__TensorShapeProto__Dimension *axis = port->axis_list[i] = &port->axes[i];
        onnx__tensor_shape_proto__dimension__init(axis);
        axis->value_case = i ? ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE
                             : ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        if (i)
            axis->dim_value = sizes[i];
        else
            axis->dim_param = "batch";
    }
    port->tensor.has_elem_type = true;
    port->tensor.elem_type = doubles ? ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE : ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    port->tensor.shape = &port->shape;
    port->type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    port->type.tensor_type = &port->tensor;
    port->message.name = (char *)name;
    port->message.type = &port->type;
}

static bool save(const Model *model, Onnx__GraphProto *graph, const char *path, Error *error) {
    static const char *const keys[] = {"class_names", "preprocessing", "alarm"};
    Buffer texts[3] = {{0}}, bytes = {0};
    json_auto_t *names = task_names_to_json(&model->task.task), *alarm = alarm_to_json(&model->task.task);
    json_write(&texts[0], names);
    json_write(&texts[1], model->front_end.description);
    json_write(&texts[2], alarm ? alarm : json_null());
    Onnx__StringStringEntryProto entries[3];
    for (int i = 0; i < 3; i++) {
        onnx__string_string_entry_proto__init(&entries[i]);
        entries[i].key = (char *)keys[i];
        entries[i].value = texts[i].bytes;
    }
    Onnx__OperatorSetIdProto opset = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    Onnx__ModelProto message = ONNX__MODEL_PROTO__INIT;
    opset.domain = "";
    opset.has_version = message.has_ir_version = true;
    opset.version = OPSET;
    message.ir_version = IR_VERSION;
    message.producer_name = "tlbo-nas";
    message.producer_version = NAS_VERSION;
    message.n_opset_import = 1;
    message.opset_import = (Onnx__OperatorSetIdProto *[]){&opset};
    message.n_metadata_props = alarm ? 3 : 2;
    message.metadata_props = (Onnx__StringStringEntryProto *[]){&entries[0], &entries[1], &entries[2]};
    message.graph = graph;
    uint8_t *out = (uint8_t *)buffer_reserve(&bytes, onnx__model_proto__get_packed_size(&message));
    bool ok = out && !texts[0].failed && !texts[1].failed && !texts[2].failed
                  ? file_replace(path, out, onnx__model_proto__pack(&message, out), error)
                  : fail_memory(error);
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
    buffer_free(&texts[2]);
    buffer_free(&bytes);
    return ok;
}

bool onnx_write(const Model *model, const char *path, Error *error) {
    size_t bytes = graph_value_count(model->graph) * sizeof(float);
    size_t frame = (size_t)model->front_end.sound.frame;
    if (bytes + frame * frame * sizeof(float) > INT32_MAX - (64 << 20))
        return fail(error, ERROR_INPUT, "the model is too large: the limit of an ONNX file is 2 GB");
    Translation t = {.model = model, .values = malloc(bytes)};
    if (!t.values)
        return fail_memory(error);
    memcpy(t.values, model->values, bytes);
    Port input, ports[MOST_OUTPUTS];
    Output outputs[MOST_OUTPUTS] = {{0}};
    translate_all(&t, outputs);
    for (int i = 0; i < MOST_OUTPUTS; i++)
        describe_port(&ports[i], outputs[i].name, outputs[i].shape, false);
    describe_port(&input, "input", t.input, front_end_needs_doubles(&model->front_end));
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = (char *)head_names[model->task.task.head];
    graph.n_node = t.graph.nodes.size / sizeof(void *);
    graph.node = (Onnx__NodeProto **)t.graph.nodes.bytes;
    graph.n_initializer = t.graph.initializers.size / sizeof(void *);
    graph.initializer = (Onnx__TensorProto **)t.graph.initializers.bytes;
    graph.n_input = 1;
    graph.n_output = outputs[1].name ? 2 : 1;
    graph.input = &input.list;
    graph.output = (Onnx__ValueInfoProto *[]){ports[0].list, ports[1].list};
    bool ok = t.graph.failed ? fail_memory(error) : save(model, &graph, path, error);
    onnx_graph_free(&t.graph);
    free(t.values);
    return ok;
}
