/* The lines before a table's first row and after its last. */
#pragma once

#include "data/tables/sheet.h"

/* Blanks those that are neither rows nor the header, so that the others keep their numbers. `sample` has some rows, as
 * split_cells gives them. Sets the sheet's `repairs` and `units`. */
void margins_trim(Buffer *text, const Sheet *sample, SheetKind kind, Sheet *sheet);
