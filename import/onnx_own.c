/* A file that export/onnx.c wrote starts with the front end and ends with the head. Its metadata tell of both, so only
 * the network between them has to be read from nodes. */
#include "import/onnx_reader.h"

#include "base/view.h"
#include "data/sound/format.h"

#include <string.h>

static json_t *metadata_of(const Onnx__ModelProto *model, const char *key) {
    for (size_t i = 0; i < model->n_metadata_props; i++) {
        const Onnx__StringStringEntryProto *entry = model->metadata_props[i];
        if (entry->key && entry->value && strcmp(entry->key, key) == 0 && strlen(entry->value) < JSON_MOST_FILE_BYTES)
            return json_loads(entry->value, 0, NULL);
    }
    return NULL;
}

/* The constant that this node takes as its second input, if it is of this type. */
static const ForeignTensor *constant_of(const Foreign *foreign, int index, const char *type) {
    const Node *node = index >= 0 && index < foreign->node_count ? &foreign->nodes[index] : NULL;
    bool fits = node && strcmp(node->type, type) == 0 && node->input_count == 2 && node->output_count == 1 &&
                node->inputs[0] != NO_TENSOR && node->inputs[1] != NO_TENSOR && node->outputs[0] != NO_TENSOR;
    return fits && foreign->tensors[node->inputs[1]].numbers ? &foreign->tensors[node->inputs[1]] : NULL;
}

static void skip_scales(Foreign *foreign) {
    int last = foreign->node_count - 1;
    const ForeignTensor *origins = constant_of(foreign, last, "Add"), *units = constant_of(foreign, last - 1, "Mul");
    if (!origins || !units || !axes_equal(origins->axes, units->axes) ||
        foreign->nodes[last].outputs[0] != foreign->output ||
        foreign->nodes[last].inputs[0] != foreign->nodes[last - 1].outputs[0])
        return;
    json_t *scales = json_array();
    for (int64_t i = 0; i < axes_count(units->axes); i++)
        json_array_append_new(scales, json_pack("{so so}", "origin", json_from_number(origins->numbers[i]), "unit",
                                                json_from_number(units->numbers[i])));
    json_object_set_new(foreign->own, "scales", scales);
    foreign->output = foreign->nodes[last - 1].inputs[0];
}

/* Of what the front end gives, from those of the file's input. */
static Axes prepared_axes(const json_t *preprocessing, Axes given) {
    SoundFormat sound;
    View view;
    Shape shape;
    if (json_object_get(preprocessing, "sound") &&
        sound_format_from_json(json_object_get(preprocessing, "sound"), &sound, &(Error){0}))
        shape = sound_shape(&sound);
    else if (view_from_json(json_object_get(preprocessing, "view"), &view, &(Error){0}) &&
             transform_changes(view.transform))
        shape = transform_shape(view.transform, view.shape, 0);
    else
        return given;
    int64_t channels = (int64_t)json_array_size(json_object_get(preprocessing, "mean"));
    return shape.flat ? (Axes){2, {1, channels}} : (Axes){4, {1, shape.height, shape.width, channels}};
}

/* It ends by standardizing, with the last Sub of the file and a Mul. */
static void skip_front_end(Foreign *foreign, json_t *preprocessing) {
    int sub = foreign->node_count - 1;
    while (sub >= 0 && !constant_of(foreign, sub, "Sub"))
        sub--;
    if (sub < 0 || !constant_of(foreign, sub + 1, "Mul"))
        return;
    Axes axes = prepared_axes(preprocessing, foreign->tensors[foreign->input].axes);
    foreign->input = foreign->nodes[sub + 1].outputs[0];
    foreign->tensors[foreign->input] = (ForeignTensor){.axes = axes};
    json_object_set(foreign->own, "preprocessing", preprocessing);
}

/* A tool that rewrites a file may keep its metadata, but not the names of all its nodes. */
static bool is_as_written(const Onnx__ModelProto *model, const Foreign *foreign) {
    bool same = model->producer_name && strcmp(model->producer_name, "tlbo-nas") == 0;
    for (const Node *node = foreign->nodes; same && node < foreign->nodes + foreign->node_count; node++)
        same = strncmp(node->name, node->type, strlen(node->type)) == 0 && node->name[strlen(node->type)] == '_';
    return same;
}

void onnx_read_own(const Onnx__ModelProto *model, bool keeps_front_end, Foreign *foreign) {
    json_auto_t *preprocessing = metadata_of(model, "preprocessing");
    json_object_set_new(foreign->own, "class_names", metadata_of(model, "class_names"));
    if (!is_as_written(model, foreign))
        return;
    skip_scales(foreign);
    if (keeps_front_end && json_is_object(preprocessing))
        skip_front_end(foreign, preprocessing);
}
