#include "cli/master.h"

#include "base/clock.h"
#include "oracle/rank/rank.h"
#include "search/situation.h"

#include <math.h>

bool master_run(const Arguments *arguments, Console *console, MasterAction action, bool needs_budget, Error *error) {
    double started_at = console->shown_at = clock_seconds();
    OracleRequest request = {.config = arguments_config(arguments, arguments->given[OPTION_OUT]),
                             .data = arguments->given[OPTION_DATA],
                             .notifier = console_notifier(console),
                             .interrupted = program_catch_signals(),
                             .needs_budget = needs_budget};
    request.notifier.interrupted = request.interrupted;
    if (world_is_spare_task())
        return true;
    if (!world_join(&request.world, &request.notifier, error))
        return false;
    if (request.world && request.world->rank)
        return rank_serve_and_leave(request.world, request.interrupted, error);
    request.warnings = console->warnings;
    Oracle *oracle;
    bool ok = oracle_prepare(&oracle, &request, error);
    /* The signal may have hit the search for devices too, so neither its result nor its failure is to be believed. */
    if (*request.interrupted)
        ok = fail(error, ERROR_INTERRUPTED, "interrupted");
    ok = ok && action(arguments, oracle, started_at, console, error);
    oracle_close(oracle, ok ? NULL : error);
    if (!ok && error->kind == ERROR_INTERRUPTED) {
        Error cause = *error;
        error_set(error, cause.kind, "%s; the same command resumes the run", cause.message);
    }
    return ok;
}

void master_show_trials(const Oracle *oracle, Console *console, bool news, bool with_budget) {
    if (!console_wants_progress(console, news))
        return;
    const History *history = oracle_history(oracle);
    const Settings *settings = oracle_settings(oracle);
    const Trial *best = history_trial(history, history->leader);
    int64_t failed = 0;
    for (int status = 0; status < STATUS_COUNT; status++)
        failed += status_is_failure((Status)status) ? history->status_counts[status] : 0;
    Buffer line = {0};
    buffer_printf(&line, "trials %s", label_count(history->finished).text);
    if (with_budget && settings->search.trials != UNSET)
        buffer_printf(&line, " of %s", label_count(settings->search.trials).text);
    if (failed)
        buffer_printf(&line, " (%s failed)", label_count(failed).text);
    if (best)
        buffer_printf(&line, " | best %.4f", trial_longest(best)->cost);
    if (best && !isnan(trial_longest(best)->score))
        buffer_printf(&line, ", %s%s", head_score(history->head).is_share ? "" : "RMSE ",
                      head_label_score(history->head, trial_longest(best)->score, 1).text);
    if (best && best->parameters)
        buffer_printf(&line, ", %s parameters", label_count(best->parameters).text);
    Progress progress = oracle_progress(oracle);
    Situation situation = situation_of(oracle);
    int64_t answered = progress.proposals - (int64_t)oracle_open_work(oracle);
    double left = with_budget ? situation_seconds_left(&situation, answered) : INFINITY;
    console_progress(console, "%s | %s%s", buffer_text(&line),
                     label_seconds(isfinite(left) ? left : progress.seconds).text, isfinite(left) ? " left" : "");
    buffer_free(&line);
}
