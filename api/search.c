#include "api/search.h"

#include "api/master.h"
#include "report/html.h"
#include "report/listing.h"
#include "search/delivery.h"
#include "search/search.h"

static void tell_progress(void *context, const Oracle *oracle, SearchPhase phase) {
    Master *master = context;
    double limit = oracle_settings(oracle)->search.seconds;
    Progress progress = oracle_progress(oracle);
    if (phase == PHASE_SEARCH)
        master_tell_trials(master);
    else if (phase == PHASE_FINAL && progress.final_epoch && master_is_due(master))
        master_tell(master, NAS_PROGRESS, limit == UNSET ? progress.final_share : progress.seconds / limit,
                    path_format("final training: epoch %lld, %.0f%% done | %s%s", (long long)progress.final_epoch,
                                100 * progress.final_share,
                                label_seconds(limit == UNSET ? progress.seconds : limit - progress.seconds).text,
                                limit == UNSET ? "" : " left")
                        .text);
}

/* result.json is already there, in case this is cut short. */
static bool conclude(Oracle *oracle, json_t *result, Buffer *text, Error *error) {
    const char *folder = oracle_folder(oracle);
    Buffer int8_score = {0};
    RunRecord record = {0};
    chip_warn(oracle, result, oracle_notifier(oracle));
    bool ok = int8_score_add(oracle, result, oracle_notifier(oracle), &int8_score, error) &&
              deliver_result(oracle, result, error) && record_update(&record, folder, true, error) &&
              html_write(&record, path_join(folder, "report.html").text, error) &&
              listing_add_winner(text, &record, oracle_space(oracle)->limits, buffer_text(&int8_score), error);
    record_free(&record);
    buffer_free(&int8_score);
    return ok;
}

static bool search(Master *master, const char *folder, const nas_search_options *options, Buffer *text, Error *error) {
    Oracle *oracle = master->oracle;
    Scope scope;
    if (!search_settle(oracle, &scope, error))
        return false;
    if (options->dry_run)
        return dry_run(oracle, &scope.sampler, text, error);
    Search request = {
        .oracle = oracle, .retry_failed = options->retry_failed, .progress = tell_progress, .context = master};
    json_auto_t *result =
        oracle_start(oracle, folder, master->started_at, error) ? search_run(&request, &scope.sampler, error) : NULL;
    return result && conclude(oracle, result, text, error);
}

int nas_search(const nas_data *data, const char *folder, const nas_search_options *options, nas_error *out) {
    options = options ? options : &(nas_search_options){0};
    Error error;
    Master master = {.needs_budget = true};
    Buffer text = {0};
    bool ok = (options->dry_run || api_need(folder, &error)) && master_open(&master, data, folder, options, &error) &&
              (!master.oracle || search(&master, folder, options, &text, &error));
    api_tell_lines(&master.listener, &text);
    return api_return(master_close(&master, ok, &error), &error, out);
}
