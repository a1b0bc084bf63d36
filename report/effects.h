/* Which of the winner's choices mattered, by what the trials' first trainings show. */
#pragma once

#include "report/record.h"

#define VERDICT_MATTERED "mattered"

/* The object "effects" of `nas-report --json`; see docs/results.md. Without a result it is of the best trial so far.
 * NULL if that has no choices. */
json_t *effects_of(const RunRecord *record);
