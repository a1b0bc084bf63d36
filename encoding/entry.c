#include "encoding/entry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double range_value(const Options *options, uint64_t index) {
    double value = options->from + (double)index * options->step;
    if (options->whole || fabs(value) >= 1e3 || options->step < 1e-9)
        return value;
    /* 0.01 + 61 * 0.01 has to be the 0.62 of an architecture file. */
    return nearbyint(value * 1e12) / 1e12;
}

static json_t *option_json(const Options *options, uint64_t index) {
    if (options->list)
        return json_deep_copy(json_is_array(options->list) ? json_array_get(options->list, index) : options->list);
    double value = range_value(options, index);
    return options->whole ? json_integer((json_int_t)value) : json_real(value);
}

static bool read_range(const json_t *range, Options *options, Error *error) {
    const json_t *from = json_object_get(range, "from"), *to = json_object_get(range, "to");
    const json_t *step = json_object_get(range, "step");
    if (!json_is_number(from) || !json_is_number(to) || (step && !json_is_number(step)) ||
        json_object_size(range) != (step ? 3 : 2))
        return fail(error, ERROR_INPUT, "%s: a range has the numbers \"from\", \"to\" and \"step\", got %s",
                    options->key, label_json(range).text);
    options->from = json_number_value(from);
    options->step = step ? json_number_value(step) : 1;
    options->whole = options->from == floor(options->from) && options->step == floor(options->step);
    double last = json_number_value(to);
    if (options->step <= 0 || last < options->from || fmax(fabs(last), fabs(options->from)) > 0x1p53)
        return fail(error, ERROR_INPUT, "%s: a range needs from <= to, both within 2^53, and a step above 0",
                    options->key);
    if (!step && (!options->whole || last != floor(last)))
        return fail(error, ERROR_INPUT, "%s: a range of fractions needs a \"step\"", options->key);
    options->count = (uint64_t)fmin(floor((last - options->from) / options->step + 1e-9) + 1, 0x1p62);
    return true;
}

static bool read_number(const Entry *entry, const Options *options, uint64_t index, double *number, Error *error) {
    json_auto_t *value = option_json(options, index);
    return layer_value_from_json(entry->type, options->key, value, number, error);
}

static bool read_options(const Entry *entry, const json_t *value, Options *options, Error *error) {
    bool opaque = !entry->type->lower;
    if (json_is_object(value) && value != entry->blank.object && (!opaque || json_object_get(value, "from"))) {
        double number;
        return read_range(value, options, error) &&
               (opaque || (read_number(entry, options, 0, &number, error) &&
                           read_number(entry, options, options->count > 1, &number, error) &&
                           read_number(entry, options, options->count - 1, &number, error)));
    }
    options->list = value;
    options->count = json_is_array(value) ? json_array_size(value) : 1;
    if (!options->count)
        return fail(error, ERROR_INPUT, "%s: the list is empty", options->key);
    if (opaque)
        return true;
    options->numbers = calloc(options->count, sizeof(double));
    if (!options->numbers)
        return fail_memory(error);
    for (uint64_t i = 0; i < options->count; i++)
        if (!read_number(entry, options, i, &options->numbers[i], error))
            return false;
    return true;
}

static bool count_cells(Entry *entry, uint64_t most_cells, Error *error) {
    for (size_t i = entry->key_count; i-- > 0;) {
        entry->keys[i].weight = entry->cells;
        if (__builtin_mul_overflow(entry->cells, entry->keys[i].count, &entry->cells) || entry->cells > most_cells)
            return fail(error, ERROR_INPUT, "more configurations than a gene can tell apart; the limit is %s",
                        label_count((int64_t)most_cells).text);
    }
    return true;
}

