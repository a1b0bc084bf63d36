/* A set of logs while it is read. Each is a table whose rows follow one another in time. */
#pragma once

#include "data/labelled/labelled.h"
#include "data/logs/gather.h"
#include "data/logs/recording.h"

typedef struct {
    const DataOptions *options;
    LabelledFiles files;      /* a broken one loses its label; the labels are empty if a column has them */
    LogRecording *recordings; /* for each file */
    Gathered gathered;
    LogLayout layout;
    Path labels; /* where they are, unless a column has them */
    size_t window, hop;
    double step;     /* the usual one among the recordings' */
    json_t *classes; /* for each label, the lengths of its runs of rows; NULL if the labels are measurements */
    json_t *events;  /* a list of those whose runs are short */
} Logs;

/* Whether the source's tables are logs, by the settings or since they cannot be the splits of one table. */
bool logs_are_meant(const Source *source, const DataOptions *options);
/* Finds the files with their splits, the layout, and where the labels come from. */
bool logs_find(const Labelling *labelling, Logs *logs, Error *error);
/* Sets `step`, and brings the logs to it. */
bool logs_choose_rate(Logs *logs, const Source *source, Error *error);
/* Sets `window` and `hop`. */
bool logs_choose_window(Logs *logs, const Source *source, Error *error);
bool logs_drop_short(Logs *logs, const Source *source, Error *error);
/* Whether no training log can be spared: there are one or two, or each class has one. */
bool logs_are_too_few(const Logs *logs);
/* Cuts the windows, which share their values. It frees those of the recordings. */
bool logs_collect(Logs *logs, Collection *collection, Error *error);
