#include "search/search.h"

#include "run/automatic.h"
#include "run/cost.h"
#include "search/finals.h"
#include "search/loop.h"
#include "search/situation.h"

#include <math.h>

/* With a window, the search must not depend on the cores. */
static double most_macs(const Oracle *oracle) {
    Situation situation = situation_of(oracle);
    const Settings *settings = situation.settings;
    bool pools = settings_pool(settings);
    double speed =
        situation.speed * cost_speed_up(settings->search.window == UNSET && !pools ? situation.threads : 1, 1);
    return automatic_most_macs(
        settings, situation.input,
        speed / situation_epoch_examples(&situation, pools ? &settings->training : &settings->final));
}

/* The ceiling gives way where the space has nothing below it. */
bool search_settle(const Oracle *oracle, Scope *scope, Error *error) {
    scope->space = *oracle_space(oracle);
    if (!sampler_start(&scope->sampler, &scope->space, error))
        return false;
    Limits limits = scope->space.limits;
    int64_t most = limits.macs == UNSET ? INT64_C(1) << 53 : limits.macs;
    for (int64_t ceiling = (int64_t)fmin(most_macs(oracle), (double)most); ceiling < most; ceiling *= 4) {
        Sampler sampler;
        scope->space.limits.macs = ceiling;
        if (sampler_start(&sampler, &scope->space, error)) {
            scope->sampler = sampler;
            notify(oracle_notifier(oracle), "the search keeps to networks of up to %s MACs (search.macs)",
                   label_count(scope->space.limits.macs).text);
            return true;
        }
    }
    scope->space.limits = limits;
    return true;
}

bool search_wait(const Search *search, SearchPhase phase, double seconds, Error *error) {
    if (!oracle_work(search->oracle, seconds, NULL, 0, error))
        return false;
    if (search->progress)
        search->progress(search->context, search->oracle, phase);
    return true;
}

static bool check_some_trained(const Oracle *oracle, Ending ending, Error *error) {
    const History *history = oracle_history(oracle);
    if (history->leader)
        return true;
    if (ending == END_TIME && oracle_progress(oracle).lost_seconds > 0)
        return fail(error, ERROR_INTERRUPTED,
                    "no trial was trained within search.time, since the workers stood still for %s",
                    label_seconds(oracle_progress(oracle).lost_seconds).text);
    if (!history->finished && ending == END_TIME)
        return fail(error, ERROR_FAILED, "no trial finished within search.time; run again with a larger --time");
    Buffer counts = {0};
    for (int status = 0; status < STATUS_COUNT; status++)
        if (history->status_counts[status] && status != STATUS_INFEASIBLE)
            buffer_printf(&counts, "%s%s %s", counts.size ? ", " : "", label_count(history->status_counts[status]).text,
                          status_names[status]);
    const char *last = oracle_progress(oracle).last_failure;
    error_set(error, ERROR_FAILED, "no trial was trained (%s); --retry-failed runs the failed ones again%s%s",
              counts.size ? counts.bytes : "none was feasible", last[0] ? ". The last was " : "", last);
    buffer_free(&counts);
    return false;
}

json_t *search_run(const Search *search, Sampler *sampler, Error *error) {
    static const char *const endings[] = {[END_TRIALS] = "search.trials is reached",
                                          [END_CYCLES] = "search.cycles is reached",
                                          [END_TIME] = "its share of search.time is spent",
                                          [END_NOTHING_NEW] = "it finds nothing new to train"};
    Oracle *oracle = search->oracle;
    Ending ending;
    if (!loop_run(search, sampler, &ending, error) || !check_some_trained(oracle, ending, error))
        return NULL;
    notify(oracle_notifier(oracle), "the search ends, since %s; trials: %s", endings[ending],
           label_count(oracle_history(oracle)->finished).text);
    return finals_run(search, error);
}
