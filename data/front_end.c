#include "data/front_end.h"

#include "base/numbers.h"
#include "data/tables/plans.h"

#include <stdlib.h>
#include <string.h>

json_t *front_end_standardizing(const Dataset *data) {
    json_t *mean = json_array(), *scale = json_array();
    for (int i = 0; i < data->shape.channels; i++) {
        json_array_append_new(mean, json_real(data->mean[i]));
        json_array_append_new(scale, json_real(data->scale[i]));
    }
    return json_pack("{so so}", "mean", mean, "scale", scale);
}

json_t *front_end_describe(const Dataset *data) {
    json_t *description = json_pack("{ss}", "values", data->type == VALUES_BYTE ? "uint8" : "float32");
    json_object_update_new(description, front_end_standardizing(data));
    json_object_update_missing_new(description, json_loads(data->recipe ? data->recipe : "{}", 0, NULL));
    return description;
}

/* "loaded" keeps what a view may change. */
json_t *front_end_with_view(const FrontEnd *loaded, View view) {
    static const char *const changed[] = {"mean", "scale", "sound", "log"};
    json_t *description = json_deep_copy(loaded->description),
           *kept = json_pack("{so}", "shape", shape_to_json(loaded->shape));
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        json_object_set(kept, changed[i], json_object_get(loaded->description, changed[i]));
    json_object_update_new(description, json_pack("{so so}", "view", view_to_json(view), "loaded", kept));
    return description;
}

static bool read_channel(FrontEnd *front_end, size_t channel) {
    const json_t *scalings = json_object_get(front_end->description, "scaling");
    front_end->scalings[channel] = NO_SCALING;
    return !scalings || (front_end->type == VALUES_FLOAT &&
                         scaling_from_json(json_array_get(scalings, channel), &front_end->scalings[channel]));
}

static const json_t *log_channels(const FrontEnd *front_end) {
    return json_object_get(json_object_get(front_end->description, "log"), "channels");
}

static bool features_fit(const FrontEnd *front_end) {
    switch (front_end->kind) {
    case FRONT_END_VALUES:
        return true;
    case FRONT_END_TABLE:
        return plans_feature_count(json_object_get(front_end->description, "columns")) ==
               (size_t)shape_size(front_end->shape);
    case FRONT_END_LOGS:
        return json_array_size(log_channels(front_end)) == (size_t)front_end->shape.channels &&
               front_end->shape.height == 1 && front_end->type == VALUES_FLOAT && front_end->hop >= 1 &&
               front_end->hop <= INT32_MAX;
    case FRONT_END_SOUND:
        return front_end->type == VALUES_BYTE && shape_equal(sound_shape(&front_end->sound), front_end->shape);
    }
    return false;
}

static bool read_view(FrontEnd *front_end, Error *error) {
    View *view = &front_end->view;
    if (!view_from_json(json_object_get(front_end->description, "view"), view, error))
        return fail_at(error, "the preprocessing's view");
    if (!transform_changes(view->transform))
        return true;
    front_end->shape = view->shape;
    return transformer_read(json_object_get(front_end->description, "transform"), *view, &front_end->transformer,
                            error);
}

static bool view_fits(const FrontEnd *front_end) {
    return transform_changes(front_end->view.transform)
               ? front_end->type == VALUES_FLOAT && shape_equal(front_end->transformer.input, front_end->input)
               : !view_changes(front_end->view) || shape_equal(front_end->view.shape, front_end->input);
}

bool front_end_read(json_t *description, Shape input, FrontEnd *front_end, Error *error) {
    const json_t *sound = json_object_get(description, "sound"), *log = json_object_get(description, "log");
    *front_end = (FrontEnd){
        .kind = json_object_get(description, "columns") ? FRONT_END_TABLE
                : sound                                 ? FRONT_END_SOUND
                : log                                   ? FRONT_END_LOGS
                                                        : FRONT_END_VALUES,
        .shape = input,
        .input = input,
        .type = strcmp(json_get_text(description, "values"), "uint8") == 0 && !input.flat ? VALUES_BYTE : VALUES_FLOAT,
        .mean = numbers_floats_of(json_object_get(description, "mean"), (size_t)input.channels),
        .scale = numbers_floats_of(json_object_get(description, "scale"), (size_t)input.channels),
        .hop = json_get_integer(log, "hop"),
        .row_seconds = json_get_number(log, "step") * json_get_number(log, "time_seconds"),
        .description = json_incref(description)};
    if (sound && !sound_format_from_json(sound, &front_end->sound, error))
        return fail_at(error, "the preprocessing of sound");
    if (json_is_true(json_object_get(description, "clips")) && !front_end->sound.longest_clip)
        front_end->sound.longest_clip = sound_longest_single(&front_end->sound);
    if (!read_view(front_end, error))
        return false;
    size_t channels = (size_t)front_end->shape.channels;
    bool ok = front_end->mean && front_end->scale && view_fits(front_end) && features_fit(front_end);
    if (ok && !(front_end->scalings = calloc(channels, sizeof(Scaling))))
        return fail_memory(error);
    for (size_t channel = 0; ok && channel < channels; channel++)
        ok = read_channel(front_end, channel);
    return ok || fail(error, ERROR_INPUT, "the preprocessing does not fit the architecture");
}

