/* A CSV or TSV file as a grid of texts, however it was saved. */
#pragma once

#include "base/buffer.h"
#include "data/progress.h"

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
} Sheet;

/* Changes the content's encoding. Errors name line and cause. Free the sheet whatever this returns. `progress` may be
 * NULL. */
bool sheet_parse(Buffer *content, Progress *progress, Sheet *sheet, Error *error);
void sheet_free(Sheet *sheet);

static inline const char *sheet_cell(const Sheet *sheet, size_t row, size_t column) {
    const SheetRow *at = &sheet->rows[row];
    const uint32_t *cells = (const uint32_t *)sheet->cells.bytes;
    return column < at->cell_count ? sheet->text.bytes + at->start + cells[at->first_cell + column] : "";
}
