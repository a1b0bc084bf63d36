#include "encoding/layer.h"

#include "base/hash.h"
#include "encoding/entry.h"
#include "encoding/trunk.h"

#include <stdlib.h>
#include <string.h>

static const LayerType *const types[] = {&conv_layer,     &separable_layer,       &residual_layer,   &max_pool_layer,
                                         &avg_pool_layer, &global_avg_pool_layer, &batch_norm_layer, &dropout_layer,
                                         &dense_layer,    &inverted_layer,        &pretrained_layer, &custom_layer};

static bool answers_to(const Field *field, const char *key) {
    return strcmp(field->name, key) == 0 || (field->both_axes && strcmp(field->both_axes, key) == 0);
}

static const Field *find_field(const LayerType *type, const char *key) {
    for (const Field *field = type->fields; field->name; field++)
        if (answers_to(field, key))
            return field;
    return NULL;
}

static bool refuse_key(const LayerType *type, const char *key, Error *error) {
    Suggestion nearest = {.word = key};
    for (const Field *field = type->fields; field->name; field++) {
        if (field->both_axes)
            suggestion_offer(&nearest, field->both_axes);
        suggestion_offer(&nearest, field->name);
    }
    if (!nearest.best[0])
        return fail(error, ERROR_INPUT, "%s takes no fields, but has \"%s\"", type->name, key);
    return fail(error, ERROR_INPUT, "%s has no field \"%s\"; did you mean \"%s\"?", type->name, key, nearest.best);
}

static bool check_keys(const LayerType *type, const json_t *object, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        if (strcmp(key, "type") != 0 && !find_field(type, key))
            return refuse_key(type, key, error);
    for (const Field *field = type->fields; field->name; field++)
        if (field->fallback == REQUIRED && !json_object_get(object, field->name))
            return fail(error, ERROR_INPUT, "%s needs \"%s\"", type->name, field->name);
    return true;
}

bool layer_type_from_json(const json_t *object, const LayerType **type, Error *error) {
    Suggestion nearest = {.word = json_get_text(object, "type")};
    if (!nearest.word[0])
        return fail(error, ERROR_INPUT, "expected an object with a \"type\", got %s", label_json(object).text);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *type = types[i];
        if (strcmp(types[i]->name, nearest.word) == 0)
            return types[i]->lower
                       ? check_keys(*type, object, error)
                       : json_object_get(object, "name") || fail(error, ERROR_INPUT, "custom needs \"name\"");
        suggestion_offer(&nearest, types[i]->name);
    }
    return fail(error, ERROR_INPUT, "unknown layer type \"%s\"; did you mean \"%s\"?", nearest.word, nearest.best);
}

unsigned layer_fields_of_key(const LayerType *type, const json_t *object, const char *key) {
    unsigned bits = 0;
    for (const Field *field = type->fields; field->name; field++)
        if (strcmp(field->name, key) == 0 || (answers_to(field, key) && !json_object_get(object, field->name)))
            bits |= 1u << (field - type->fields);
    return bits;
}

static bool read_value(const Field *field, const json_t *value, double *number) {
    int64_t whole = 0;
    bool ok = false;
    switch (field->kind) {
    case FIELD_SHARE:
        *number = json_number_value(value);
        return json_is_number(value) && *number >= 0 && *number < 1;
    case FIELD_COUNT:
    case FIELD_WHOLE:
        ok = json_whole(value, field->kind == FIELD_COUNT, INT32_MAX, &whole);
        break;
    case FIELD_TRUNK:
        ok = trunk_check(value);
        whole = (int64_t)(hash_text(0, json_get_text(value, "weights")) >> 12);
        break;
    case FIELD_FLAG:
        ok = json_is_boolean(value);
        whole = json_is_true(value);
        break;
    case FIELD_CHOICE:
        whole = text_find(field->choices, json_string_value(value));
        ok = whole >= 0;
        break;
    }
    *number = (double)whole;
    return ok;
}

