/* What nas-run and nas-oracle share: under a launcher, rank 0 acts and the others serve it. */
#pragma once

#include "cli/program.h"
#include "oracle/oracle.h"

/* Gets a prepared oracle. `started_at` is when the command started. */
typedef bool (*MasterAction)(const Arguments *arguments, Oracle *oracle, double started_at, Console *console,
                             Error *error);

bool master_run(const Arguments *arguments, Console *console, MasterAction action, bool needs_budget, Error *error);
/* Shows trials, the best so far and, if there is a budget, what is left of it. */
void master_show_trials(const Oracle *oracle, Console *console, bool news, bool with_budget);
