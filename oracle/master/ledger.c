#include "oracle/master/ledger.h"

#include "base/clock.h"
#include "oracle/worker/worker.h"
#include "run/config.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Goes on from where the journal ends. */
static bool take_over_history(Ledger *ledger, Error *error) {
    const History *history = &ledger->history;
    ledger->earlier_seconds = history->seconds;
    ledger->proposals = history->proposals;
    ledger->search_usage = history->search_usage;
    ledger->run_usage = history->run_usage;
    for (int64_t number = 1; (size_t)number <= history->trial_end; number++) {
        const Trial *trial = history_trial(history, number);
        if (trial && (!trial->hash || cache_find(&ledger->cache, trial->hash)))
            return fail(error, ERROR_INPUT, "%s: the architecture of trial %lld cannot be read, or is another trial's",
                        ledger->journal.path.text, (long long)number);
        if (trial && !cache_add(&ledger->cache, number, trial->hash))
            return fail_memory(error);
    }
    return true;
}

static bool check_not_foreign(const char *folder, Error *error) {
    static const char *const ours[] = {"journal.jsonl", "model.safetensors", "result.json", "best.json"};
    for (size_t i = 0; i < COUNT_OF(ours) && !path_exists(path_join(folder, "config.json").text); i++)
        if (path_exists(path_join(folder, ours[i]).text))
            return fail(error, ERROR_INPUT,
                        "%s holds %s but no config.json, so it is no run to resume; choose another folder", folder,
                        ours[i]);
    return true;
}

bool ledger_open(Ledger *ledger, const char *folder, const Settings *settings, const char *fingerprint,
                 double opened_at, const Notifier *notifier, Error *error) {
    *ledger = (Ledger){.folder = path_format("%s", folder),
                       .history.size_bonus.power = settings->search.size_bonus,
                       .opened_at = opened_at,
                       .tallied_at = clock_seconds()};
    if (!check_not_foreign(folder, error) || !folder_create(folder, error))
        return false;
    ledger->lease = lease_take(folder, notifier, error);
    struct stat log;
    if (stat(path_join(folder, "workers.log").text, &log) == 0)
        ledger->log_bytes = (size_t)log.st_size;
    return ledger->lease && config_store(folder, settings, fingerprint, error) &&
           journal_open(&ledger->journal, folder, history_take, &ledger->history, notifier, error) &&
           take_over_history(ledger, error);
}

double ledger_seconds(const Ledger *ledger) {
    return ledger->earlier_seconds + clock_seconds() - ledger->opened_at;
}

bool ledger_record(Ledger *ledger, json_t *event, Error *error) {
    json_auto_t *owned = event;
    JournalPlace place;
    json_object_set_new(owned, "time", json_from_seconds(ledger_seconds(ledger)));
    return lease_check(ledger->lease, error) && journal_append(&ledger->journal, owned, &place, error) &&
           history_take(&ledger->history, owned, place, error);
}

void ledger_count_screened(Ledger *ledger, Fault fault) {
    if (ledger->proposals > ledger->history.screened_proposals)
        ++*(fault ? &ledger->infeasible[fault] : &ledger->repeated);
}

static bool record_screened(Ledger *ledger, Error *error) {
    json_auto_t *reasons = json_object();
    for (int fault = 0; fault < FAULT_COUNT; fault++)
        if (ledger->infeasible[fault])
            json_object_set_new(reasons, fault_name((Fault)fault), json_integer(ledger->infeasible[fault]));
    if (!json_object_size(reasons) && !ledger->repeated)
        return true;
    if (!ledger_record(ledger,
                       json_pack("{ss sI sO sI}", "event", "screened", "proposals", (json_int_t)ledger->proposals,
                                 "infeasible", reasons, "repeated", (json_int_t)ledger->repeated),
                       error))
        return false;
    memset(ledger->infeasible, 0, sizeof ledger->infeasible);
    ledger->repeated = 0;
    return true;
}

bool ledger_tally(Ledger *ledger, bool forced, Error *error) {
    /* A kill loses the time since the last event: a second, or in a long run half a percent, at most a minute. */
    double interval = fmin(fmax(ledger_seconds(ledger) / 200, 1), 60);
    if (forced || clock_seconds() >= ledger->tallied_at + interval) {
        ledger->tallied_at = clock_seconds();
        if (!record_screened(ledger, error) ||
            !ledger_record(ledger,
                           json_pack("{ss so so so so}", "event", "clock", "busy_seconds",
                                     json_from_seconds(ledger->search_usage.busy_seconds), "offered_seconds",
                                     json_from_seconds(ledger->search_usage.offered_seconds), "run_busy_seconds",
                                     json_from_seconds(ledger->run_usage.busy_seconds), "run_offered_seconds",
                                     json_from_seconds(ledger->run_usage.offered_seconds)),
                           error))
            return false;
    }
    return journal_sync(&ledger->journal, forced ? 0 : 1, error);
}

void ledger_log(Ledger *ledger, const char *text) {
    static const char last_line[] = "\n[the log has reached its cap]\n";
    const size_t room = MOST_LOG_BYTES - strlen(last_line);
    if (ledger->log_bytes > room)
        return;
    size_t size = strlen(text), kept = size < room - ledger->log_bytes ? size : room - ledger->log_bytes;
    ledger->log_bytes += size;
    int descriptor =
        open(path_join(ledger->folder.text, "workers.log").text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return; /* a run does not end for its log */
    if (file_write_all(descriptor, text, kept) && kept < size)
        file_write_all(descriptor, last_line, strlen(last_line));
    close(descriptor);
}

void ledger_close(Ledger *ledger) {
    journal_close(&ledger->journal);
    lease_release(ledger->lease);
    cache_free(&ledger->cache);
    history_free(&ledger->history);
}
