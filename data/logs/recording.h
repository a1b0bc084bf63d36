/* One log, read into numbers. */
#pragma once

#include "data/logs/layout.h"

/* Rows without a gap in time or a change of group between them. No window spans two. */
typedef struct {
    size_t start, end;
    size_t file_row; /* that of its start, from 0 */
    uint64_t group;  /* a hash of the group column's cell */
} Stretch;

/* Rows with the same cell in the label's column. */
typedef struct {
    size_t end, line;
    size_t text; /* its place in `label_texts` */
} LabelRun;

/* Starts zeroed. */
typedef struct {
    double *values; /* [row][channel] */
    size_t rows;
    Buffer stretches, label_runs, label_texts;
    double step; /* the mean time between rows, in the layout's unit; 0 without a clock */
    double first_time, last_time;
    double stamped_step;      /* the mean as it was stamped, if the rows came in bunches; else 0 */
    bool is_regular;          /* nearly all steps are about the mean */
    double file_rows_per_row; /* 1 unless it was resampled */
    size_t filled;            /* how many empty cells got the value before them */
    Repairs repairs;
} LogRecording;

/* For a prediction it needs just the channels; else all the columns, and no others. Errors give place and cause within
 * the file. Free the recording whatever this returns. */
bool log_read(Buffer *content, const LogLayout *layout, bool for_prediction, LogRecording *recording, Error *error);
/* The same for a file that has been parsed, whose place the errors have. `*times` gets one for each row, and the caller
 * frees them. */
bool log_read_table(TableFile *file, const LogLayout *layout, bool for_prediction, LogRecording *recording,
                    double **times, Error *error);
void log_free(LogRecording *recording);

static inline const Stretch *log_stretches(const LogRecording *recording, size_t *count) {
    *count = recording->stretches.size / sizeof(Stretch);
    return (const Stretch *)recording->stretches.bytes;
}

/* The rows of its longest stretch. */
size_t log_longest(const LogRecording *recording);
/* Fails unless a window of so many rows fits. */
bool log_check_length(const LogRecording *recording, size_t window, Error *error);

static inline size_t log_file_row(const LogRecording *recording, const Stretch *stretch, size_t row) {
    return stretch->file_row + (size_t)((double)(row - stretch->start) * recording->file_rows_per_row + 0.5);
}
