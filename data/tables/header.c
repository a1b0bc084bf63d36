#include "data/tables/header.h"

#include "base/unicode.h"
#include "data/tables/cell.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool table_file_read(Source *source, const SourceFile *file, SheetKind kind, Progress *progress, TableFile *table,
                     Error *error) {
    Buffer content = {0};
    table->place = source_place(source, file);
    bool ok = source_read(source, file, &content, error) &&
              (sheet_parse_readings(&content, kind, progress, &table->sheet, error) ||
               fail_at(error, "%s", table->place.text));
    buffer_free(&content);
    return ok;
}

bool table_file_fail_at(const TableFile *file, Error *error) {
    return *file->place.text && fail_at(error, "%s", file->place.text);
}

void table_file_free(TableFile *file) {
    sheet_free(&file->sheet);
    free(file->columns);
    file->columns = NULL;
}

bool column_is_named_as_label(const char *name) {
    return strcasecmp(name, "label") == 0 || strcasecmp(name, "class") == 0 || strcasecmp(name, "target") == 0;
}

bool sheet_has_header(const Sheet *sheet, const char *label) {
    if (sheet->has_row_names)
        return true;
    size_t sampled = sheet->row_count < 5000 ? sheet->row_count : 5000, numeric_columns = 0, new_words = 0,
           counting = 0, strangers = 0;
    for (size_t column = 0; column < sheet->columns; column++) {
        const char *first = sheet_cell(sheet, 0, column);
        size_t numbers = 0, filled = 0;
        bool recurs = false;
        double number;
        for (size_t row = 1; row < sampled; row++) {
            const char *cell = sheet_cell(sheet, row, column);
            filled += !cell_is_gap(cell);
            numbers += cell_number(cell, sheet->decimal_comma, &number);
            recurs |= strcmp(cell, first) == 0;
        }
        bool numeric = 2 * numbers > filled, is_number = cell_number(first, sheet->decimal_comma, &number);
        bool word = !cell_is_number(first) && !cell_is_gap(first);
        if (word && (numeric ? !recurs || 10 * numbers > 9 * filled
                             : !recurs && (column_is_named_as_label(first) || (label && strcmp(first, label) == 0))))
            return true;
        numeric_columns += numeric;
        new_words += word && !recurs;
        strangers += is_number && !numeric && !recurs;
        /* pandas numbers the columns that have no names. */
        counting += is_number && number == (double)column - !*sheet_cell(sheet, 0, 0);
    }
    return numeric_columns ? counting + !*sheet_cell(sheet, 0, 0) == sheet->columns && (sheet->columns > 3 || strangers)
                           : 2 * new_words > sheet->columns;
}

json_t *header_names(const TableFile *file) {
    json_t *names = json_array();
    for (size_t column = 0; column < file->sheet.columns; column++)
        json_array_append_new(names, file->has_header ? json_string(sheet_cell(&file->sheet, 0, column))
                                                      : json_sprintf("column%zu", column + 1));
    if (json_array_size(names) == file->sheet.columns)
        return names;
    json_decref(names);
    return NULL;
}

static const char *name_at(const json_t *names, size_t column) {
    const char *name = json_string_value(json_array_get(names, column));
    return name ? name : "";
}

static const char *in_lower_case(const char *text, Buffer *key) {
    buffer_drop(key, key->size);
    unicode_add_lower_case(key, text);
    return buffer_text(key);
}

static size_t find_name(const json_t *names, const char *name) {
    Buffer wanted = {0}, other = {0};
    size_t found = NO_COLUMN;
    in_lower_case(name, &wanted);
    for (size_t column = json_array_size(names); column--;)
        if (strcmp(name_at(names, column), name) == 0 ||
            ((found == NO_COLUMN || strcmp(name_at(names, found), name) != 0) &&
             strcmp(in_lower_case(name_at(names, column), &other), buffer_text(&wanted)) == 0))
            found = column;
    buffer_free(&wanted);
    buffer_free(&other);
    return found;
}

