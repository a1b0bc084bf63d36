#include "run/history.h"

#include "base/warnings.h"
#include "encoding/ensemble.h"
#include "encoding/space.h"
#include "run/ranking.h"
#include "run/result.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Trials of one stage end in any order, and a stage has a million at most. */
enum { MOST_GAP = 2000000, MOST_REASONS = 200 };

static const char model_folder[] = "finalists/";

const Trial *history_trial(const History *history, int64_t number) {
    bool listed = number > 0 && (size_t)number <= history->trial_end;
    return listed && history->trials[number - 1].number ? &history->trials[number - 1] : NULL;
}

Path history_model_name(int64_t model) {
    return path_format("%s%lld.safetensors", model_folder, (long long)model);
}

Path history_held_out_name(int64_t trial) {
    return path_format("held_out/%lld.csv", (long long)trial);
}

int64_t history_next_model(const History *history) {
    int64_t last = (int64_t)history->final_count;
    for (size_t i = 0; i < history->final_count; i++)
        last = history->finals[i].model > last ? history->finals[i].model : last;
    return last + 1;
}

static int64_t model_of(const json_t *event) {
    const char *name = json_get_text(event, "model");
    bool ours = strncmp(name, model_folder, strlen(model_folder)) == 0;
    long long number = ours ? strtoll(name + strlen(model_folder), NULL, 10) : 0;
    return number > 0 && number < INT32_MAX ? number : 0;
}

static int64_t added(int64_t total, int64_t more) {
    return more > 0 && more < INT64_MAX / 2 - total ? total + more : total;
}

static void count_reason(json_t **counts, const char *reason, int64_t more) {
    if (!*counts)
        *counts = json_object();
    if (!json_object_get(*counts, reason) && json_object_size(*counts) >= MOST_REASONS)
        reason = "others";
    json_object_set_new(*counts, reason, json_integer(added(json_get_integer(*counts, reason), more)));
}

static double number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool add_span(History *history, const json_t *event, SpanKind kind, Error *error) {
    int64_t worker = json_get_integer(event, "worker");
    if (worker < 0 || worker >= INT32_MAX)
        return fail(error, ERROR_INPUT, "the event lacks a known worker");
    if (!array_reserve(&history->spans, &history->span_capacity, history->span_count + 1, sizeof(BusySpan)))
        return fail_memory(error);
    history->spans[history->span_count++] = (BusySpan){.kind = kind,
                                                       .worker = (int32_t)worker,
                                                       .started = json_get_number(event, "started"),
                                                       .seconds = json_get_number(event, "seconds")};
    history->workers = worker >= history->workers ? worker + 1 : history->workers;
    return true;
}

/* What all three kinds of training have in common. */
static bool observe(History *history, const json_t *event, JournalPlace place, SpanKind kind, Observation *seen,
                    Error *error) {
    int found = text_find(status_names, json_get_text(event, "status"));
    int64_t number = json_get_integer(event, "trial");
    if (found < 0 || !json_is_number(json_object_get(event, "cost")) || number < 1 ||
        number > (int64_t)history->trial_end + MOST_GAP)
        return fail(error, ERROR_INPUT, "the event lacks a known status, cost or trial");
    Status status = (Status)found;
    const json_t *curve = json_object_get(event, "curve");
    size_t halfway = json_array_size(curve) / (status == STATUS_PRUNED ? 1 : 2) - 1;
    const json_t *stated = json_object_get(event, "halfway_cost");
    *seen = (Observation){.done = true,
                          .shortened = json_is_true(json_object_get(event, "shortened")),
                          .status = status,
                          .cost = json_get_number(event, "cost"),
                          .score = number_or_nan(json_object_get(event, head_score(history->head).key)),
                          .halfway_cost = number_or_nan(stated ? stated : json_array_get(curve, halfway)),
                          .steps = json_get_integer(event, "steps"),
                          .epochs = json_get_integer(event, "epochs"),
                          .seconds = json_get_number(event, "seconds"),
                          .ended = json_get_number(event, "time"),
                          .place = place};
    if (status_is_failure(status))
        count_reason(&history->failures,
                     path_format("%s: %s", status_names[status], json_get_text(event, "reason")).text, 1);
    return add_span(history, event,
                    status_is_failure(status) ? SPAN_FAILED
                    : status == STATUS_PRUNED ? SPAN_PRUNED
                                              : kind,
                    error);
}

