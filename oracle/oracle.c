/* Starts the oracle, keeps it going, and ends it. */
#include "base/clock.h"
#include "base/warnings.h"
#include "oracle/master/group.h"
#include "oracle/master/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool oracle_prepare(Oracle **made, const OracleRequest *request, Error *error) {
    static const volatile sig_atomic_t never = 0;
    Oracle *oracle = *made = malloc(sizeof *oracle);
    if (!oracle)
        return fail_memory(error);
    *oracle = (Oracle){.notifier = {.say = oracle_say, .context = oracle, .interrupted = request->notifier.interrupted},
                       .users_notifier = request->notifier,
                       .early_warnings = warnings_to_json(request->warnings),
                       .steering.most_trials = INT64_MAX,
                       .counts_utilization = true,
                       .keeps_time = request->needs_budget,
                       .farm = {.world = request->world,
                                .notifier = &oracle->notifier,
                                .interrupted = request->interrupted ? request->interrupted : &never}};
    Site *site = &oracle->farm.site;
    site->arrays = request->arrays;
    if (!config_load(&request->config, &site->settings, error) ||
        !settings_space(&site->settings, &oracle->space, error))
        return false;
    if (space_has_custom_layers(&oracle->space) && !site->settings.oracle.command)
        return fail(error, ERROR_INPUT, "space.types has custom layers, which need oracle.command");
    if (request->arrays.examples.items && site->settings.oracle.command)
        return fail(error, ERROR_INPUT, "the workers of oracle.command cannot read arrays in memory; give a path");
    if (request->needs_budget && site->settings.search.seconds == UNSET && site->settings.search.trials == UNSET &&
        site->settings.search.cycles == UNSET) {
        notify(&oracle->notifier, "no budget is given, so the run takes ten minutes (see --time and --trials)");
        if (!settings_put(&site->settings, "search.time", json_string("10m"), error))
            return false;
    }
    oracle->data_path = request->data ? strdup(request->data) : NULL;
    if (request->data && !oracle->data_path)
        return fail_memory(error);
    if (!resumption_read(&site->resumption, request->config.folder, request->data, &oracle->notifier, error) ||
        !farm_prepare(&oracle->farm, request->data, error))
        return false;
    space_free(&oracle->space);
    return settings_space(&site->settings, &oracle->space, error) &&
           (!request->config.folder ||
            config_check_stored(request->config.folder, &site->settings, site_fingerprint(site), error));
}

static json_t *start_event(const Oracle *oracle) {
    char date[32];
    struct tm parts;
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    const Settings *settings = oracle_settings(oracle);
    return json_pack("{ss si ss ss ss ss ss si so? so}", "event", "start", "format", RUN_FORMAT, "version", NAS_VERSION,
                     "date", date, "task", head_names[settings->data.task], "backend",
                     settings->oracle.command ? "command" : backend_names[settings->oracle.backend], "precision",
                     precision_names[settings->training.precision], "workers", oracle->farm.workers, "data",
                     oracle->data_path ? json_from_text(oracle->data_path) : NULL, "ranks",
                     farm_describe(&oracle->farm));
}

static bool start_workers(Oracle *oracle, Error *error) {
    double total = oracle_settings(oracle)->search.seconds;
    if (oracle->keeps_time && total != UNSET)
        oracle->farm.due_at = fmax(clock_seconds() + total - oracle_progress(oracle).seconds, clock_seconds());
    return farm_start(&oracle->farm, error);
}

bool oracle_start(Oracle *oracle, const char *folder, double started_at, Error *error) {
    const Site *site = &oracle->farm.site;
    if (!ledger_open(&oracle->ledger, folder, oracle_settings(oracle), site_fingerprint(site), started_at,
                     &oracle->notifier, error) ||
        (oracle_data(oracle)->count && !resumption_store(&site->resumption, folder, &site->data, error)) ||
        !dispatcher_open(&oracle->dispatcher, &oracle->farm, error) ||
        !checkpoints_open(&oracle->dispatcher.checkpoints, folder, oracle->ledger.lease, &oracle->farm, error) ||
        !start_workers(oracle, error) || !ledger_record(&oracle->ledger, start_event(oracle), error) ||
        !oracle_join_warnings(oracle, error))
        return false;
    if (oracle->ledger.history.finished)
        notify(&oracle->notifier, "resuming %s: %s trials done in %s", folder,
               label_count(oracle->ledger.history.finished).text, label_seconds(oracle->ledger.earlier_seconds).text);
    oracle->started = true;
    oracle->counted_at = clock_seconds();
    oracle->ledger.run_usage.offered_seconds += (oracle->counted_at - started_at) * oracle->farm.workers;
    return true;
}

void oracle_begin_search(Oracle *oracle, Steering steering) {
    oracle->steering = steering;
    if (steering.replays)
        oracle->ledger.proposals = 0;
    oracle->last_new_proposal = oracle->ledger.proposals;
}

