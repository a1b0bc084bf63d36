#include "data/progress.h"

#include "base/clock.h"

enum { PROGRESS_SECONDS = 2 };

Progress progress_start(const Notifier *notifier) {
    return (Progress){.notifier = notifier, .told_at = clock_seconds()};
}

bool progress_check(const Notifier *notifier, Error *error) {
    return !notifier || !notifier->interrupted || !*notifier->interrupted ||
           fail(error, ERROR_INTERRUPTED, "interrupted");
}

bool progress_tell(Progress *progress, const char *what, double share, Error *error) {
    if (!progress)
        return true;
    if (!progress_check(progress->notifier, error))
        return false;
#pragma omp critical(progress)
    if (clock_seconds() > progress->told_at + PROGRESS_SECONDS) {
        notify(progress->notifier, "data: %s, %.0f%%", what, 100 * share);
        progress->told_at = clock_seconds();
    }
    return true;
}