static void challenge_leader(History *history, const Trial *trial) {
    const Trial *leader = history_trial(history, history->leader);
    if (trial->first.status == STATUS_TRAINED && (!leader || ranking_prefers(history->size_bonus, trial, leader)))
        history->leader = trial->number;
}

static bool take_trial(History *history, const json_t *event, JournalPlace place, Error *error) {
    Observation seen;
    size_t number = (size_t)json_get_integer(event, "trial");
    if (!observe(history, event, place, SPAN_TRIAL, &seen, error))
        return false;
    if (!array_reserve(&history->trials, &history->trial_capacity, number, sizeof(Trial)))
        return fail_memory(error);
    history->trial_end = number > history->trial_end ? number : history->trial_end;
    Trial *trial = &history->trials[number - 1];
    /* A failed trial that was run again has a second event, which stands. */
    history->retried |= trial->first.done;
    history->status_counts[trial->first.status] -= trial->first.done;
    history->finished += !trial->first.done;
    history->status_counts[seen.status]++;
    Architecture architecture;
    bool readable = architecture_from_json(json_object_get(event, "architecture"), &architecture, &(Error){0});
    trial->number = (int64_t)number;
    trial->architecture = readable ? architecture_hash(&architecture) : 0;
    trial->hash = readable ? candidate_hash(trial->architecture, json_object_get(event, "choices")) : 0;
    trial->parameters = json_get_integer(event, "parameters");
    trial->macs = json_get_integer(event, "macs");
    trial->most_members = (int)fmin(fmax((double)json_get_integer(event, "most_members"), 0), MOST_MEMBERS);
    trial->first = seen;
    challenge_leader(history, trial);
    return true;
}

/* NULL if the trial's own event was lost in a power cut. What followed from it is then passed over. */
static Trial *trial_of(History *history, const json_t *event) {
    int64_t number = json_get_integer(event, "trial");
    return history_trial(history, number) ? &history->trials[number - 1] : NULL;
}

static bool take_promotion(History *history, const json_t *event, JournalPlace place, Error *error) {
    Observation seen;
    Trial *trial = trial_of(history, event);
    int64_t rung = json_get_integer(event, "rung");
    if (rung < 1 || rung >= MOST_RUNGS)
        return fail(error, ERROR_INPUT, "a promotion to an unknown rung");
    if (!observe(history, event, place, SPAN_PROMOTION, &seen, error))
        return false;
    if (!trial)
        return true;
    if (!trial->promotions)
        trial->promotions = calloc(MOST_RUNGS - 1, sizeof(Observation));
    if (!trial->promotions)
        return fail_memory(error);
    history->retried |= trial->promotions[rung - 1].done;
    history->promotions += !trial->promotions[rung - 1].done;
    trial->promotions[rung - 1] = seen;
    challenge_leader(history, trial);
    return true;
}

static bool take_final(History *history, const json_t *event, JournalPlace place, Error *error) {
    Observation seen;
    Trial *trial = trial_of(history, event);
    if (!observe(history, event, place, SPAN_FINAL, &seen, error))
        return false;
    if (!trial)
        return true;
    if (!array_reserve(&history->finals, &history->final_capacity, history->final_count + 1, sizeof(Final)))
        return fail_memory(error);
    Final *final = &history->finals[history->final_count++];
    *final = (Final){.trial = trial->number,
                     .observation = seen,
                     .granted_seconds = seen.shortened ? json_get_number(event, "granted_seconds") : INFINITY,
                     .model = model_of(event),
                     .macs = json_object_get(event, "macs") ? json_get_integer(event, "macs") : trial->macs,
                     .merit = json_object_get(event, "merit") ? json_get_number(event, "merit") : seen.cost};
    snprintf(final->checksum.text, sizeof final->checksum.text, "%s", json_get_text(event, "checksum"));
    trial->finalist = true;
    return true;
}

static void take_test(History *history, const json_t *event, JournalPlace place) {
    for (size_t i = 0; i < history->final_count; i++)
        if (history->finals[i].model == model_of(event))
            history->finals[i].test = place;
}

static bool take_baseline(History *history, const json_t *event, JournalPlace place, Error *error) {
    int kind = text_find(baseline_names, json_get_text(event, "name"));
    if (kind >= 0)
        history->baselines[kind] = place;
    return add_span(history, event, SPAN_BASELINE, error);
}