void oracle_end_search(Oracle *oracle) {
    oracle->steering.adjust = NULL;
    oracle->counts_utilization = false;
}

bool oracle_record(Oracle *oracle, json_t *event, Error *error) {
    return ledger_record(&oracle->ledger, event, error);
}

bool oracle_add_answer(Oracle *oracle, Answer answer, Error *error) {
    if (!array_reserve(&oracle->answers, &oracle->answer_capacity, oracle->answer_end + 1, sizeof answer))
        return fail_memory(error);
    oracle->answers[oracle->answer_end++] = answer;
    return true;
}

bool oracle_take(Oracle *oracle, Answer *answer) {
    if (oracle->first_answer == oracle->answer_end)
        return false;
    *answer = oracle->answers[oracle->first_answer++];
    if (oracle->first_answer == oracle->answer_end)
        oracle->first_answer = oracle->answer_end = 0;
    return true;
}

/* For the time since the last call, in which the work in hand has not changed. */
static void count_utilization(Oracle *oracle) {
    Dispatcher *dispatcher = &oracle->dispatcher;
    Ledger *ledger = &oracle->ledger;
    double now = clock_seconds(), seconds = now - oracle->counted_at;
    oracle->counted_at = now;
    if (oracle->counts_utilization)
        ledger->search_usage.offered_seconds += seconds * dispatcher->health.active;
    ledger->search_usage.busy_seconds += dispatcher->busy_seconds;
    ledger->run_usage.offered_seconds += seconds * dispatcher->health.active;
    ledger->run_usage.busy_seconds += seconds * dispatcher_busy_workers(dispatcher) + dispatcher->helped_seconds;
    dispatcher->busy_seconds = dispatcher->helped_seconds = 0;
}

bool oracle_work(Oracle *oracle, double seconds, struct pollfd *extra, size_t extra_count, Error *error) {
    const double longest_sleep_seconds = 0.25; /* the journal's clock, and signals that other threads took */
    Dispatcher *dispatcher = &oracle->dispatcher;
    count_utilization(oracle);
    if (!dispatcher_fill(dispatcher, ledger_seconds(&oracle->ledger), error) ||
        !farm_wait(&oracle->farm, oracle->answer_end ? 0 : fmin(seconds, longest_sleep_seconds), extra, extra_count,
                   error))
        return false;
    count_utilization(oracle);
    if (!oracle_take_messages(oracle, false, error))
        return false;
    if (*oracle->farm.interrupted)
        return fail(error, ERROR_INTERRUPTED, "interrupted");
    if (health_is_hopeless(&dispatcher->health))
        return fail(
            error, ERROR_FAILED,
            "every trial crashes: %d in a row. Mend the cause and run again with --retry-failed. The last was %s",
            dispatcher->health.crashes_in_a_row, buffer_text(&oracle->last_failure));
    count_utilization(oracle);
    return groups_attend(dispatcher, error) && dispatcher_fill(dispatcher, ledger_seconds(&oracle->ledger), error) &&
           ledger_tally(&oracle->ledger, false, error);
}

static void forget_work(void *context, const Work *work) {
    if (work->kind == WORK_TRIAL)
        cache_entry(context, work->trial)->work = NULL;
}

bool oracle_cancel(Oracle *oracle, Error *error) {
    oracle->first_answer = oracle->answer_end = 0;
    bool ok = dispatcher_cancel(&oracle->dispatcher, forget_work, &oracle->ledger.cache, error);
    count_utilization(oracle);
    return ok;
}

void oracle_close(Oracle *oracle, const Error *error) {
    if (!oracle)
        return;
    farm_stop(&oracle->farm);
    slow_path_tally_report(&oracle->slow_paths, &oracle->notifier);
    Error ignored; /* the journal is whole without these last events */
    if (oracle->started && oracle_take_messages(oracle, true, &ignored)) {
        const char *state = !error ? "done" : error->kind == ERROR_INTERRUPTED ? "interrupted" : "failed";
        double lost = farm_lost_seconds(&oracle->farm);
        count_utilization(oracle);
        if (!error)
            checkpoints_clear(&oracle->dispatcher.checkpoints);
        else
            dispatcher_store_checkpoints(&oracle->dispatcher, &ignored);
        if (ledger_tally(&oracle->ledger, true, &ignored) &&
            ledger_record(&oracle->ledger,
                          json_pack("{ss ss so* so*}", "event", "stop", "state", state, "lost_seconds",
                                    error && lost > 0 ? json_from_seconds(lost) : NULL, "error",
                                    error ? json_from_text(error->message) : NULL),
                          &ignored))
            journal_sync(&oracle->ledger.journal, 0, &ignored);
    }
    dispatcher_free(&oracle->dispatcher);
    ledger_close(&oracle->ledger);
    farm_free(&oracle->farm);
    space_free(&oracle->space);
    buffer_free(&oracle->last_failure);
    json_decref(oracle->early_warnings);
    free(oracle->answers);
    free(oracle->data_path);
    free(oracle);
}
