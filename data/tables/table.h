/* A table of examples while it is read: one file, or train, val and test files with the same columns. */
#pragma once

#include "data/reader.h"
#include "data/tables/roles.h"

typedef struct {
    const DataOptions *options;
    Progress progress;
    TableFile files[SPLIT_COUNT];
    Roles roles;
    TableRow *rows; /* those with a label */
    size_t count, capacity;
    bool has_label_file;
    const char *group_name; /* of the column that the split found to tell the groups */
} Table;

static inline TableRows table_rows(const Table *table) {
    return (TableRows){.rows = table->rows, .count = table->count};
}

/* Whether the source has the files of one table. If not, the error says why. */
bool table_find_files(const Source *source, const SourceFile *files[SPLIT_COUNT], Error *error);
/* What tells the source's tables from its other files, such as notes. NULL if it has none. */
FileFilter *table_filter(const Source *source);

/* Once the label has been taken to be the last column: fails if the first is as likely. */
bool table_check_label_guess(const Table *table, Error *error);
/* Decides the kind of each column that the settings leave open, and says what it decided. With a model's front end
 * the columns only serve as clues, so one that cannot be read is none. */
bool table_judge_columns(Table *table, Error *error);
/* Gives the collection the times and the clues of the judged columns. */
bool table_offer_clues(const Table *table, Collection *collection, Error *error);
/* A Collection's `encode` and `finish`. */
bool table_encode(Collection *collection, Split train, Error *error);
void table_tell_features(Collection *collection, Split train);
