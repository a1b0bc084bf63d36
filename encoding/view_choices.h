/* The settings under `data` that make a view. Any of them may be listed in `space.choices`. */
#pragma once

#include "base/view.h"

/* Their dotted keys, and then NULL. */
extern const char *const view_keys[];

/* Checks the form of a value that has passed its setting's rule. */
bool view_check_value(const char *key, const json_t *value, Error *error);
/* Changes a view by one such value. A setting that does not suit the data leaves it as it is, and fails unless the
 * data is unread. */
bool view_set(View *view, InputFacts facts, const char *key, const json_t *value, Error *error);
/* The view of the settings that are not searched. Both objects have dotted keys; `lists` is `space.choices`. */
bool view_of_settings(const json_t *settings, const json_t *lists, InputFacts facts, View *view, Error *error);

/* The values to load the data with, so that each in `lists` is a view of it, under the keys of `data`. "step" is the
 * whole list, since a frame must be long enough for each. */
json_t *view_finest(const json_t *lists, Error *error);
/* The lists that are worth searching on such data. Each has the value that changes nothing. */
json_t *view_options(InputFacts facts);
