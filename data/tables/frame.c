#include "data/sources/archive.h"
#include "data/tables/frame_cells.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_PER_PROGRESS = 1 << 10 };

FrameColumn *frame_columns(const Arrays *arrays, size_t extra) {
    FrameColumn *columns = calloc(arrays->examples.sizes[1] + extra, sizeof *columns);
    for (size_t i = 0; columns && i < arrays->examples.sizes[1]; i++)
        columns[i] = arrays->column(arrays->examples.items, i);
    return columns;
}

/* The decimal with the fewest digits that stands for it. This is many times faster than printing it. */
static double shortest_decimal(float value) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (!isnormal(value))
        return value;
    int first = FLT_DIG - 2 - (int)floor(ilogbf(value) * (M_LN2 / M_LN10));
    for (int places = first; abs(places) < (int)COUNT_OF(powers); places++) {
        double power = powers[abs(places)];
        double decimal = places < 0 ? rint(value / power) * power : rint(value * power) / power;
        if ((float)decimal == value)
            return decimal;
    }
    return value;
}

double frame_number(const FrameColumn *column, size_t row) {
    const Array *numbers = &column->numbers;
    double number = npy_number(numbers, row);
    return numbers->kind == 'f' && numbers->item_bytes == sizeof(float) ? shortest_decimal((float)number) : number;
}

void frame_add_cell(FrameColumn *column, size_t row, Buffer *out) {
    row *= column->numbers.axes > 1 ? column->numbers.strides[0] : 1; /* one of several labels */
    if (column->texts) {
        size_t length = strlen(column->texts);
        buffer_add(out, column->texts, length);
        column->texts += length + 1;
    } else if (column->numbers.kind == 'i' && column->numbers.item_bytes == sizeof(int64_t)) {
        /* A double would make one of two long IDs. */
        buffer_printf(out, "%lld", (long long)((const int64_t *)column->numbers.items)[row]);
    } else if (!isnan(npy_number(&column->numbers, row))) {
        buffer_add_text(out, label_number(frame_number(column, row)).text);
    }
}

static void add_quoted(const char *text, char end, Buffer *out) {
    bool quoted = strpbrk(text, "\"\t\r\n");
    buffer_add(out, "\"", quoted);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_add(out, text, (size_t)(quote - text));
        buffer_add_text(out, "\"\"");
    }
    buffer_add_text(out, text);
    buffer_add(out, "\"", quoted);
    buffer_add(out, &end, 1);
}

/* Returns the new count. */
static size_t put_last(FrameColumn *columns, size_t count, const char *name, Array numbers) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(columns[i].name, name) != 0)
            columns[kept++] = columns[i];
    columns[kept] = (FrameColumn){.name = name, .numbers = numbers};
    return kept + 1;
}

static size_t label_count_of(const Arrays *arrays) {
    return arrays->labels.axes > 1 ? arrays->labels.sizes[1] : 1;
}

/* Where a model's training data had this one of its labels. */
static size_t stored_label(const json_t *stored, size_t index) {
    const json_t *several = json_object_get(stored, "labels");
    return (size_t)json_integer_value(several ? json_array_get(several, index) : json_object_get(stored, "label"));
}

/* Labels or groups that are given apart are found by name, so then a table needs names: a model's, or those of a file
 * without a header. Appends them to `names`, and those of the labels last. */
