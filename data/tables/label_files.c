#include "data/tables/label_files.h"

#include "base/hash.h"
#include "base/set.h"
#include "data/tables/cell.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Among more files than this, the tables are logs. */
enum { MOST_FILES = 100 };

static const char *const of_rows[] = {"x", "data", "features", "inputs", "values", NULL};
static const char *const of_labels[] = {"y", "label", "labels", "target", "targets", "classes", NULL};

/* The file's path, less its extension, its punctuation and these words. */
static Path key_of(const char *name, const char *const *words) {
    Path stem = name_stem(name), key = path_format("%.*s", (int)(name_base(name) - name), name);
    name_remove_words(stem.text, words, NULL);
    char *out = key.text + strlen(key.text);
    for (const char *at = stem.text; *at && out < key.text + PATH_MAX; at++)
        if (!strchr("_-. ", *at))
            *out++ = *at;
    *out = '\0';
    return key;
}

/* In body_acc_y_train.txt the y is an axis. */
static bool is_named_as_labels(const char *name) {
    Path stem = name_stem(name);
    size_t others = text_count_words(stem.text, NULL) - (split_in_name(stem.text, strlen(stem.text)) != SPLIT_COUNT);
    return text_count_words(stem.text, of_labels + 1) || (text_count_words(stem.text, of_labels) && others == 1);
}

static bool is_text(const SourceFile *file) {
    return name_has_extension(file->name, (const char *const[]){".csv", ".tsv", ".tab", ".txt", ".dat", ".data", NULL});
}

bool source_may_have_label_files(const Source *source) {
    for (size_t i = 0; source->count <= MOST_FILES && i < source->count; i++)
        if (is_text(&source->files[i]) && is_named_as_labels(source->files[i].name))
            return true;
    return false;
}

const SourceFile *label_file_of(const Source *source, const SourceFile *file) {
    if (source->count > MOST_FILES || !is_text(file) || is_named_as_labels(file->name))
        return NULL;
    for (const SourceFile *other = source->files; other < source->files + source->count; other++)
        if (is_text(other) && is_named_as_labels(other->name) &&
            strcasecmp(key_of(file->name, of_rows).text, key_of(other->name, of_labels).text) == 0)
            return other;
    return NULL;
}

bool is_table_with_label_file(const Source *source, const SourceFile *file) {
    if (label_file_of(source, file))
        return true;
    if (source->count > MOST_FILES || !is_text(file) || split_in_path(file->name) != SPLIT_TEST ||
        is_named_as_labels(file->name))
        return false;
    static const char *const splits[] = {"train", "training", "test", "testing", NULL};
    Path own = name_stem(file->name);
    name_remove_words(own.text, splits, NULL);
    for (const SourceFile *other = source->files; other < source->files + source->count; other++) {
        Path stem = name_stem(other->name);
        name_remove_words(stem.text, splits, NULL);
        if (strcmp(own.text, stem.text) == 0 && label_file_of(source, other))
            return true;
    }
    return false;
}

/* A second column has to be the IDs that the table starts with. */
static bool check_fit(const TableFile *table, const TableFile *labels, Error *error) {
    const Sheet *rows = &table->sheet, *own = &labels->sheet;
    size_t count = rows->row_count - table->has_header;
    if (own->row_count - labels->has_header != count)
        return fail(error, ERROR_INPUT, "%s has %zu labels, but %s has %zu rows", labels->place.text,
                    own->row_count - labels->has_header, table->place.text, count);
    if (own->columns > 2)
        return fail(error, ERROR_INPUT, "%s has %zu columns; a file of labels has one, or an ID and the label",
                    labels->place.text, own->columns);
    for (size_t i = 0; own->columns == 2 && i < count; i++) {
        const char *id = sheet_cell(own, i + labels->has_header, 0),
                   *other = sheet_cell(rows, i + table->has_header, 0);
        if (strcmp(id, other) != 0)
            return fail(error, ERROR_INPUT, "%s: line %zu has the ID \"%.60s\", but that row of %s has \"%.60s\"",
                        labels->place.text, own->rows[i + labels->has_header].line, id, table->place.text, other);
    }
    return true;
}

/* Above numbers a header shows. Above words it is the row that is one too many, and unlike all others. */
static bool has_header(const Sheet *labels, size_t count) {
    const char *first = sheet_cell(labels, 0, labels->columns - 1);
    if (labels->row_count != count + 1)
        return false;
    for (size_t row = 1; row < labels->row_count; row++)
        if (strcmp(sheet_cell(labels, row, labels->columns - 1), first) == 0)
            return strcmp(first, "0") == 0; /* as pandas calls a column without a name */
    return !cell_is_number(first) || strcmp(first, "0") == 0;
}

static bool append_column(TableFile *table, const TableFile *labels, Error *error) {
    Sheet *sheet = &table->sheet, grown = {0};
    for (size_t row = 0; row < sheet->row_count; row++) {
        SheetRow at = {.start = grown.text.size,
                       .first_cell = grown.cells.size / sizeof(uint32_t),
                       .cell_count = sheet->columns + 1,
                       .line = sheet->rows[row].line};
        for (size_t column = 0; column < at.cell_count; column++) {
            const char *cell = column < sheet->columns ? sheet_cell(sheet, row, column)
                               : row < table->has_header
                                   ? "label"
                                   : sheet_cell(&labels->sheet, row - table->has_header + labels->has_header,
                                                labels->sheet.columns - 1);
            buffer_add(&grown.cells, &(uint32_t){(uint32_t)(grown.text.size - at.start)}, sizeof(uint32_t));
            buffer_add(&grown.text, cell, strlen(cell) + 1);
        }
        sheet->rows[row] = at;
    }
    buffer_free(&sheet->text);
    buffer_free(&sheet->cells);
    sheet->text = grown.text;
    sheet->cells = grown.cells;
    sheet->columns++;
    return !(grown.text.failed || grown.cells.failed) || fail_memory(error);
}

static bool read_labels(Source *source, const SourceFile *file, TableFile *labels, Error *error) {
    Buffer content = {0};
    labels->place = source_place(source, file);
    bool ok = source_read(source, file, &content, error) &&
              (sheet_parse_column(&content, &labels->sheet, error) || table_file_fail_at(labels, error));
    buffer_free(&content);
    return ok;
}

static bool only_names_classes(const TableFile *labels, const TableFile *table) {
    const Sheet *sheet = &labels->sheet;
    HashSet names = {0};
    for (size_t row = 0; 2 * sheet->row_count < table->sheet.row_count && row < sheet->row_count; row++)
        set_add(&names, hash_text(0, sheet_cell(sheet, row, sheet->columns - 1)));
    bool all_differ = names.count == sheet->row_count;
    set_free(&names);
    return all_differ && names.count > 1 &&
           !cell_is_number(sheet_cell(sheet, sheet->row_count - 1, sheet->columns - 1));
}

bool label_file_attach(Source *source, const SourceFile **file, TableFile *table, Error *error) {
    TableFile labels = {0};
    table->has_header = sheet_has_header(&table->sheet, NULL);
    bool ok = read_labels(source, *file, &labels, error);
    *file = ok && only_names_classes(&labels, table) ? NULL : *file;
    labels.has_header = ok && has_header(&labels.sheet, table->sheet.row_count - table->has_header);
    ok = ok && (!*file || (check_fit(table, &labels, error) && append_column(table, &labels, error)));
    table_file_free(&labels);
    return ok;
}
