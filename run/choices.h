/* Which settings `space.choices` may list, and how a candidate's values for them take effect. */
#pragma once

#include "run/training.h"

/* Checks the object `space.choices`, which may be NULL. */
bool choices_check(json_t *lists, Error *error);
/* Overrules a trial's or a finalist's recipe with a candidate's choices, which may be NULL. */
bool choices_apply(json_t *choices, Training *training, Error *error);
/* The values in a job's "training" object, under the keys that choices have. */
json_t *choices_of_training(json_t *training);
