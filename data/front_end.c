#include "data/front_end.h"

#include "base/numbers.h"
#include "data/tables/plans.h"

#include <stdlib.h>
#include <string.h>

json_t *front_end_describe(const Dataset *data) {
    json_t *mean = json_array(), *scale = json_array();
    for (int i = 0; i < data->shape.channels; i++) {
        json_array_append_new(mean, json_real(data->mean[i]));
        json_array_append_new(scale, json_real(data->scale[i]));
    }
    json_t *description = json_pack("{ss so so}", "values", data->type == VALUES_BYTE ? "uint8" : "float32", "mean",
                                    mean, "scale", scale);
    json_object_update_missing_new(description, json_loads(data->recipe ? data->recipe : "{}", 0, NULL));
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

bool front_end_read(json_t *description, Shape shape, FrontEnd *front_end, Error *error) {
    size_t channels = (size_t)shape.channels;
    const json_t *sound = json_object_get(description, "sound"), *log = json_object_get(description, "log");
    *front_end = (FrontEnd){
        .kind = json_object_get(description, "columns") ? FRONT_END_TABLE
                : sound                                 ? FRONT_END_SOUND
                : log                                   ? FRONT_END_LOGS
                                                        : FRONT_END_VALUES,
        .shape = shape,
        .type = strcmp(json_get_text(description, "values"), "uint8") == 0 && !shape.flat ? VALUES_BYTE : VALUES_FLOAT,
        .mean = numbers_floats_of(json_object_get(description, "mean"), channels),
        .scale = numbers_floats_of(json_object_get(description, "scale"), channels),
        .hop = json_get_integer(log, "hop"),
        .row_seconds = json_get_number(log, "step") * json_get_number(log, "time_seconds"),
        .description = json_incref(description)};
    if (sound && !sound_format_from_json(sound, &front_end->sound, error))
        return fail_at(error, "the preprocessing of sound");
    if (json_is_true(json_object_get(description, "clips")) && !front_end->sound.longest_clip)
        front_end->sound.longest_clip = sound_longest_single(&front_end->sound);
    bool ok = front_end->mean && front_end->scale && features_fit(front_end);
    if (ok && !(front_end->scalings = calloc(channels, sizeof(Scaling))))
        return fail_memory(error);
    for (size_t channel = 0; ok && channel < channels; channel++)
        ok = read_channel(front_end, channel);
    return ok || fail(error, ERROR_INPUT, "the preprocessing does not fit the architecture");
}

void front_end_free(FrontEnd *front_end) {
    free(front_end->scalings);
    free(front_end->mean);
    free(front_end->scale);
    json_decref(front_end->description);
    *front_end = (FrontEnd){0};
}

void front_end_scale(const FrontEnd *front_end, const double *features, float *values) {
    for (int64_t i = 0; i < shape_size(front_end->shape); i++)
        values[i] = scaling_apply(&front_end->scalings[i % front_end->shape.channels], features[i]);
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
    return front_end_read(json_object_get(value, "front_end"), input, &preprocessing->front_end, error) &&
           task_from_json(json_object_get(value, "task"), &preprocessing->task, error);
}

void preprocessing_free(Preprocessing *preprocessing) {
    front_end_free(&preprocessing->front_end);
    task_free(&preprocessing->task);
}