static bool list_names(const DataOptions *options, size_t count, bool has_names, json_t *names, Error *error) {
    const json_t *stored = options->front_end ? options->front_end->description : NULL,
                 *header = json_object_get(stored, "header");
    size_t labels = label_count_of(&options->arrays), wanted = options->labels ? json_array_size(options->labels) : 1;
    if (options->arrays.labels.items && labels != wanted)
        return fail(error, ERROR_INPUT, FRAME_PLACE ": each row has %zu labels, but should have %zu", labels, wanted);
    for (size_t column = 0; json_array_size(names) < count && (!header || column < json_array_size(header)); column++) {
        bool is_label = false;
        for (size_t i = 0; header && i < wanted; i++)
            is_label |= stored_label(stored, i) == column;
        if (!is_label && json_array_append_new(names, header ? json_incref(json_array_get(header, column))
                                                             : json_sprintf("column%zu", column + 1)) != 0)
            return fail_memory(error);
    }
    if (!has_names && json_array_size(names) != count)
        return fail(error, ERROR_INPUT,
                    FRAME_PLACE ": %zu columns and no header, but the training data has %zu beside its label", count,
                    json_array_size(names));
    for (size_t i = 0; i < labels; i++) {
        json_t *name = header ? json_array_get(header, stored_label(stored, i)) : json_array_get(options->labels, i);
        if (json_array_append_new(names, json_is_string(name)
                                             ? json_incref(name)
                                             : json_from_text(options->label ? options->label : "label")) != 0)
            return fail_memory(error);
    }
    return true;
}

/* The columns then borrow from `names`. */
static bool add_labels(const DataOptions *options, FrameColumn *columns, size_t *count, json_t *names, Error *error) {
    const Arrays *arrays = &options->arrays;
    bool has_groups = options->group && arrays->groups.items;
    if (!has_groups && !arrays->labels.items)
        return true;
    if (!list_names(options, *count, columns->name, names, error))
        return false;
    for (size_t i = 0; i < *count; i++)
        columns[i].name = columns[i].name ? columns[i].name : json_string_value(json_array_get(names, i));
    if (has_groups)
        *count = put_last(columns, *count, options->group, arrays->groups);
    for (size_t i = 0, labels = label_count_of(arrays); arrays->labels.items && i < labels; i++) {
        Array numbers = arrays->labels;
        numbers.items += i * numbers.item_bytes;
        *count = put_last(columns, *count,
                          json_string_value(json_array_get(names, json_array_size(names) - labels + i)), numbers);
    }
    return true;
}

/* Tabs, since the reader tries them first, and so is not misled by the commas or bars within cells. */
bool frame_write(const Arrays *arrays, const DataOptions *options, Buffer *out, Error *error) {
    FrameColumn *columns = frame_columns(arrays, 1 + label_count_of(arrays));
    if (!columns)
        return fail_memory(error);
    size_t count = arrays->examples.sizes[1], rows = arrays->examples.sizes[0];
    json_auto_t *names = json_array();
    bool ok = !options || add_labels(options, columns, &count, names, error);
    for (size_t i = 0; ok && columns->name && i < count; i++)
        add_quoted(columns[i].name, i + 1 < count ? '\t' : '\n', out);
    Progress progress = progress_start(options ? options->notifier : NULL);
    Buffer cell = {0};
    for (size_t row = 0; ok && row < rows; row++) {
        for (size_t i = 0; i < count; i++) {
            buffer_drop(&cell, cell.size);
            if (arrays->group_names && columns[i].numbers.items == arrays->groups.items)
                buffer_add_text(&cell, arrays->group_names[(size_t)npy_number(&arrays->groups, row)]);
            else
                frame_add_cell(&columns[i], row, &cell);
            add_quoted(buffer_text(&cell), i + 1 < count ? '\t' : '\n', out);
        }
        ok = row % ROWS_PER_PROGRESS || progress_tell(&progress, "taking the table", (double)row / (double)rows, error);
    }
    ok = ok && (!(cell.failed || out->failed) || fail_memory(error));
    buffer_free(&cell);
    free(columns);
    return ok;
}

bool frame_open_source(const DataOptions *options, Source *source, Error *error) {
    *source = (Source){.path = {FRAME_PLACE}, .kind = SOURCE_FILE, .most_bytes = most_data_bytes(), .descriptor = -1};
    SourceFile *file;
    if (!source_add(source, FRAME_PLACE, &file, error))
        return false;
    file->is_held = true;
    return frame_write(&options->arrays, options, &file->held, error);
}
