/* What the oracle tells of itself. */
#include "oracle/master/state.h"

Resources oracle_resources(const Oracle *oracle) {
    const Farm *farm = &oracle->farm;
    return (Resources){.workers = farm->workers,
                       .on_gpus = farm->site.on_gpus,
                       .speed = farm->site.speed,
                       .memory_bytes = json_get_integer(json_array_get(farm->plans, 0), "memory_bytes"),
                       .plans = farm->plans};
}

double oracle_threads_each(const Oracle *oracle, int peers) {
    return json_get_number(json_array_get(oracle->farm.plans, 0), "threads") / farm_sharers(&oracle->farm, peers);
}

const Settings *oracle_settings(const Oracle *oracle) {
    return &oracle->farm.site.settings;
}

const Space *oracle_space(const Oracle *oracle) {
    return &oracle->space;
}

const Dataset *oracle_data(const Oracle *oracle) {
    return &oracle->farm.site.data;
}

const char *oracle_first_fingerprint(const Oracle *oracle) {
    return site_fingerprint(&oracle->farm.site);
}

const Notifier *oracle_notifier(const Oracle *oracle) {
    return &oracle->notifier;
}

size_t oracle_open_work(const Oracle *oracle) {
    return dispatcher_open_work(&oracle->dispatcher);
}

bool oracle_is_idle(const Oracle *oracle) {
    return !oracle_open_work(oracle) && oracle->first_answer == oracle->answer_end;
}

/* A few candidates wait in the queue of a large farm, so that no worker waits for the optimizer. */
bool oracle_wants_work(const Oracle *oracle) {
    enum { WORKERS_PER_SPARE = 12 };
    const Dispatcher *dispatcher = &oracle->dispatcher;
    size_t workers = (size_t)dispatcher->health.active;
    return oracle_open_work(oracle) < workers + workers / WORKERS_PER_SPARE ||
           (!dispatcher->queue.count && dispatcher->retry_count);
}

Progress oracle_progress(const Oracle *oracle) {
    const Ledger *ledger = &oracle->ledger;
    return (Progress){.seconds = ledger_seconds(ledger) - ledger->history.lost_seconds,
                      .lost_seconds = farm_lost_seconds(&oracle->farm),
                      .utilization = usage_share(ledger->search_usage),
                      .run_utilization = usage_share(ledger->run_usage),
                      .active_workers = oracle->dispatcher.health.active,
                      .proposals = ledger->proposals,
                      .stale_proposals = ledger->proposals - oracle->last_new_proposal,
                      .trials = (int64_t)ledger->cache.count,
                      .out_of_trials = oracle->refuses,
                      .final_epoch = oracle->final_epoch,
                      .final_share = oracle->final_share,
                      .last_failure = buffer_text(&oracle->last_failure)};
}

const History *oracle_history(const Oracle *oracle) {
    return &oracle->ledger.history;
}

bool oracle_final_is_under_way(const Oracle *oracle, int64_t trial) {
    return checkpoints_has(&oracle->dispatcher.checkpoints, (CheckpointName){.kind = WORK_FINAL, .trial = trial});
}

json_t *oracle_event(const Oracle *oracle, JournalPlace place, Error *error) {
    return journal_fetch(&oracle->ledger.journal, place, error);
}

const char *oracle_folder(const Oracle *oracle) {
    return oracle->ledger.folder.text;
}

bool oracle_holds_folder(const Oracle *oracle, Error *error) {
    return lease_check(oracle->ledger.lease, error);
}
