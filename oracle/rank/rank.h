/* What every rank but the master does: prepare, start workers, and relay until the master says stop. */
#pragma once

#include "oracle/rank/world.h"

#include <signal.h>

/* Its own errors go to the master, which reports them. It fails only if the master did not see it off in order. */
bool rank_serve_and_leave(World *world, const volatile sig_atomic_t *interrupted, Error *error);
/* The master's side: tells all ranks to stop, and waits up to `seconds` for them. Returns whether all answered.
 * What they still send goes to the inbox. */
bool ranks_dismiss(World *world, double seconds, Inbox *inbox);
