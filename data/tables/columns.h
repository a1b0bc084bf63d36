/* Works out what a table's column holds. */
#pragma once

#include "data/front_end.h"
#include "data/tables/header.h"
#include "data/tables/moment.h"

typedef enum {
    COLUMN_UNJUDGED,
    COLUMN_NUMBERS,
    COLUMN_CATEGORIES,
    COLUMN_TIMES,
    COLUMN_ID,
    COLUMN_EMPTY,
    COLUMN_SET_ASIDE, /* the label, the group, or one in data.ignore */
} ColumnKind;

/* The first reading left the decimal mark to each file. */
typedef enum { MARK_OF_FILE, MARK_POINT, MARK_COMMA } DecimalMark;

typedef struct {
    const TableRow *rows;
    size_t count;
} TableRows;

typedef struct {
    const char *name;
    size_t position;
    ColumnKind kind;
    DecimalMark mark;
    DateOrder order;
    bool order_in_doubt;
    bool mixed;      /* some of its texts are plain numbers */
    double *numbers; /* by row, for numbers and for times as seconds; NaN is a gap. The caller frees them */
} Column;

/* Takes a column with its name and position, and fills in the rest. Fails on a stray cell among numbers or dates. */
bool column_judge(TableRows rows, Column *column, Error *error);
/* The mark under which more of the column's cells are numbers, or else that of the first row's file. */
DecimalMark column_decimal_mark(TableRows rows, size_t position);
/* Says how the column was taken, unless it is plain numbers, and warns of what looks like a slip. */
void column_tell(TableRows rows, const Column *column, const Notifier *notifier);

static inline bool column_is_feature(const Column *column) {
    return column->kind == COLUMN_NUMBERS || column->kind == COLUMN_CATEGORIES || column->kind == COLUMN_TIMES;
}

/* The value of a cell of numbers or times; NaN for a gap. False if it is something else. */
bool column_read_cell(const Column *column, TableRow row, double *number);
/* Fails with the place of such a cell, and the cause. */
bool column_refuse_cell(const Column *column, TableRow row, Error *error);
/* An object with the count of each text in the `chosen` rows, or in all. NULL if they are more than `most`. */
json_t *column_count_texts(TableRows rows, const Split *chosen, size_t position, size_t most);
