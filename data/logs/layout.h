/* What the columns of a set of logs are for: the sensors' channels, the time, the label and the group. */
#pragma once

#include "data/tables/roles.h"

/* Starts zeroed. */
typedef struct {
    Roles roles; /* the channels are its columns of numbers */
    size_t channel_count;
    size_t time;         /* or NO_COLUMN */
    double time_seconds; /* of one unit of that column; 0 if the logs do not tell */
    double step;         /* between the rows of a model's training; else 0 */
    bool *needed;        /* the columns that every log must have */
} LogLayout;

/* What the first logs suggest as their labels, unless the settings or the folders say otherwise. */
typedef struct {
    size_t named;           /* a column called label, activity or the like */
    size_t changing, fixed; /* the last column of texts that changes within a log, and only between logs */
    size_t numbered;        /* the last column, if it holds whole numbers that change seldom */
    bool numbered_changes;  /* within a log */
    size_t
        leading; /* one like that which changes within a log, and comes first without a name, or has one like "kind" */
    bool fixed_has_digits; /* as the code of a person or a device has */
    bool is_restless;      /* `changing` changes about every row */
} LabelColumns;

typedef struct ColumnTrend ColumnTrend;

/* A few logs, from which the layout of all is worked out. Starts zeroed. */
enum { SAMPLED_LOGS = 8 };
typedef struct {
    TableFile files[SAMPLED_LOGS];
    size_t count;
    ColumnTrend *trends;
    bool trusts_first_clock; /* the sample is too small to take a second column for one just because it rises */
} LogSample;

/* Names the columns as most of the sample does, and drops the other logs from it. Sets `*labels`. */
bool layout_survey(LogSample *sample, const DataOptions *options, LogLayout *layout, LabelColumns *labels,
                   Error *error);
/* Once roles_set_label has been called: chooses the time and the channels, and says so. */
bool layout_choose_channels(const LogSample *sample, const DataOptions *options, LogLayout *layout, Error *error);
void log_sample_free(LogSample *sample);

/* The members of a model's "preprocessing" that describe it. `step` is a LogRecording's usual one. */
json_t *layout_describe(const LogLayout *layout, size_t hop, double step);
/* The reverse. `options` may name a column for the group. */
bool layout_read_stored(json_t *description, const DataOptions *options, LogLayout *layout, Error *error);
void log_layout_free(LogLayout *layout);
