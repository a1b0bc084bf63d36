/* The names of a table's columns, and where a file has each of them. */
#pragma once

#include "base/json.h"
#include "data/sources/source.h"
#include "data/tables/sheet.h"

#define NO_COLUMN SIZE_MAX

/* Starts zeroed. A table may lie in several files, each with its own order of columns. */
typedef struct {
    Sheet sheet;
    Path place;
    bool has_header;
    size_t *columns; /* the sheet's column for each of the table's, or NO_COLUMN; NULL if they are the same */
} TableFile;

typedef struct {
    const TableFile *file;
    size_t row;
} TableRow;

/* Fills in the sheet and the place. Free the file whatever this returns. */
bool table_file_read(Source *source, const SourceFile *file, SheetKind kind, Progress *progress, TableFile *table,
                     Error *error);
/* Puts the place before the error, unless it is empty. Returns false. */
bool table_file_fail_at(const TableFile *file, Error *error);
void table_file_free(TableFile *file);

static inline const char *table_cell(TableRow row, size_t column) {
    return sheet_cell(&row.file->sheet, row.row, row.file->columns ? row.file->columns[column] : column);
}

static inline size_t table_line(TableRow row) {
    return row.file->sheet.rows[row.row].line;
}

bool column_is_named_as_label(const char *name);
/* Whether the first row holds names. `label` is `data.label`, or NULL. */
bool sheet_has_header(const Sheet *sheet, const char *label);
/* Without a header they are column1, column2 and so on. NULL if memory runs out. */
json_t *header_names(const TableFile *file);
/* `wanted` is a name in any case, or a number from 1. It is the value of the setting `key`, or one of them. */
bool header_find(const json_t *names, const char *key, const json_t *wanted, size_t *column, Error *error);

/* The columns of the training data. */
typedef struct {
    const json_t *names;
    const bool *needed; /* for each name */
    size_t label;       /* or NO_COLUMN */
    bool headless;      /* the file is known to have no header */
    bool headed;        /* or to have one */
} Expected;

/* Sets `has_header` and `columns`, by name or else by position. Fails if a needed column is missing. */
bool header_match(TableFile *file, Expected expected, Error *error);
