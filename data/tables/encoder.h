/* Turns a table's rows into features by the columns' plans, in the same way for training and for prediction. */
#pragma once

#include "data/tables/plans.h"

typedef struct ColumnEncoder ColumnEncoder;

typedef struct {
    ColumnEncoder *columns;
    size_t count;
    size_t features;
    bool *unscaled; /* for each feature */
    bool *needed;   /* for each column of the table */
    Buffer key;
} Encoder;

/* Borrows the plans, which are for a table of `width` columns. Close it whatever this returns. */
bool encoder_open(Encoder *encoder, const json_t *plans, size_t width, Error *error);
/* Saves reading the cells again that column_judge has read. `columns` has one for each of the table's. */
void encoder_use_numbers(Encoder *encoder, const Column *columns);
/* `index` is the row's among those that were judged. A category that the plan lacks has all zeros, and is counted. */
bool encoder_encode(Encoder *encoder, TableRow row, size_t index, double *features, Error *error);
/* Warns of those categories, and forgets them. */
void encoder_warn_of_unknown(Encoder *encoder, const char *place, const Notifier *notifier);
void encoder_close(Encoder *encoder);
