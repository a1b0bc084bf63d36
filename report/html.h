#pragma once

#include "report/record.h"

/* One file that needs no network. Its size is bounded, however long the run was. */
bool html_write(const RunRecord *record, const char *path, Error *error);
/* What a page starts with, up to its content. */
void html_add_head(Buffer *out, const char *title);
