#include "run/slow_paths.h"

void slow_path_tally_add(SlowPathTally *tally, int64_t trial, const json_t *report, const Notifier *notifier) {
    int64_t fallbacks = json_get_integer(report, "fallbacks");
    const char *capture_failure = json_get_text(report, "capture_failure");
    tally->trainings++;
    if (fallbacks && !tally->with_fallbacks++)
        notify_warning(notifier, WARNING_WORKERS,
                       "trial %lld: cuDNN refused %lld convolution%s, so a much slower kernel of ours ran",
                       (long long)trial, (long long)fallbacks, fallbacks == 1 ? "" : "s");
    if (*capture_failure && !tally->without_graph++)
        notify_warning(notifier, WARNING_WORKERS,
                       "trial %lld: a step could not be captured as a CUDA graph, so it ran more slowly: %s",
                       (long long)trial, capture_failure);
}

void slow_path_tally_report(const SlowPathTally *tally, const Notifier *notifier) {
    if (tally->with_fallbacks || tally->without_graph)
        notify_warning(notifier, WARNING_WORKERS,
                       "of %s trainings, %s had convolutions that cuDNN refused, and %s had no CUDA graph; see "
                       "\"fallbacks\" and \"capture_failure\" in the journal",
                       label_count(tally->trainings).text, label_count(tally->with_fallbacks).text,
                       label_count(tally->without_graph).text);
}
