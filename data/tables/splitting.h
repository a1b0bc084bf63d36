/* Cuts text into a sheet's rows and cells, at a known delimiter. */
#pragma once

#include "data/tables/sheet.h"

/* The start of a cell without the blanks around it. `*size` shrinks to match. */
const char *splitting_trim(const char *start, size_t *size);
/* Fills an empty sheet, but for what sheet_parse works out from its rows. It stops after `most_rows`. */
bool split_cells(const Buffer *content, char delimiter, size_t most_rows, Progress *progress, Sheet *sheet,
                 Error *error);
