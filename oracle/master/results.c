/* Takes in what the workers report: it becomes events, and answers for those who wait. */
#include "base/warnings.h"
#include "oracle/master/group.h"
#include "oracle/master/state.h"
#include "oracle/worker/answer.h"
#include "run/finalist_file.h"
#include "run/result.h"

#include <string.h>

static int most_members(Architecture *architecture, Limits limits) {
    for (architecture->copies = 1; architecture->copies < MOST_MEMBERS; architecture->copies++)
        if (architecture_check(architecture, limits, NULL).fault)
            break;
    return architecture->copies;
}

static void add_sizes(const Oracle *oracle, const Work *work, const json_t *job, json_t *event) {
    Architecture architecture;
    if (!architecture_from_json(json_object_get(job, "architecture"), &architecture, &(Error){0}))
        return;
    json_object_update_new(event, footprint_to_json(&architecture, oracle->space.limits));
    if (architecture.copies) {
        Verdict whole = architecture_totals(&architecture, oracle->space.limits);
        json_object_update_new(
            event, json_pack("{sI sI}", "parameters", (json_int_t)whole.parameters, "macs", (json_int_t)whole.macs));
    }
    if (work->kind == WORK_TRIAL && json_object_get(job, "wants_held_out"))
        json_object_set_new(event, "most_members", json_integer(most_members(&architecture, oracle->space.limits)));
}

static void add_trials_score(const History *history, const Work *work, const json_t *job, json_t *event) {
    const Observation *seen = trial_longest(history_trial(history, work->trial));
    json_object_update_new(event, json_pack("{sf so sO}", "cost", seen->cost, head_score(history->head).key,
                                            json_from_number(seen->score), "merit", json_object_get(job, "merit")));
}

static json_t *training_event(const Oracle *oracle, const Work *work, json_t *job, const json_t *body) {
    json_t *event = json_pack("{ss sI sO sO sn sn sn sI sI sn s[] so sn sI sO}", "event",
                              work->kind == WORK_TRIAL   ? "trial"
                              : work->kind == WORK_FINAL ? "final"
                                                         : "promotion",
                              "trial", (json_int_t)work->trial, "genes", json_object_get(job, "genes"), "architecture",
                              json_object_get(job, "architecture"), "status", "cost", "accuracy", "parameters",
                              (json_int_t)work->parameters, "macs", (json_int_t)work->macs, "epochs", "curve",
                              "started", json_from_seconds(work->started), "seconds", "proposals",
                              (json_int_t)work->proposals, "worker", json_object_get(body, "worker"));
    json_object_set(event, "choices", json_object_get(job, "choices"));
    json_object_set(event, "steps", json_object_get(json_object_get(job, "training"), "steps"));
    add_sizes(oracle, work, job, event);
    json_t *report = json_object_get(body, "report");
    json_object_update(event, report);
    if (work->kind == WORK_PROMOTION)
        json_object_set_new(event, "rung", json_integer(work->rung));
    Status status = report_status(report);
    if (json_object_get(job, "merit") && status == STATUS_TRAINED)
        add_trials_score(&oracle->ledger.history, work, job, event);
    int attempts = work->failures + (!status_is_failure(status) || status == STATUS_DIVERGED);
    if (attempts > 1)
        json_object_set_new(event, "attempts", json_integer(attempts));
    return event;
}

static bool store_table(const Ledger *ledger, Path name, const Buffer *table, Error *error) {
    Path path = path_join(ledger->folder.text, name.text);
    return lease_check(ledger->lease, error) && folder_create_for(path.text, error) &&
           file_replace(path.text, table->bytes, table->size, error);
}

/* Only those of a trial's best rung are kept. */
static bool store_held_out(const Oracle *oracle, const Work *work, const json_t *report, const Buffer *table,
                           Error *error) {
    const Ledger *ledger = &oracle->ledger;
    const Trial *trial = history_trial(&ledger->history, work->trial);
    if (!table->size || (work->rung && (json_object_get(report, "shortened") ||
                                        json_get_number(report, "cost") > trial_longest(trial)->cost)))
        return true;
    return store_table(ledger, history_held_out_name(work->trial), table, error);
}

static bool finish_trial(Oracle *oracle, const Work *work, json_t *event, Error *error) {
    if (work->kind == WORK_TRIAL)
        cache_entry(&oracle->ledger.cache, work->trial)->work = NULL;
    if (!ledger_record(&oracle->ledger, event, error))
        return false;
    const Observation *seen = trial_observation(history_trial(&oracle->ledger.history, work->trial), work->rung);
    for (size_t i = 0; i < work->ticket_count; i++) {
        Answer answer = {.ticket = work->tickets[i],
                         .cached = i > 0,
                         .status = seen->status,
                         .cost = seen->cost,
                         .trial = work->trial};
        if (!oracle_add_answer(oracle, answer, error))
            return false;
    }
    return true;
}

