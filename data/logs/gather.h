/* Makes one table of each recording among a source's files, for training and for a prediction alike. */
#pragma once

#include "data/options.h"
#include "data/tables/header.h"

/* Starts zeroed. */
typedef struct {
    json_t *sensors;  /* the names of those whose files were joined, or NULL. The caller releases it */
    bool had_folders; /* a recording was several files, so its name may be that of its folder */
} Gathered;

/* Of the options it takes the notifier, the label and the front end. The source's files move. */
bool logs_gather(Source *source, const DataOptions *options, Gathered *gathered, Error *error);

/* Its steps. */

/* Whether the source's recordings are in JSON or CBOR. */
bool payloads_are_meant(const Source *source);
/* Puts a table in the place of each. */
bool payloads_convert(Source *source, const Notifier *notifier, Error *error);
/* Small tables about a recording go, and those that may list the logs become FILE_LIST. Returns whether some went. */
bool notes_set_aside(Source *source, const Notifier *notifier);
bool is_named_as_sensor(const char *name);
/* Where a recording has a file for each sensor, joins them in the place of the first. */
bool sensors_join(Source *source, const DataOptions *options, json_t **sensors, Error *error);

/* The rows in a file's first bytes, with `has_header`. False if they are no table. Free it whatever this returns. */
bool log_peek(Source *source, const SourceFile *file, size_t bytes, TableFile *table);
