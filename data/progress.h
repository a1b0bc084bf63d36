/* Keeps the user posted during a long load, and lets them stop it. */
#pragma once

#include "base/error.h"

typedef struct {
    const Notifier *notifier;
    double told_at;
} Progress;

Progress progress_start(const Notifier *notifier);
/* Fails once the notifier, which may be NULL, is interrupted. */
bool progress_check(const Notifier *notifier, Error *error);
/* Now and then says "data: WHAT, 40%". Fails once the notifier is interrupted. Any thread may call it, and NULL is
 * silent. */
bool progress_tell(Progress *progress, const char *what, double share, Error *error);