bool entry_from_json(const json_t *object, uint64_t most_cells, Entry *entry, Error *error) {
    *entry = (Entry){.cells = 1};
    if (strcmp(json_get_text(object, "type"), "disabled") == 0)
        return json_object_size(object) == 1 || fail(error, ERROR_INPUT, "disabled takes no fields");
    if (!layer_type_from_json(object, &entry->type, error))
        return false;
    entry->blank = layer_blank(entry->type);
    entry->blank.object = entry->type == &pretrained_layer ? json_object_get(object, "network") : NULL;
    if (entry->blank.object && !layer_value_from_json(entry->type, "network", entry->blank.object, &(double){0}, error))
        return false;
    entry->keys = calloc(json_object_size(object), sizeof(Options));
    if (!entry->keys)
        return fail_memory(error);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (strcmp(key, "type") == 0)
            continue;
        Options *options = &entry->keys[entry->key_count++];
        options->key = key;
        options->fields = layer_fields_of_key(entry->type, object, key);
        if (!read_options(entry, value, options, error))
            return false;
    }
    return count_cells(entry, most_cells, error);
}

void entry_free(Entry *entry) {
    for (size_t i = 0; i < entry->key_count; i++)
        free(entry->keys[i].numbers);
    free(entry->keys);
}

void entry_decode(const Entry *entry, uint64_t cell, Layer *layer) {
    *layer = entry->blank;
    if (!entry->type->lower) {
        layer->entry = entry;
        layer->cell = cell;
        return;
    }
    for (const Options *options = entry->keys; options < entry->keys + entry->key_count; options++) {
        uint64_t index = cell / options->weight;
        cell %= options->weight;
        double value = options->numbers ? options->numbers[index] : range_value(options, index);
        for (unsigned bits = options->fields; bits; bits &= bits - 1)
            layer->values[__builtin_ctz(bits)] = value;
    }
}

json_t *entry_custom_object(const Entry *entry, uint64_t cell) {
    json_t *object = json_pack("{ss}", "type", entry->type->name);
    for (const Options *options = entry->keys; options < entry->keys + entry->key_count; options++)
        json_object_set_new(object, options->key, option_json(options, cell / options->weight % options->count));
    return object;
}

/* The option that can give the layer's value, if any can; the caller checks. */
static uint64_t nearest_option(const Options *options, const Layer *layer, const json_t *wanted) {
    double number = options->fields ? layer->values[__builtin_ctz(options->fields)] : json_number_value(wanted);
    if (!options->list)
        return (uint64_t)fmin(fmax(nearbyint((number - options->from) / options->step), 0), (double)options->count - 1);
    for (uint64_t i = 1; i < options->count; i++)
        if (options->numbers ? options->numbers[i] == number : json_equal(json_array_get(options->list, i), wanted))
            return i;
    return 0;
}

bool entry_encode(const Entry *entry, const Layer *layer, uint64_t *cell) {
    if (entry->type != layer->type)
        return false;
    json_auto_t *object = layer->type->lower ? NULL : layer_to_json(layer);
    *cell = 0;
    for (const Options *options = entry->keys; options < entry->keys + entry->key_count; options++)
        *cell += options->weight * nearest_option(options, layer, json_object_get(object, options->key));
    Layer decoded;
    entry_decode(entry, *cell, &decoded);
    return layer_hash(0, &decoded) == layer_hash(0, layer);
}

SizeField entry_size_field(const char *key) {
    return strcmp(key, "filters") == 0 || strcmp(key, "units") == 0 ? SIZE_FIELD_WIDTH
           : strcmp(key, "repeats") == 0                            ? SIZE_FIELD_DEPTH
                                                                    : SIZE_FIELD_NONE;
}

/* Listed sizes tend to grow by factors, so the nearest is that by ratio. */
void entry_round_sizes(const Entry *entry, Layer *layer) {
    for (const Options *options = entry->keys; options < entry->keys + entry->key_count; options++) {
        if (!options->fields || !entry_size_field(options->key))
            continue;
        double *value = &layer->values[__builtin_ctz(options->fields)];
        double nearest =
            options->numbers ? options->numbers[0] : range_value(options, nearest_option(options, layer, NULL));
        for (uint64_t i = 1; options->numbers && i < options->count; i++)
            nearest =
                fabs(log(options->numbers[i] / *value)) < fabs(log(nearest / *value)) ? options->numbers[i] : nearest;
        *value = nearest;
    }
}