/* The model is stored first, so that every "final" event has its file. */
static bool finish_final(Oracle *oracle, const json_t *job, json_t *event, const Buffer *model, Error *error) {
    Ledger *ledger = &oracle->ledger;
    json_t *granted = json_object_get(json_object_get(job, "training"), "seconds");
    if (granted)
        json_object_set(event, "granted_seconds", granted);
    if (model->size) {
        Path name = history_model_name(history_next_model(&ledger->history));
        Path path = path_join(ledger->folder.text, name.text);
        json_object_set_new(event, "model", json_string(name.text));
        json_object_set_new(event, "checksum", json_string(finalist_checksum(model).text));
        if (!lease_check(ledger->lease, error) || !folder_create_for(path.text, error) ||
            !file_replace(path.text, model->bytes, model->size, error)) {
            json_decref(event);
            return false;
        }
    }
    return ledger_record(ledger, event, error);
}

static json_t *baseline_event(const Work *work, const json_t *job, const json_t *body) {
    const json_t *report = json_object_get(body, "report");
    json_t *event = json_pack("{ss sO so sO* sO}", "event", "baseline", "name", json_object_get(job, "name"), "started",
                              json_from_seconds(work->started), "seconds", json_object_get(report, "seconds"), "worker",
                              json_object_get(body, "worker"));
    json_object_update(event, json_object_get(report, "metrics"));
    if (report_status(report) == STATUS_TIMED_OUT)
        json_object_set_new(event, "skipped", json_string(NO_TIME_FOR_BASELINE));
    else if (status_is_failure(report_status(report)))
        json_object_set(event, "skipped", json_object_get(report, "reason"));
    return event;
}

static void remember_failure(Oracle *oracle, const Work *work, const json_t *report) {
    const char *said = json_get_text(report, "stderr");
    size_t length = strlen(said), shown = length < 600 ? length : 600;
    buffer_free(&oracle->last_failure);
    buffer_printf(&oracle->last_failure, "trial %lld %s: %s%s%.*s", (long long)work->trial,
                  json_get_text(report, "status"), json_get_text(report, "reason"),
                  length ? "; its stderr ends:\n" : "", (int)shown - (length && said[length - 1] == '\n'),
                  said + length - shown);
}

static bool finish(Oracle *oracle, const Work *work, const Message *message, Error *error) {
    json_auto_t *job = json_loads(work->job.bytes, 0, NULL);
    const json_t *report = json_object_get(message->body, "report");
    if (work->kind == WORK_BASELINE)
        return ledger_record(&oracle->ledger, baseline_event(work, job, message->body), error);
    bool failed = status_is_failure(report_status(report));
    if (failed)
        remember_failure(oracle, work, report);
    if (work_is_search(work->kind) || work->kind == WORK_FINAL)
        slow_path_tally_add(&oracle->slow_paths, work->trial, report, &oracle->notifier);
    if (work_is_search(work->kind))
        return store_held_out(oracle, work, report, &message->attachment, error) &&
               finish_trial(oracle, work, training_event(oracle, work, job, message->body), error);
    if (work->kind == WORK_FINAL)
        return finish_final(oracle, job, training_event(oracle, work, job, message->body), &message->attachment, error);
    if (failed)
        return fail(error, ERROR_FAILED, "a finished model could not be tested: %s",
                    buffer_text(&oracle->last_failure));
    if (message->attachment.size &&
        !store_table(&oracle->ledger, result_answers_name(json_get_text(job, "name")), &message->attachment, error))
        return false;
    json_t *event = json_pack("{ss sI sO}", "event", "test", "trial", (json_int_t)work->trial, "model",
                              json_object_get(job, "name"));
    json_object_update(event, json_object_get(report, "metrics"));
    return ledger_record(&oracle->ledger, event, error);
}

static bool take_message(Oracle *oracle, Message *message, bool ending, Error *error) {
    if (message_is(message, "log"))
        ledger_log(&oracle->ledger, json_get_text(message->body, "text"));
    const json_t *warning = json_object_get(message->body, "warning");
    if (warning && warnings_want(oracle->ledger.history.warnings, warning))
        notify_warning(&oracle->notifier, warning_kind(warning), "%s", json_get_text(warning, "text"));
    if (message_is(message, "progress")) {
        oracle->final_epoch = json_get_integer(message->body, "epoch");
        oracle->final_share = json_get_number(message->body, "done");
    }
    if (message_is(message, "checkpoint"))
        return dispatcher_take_checkpoint(&oracle->dispatcher, message, error);
    if (message_is_of_group(message))
        return ending || group_take_message(&oracle->dispatcher, message, error);
    if (!message_is(message, "report"))
        return ending || message_check(message, error);
    if ((ending && status_is_failure(report_status(json_object_get(message->body, "report")))) ||
        group_take_report(&oracle->dispatcher, message))
        return true;
    Work *work;
    bool ok = dispatcher_take_report(&oracle->dispatcher, message->body, &work, error) &&
              (!work || finish(oracle, work, message, error));
    if (ok && work)
        checkpoints_remove(&oracle->dispatcher.checkpoints, work_checkpoint(work));
    work_free(work);
    return ok;
}

bool oracle_take_messages(Oracle *oracle, bool ending, Error *error) {
    bool ok = true;
    for (Message message; ok && inbox_take(&oracle->farm.inbox, &message); message_free(&message))
        ok = take_message(oracle, &message, ending || *oracle->farm.interrupted, error);
    return ok;
}
