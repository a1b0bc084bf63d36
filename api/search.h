/* What nas_search does besides searching. */
#pragma once

#include "encoding/sampler.h"
#include "oracle/oracle.h"

/* Appends the settings, the most trainings, and estimates of memory and time from a few networks timed here. */
bool dry_run(const Oracle *oracle, Sampler *sampler, Buffer *out, Error *error);
/* Warns if the winner cannot keep up with its stream of sound or rows, or does not fit the limits. */
void chip_warn(const Oracle *oracle, const json_t *result, const Notifier *notifier);
/* With a chip's limits: scores the delivered model as it would be exported, adds that to `result` and to `line`, and
 * warns if int8 costs much. */
bool int8_score_add(const Oracle *oracle, json_t *result, const Notifier *notifier, Buffer *line, Error *error);
