#include "data/preview.h"

#include "data/origins.h"
#include "data/pictures/picture.h"
#include "data/tables/plans.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SIDE = 64, MOST_SIDE_WITH_OBJECTS = 128, MOST_LINES = 8, MOST_POINTS = 200, MOST_CELLS = 40 };

json_t *preview_answer(const Dataset *data, double answer) {
    return head_of(data->task.head)->decode_target(&data->task, answer);
}

static json_t *picture_json(const Picture *picture, int most_side, Error *error) {
    Shape shape = picture->shape;
    double scale = fmin(most_side / fmax(shape.height, shape.width), 1);
    shape.height = (int)ceil(shape.height * scale);
    shape.width = (int)ceil(shape.width * scale);
    uint8_t pixels[(MOST_SIDE_WITH_OBJECTS + 1) * (MOST_SIDE_WITH_OBJECTS + 1) * 3];
    if (!picture_fit(picture, shape, pixels, error))
        return NULL;
    Buffer digits = {0};
    for (int64_t i = 0; i < shape_size(shape); i++)
        buffer_printf(&digits, "%02x", pixels[i]);
    json_t *object = json_pack("{s{si si si ss}}", "picture", "height", shape.height, "width", shape.width, "channels",
                               shape.channels, "pixels", buffer_text(&digits));
    buffer_free(&digits);
    return object;
}

/* A sequence has its channels from the bottom up, as a spectrogram has its bands. Anything else shows its first. */
static json_t *heat_map_of(const Dataset *data, size_t start, Error *error) {
    Shape shape = data->shape;
    bool sequence = shape.height == 1;
    Picture picture = {
        .shape = {.height = sequence ? shape.channels : shape.height, .width = shape.width, .channels = 1}};
    size_t count = (size_t)shape_size(picture.shape), width = (size_t)shape.width, channels = (size_t)shape.channels;
    if (!(picture.pixels = malloc(count))) {
        (void)fail_memory(error);
        return NULL;
    }
    double least = INFINITY, most = -INFINITY;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < count; i++) {
            double value = dataset_value(
                data, start + (sequence ? i % width * channels + channels - 1 - i / width : i * channels));
            least = fmin(least, value);
            most = fmax(most, value);
            picture.pixels[i] = (uint8_t)(most > least ? 255 * (value - least) / (most - least) : 0);
        }
    json_t *object = picture_json(&picture, MOST_SIDE, error);
    free(picture.pixels);
    return object;
}

/* Standardized, so that sensors of any unit share one plot. */
static json_t *lines_of(const Dataset *data, size_t start) {
    json_t *lines = json_array();
    size_t width = (size_t)data->shape.width, points = width < MOST_POINTS ? width : MOST_POINTS,
           channels = (size_t)data->shape.channels;
    for (size_t channel = 0; channel < channels; channel++) {
        json_t *line = json_array();
        for (size_t i = 0; i < points; i++) {
            double value = dataset_value(data, start + i * width / points * channels + channel);
            json_array_append_new(line,
                                  json_integer((json_int_t)fmin(
                                      fmax(100 * (value - data->mean[channel]) * data->scale[channel], -1e6), 1e6)));
        }
        json_array_append_new(lines, line);
    }
    return json_pack("{so}", "lines", lines);
}

static json_t *number_cell(const FrontEnd *front_end, const float *values, size_t feature) {
    return json_sprintf("%.6g", scaling_restore(&front_end->scalings[feature], values[feature]));
}

/* A date has become several features, and is left to the row's origin. */
static json_t *cell_of(const FrontEnd *front_end, const json_t *plan, const float *values, size_t first) {
    const json_t *categories = json_object_get(plan, "categories");
    for (size_t i = 0; i < json_array_size(categories); i++)
        if (scaling_restore(&front_end->scalings[first + i], values[first + i]) > 0.5)
            return json_incref(json_array_get(categories, i));
    return plan_column(plan).kind == COLUMN_NUMBERS ? number_cell(front_end, values, first) : json_string("");
}

static json_t *cells_of(const Dataset *data, const FrontEnd *front_end, uint32_t row) {
    const json_t *plans = json_object_get(front_end->description, "columns");
    const float *values = dataset_example(data, row);
    json_t *cells = json_array();
    for (size_t i = 0, feature = 0; i < MOST_CELLS && feature < (size_t)data->shape.channels; i++) {
        const json_t *plan = json_array_get(plans, i);
        json_array_append_new(
            cells, plan ? json_pack("[so]", json_get_text(plan, "name"), cell_of(front_end, plan, values, feature))
                        : json_pack("[oo]", json_sprintf("%zu", i + 1), number_cell(front_end, values, i)));
        feature += plan ? plan_feature_count(plan) : 1;
    }
    return json_pack("{so}", "cells", cells);
}