static void take_screened(History *history, const json_t *event) {
    const char *reason;
    json_t *count;
    int64_t proposals = json_get_integer(event, "proposals");
    history->screened_proposals = proposals > history->screened_proposals ? proposals : history->screened_proposals;
    history->repeated = added(history->repeated, json_get_integer(event, "repeated"));
    json_object_foreach (json_object_get(event, "infeasible"), reason, count) {
        count_reason(&history->infeasible, reason, json_integer_value(count));
        history->status_counts[STATUS_INFEASIBLE] =
            added(history->status_counts[STATUS_INFEASIBLE], json_integer_value(count));
    }
}

static void take_search(History *history, const json_t *event) {
    if (!history->safe_trial)
        history->safe_trial = json_get_integer(event, "safe_trial");
    if (!history->search_revision && !history->finished) {
        history->search_revision = (int)json_get_integer(event, "revision");
        history->size_bonus.most_size = json_get_number(event, "largest_seed");
    }
    history->depends_on_timing |= !json_is_true(json_object_get(event, "repeatable"));
}

static void replace(json_t **place, const json_t *value) {
    json_decref(*place);
    *place = json_incref((json_t *)value);
}

/* A new start may end with other models, and says again what still holds. */
static void forget_warnings_of_models(History *history) {
    for (size_t i = json_array_size(history->warnings); i-- > 0;) {
        WarningKind kind = warning_kind(json_array_get(history->warnings, i));
        if (kind == WARNING_TRAINING || kind == WARNING_PRECISION || kind == WARNING_CHIP)
            json_array_remove(history->warnings, i);
    }
}

typedef enum {
    EVENT_START,
    EVENT_SEARCH,
    EVENT_TRIAL,
    EVENT_PROMOTION,
    EVENT_FINAL,
    EVENT_TEST,
    EVENT_BASELINE,
    EVENT_SCREENED,
    EVENT_WARNING,
    EVENT_CLOCK,
    EVENT_STOP,
} EventKind;

static const char *const event_names[] = {
    [EVENT_START] = "start",         [EVENT_SEARCH] = "search",     [EVENT_TRIAL] = "trial",
    [EVENT_PROMOTION] = "promotion", [EVENT_FINAL] = "final",       [EVENT_TEST] = "test",
    [EVENT_BASELINE] = "baseline",   [EVENT_SCREENED] = "screened", [EVENT_WARNING] = "warning",
    [EVENT_CLOCK] = "clock",         [EVENT_STOP] = "stop",         NULL};

bool history_take(void *context, const json_t *event, JournalPlace place, Error *error) {
    History *history = context;
    int64_t proposals = json_get_integer(event, "proposals");
    history->proposals = proposals > history->proposals ? proposals : history->proposals;
    history->seconds = fmax(history->seconds, json_get_number(event, "time"));
    int kind = text_find(event_names, json_get_text(event, "event"));
    if (kind < 0)
        return true;
    switch ((EventKind)kind) {
    case EVENT_TRIAL:
        return take_trial(history, event, place, error);
    case EVENT_PROMOTION:
        return take_promotion(history, event, place, error);
    case EVENT_FINAL:
        return take_final(history, event, place, error);
    case EVENT_TEST:
        take_test(history, event, place);
        break;
    case EVENT_BASELINE:
        return take_baseline(history, event, place, error);
    case EVENT_SEARCH:
        take_search(history, event);
        break;
    case EVENT_SCREENED:
        take_screened(history, event);
        break;
    case EVENT_WARNING:
        warnings_add(&history->warnings, event);
        break;
    case EVENT_CLOCK:
        history->search_usage = (Usage){.busy_seconds = json_get_number(event, "busy_seconds"),
                                        .offered_seconds = json_get_number(event, "offered_seconds")};
        history->run_usage = (Usage){.busy_seconds = json_get_number(event, "run_busy_seconds"),
                                     .offered_seconds = json_get_number(event, "run_offered_seconds")};
        break;
    case EVENT_START:
        history->head = result_head(event);
        replace(&history->start, event);
        replace(&history->stop, NULL);
        forget_warnings_of_models(history);
        break;
    case EVENT_STOP:
        history->lost_seconds += fmax(json_get_number(event, "lost_seconds"), 0);
        replace(&history->stop, event);
        break;
    }
    return true;
}

void history_free(History *history) {
    json_t *values[] = {history->start, history->stop, history->infeasible, history->failures, history->warnings};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        json_decref(values[i]);
    for (size_t i = 0; i < history->trial_end; i++)
        free(history->trials[i].promotions);
    free(history->trials);
    free(history->finals);
    free(history->spans);
    *history = (History){0};
}
