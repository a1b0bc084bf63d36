#include "data/tables/encoder.h"

#include "data/tables/calendar.h"
#include "data/tables/cell.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED_UNKNOWN = 5 };

struct ColumnEncoder {
    Column column; /* its numbers are borrowed */
    size_t features;
    double fill;
    int *parts;
    const json_t *thresholds;
    /* The number of each category, by its text and by its cell_key. A key that two share has null. */
    json_t *by_text, *by_key;
    json_t *unknown; /* the first few texts, as keys */
    int64_t unknown_rows;
};

static bool index_categories(ColumnEncoder *encoder, const json_t *categories, Buffer *key) {
    encoder->by_text = json_object();
    encoder->by_key = json_object();
    encoder->unknown = json_object();
    for (size_t i = 0; i < encoder->features; i++) {
        const char *text = json_string_value(json_array_get(categories, i));
        if (!text || json_object_set_new(encoder->by_text, text, json_integer((json_int_t)i)) != 0)
            return false;
        bool shared = json_object_get(encoder->by_key, cell_key(text, key));
        json_object_set_new(encoder->by_key, buffer_text(key), shared ? json_null() : json_integer((json_int_t)i));
    }
    return true;
}

static bool find_parts(ColumnEncoder *encoder, const json_t *names, bool *unscaled) {
    encoder->parts = calloc(encoder->features + 1, sizeof *encoder->parts);
    for (size_t i = 0; encoder->parts && i < encoder->features; i++) {
        if ((encoder->parts[i] = calendar_find_part(json_string_value(json_array_get(names, i)))) < 0)
            return false;
        unscaled[i] = !calendar_part_needs_scaling(encoder->parts[i]);
    }
    return encoder->parts != NULL;
}

bool encoder_open(Encoder *encoder, const json_t *plans, size_t width, Error *error) {
    *encoder = (Encoder){.columns = calloc(json_array_size(plans) + 1, sizeof(ColumnEncoder)),
                         .unscaled = calloc(plans_feature_count(plans) + 1, sizeof(bool)),
                         .needed = calloc(width + 1, sizeof(bool))};
    if (!encoder->columns || !encoder->unscaled || !encoder->needed)
        return fail_memory(error);
    while (encoder->count < json_array_size(plans)) {
        const json_t *plan = json_array_get(plans, encoder->count);
        ColumnEncoder *one = &encoder->columns[encoder->count++];
        *one = (ColumnEncoder){.column = plan_column(plan),
                               .features = plan_feature_count(plan),
                               .fill = json_get_number(plan, "fill"),
                               .thresholds = json_object_get(plan, "thresholds")};
        bool *unscaled = encoder->unscaled + encoder->features, categories = one->column.kind == COLUMN_CATEGORIES;
        for (size_t i = 0; i < one->features; i++)
            unscaled[i] = categories || i > 0;
        if (one->column.position >= width ||
            (categories && !index_categories(one, json_object_get(plan, "categories"), &encoder->key)) ||
            (one->column.kind == COLUMN_TIMES && !find_parts(one, json_object_get(plan, "parts"), unscaled)))
            return fail(error, ERROR_INPUT, "the model's description of column \"%s\" is damaged", one->column.name);
        encoder->needed[one->column.position] = true;
        encoder->features += one->features;
    }
    return true;
}

void encoder_use_numbers(Encoder *encoder, const Column *columns) {
    for (ColumnEncoder *one = encoder->columns; one < encoder->columns + encoder->count; one++)
        one->column.numbers = columns[one->column.position].numbers;
}

static void encode_category(ColumnEncoder *encoder, const char *cell, Buffer *key, double *features) {
    const json_t *found = json_object_get(encoder->by_text, cell);
    found = found ? found : json_object_get(encoder->by_key, cell_key(cell, key));
    memset(features, 0, encoder->features * sizeof *features);
    if (json_is_integer(found)) {
        features[json_integer_value(found)] = 1;
        return;
    }
    encoder->unknown_rows++;
    if (json_object_size(encoder->unknown) <= MOST_NAMED_UNKNOWN)
        json_object_set_new(encoder->unknown, cell, json_null());
}

static void encode_number(const ColumnEncoder *encoder, double number, double *features) {
    features[0] = number;
    for (size_t i = 1; i < encoder->features; i++)
        features[i] = number > json_number_value(json_array_get(encoder->thresholds, i - 1));
}

bool encoder_encode(Encoder *encoder, TableRow row, size_t index, double *features, Error *error) {
    for (ColumnEncoder *one = encoder->columns; one < encoder->columns + encoder->count; features += one++->features) {
        const Column *column = &one->column;
        if (column->kind == COLUMN_CATEGORIES) {
            encode_category(one, table_cell(row, column->position), &encoder->key, features);
            continue;
        }
        double number;
        if (column->numbers)
            number = column->numbers[index];
        else if (!column_read_cell(column, row, &number))
            return column_refuse_cell(column, row, error);
        number = isnan(number) ? one->fill : number;
        if (column->kind == COLUMN_TIMES)
            calendar_encode(number, one->parts, one->features, features);
        else
            encode_number(one, number, features);
    }
    return true;
}

void encoder_warn_of_unknown(Encoder *encoder, const char *place, const Notifier *notifier) {
    for (ColumnEncoder *one = encoder->columns; one < encoder->columns + encoder->count; one++) {
        Buffer values = {0};
        size_t named = 0;
        const char *text;
        json_t *ignored;
        json_object_foreach (one->unknown, text, ignored)
            if (named++ < MOST_NAMED_UNKNOWN)
                buffer_printf(&values, "%s\"%.60s\"", values.size ? ", " : "", text);
        if (one->unknown_rows)
            notify_warning(notifier, WARNING_READING,
                           "%s: column \"%s\" has a value that is none of the model's categories in %s %s: %s%s", place,
                           one->column.name, label_count(one->unknown_rows).text,
                           one->unknown_rows == 1 ? "row" : "rows", buffer_text(&values),
                           named > MOST_NAMED_UNKNOWN ? " and others" : "");
        buffer_free(&values);
        json_object_clear(one->unknown);
        one->unknown_rows = 0;
    }
}

void encoder_close(Encoder *encoder) {
    for (size_t i = 0; i < encoder->count; i++) {
        free(encoder->columns[i].parts);
        json_decref(encoder->columns[i].by_text);
        json_decref(encoder->columns[i].by_key);
        json_decref(encoder->columns[i].unknown);
    }
    free(encoder->columns);
    free(encoder->unscaled);
    free(encoder->needed);
    buffer_free(&encoder->key);
    *encoder = (Encoder){0};
}