/* An object with "origin", and one of "picture", "lines" and "cells". */
static json_t *preview_of(const Dataset *data, const FrontEnd *front_end, uint32_t row, Error *error) {
    Shape shape = data->shape;
    size_t start = dataset_start(data, row);
    json_t *preview = shape.flat && data->type == VALUES_FLOAT            ? cells_of(data, front_end, row)
                      : shape.height == 1 && shape.channels <= MOST_LINES ? lines_of(data, start)
                      : examples_are_pictures(shape, data->type)
                          ? picture_json(&(Picture){.shape = shape, .pixels = (uint8_t *)dataset_example(data, row)},
                                         head_gives_map(data->task.head) ? MOST_SIDE_WITH_OBJECTS : MOST_SIDE, error)
                          : heat_map_of(data, start, error);
    json_object_set_new(preview, "origin", json_from_text(dataset_origin(data, row).text));
    return preview;
}

static json_t *case_of(const Dataset *data, uint32_t row, const Prediction *prediction) {
    return head_describe_case(&data->task, data->targets + row * task_target_size(&data->task), prediction);
}

/* A list takes a cell for each of its numbers. */
static void add_cells(Buffer *out, const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        add_cells(out, json_array_get(value, i));
    buffer_add_text(out, json_is_array(value) ? "" : ",");
    if (json_is_string(value))
        text_add_csv_cell(out, json_string_value(value));
    else if (json_is_number(value))
        buffer_printf(out, "%.7g", json_number_value(value));
}

static void add_headings(Buffer *out, const Task *task, const char *heading) {
    if (!head_of(task->head)->describe_case)
        buffer_printf(out, ",%s", heading);
    for (int i = 0; head_of(task->head)->describe_case && i < task_answers(task); i++) {
        buffer_add_text(out, ",");
        text_add_csv_cell(out, path_format("%s %s", heading, task_name(task, i)).text);
    }
}

void preview_add_table(const Dataset *data, Split split, const Prediction *predictions, Buffer *out) {
    bool has_scores = predictions && head_of(data->task.head)->has_classes;
    buffer_add_text(out, "example,origin");
    add_headings(out, &data->task, "label");
    if (predictions)
        add_headings(out, &data->task, "answer");
    buffer_add_text(out, has_scores ? ",score,right\n" : "\n");
    for (size_t i = 0; i < split.count; i++) {
        if (predictions && predictions[i].is_quiet)
            continue;
        json_auto_t *fields = case_of(data, split.rows[i], predictions ? &predictions[i] : NULL);
        buffer_printf(out, "%zu,", (size_t)split.rows[i] + 1);
        text_add_csv_cell(out, dataset_origin(data, split.rows[i]).text);
        add_cells(out, json_object_get(fields, "label"));
        if (predictions)
            add_cells(out, json_object_get(fields, "answer"));
        if (has_scores)
            buffer_printf(out, ",%.6g,%d", predictions[i].score, !predictions[i].is_wrong);
        buffer_add_text(out, "\n");
    }
}

json_t *preview_mistakes(const Dataset *data, const json_t *mistakes, Error *error) {
    json_auto_t *list = json_array();
    __attribute__((cleanup(front_end_free))) FrontEnd front_end;
    if (!front_end_of_data(data, &front_end, error))
        return NULL;
    size_t index;
    const json_t *mistake;
    json_array_foreach (mistakes, index, mistake) {
        int64_t example = json_get_integer(mistake, "example");
        if (example < 1 || (size_t)example > data->count)
            continue;
        json_t *preview = preview_of(data, &front_end, (uint32_t)example - 1, error);
        if (!preview)
            return NULL;
        json_t *given = json_object_get(mistake, "case");
        json_object_set_new(preview, "example", json_integer(example));
        json_object_update_new(preview, given ? json_incref(given)
                                              : case_of(data, (uint32_t)example - 1,
                                                        &(Prediction){.value = json_get_number(mistake, "answer")}));
        json_array_append_new(list, preview);
    }
    return json_incref(list);
}
