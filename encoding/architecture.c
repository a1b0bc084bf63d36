#include "encoding/architecture.h"

#include "base/hash.h"
#include "encoding/ensemble.h"
#include "heads/head.h"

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

static bool check_view(const Architecture *architecture, Error *error) {
    View view = architecture->view;
    int numbers = transform_numbers(view.transform, view.shape, architecture->input);
    return !view_changes(view) ||
           (numbers >= 0 && numbers <= view.shape.channels &&
            shape_equal(transform_shape(view.transform, view.shape, numbers), architecture->input)) ||
           fail(error, ERROR_INPUT, "it does not give the input %s", label_shape(architecture->input).text);
}

bool architecture_from_json(const json_t *object, Architecture *architecture, Error *error) {
    static const char *const keys[] = {"input", "classes", "layers", "view", "members", "map", NULL};
    if (!json_is_object(object))
        return fail(error, ERROR_INPUT, "expected an object with \"input\", \"classes\" and \"layers\"");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        if (text_find(keys, key) < 0)
            return fail(error, ERROR_INPUT,
                        "unknown key \"%s\"; an architecture has input, classes, layers, view and map", key);
    if (!shape_from_json(json_object_get(object, "input"), &architecture->input, error))
        return fail_at(error, "input");
    if (!view_from_json(json_object_get(object, "view"), &architecture->view, error) ||
        !check_view(architecture, error))
        return fail_at(error, "view");
    int64_t classes;
    if (!json_whole(json_object_get(object, "classes"), 1, MOST_CLASSES, &classes))
        return fail(error, ERROR_INPUT, "classes: expected a whole number from 2 to %d, or 1 for a regression, got %s",
                    MOST_CLASSES, label_json(json_object_get(object, "classes")).text);
    architecture->classes = (int)classes;
    const json_t *map = json_object_get(object, "map");
    architecture->gives_map = json_is_true(map);
    if ((map && !json_is_boolean(map)) || (architecture->gives_map && json_object_get(object, "members")))
        return fail(error, ERROR_INPUT, "map: expected true or false, and a map has no members");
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
    return json_pack("{so so* si so* so so*}", "input", shape_to_json(architecture->input), "view",
                     view_changes(architecture->view) ? view_to_json(architecture->view) : NULL, "classes",
                     architecture->classes, "map", architecture->gives_map ? json_true() : NULL, "layers", layers,
                     "members", architecture->copies ? json_integer(architecture->copies + 1) : NULL);
}

uint64_t architecture_hash(const Architecture *architecture) {
    Shape in = architecture->input;
    int32_t task[] = {in.height, in.width, in.channels, in.flat, architecture->classes};
    uint64_t hash = view_hash(hash_bytes(0, task, sizeof task), architecture->view);
    for (int i = 0; i < architecture->layer_count; i++)
        hash = layer_hash(hash, &architecture->layers[i]);
    hash = architecture->gives_map ? hash_text(hash, "map") : hash;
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

bool architecture_check_task(const Architecture *architecture, Shape input, int classes, bool map, Error *error) {
    if (architecture->gives_map != map)
        return fail(error, ERROR_INPUT, "an architecture has \"map\": true just if the data shows objects (data.task)");
    if (shape_equal(architecture->input, input) && architecture->classes == classes)
        return true;
    return fail(error, ERROR_INPUT,
                "the architecture has input %s and %d classes, but the data has input %s and %d classes%s",
                label_shape(architecture->input).text, architecture->classes, label_shape(input).text, classes,
                head_for_outputs(classes) != head_for_outputs(architecture->classes)
                    ? "; 1 class stands for a regression (data.task)"
                    : "");
}

bool architecture_take_view(Architecture *architecture, View view, InputFacts facts, int classes, bool map,
                            Error *error) {
    if (!view_check(view, facts, error))
        return fail_at(error, "view");
    bool is_as_written = shape_equal(architecture->input, view_input(architecture->view, facts));
    architecture->view = view_equal(view, (View){.shape = facts.shape}) ? (View){0} : view;
    architecture->input = is_as_written ? view_input(view, facts) : architecture->input;
    return architecture_check_task(architecture, view_input(view, facts), classes, map, error);
}
