/* A CSV or TSV file as a grid of texts, however it was saved. */
#pragma once

#include "base/buffer.h"
#include "data/progress.h"
#include "data/repairs.h"

#include <stdint.h>

enum { MOST_COLUMNS = 100000 };

typedef struct {
    size_t start, first_cell; /* in the sheet's `text` and `cells` */
    size_t cell_count, line;
} SheetRow;

/* Starts zeroed. Blank rows and a title are left out, and cells are trimmed. */
typedef struct {
    Buffer text;    /* the cells, each ending with NUL */
    Buffer cells;   /* uint32_t: where each starts within its row */
    SheetRow *rows; /* the header too, if there is one */
    size_t row_count, row_capacity, columns, title_rows;
    char delimiter; /* a space stands for any run of spaces and tabs */
    bool decimal_comma;
    bool has_row_names; /* as R writes them: the header was one cell short, and got an empty first one */
    Buffer units;       /* the cells of a row of units below the header, each ending with NUL */
    Repairs repairs;
} Sheet;

/* Changes the content's encoding. Errors name line and cause. Free the sheet whatever this returns. `progress` may be
 * NULL. */
bool sheet_parse(Buffer *content, Progress *progress, Sheet *sheet, Error *error);
/* The same for a file that may have a single column, in whose cells a blank is no delimiter. */
bool sheet_parse_column(Buffer *content, Sheet *sheet, Error *error);

/* Both hold numbers, which tell their rows from other lines. A log may start and end anywhere. */
typedef enum { SHEET_TABLE, SHEET_LOG } SheetKind;

/* The same for what a device wrote: it passes over what is no part of the rows or the header, and counts that. */
bool sheet_parse_readings(Buffer *content, SheetKind kind, Progress *progress, Sheet *sheet, Error *error);
void sheet_free(Sheet *sheet);

/* The number of cells that most of the first rows have, and how many have it. */
size_t sheet_usual_width(const Sheet *sheet, size_t *votes);
/* The number of cells up to the last that holds something. */
size_t sheet_used_width(const Sheet *sheet, size_t row);
/* Empty if there is none. */
const char *sheet_unit(const Sheet *sheet, size_t column);
/* Appends a cell that reads back as this text. */
void sheet_write_cell(Buffer *out, const char *text);

static inline const char *sheet_cell(const Sheet *sheet, size_t row, size_t column) {
    const SheetRow *at = &sheet->rows[row];
    const uint32_t *cells = (const uint32_t *)sheet->cells.bytes;
    return column < at->cell_count ? sheet->text.bytes + at->start + cells[at->first_cell + column] : "";
}