bool layer_value_from_json(const LayerType *type, const char *key, const json_t *value, double *number, Error *error) {
    static const char *const wanted[] = {[FIELD_COUNT] = "a whole number from 1 to 2147483647",
                                         [FIELD_SHARE] = "a number from 0 to below 1",
                                         [FIELD_FLAG] = "true or false",
                                         [FIELD_CHOICE] = "",
                                         [FIELD_WHOLE] = "a whole number from 0",
                                         [FIELD_TRUNK] = "the ops that --from lists"};
    const Field *field = find_field(type, key);
    if (read_value(field, value, number))
        return true;
    Buffer choices = {0};
    if (field->choices)
        text_add_choices(&choices, field->choices);
    error_set(error, ERROR_INPUT, "%s: expected %s%s, got %s", key, wanted[field->kind], buffer_text(&choices),
              label_json(value).text);
    buffer_free(&choices);
    return false;
}

Layer layer_blank(const LayerType *type) {
    Layer layer = {.type = type};
    for (int i = 0; type->fields[i].name; i++)
        layer.values[i] = type->fields[i].fallback;
    return layer;
}

bool fields_from_json(const LayerType *type, const json_t *object, Layer *layer, Error *error) {
    if (!check_keys(type, object, error))
        return false;
    *layer = layer_blank(type);
    layer->object = json_object_get(object, "network");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        double number = 0;
        if (strcmp(key, "type") != 0 && !layer_value_from_json(type, key, value, &number, error))
            return false;
        for (unsigned bits = layer_fields_of_key(type, object, key); bits; bits &= bits - 1)
            layer->values[__builtin_ctz(bits)] = number;
    }
    return true;
}

bool layer_from_json(const json_t *object, Layer *layer, Error *error) {
    const LayerType *type;
    if (!layer_type_from_json(object, &type, error))
        return false;
    *layer = (Layer){.type = type, .object = object};
    return !type->lower || fields_from_json(type, object, layer, error);
}

static json_t *value_to_json(const Field *field, double value) {
    switch (field->kind) {
    case FIELD_TRUNK:
        return NULL;
    case FIELD_COUNT:
    case FIELD_WHOLE:
        return json_integer((json_int_t)value);
    case FIELD_SHARE:
        return json_real(value);
    case FIELD_FLAG:
        return json_boolean(value != 0);
    case FIELD_CHOICE:
        return json_string(field->choices[(int)value]);
    }
    return NULL;
}

json_t *fields_to_json(const LayerType *type, const double *values) {
    json_t *object = json_pack("{ss}", "type", type->name);
    for (int i = 0; type->fields[i].name; i++)
        json_object_set_new(object, type->fields[i].name, value_to_json(&type->fields[i], values[i]));
    return object;
}

json_t *layer_to_json(const Layer *layer) {
    if (!layer->type->lower)
        return layer->entry ? entry_custom_object(layer->entry, layer->cell) : json_deep_copy(layer->object);
    json_t *object = fields_to_json(layer->type, layer->values);
    if (layer->type == &pretrained_layer)
        json_object_set_new(object, "network", json_deep_copy(layer->object));
    return object;
}

uint64_t layer_hash(uint64_t hash, const Layer *layer) {
    hash = hash_text(hash, layer->type->name);
    if (!layer->type->lower) {
        json_auto_t *object = layer_to_json(layer);
        char *text = json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS);
        hash = hash_text(hash, text ? text : "");
        free(text);
    }
    /* Fields at their fallback are left out, so that a new field does not change the hashes of stored runs. */
    for (int i = 0; layer->type->fields[i].name; i++)
        if (layer->values[i] != layer->type->fields[i].fallback)
            hash = hash_bytes(hash + (uint64_t)i, &(double){layer->values[i] + 0.0}, sizeof(double));
    return hash;
}

void layer_describe(Buffer *out, const Layer *layer) {
    if (!layer->type->lower) {
        json_auto_t *object = layer_to_json(layer);
        json_object_del(object, "type");
        json_write(out, object);
    }
    for (int i = 0; layer->type->fields[i].name; i++) {
        const Field *field = &layer->type->fields[i];
        double value = layer->values[i];
        if ((field->kind == FIELD_FLAG && value == 0) || field->kind == FIELD_TRUNK)
            continue;
        buffer_add_text(out, i ? ", " : "");
        if (field->both_axes) {
            i++;
            buffer_printf(out, "%s %.0fx%.0f", field->both_axes, value, layer->values[i]);
        } else if (field->kind == FIELD_CHOICE || field->kind == FIELD_FLAG) {
            buffer_add_text(out, field->choices ? field->choices[(int)value] : field->name);
        } else {
            buffer_printf(out, "%s %s", field->name, label_number(value).text);
        }
    }
}
