/* From the labels of a log's rows to those of its windows. */
#pragma once

#include "data/logs/logs.h"

/* Sets `classes` and `events`. */
bool logs_survey_labels(Logs *logs, Error *error);
/* Of the rows from `start` up to `end`. `*run` is any run of the recording, and becomes that of the first row. */
const char *window_label(const Logs *logs, const LogRecording *recording, size_t start, size_t end,
                         const LabelRun **run);
/* Fails if a class of the logs is none of these windows' labels. */
bool logs_check_classes(const Logs *logs, const char *const *labels, size_t count, Error *error);
