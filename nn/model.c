#include "nn/model.h"

#include "base/files.h"
#include "base/numbers.h"
#include "encoding/graph_json.h"
#include "run/model_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors are little-endian");

typedef struct {
    Label name;
    Span span;
} Part;

enum { PART_WEIGHT, PART_BIAS, PART_MEAN, PART_VARIANCE, PART_KINDS };

/* A part that the op lacks has an empty span. */
static Part part_of(const Graph *graph, int index, int kind) {
    static const char *const names[] = {"weight", "bias", "running_mean", "running_var"};
    const Op *op = &graph->ops[index];
    int64_t half = op->statistics.count / 2;
    Span spans[] = {
        op->weights, op->bias, {op->statistics.offset, half}, {size_sum(op->statistics.offset, half), half}};
    int within_layer = 0;
    for (int i = 0; i < index; i++)
        within_layer += graph->ops[i].layer == op->layer && graph->ops[i].weights.count;
    Part part = {.span = spans[kind]};
    if (op->layer == NO_LAYER)
        snprintf(part.name.text, sizeof part.name.text, "ops.%d.%s", index, names[kind]);
    else
        snprintf(part.name.text, sizeof part.name.text, "layers.%d.%d.%s", op->layer, within_layer, names[kind]);
    return part;
}

static json_t *shape_of(const Op *op, int kind) {
    if (kind != PART_WEIGHT || op->kind == OP_NORM)
        return json_pack("[i]", op->out.channels);
    if (op->kind == OP_DENSE)
        return json_pack("[iI]", op->out.channels, (json_int_t)shape_size(op->in));
    return json_pack("[iiii]", op->out.channels, op->window.kernel_h, op->window.kernel_w,
                     op->kind == OP_CONV ? op->in.channels : 1);
}

static int format_of(const Model *model, const Task *task, const json_t *preprocessing) {
    if (graph_gives_map(model->graph))
        return MODEL_FORMAT;
    if (model->kept_scales || task->head == HEAD_VALUES || graph_needs_format_5(model->graph))
        return FORMAT_WITHOUT_MAPS;
    return json_object_get(preprocessing, "view") ? FORMAT_WITHOUT_IMPORTS : FORMAT_WITHOUT_VIEWS;
}

static json_t *ranges_to_json(const Model *model) {
    json_t *ranges = json_array();
    for (int i = 0; i <= model->graph->op_count; i++) {
        json_array_append_new(ranges, json_real(model->ranges[i].least));
        json_array_append_new(ranges, json_real(model->ranges[i].most));
    }
    return ranges;
}

static json_t *metadata_of(const Model *model, const Dataset *data) {
    const Task *task = data ? &data->task : &model->task.task;
    json_t *preprocessing = data ? front_end_describe(data) : json_incref(model->front_end.description);
    json_t *metadata = json_pack("{ss ss ss*}", "checksum", UNSEALED_CHECKSUM, "nas_format",
                                 label_count(format_of(model, task, preprocessing)).text, "data_fingerprint",
                                 data ? label_hash(data->fingerprint).text : NULL);
    json_set_embedded(metadata, "graph", graph_to_json(model->graph));
    if (model->architecture)
        json_set_embedded(metadata, "architecture", json_incref(model->architecture));
    json_set_embedded(metadata, "preprocessing", preprocessing);
    json_set_embedded(metadata, "task", task_to_json(task));
    json_set_embedded(metadata, "class_names", task_names_to_json(task));
    if (model->ranges)
        json_set_embedded(metadata, "ranges", ranges_to_json(model));
    if (model->kept_scales)
        json_set_embedded(metadata, "int8_scales", kept_scales_to_json(model->kept_scales, model->graph));
    return metadata;
}

