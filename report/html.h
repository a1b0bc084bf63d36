#pragma once

#include "report/record.h"

/* One file that needs no network. Its size is bounded, however long the run was. */
bool html_write(const RunRecord *record, const char *path, Error *error);
