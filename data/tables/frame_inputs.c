/* A model's inputs from a table in memory. Numbers that the model takes as numbers are never turned into text. */
#include "data/logs/log_inputs.h"
#include "data/tables/encoder.h"
#include "data/tables/frame_cells.h"
#include "data/tables/splitting.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The arrays have an entry for each column of the training data. */
typedef struct {
    FrameColumn *given;
    TableFile file; /* its one row is the header, and then each row in turn */
    Encoder encoder;
    size_t width;
    Column *columns;
    double *numbers, *features;
} Pass;

static void start_row(Sheet *sheet, size_t line) {
    sheet->text.size = 0;
    sheet->rows[0] = (SheetRow){.cell_count = sheet->columns, .line = line};
}

/* Trims what was added since `start`, as the cells of a file are, and makes it this column's cell. */
static void end_cell(Sheet *sheet, size_t column, size_t start) {
    Buffer *text = &sheet->text;
    size_t size = text->size - start;
    const char *kept = splitting_trim(buffer_text(text) + start, &size);
    start = (size_t)(kept - buffer_text(text));
    text->size = start + size;
    buffer_add(text, "", 1);
    ((uint32_t *)sheet->cells.bytes)[column] = (uint32_t)start;
}

/* Mostly the columns are those of the training, in their order. Looking each up would take longer than a row does. */
static bool match_in_order(Pass *pass, Expected expected) {
    TableFile *file = &pass->file;
    size_t *columns = calloc(pass->width + 1, sizeof *columns), next = 0;
    bool same = columns && (expected.headed || file->sheet.columns + 1 == pass->width);
    for (size_t i = 0; same && i < pass->width; i++) {
        const char *name = json_string_value(json_array_get(expected.names, i));
        bool here = next < file->sheet.columns &&
                    (expected.headed ? name && strcmp(name, pass->given[next].name) == 0 : i != expected.label);
        columns[i] = here ? next++ : NO_COLUMN;
        same = here || !expected.needed[i];
    }
    if (!same || next < file->sheet.columns) {
        free(columns);
        return false;
    }
    file->columns = columns;
    file->has_header = expected.headed;
    return true;
}

static bool match_columns(Pass *pass, const json_t *description, Error *error) {
    Sheet *sheet = &pass->file.sheet;
    if (!(sheet->rows = calloc(1, sizeof(SheetRow))) ||
        !buffer_reserve(&sheet->cells, sheet->columns * sizeof(uint32_t)))
        return fail_memory(error);
    sheet->row_count = 1;
    start_row(sheet, 1);
    for (size_t column = 0; column < sheet->columns; column++) {
        size_t start = sheet->text.size;
        buffer_add_text(&sheet->text, pass->given->name ? pass->given[column].name : "");
        end_cell(sheet, column, start);
    }
    Expected expected = {.names = json_object_get(description, "header"),
                         .needed = pass->encoder.needed,
                         .label = (size_t)json_get_integer(description, "label"),
                         .headless = !pass->given->name,
                         .headed = pass->given->name};
    return sheet->text.failed ? fail_memory(error)
                              : match_in_order(pass, expected) || header_match(&pass->file, expected, error);
}

static bool encode_row(Pass *pass, size_t row, Error *error) {
    Sheet *sheet = &pass->file.sheet;
    start_row(sheet, row + 1 + pass->file.has_header);
    for (size_t i = 0; i < pass->width; i++) {
        if (!pass->encoder.needed[i])
            continue;
        FrameColumn *given = &pass->given[pass->file.columns[i]];
        bool is_number = pass->columns[i].kind == COLUMN_NUMBERS && !given->texts &&
                         !isinf(pass->numbers[i] = frame_number(given, row));
        pass->columns[i].numbers = is_number ? &pass->numbers[i] : NULL;
        if (is_number)
            continue;
        size_t start = sheet->text.size;
        frame_add_cell(given, row, &sheet->text);
        end_cell(sheet, pass->file.columns[i], start);
    }
    encoder_use_numbers(&pass->encoder, pass->columns);
    return sheet->text.failed
               ? fail_memory(error)
               : encoder_encode(&pass->encoder, (TableRow){.file = &pass->file}, 0, pass->features, error);
}

static bool read_rows(InputReader *reader, const Arrays *arrays, float *values, Error *error) {
    const json_t *description = reader->front_end->description, *plans = json_object_get(description, "columns");
    size_t width = json_array_size(json_object_get(description, "header"));
    Pass pass = {.given = frame_columns(arrays, 0),
                 .file = {.place = {FRAME_PLACE}, .sheet.columns = arrays->examples.sizes[1]},
                 .width = width,
                 .columns = calloc(width + 1, sizeof(Column)),
                 .numbers = calloc(width + 1, sizeof(double)),
                 .features = calloc((size_t)shape_size(reader->front_end->shape), sizeof(double))};
    bool ok = ((pass.given && pass.columns && pass.numbers && pass.features) || fail_memory(error)) &&
              encoder_open(&pass.encoder, plans, width, error) && match_columns(&pass, description, error);
    for (size_t i = 0; ok && i < json_array_size(plans); i++) {
        Column column = plan_column(json_array_get(plans, i));
        pass.columns[column.position] = column;
    }
    for (size_t row = 0; ok && row < arrays->examples.sizes[0]; row++) {
        ok = encode_row(&pass, row, error);
        if (ok)
            front_end_scale(reader->front_end, pass.features, values);
        Origin origin = {.file = FRAME_PLACE, .row = (int64_t)row, .start = -1};
        ok = ok && reader->take(reader->context, values, origin, error);
    }
    if (ok)
        encoder_warn_of_unknown(&pass.encoder, FRAME_PLACE, reader->notifier);
    encoder_close(&pass.encoder);
    table_file_free(&pass.file);
    free(pass.given);
    free(pass.columns);
    free(pass.numbers);
    free(pass.features);
    return ok;
}

static bool read_log(InputReader *reader, const Arrays *arrays, float *values, Error *error) {
    Buffer content = {0};
    bool ok =
        frame_write(arrays, NULL, &content, error) && log_read_inputs(reader, &content, FRAME_PLACE, values, error);
    buffer_free(&content);
    return ok;
}

bool frame_read_inputs(InputReader *reader, const Arrays *arrays, Error *error) {
    FrontEndKind kind = reader->front_end->kind;
    if (kind != FRONT_END_TABLE && kind != FRONT_END_LOGS)
        return fail(error, ERROR_INPUT, FRAME_PLACE ": the model was not trained on a table");
    float *values = calloc((size_t)shape_size(reader->front_end->shape), sizeof *values);
    bool ok =
        values ? (kind == FRONT_END_LOGS ? read_log : read_rows)(reader, arrays, values, error) : fail_memory(error);
    free(values);
    return ok;
}