static bool encode(const Model *model, const Dataset *data, Buffer *out, Error *error) {
    const Graph *graph = model->graph;
    json_auto_t *header = json_pack("{so}", "__metadata__", metadata_of(model, data));
    for (int i = 0; i < graph->op_count; i++)
        for (int kind = 0; kind < PART_KINDS; kind++) {
            Part part = part_of(graph, i, kind);
            json_int_t start = part.span.offset * 4, end = start + part.span.count * 4;
            if (part.span.count)
                json_object_set_new(header, part.name.text,
                                    json_pack("{ss so s[II]}", "dtype", "F32", "shape", shape_of(&graph->ops[i], kind),
                                              "data_offsets", start, end));
        }
    Buffer text = {0};
    json_write(&text, header);
    buffer_printf(&text, "%*s", (int)(-text.size % 8), "");
    buffer_add(out, &(uint64_t){text.size}, sizeof(uint64_t));
    buffer_add(out, text.bytes, text.size);
    buffer_add(out, model->values, graph_value_count(graph) * sizeof(float));
    bool ok = header && !text.failed && !out->failed;
    buffer_free(&text);
    if (ok)
        model_file_seal(out);
    return ok || fail_memory(error);
}

bool model_encode(const Architecture *architecture, const Graph *graph, const float *values, const Dataset *data,
                  Buffer *out, Error *error) {
    json_auto_t *layers = architecture ? architecture_to_json(architecture) : NULL;
    Model model = {.graph = (Graph *)graph,
                   .values = (float *)values,
                   .ranges = ranges_measure(graph, values, data, (RangeOptions){0}, error),
                   .architecture = layers};
    bool ok = model.ranges && encode(&model, data, out, error);
    free(model.ranges);
    return ok;
}

bool model_save(const Model *model, const Dataset *data, const char *path, Error *error) {
    Buffer file = {0};
    bool ok = encode(model, data, &file, error) && file_replace(path, file.bytes, file.size, error);
    buffer_free(&file);
    return ok;
}

static bool read_graph(const json_t *metadata, Model *model, Error *error) {
    json_auto_t *graph = json_get_embedded(metadata, "graph", error);
    return graph && ((model->graph = graph_from_json(graph, error)) || fail_at(error, "graph"));
}

static bool read_front_end(const json_t *metadata, Model *model, Error *error) {
    json_auto_t *description = json_get_embedded(metadata, "preprocessing", error);
    return description && front_end_read(description, model->graph->input, &model->front_end, error);
}

static bool check_map(const Model *model, Error *error) {
    const Task *task = &model->task.task;
    Shape out = graph_output(model->graph);
    bool gives_map = graph_gives_map(model->graph),
         fits = out.height == task->alarm.map_height && out.width == task->alarm.map_width &&
                examples_are_pictures(model->graph->input, model->front_end.type);
    return (gives_map == head_gives_map(task->head) && (!gives_map || fits)) ||
           fail(error, ERROR_INPUT, "the graph gives %s, which does not suit the task", label_shape(out).text);
}

static bool read_task(const json_t *metadata, Model *model, Error *error) {
    json_auto_t *task = json_get_embedded(metadata, "task", error);
    return task && task_from_json(task, &model->task, error) && check_map(model, error) &&
           (task_outputs(&model->task.task) == model->graph->classes ||
            fail(error, ERROR_INPUT, "the task has %d outputs, but the graph gives %d", task_outputs(&model->task.task),
                 model->graph->classes));
}

static bool read_ranges(const json_t *metadata, Model *model, Error *error) {
    if (!json_object_get(metadata, "ranges"))
        return true;
    json_auto_t *list = json_get_embedded(metadata, "ranges", error);
    model->ranges = (Range *)numbers_floats_of(list, 2 * ((size_t)model->graph->op_count + 1));
    return model->ranges || fail(error, ERROR_INPUT, "ranges: expected two numbers for each tensor of the graph");
}