bool header_find(const json_t *names, const char *key, const json_t *wanted, size_t *column, Error *error) {
    const char *name = json_string_value(wanted);
    int64_t number, count = (int64_t)json_array_size(names);
    if (!name && !json_whole(wanted, 1, count, &number))
        return fail(error, ERROR_INPUT, "%s: expected a column's name, or its number from 1 to %lld, got %s", key,
                    (long long)count, label_json(wanted).text);
    *column = name ? find_name(names, name) : (size_t)number - 1;
    if (*column != NO_COLUMN)
        return true;
    Suggestion nearest = {.word = name};
    for (size_t i = 0; i < json_array_size(names); i++)
        suggestion_offer(&nearest, name_at(names, i));
    return fail(error, ERROR_INPUT, "there is no column \"%s\" (%s); did you mean \"%s\"?", name, key, nearest.best);
}

static void add_under(json_t *index, const char *key, size_t column) {
    if (!json_object_get(index, key))
        json_object_set_new(index, key, json_array());
    json_array_append_new(json_object_get(index, key), json_integer((json_int_t)column));
}

/* Equal names go by their order. Names that differ only in case need their exact spelling. */
static void match_names(const Sheet *sheet, const json_t *names, size_t *columns) {
    json_auto_t *exact = json_object(), *folded = json_object(), *namesakes = json_object();
    Buffer key = {0};
    for (size_t column = 0; column < sheet->columns; column++) {
        add_under(exact, sheet_cell(sheet, 0, column), column);
        add_under(folded, in_lower_case(sheet_cell(sheet, 0, column), &key), column);
    }
    for (size_t column = 0; column < json_array_size(names); column++)
        add_under(namesakes, in_lower_case(name_at(names, column), &key), column);
    for (size_t column = 0; column < json_array_size(names); column++) {
        json_t *found = json_object_get(exact, name_at(names, column));
        if (!found && json_array_size(json_object_get(namesakes, in_lower_case(name_at(names, column), &key))) == 1)
            found = json_object_get(folded, buffer_text(&key));
        columns[column] = json_array_size(found) ? (size_t)json_integer_value(json_array_get(found, 0)) : NO_COLUMN;
        json_array_remove(found, 0);
    }
    buffer_free(&key);
}

/* The file has all the columns, all but the label, or only those that are needed. */
static bool match_positions(TableFile *file, Expected expected, size_t needed, Error *error) {
    size_t all = json_array_size(expected.names), found = file->sheet.columns;
    if (found != all && found != needed && (found + 1 != all || expected.label == NO_COLUMN))
        return fail(error, ERROR_INPUT, "%zu columns and no header, but the training data has %zu", found, all);
    for (size_t column = 0, next = 0; column < all; column++) {
        bool present = found == all || (found == needed ? expected.needed[column] : column != expected.label);
        file->columns[column] = present ? next++ : NO_COLUMN;
    }
    return true;
}

static bool match(TableFile *file, Expected expected, Error *error) {
    size_t all = json_array_size(expected.names), needed = 0, named = 0, missing = NO_COLUMN;
    if (!(file->columns = calloc(all + 1, sizeof *file->columns)))
        return fail_memory(error);
    match_names(&file->sheet, expected.names, file->columns);
    for (size_t column = all; column--;) {
        needed += expected.needed[column];
        named += expected.needed[column] && file->columns[column] != NO_COLUMN;
        missing = expected.needed[column] && file->columns[column] == NO_COLUMN ? column : missing;
    }
    file->has_header = !expected.headless && (expected.headed || 2 * named > needed ||
                                              (file->sheet.row_count > 1 && sheet_has_header(&file->sheet, NULL)));
    bool had_names = strcmp(name_at(expected.names, 0), "column1") != 0;
    if (!file->has_header || (!named && !had_names))
        return match_positions(file, expected, needed, error);
    return missing == NO_COLUMN ||
           fail(error, ERROR_INPUT, "the column \"%s\" is missing", name_at(expected.names, missing));
}

bool header_match(TableFile *file, Expected expected, Error *error) {
    return match(file, expected, error) || table_file_fail_at(file, error);
}
