#include "encoding/architecture.h"

#include "base/hash.h"
#include "encoding/ensemble.h"
#include "heads/head.h"

#include <stdio.h>

bool shape_from_json(const json_t *list, Shape *shape, Error *error) {
    size_t axes = json_array_size(list);
    int64_t sizes[3] = {1, 1, 1};
    bool ok = axes == 1 || axes == 3;
    for (size_t i = 0; ok && i < axes; i++)
        ok = json_whole(json_array_get(list, i), 1, INT32_MAX, &sizes[3 - axes + i]);
    if (!ok)
        return fail(error, ERROR_INPUT, "expected [height, width, channels] or [features], whole and above 0, got %s",
                    label_json(list).text);
    *shape = (Shape){.height = (int)sizes[0], .width = (int)sizes[1], .channels = (int)sizes[2], .flat = axes == 1};
    return true;
}

json_t *shape_to_json(Shape shape) {
    return shape.flat ? json_pack("[i]", shape.channels)
                      : json_pack("[iii]", shape.height, shape.width, shape.channels);
}

Label label_shape(Shape shape) {
    Label label;
    if (shape.flat)
        snprintf(label.text, sizeof label.text, "%d", shape.channels);
    else
        snprintf(label.text, sizeof label.text, "%dx%dx%d", shape.height, shape.width, shape.channels);
    return label;
}

bool architecture_read_layers(const json_t *list, const char *place, Architecture *architecture, Error *error) {
    if (!json_is_array(list))
        return fail(error, ERROR_INPUT, "%s: expected a list of layers, got %s", place, label_json(list).text);
    if (json_array_size(list) > MOST_LAYERS)
        return fail(error, ERROR_INPUT, "%s: %zu layers; the limit is %d", place, json_array_size(list), MOST_LAYERS);
    architecture->layer_count = (int)json_array_size(list);
    architecture->copies = 0;
    for (int i = 0; i < architecture->layer_count; i++)
        if (!layer_from_json(json_array_get(list, (size_t)i), &architecture->layers[i], error))
            return fail_at(error, "%s[%d]", place, i);
    return true;
}

bool architecture_from_json(const json_t *object, Architecture *architecture, Error *error) {
    static const char *const keys[] = {"input", "classes", "layers", "members", NULL};
    if (!json_is_object(object))
        return fail(error, ERROR_INPUT, "expected an object with \"input\", \"classes\" and \"layers\"");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        if (text_find(keys, key) < 0)
            return fail(error, ERROR_INPUT, "unknown key \"%s\"; an architecture has input, classes and layers", key);
    if (!shape_from_json(json_object_get(object, "input"), &architecture->input, error))
        return fail_at(error, "input");
    int64_t classes;
    if (!json_whole(json_object_get(object, "classes"), 1, MOST_CLASSES, &classes))
        return fail(error, ERROR_INPUT, "classes: expected a whole number from 2 to %d, or 1 for a regression, got %s",
                    MOST_CLASSES, label_json(json_object_get(object, "classes")).text);
    architecture->classes = (int)classes;
    int64_t members = 1;
    if (json_object_get(object, "members") &&
        !json_whole(json_object_get(object, "members"), 1, MOST_MEMBERS, &members))
        return fail(error, ERROR_INPUT, "members: expected a whole number from 1 to %d, got %s", MOST_MEMBERS,
                    label_json(json_object_get(object, "members")).text);
    bool ok = architecture_read_layers(json_object_get(object, "layers"), "layers", architecture, error);
    architecture->copies = (int)members - 1;
    return ok;
}

json_t *architecture_read_file(const char *path, Architecture *architecture, Error *error) {
    json_t *document = json_read_file(path, error);
    if (!document || architecture_from_json(document, architecture, error))
        return document;
    error_add_place(error, "%s", path);
    json_decref(document);
    return NULL;
}

json_t *architecture_to_json(const Architecture *architecture) {
    json_t *layers = json_array();
    for (int i = 0; i < architecture->layer_count; i++)
        json_array_append_new(layers, layer_to_json(&architecture->layers[i]));
    return json_pack("{so si so so*}", "input", shape_to_json(architecture->input), "classes", architecture->classes,
                     "layers", layers, "members", architecture->copies ? json_integer(architecture->copies + 1) : NULL);
}

uint64_t architecture_hash(const Architecture *architecture) {
    Shape in = architecture->input;
    int32_t task[] = {in.height, in.width, in.channels, in.flat, architecture->classes};
    uint64_t hash = hash_bytes(0, task, sizeof task);
    for (int i = 0; i < architecture->layer_count; i++)
        hash = layer_hash(hash, &architecture->layers[i]);
    return architecture->copies ? hash_mix(hash, (uint64_t)architecture->copies) : hash;
}

uint32_t architecture_seed(uint64_t architecture_hash, int64_t run_seed) {
    return (uint32_t)hash_mix(architecture_hash, (uint64_t)run_seed);
}

bool architecture_has_custom_layer(const Architecture *architecture) {
    for (int i = 0; i < architecture->layer_count; i++)
        if (!architecture->layers[i].type->lower)
            return true;
    return false;
}

bool architecture_check_task(const Architecture *architecture, Shape input, int classes, Error *error) {
    if (shape_equal(architecture->input, input) && architecture->classes == classes)
        return true;
    return fail(error, ERROR_INPUT,
                "the architecture has input %s and %d classes, but the data has input %s and %d classes%s",
                label_shape(architecture->input).text, architecture->classes, label_shape(input).text, classes,
                head_for_outputs(classes) != head_for_outputs(architecture->classes)
                    ? "; 1 class stands for a regression (data.task)"
                    : "");
}