static bool read_kept_scales(const json_t *metadata, Model *model, Error *error) {
    if (!json_object_get(metadata, "int8_scales"))
        return true;
    json_auto_t *list = json_get_embedded(metadata, "int8_scales", error);
    return list &&
           ((model->kept_scales = kept_scales_from_json(list, model->graph, error)) || fail_at(error, "int8_scales"));
}

static bool read_metadata(const json_t *metadata, Model *model, Error *error) {
    model->architecture = json_get_embedded(metadata, "architecture", &(Error){0});
    snprintf(model->checksum.text, sizeof model->checksum.text, "%s", json_get_text(metadata, "checksum"));
    model->data_fingerprint = strtoull(json_get_text(metadata, "data_fingerprint"), NULL, 16);
    return (read_graph(metadata, model, error) && read_front_end(metadata, model, error) &&
            read_task(metadata, model, error) && read_ranges(metadata, model, error) &&
            read_kept_scales(metadata, model, error)) ||
           fail_at(error, "metadata");
}

static bool read_part(const json_t *header, const char *data, size_t size, Model *model, int index, int kind,
                      Error *error) {
    Part part = part_of(model->graph, index, kind);
    if (!part.span.count)
        return true;
    const json_t *tensor = json_object_get(header, part.name.text), *offsets = json_object_get(tensor, "data_offsets");
    json_auto_t *shape = shape_of(&model->graph->ops[index], kind);
    int64_t start, end;
    if (strcmp(json_get_text(tensor, "dtype"), "F32") != 0 || !json_equal(shape, json_object_get(tensor, "shape")))
        return fail(error, ERROR_INPUT, "%s: expected an F32 tensor of shape %s", part.name.text,
                    label_json(shape).text);
    if (!json_whole(json_array_get(offsets, 0), 0, (int64_t)size, &start) ||
        !json_whole(json_array_get(offsets, 1), start, (int64_t)size, &end) || end - start != part.span.count * 4)
        return fail(error, ERROR_INPUT, "%s: its data_offsets do not fit its shape and the file", part.name.text);
    memcpy(model->values + part.span.offset, data + start, (size_t)(end - start));
    return true;
}

static bool decode(const json_t *header, const char *data, size_t data_bytes, Model *model, Error *error) {
    if (!read_metadata(json_object_get(header, "__metadata__"), model, error))
        return false;
    if (graph_value_count(model->graph) > data_bytes / sizeof(float))
        return fail(error, ERROR_INPUT, "truncated: it has fewer values than its graph needs");
    model->values = calloc(graph_value_count(model->graph), sizeof(float));
    if (!model->values)
        return fail_memory(error);
    for (int i = 0; i < model->graph->op_count; i++)
        for (int kind = 0; kind < PART_KINDS; kind++)
            if (!read_part(header, data, data_bytes, model, i, kind, error))
                return false;
    for (size_t i = 0; i < graph_value_count(model->graph); i++)
        if (!isfinite(model->values[i]))
            return fail(error, ERROR_INPUT, "a weight is not finite");
    return true;
}

bool model_decode(const void *bytes, size_t size, Model *model, Error *error) {
    *model = (Model){0};
    size_t data_bytes;
    json_auto_t *header = model_file_header(bytes, size, &data_bytes, error);
    return header && decode(header, (const char *)bytes + size - data_bytes, data_bytes, model, error);
}

bool model_load(const char *path, Model *model, Error *error) {
    *model = (Model){0};
    Path inside = path_join(path, "model.safetensors");
    path = path_is_folder(path) ? inside.text : path;
    Buffer content = {0};
    json_auto_t *header = model_file_read(path, &content, error);
    bool ok = header && (model_decode(content.bytes, content.size, model, error) || fail_at(error, "%s", path));
    buffer_free(&content);
    return ok;
}

void model_free(Model *model) {
    free(model->graph);
    free(model->values);
    free(model->ranges);
    free(model->kept_scales);
    json_decref(model->architecture);
    front_end_free(&model->front_end);
    task_free(&model->task);
    *model = (Model){0};
}
