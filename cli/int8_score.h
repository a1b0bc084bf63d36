/* What a run with a chip's limits says of its winner in int8. */
#pragma once

#include "oracle/oracle.h"

/* Scores the delivered model as nas-export would write it, adds that to `result`, and warns if
 * int8 costs much. `line` gets what to print. It does nothing for any other run. */
bool int8_score_add(const Oracle *oracle, json_t *result, const Notifier *notifier, Buffer *line, Error *error);
