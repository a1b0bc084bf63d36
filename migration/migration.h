/* Brings what earlier releases stored to today's form, as it is read. No other folder knows which release wrote what.
 * Each of these changes its argument in place, and leaves one of today's as it is. */
#pragma once

#include "base/embedded.h"
#include "base/json.h"

/* A config, of a run or of a user. */
void migrate_config(json_t *config);
/* Whether this key, with its group, was a setting once. */
bool migration_knows_setting(const char *name);
/* The presets that a run's config is based on: a key that it lacks means what it did at first. */
const Embedded *migration_presets(void);
/* The "__metadata__" of a model's file. */
bool migrate_model(json_t *metadata, Error *error);
bool migration_format_has_checksum(long model_format);
/* The name of the head, from when there were two and one output meant a regression. */
json_t *migration_head(int64_t outputs);
