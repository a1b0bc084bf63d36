/* Keeps a second process out of a run folder, without flock, which some cluster file systems lack or keep per node.
 *
 * The holder of the highest `lock.N` owns the folder and rewrites that file every second. On the holder's machine a
 * contender asks the kernel whether it lives; elsewhere it watches the file for ten seconds. It takes over by
 * creating `lock.N+1`, which only one can. */
#pragma once

#include "base/error.h"

typedef struct Lease Lease;

Lease *lease_take(const char *folder, const Notifier *notifier, Error *error);
/* Fails if this process stood still for so long that another took over. Call it before each write. */
bool lease_check(Lease *lease, Error *error);
/* Whether a run seems to be going on there. It neither waits nor writes. */
bool lease_is_held(const char *folder);
/* Accepts NULL. */
void lease_release(Lease *lease);
