/* Tables whose labels lie in a file of their own, row by row, as y_train.txt has those of X_train.txt. */
#pragma once

#include "data/tables/header.h"

/* Quick, and false for most sources. */
bool source_may_have_label_files(const Source *source);
/* The file with this one's labels, or NULL. */
const SourceFile *label_file_of(const Source *source, const SourceFile *file);
/* Whether it has such a file, or is the test beside a table that has. */
bool is_table_with_label_file(const Source *source, const SourceFile *file);
/* Makes the labels the table's last column. Sets `*labels` to NULL instead if the file only names the classes. */
bool label_file_attach(Source *source, const SourceFile **labels, TableFile *table, Error *error);