bool front_end_of_data(const Dataset *data, FrontEnd *front_end, Error *error) {
    json_auto_t *description = front_end_describe(data);
    return front_end_read(description, data->shape, front_end, error);
}

/* Without the view, and with what `earlier` has in the place of its results. */
static bool read_before(json_t *description, json_t *earlier, Shape shape, FrontEnd *front_end, Error *error) {
    static const char *const of_the_view[] = {"view", "loaded", "transform", "shape", "knots"};
    json_auto_t *before = json_copy(description);
    json_object_update(before, earlier);
    for (size_t i = 0; i < COUNT_OF(of_the_view); i++)
        json_object_del(before, of_the_view[i]);
    return front_end_read(before, shape, front_end, error);
}

bool front_end_read_loaded(json_t *description, Shape shape, FrontEnd *front_end, Error *error) {
    json_t *loaded = json_object_get(description, "loaded");
    *front_end = (FrontEnd){0};
    if (loaded && !shape_from_json(json_object_get(loaded, "shape"), &shape, error))
        return fail_at(error, "the preprocessing's loaded shape");
    return read_before(description, loaded, shape, front_end, error);
}

bool front_end_read_features(const FrontEnd *whole, FrontEnd *front_end, Error *error) {
    return read_before(whole->description, json_object_get(whole->description, "transform"), whole->shape, front_end,
                       error);
}

void front_end_free(FrontEnd *front_end) {
    transformer_free(&front_end->transformer);
    free(front_end->scalings);
    free(front_end->mean);
    free(front_end->scale);
    json_decref(front_end->description);
    *front_end = (FrontEnd){0};
}

size_t front_end_room(const FrontEnd *front_end) {
    size_t size = (size_t)shape_size(front_end->input);
    return transform_changes(front_end->view.transform)
               ? size + (size_t)shape_size(front_end->shape) + transformer_room(&front_end->transformer)
               : size;
}

void front_end_scale(const FrontEnd *front_end, const double *features, float *values) {
    bool transforms = transform_changes(front_end->view.transform);
    float *scaled = transforms ? values + shape_size(front_end->input) : values;
    for (int64_t i = 0, size = shape_size(front_end->shape); i < size;)
        for (int channel = 0; channel < front_end->shape.channels; channel++, i++)
            scaled[i] = scaling_apply(&front_end->scalings[channel], features[i]);
    if (transforms)
        transformer_apply(&front_end->transformer, scaled, scaled + shape_size(front_end->shape), values);
}

bool front_end_needs_doubles(const FrontEnd *front_end) {
    for (int channel = 0; channel < front_end->shape.channels; channel++)
        if (scaling_needs_double(&front_end->scalings[channel]))
            return true;
    return false;
}

static json_t *names_of(const json_t *columns) {
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(columns); i++)
        json_array_append_new(names, json_string(json_get_text(json_array_get(columns, i), "name")));
    return names;
}

json_t *front_end_feature_names(const FrontEnd *front_end) {
    switch (front_end->kind) {
    case FRONT_END_LOGS:
        return names_of(log_channels(front_end));
    case FRONT_END_VALUES:
    case FRONT_END_SOUND:
        return NULL;
    case FRONT_END_TABLE:
        return front_end->shape.flat ? plans_feature_names(json_object_get(front_end->description, "columns")) : NULL;
    }
    return NULL;
}

bool preprocessing_from_json(const json_t *value, Shape input, Preprocessing *preprocessing, Error *error) {
    return front_end_read_loaded(json_object_get(value, "front_end"), input, &preprocessing->front_end, error) &&
           task_from_json(json_object_get(value, "task"), &preprocessing->task, error);
}

void preprocessing_free(Preprocessing *preprocessing) {
    front_end_free(&preprocessing->front_end);
    task_free(&preprocessing->task);
}
