#include "report/record.h"

#include "run/config.h"
#include "run/lease.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Trials of one stage end in any order, and a stage has a million at most. */
enum { MOST_GAP = 2000000, MOST_REASONS = 200 };

static double accuracy_of(const json_t *event) {
    return json_is_number(json_object_get(event, "accuracy")) ? json_get_number(event, "accuracy") : NAN;
}

static int64_t added(int64_t total, int64_t more) {
    return more > 0 && more < INT64_MAX / 2 - total ? total + more : total;
}

static void count(json_t *counts, const char *reason, int64_t more) {
    if (!json_object_get(counts, reason) && json_object_size(counts) >= MOST_REASONS)
        reason = "others";
    json_object_set_new(counts, reason, json_integer(added(json_get_integer(counts, reason), more)));
}

static bool take_trial(RunRecord *record, const json_t *event, Status status, JournalPlace place, Error *error) {
    size_t number = (size_t)json_get_integer(event, "trial");
    if (!array_reserve(&record->trials, &record->trial_capacity, number, sizeof(TrialRecord)))
        return fail_memory(error);
    TrialRecord *trial = &record->trials[number - 1];
    /* A failed trial that was run again has a second event, which stands. */
    record->status_counts[trial->status] -= trial->number != 0;
    record->finished += !trial->number;
    record->status_counts[status]++;
    double cost = json_get_number(event, "cost"), accuracy = accuracy_of(event);
    *trial = (TrialRecord){(int64_t)number,
                           status,
                           cost,
                           accuracy,
                           json_get_number(event, "time"),
                           json_get_integer(event, "parameters"),
                           json_get_integer(event, "macs"),
                           0,
                           cost,
                           accuracy,
                           false,
                           place};
    record->trial_end = number > record->trial_end ? number : record->trial_end;
    return true;
}

static bool take_training(RunRecord *record, const json_t *event, SpellKind kind, JournalPlace place, Error *error) {
    int status = text_find(status_names, json_get_text(event, "status"));
    int64_t number = json_get_integer(event, "trial"), worker = json_get_integer(event, "worker");
    if (status < 0 || number < 1 || number > (int64_t)record->trial_end + MOST_GAP || worker < 0 ||
        worker > INT32_MAX || (kind != SPELL_TRIAL && (size_t)number > record->trial_end))
        return fail(error, ERROR_INPUT, "the event lacks a known status, trial or worker");
    if (!array_reserve(&record->spells, &record->spell_capacity, record->spell_count + 1, sizeof(Spell)))
        return fail_memory(error);
    bool failed = status_is_failure((Status)status);
    record->spells[record->spell_count++] =
        (Spell){failed                    ? SPELL_FAILED
                : status == STATUS_PRUNED ? SPELL_PRUNED
                                          : kind,
                worker, json_get_number(event, "started"), json_get_number(event, "seconds")};
    record->workers = worker >= record->workers ? worker + 1 : record->workers;
    if (failed)
        count(record->failures, path_format("%s: %s", status_names[status], json_get_text(event, "reason")).text, 1);
    if (kind == SPELL_TRIAL)
        return take_trial(record, event, (Status)status, place, error);
    TrialRecord *trial = &record->trials[number - 1];
    record->promotions += kind == SPELL_PROMOTION;
    trial->finalist |= kind == SPELL_FINAL;
    if (status == STATUS_TRAINED && json_get_integer(event, "rung") > trial->rung) {
        trial->rung = (int)json_get_integer(event, "rung");
        trial->rung_cost = json_get_number(event, "cost");
        trial->rung_accuracy = accuracy_of(event);
    }
    return kind != SPELL_FINAL || json_array_append(record->finals, (json_t *)event) == 0 || fail_memory(error);
}

static void replace(json_t **place, const json_t *value) {
    json_decref(*place);
    *place = json_incref((json_t *)value);
}

static bool take_event(void *context, const json_t *event, JournalPlace place, Error *error) {
    RunRecord *record = context;
    const char *kind = json_get_text(event, "event"), *reason;
    json_t *number;
    record->seconds = fmax(record->seconds, json_get_number(event, "time"));
    if (strcmp(kind, "start") == 0) {
        replace(&record->start, event);
        replace(&record->stop, NULL);
    } else if (strcmp(kind, "stop") == 0) {
        replace(&record->stop, event);
    } else if (strcmp(kind, "clock") == 0) {
        record->busy_seconds = json_get_number(event, "busy_seconds");
        record->offered_seconds = json_get_number(event, "offered_seconds");
    } else if (strcmp(kind, "screened") == 0) {
        record->repeated = added(record->repeated, json_get_integer(event, "repeated"));
        json_object_foreach (json_object_get(event, "infeasible"), reason, number) {
            count(record->infeasible, reason, json_integer_value(number));
            record->status_counts[STATUS_INFEASIBLE] =
                added(record->status_counts[STATUS_INFEASIBLE], json_integer_value(number));
        }
    }
    int training = text_find((const char *const[]){"trial", "promotion", "final", NULL}, kind);
    return training < 0 ||
           take_training(record, event, (SpellKind[]){SPELL_TRIAL, SPELL_PROMOTION, SPELL_FINAL}[training], place,
                         error);
}

static const char *state_of(const RunRecord *record, bool held) {
    const char *said = json_get_text(record->stop, "state");
    if (!record->stop)
        return held ? "running" : "killed";
    return strcmp(said, "done") == 0 ? "finished" : strcmp(said, "interrupted") == 0 ? "interrupted" : "failed";
}

bool record_update(RunRecord *record, const char *folder, bool just_finished, Error *error) {
    Path config = path_join(folder, "config.json"), result = path_join(folder, "result.json");
    record->folder = path_format("%s", folder);
    if (!path_exists(config.text))
        return fail(error, ERROR_INPUT, "%s is no search's folder: it has no config.json", folder);
    if (!record->finals) {
        record->finals = json_array();
        record->infeasible = json_object();
        record->failures = json_object();
    }
    json_decref(record->config);
    record->config = json_read_file(config.text, error);
    if (json_get_integer(record->config, "format") > RUN_FORMAT)
        return fail(error, ERROR_INPUT, "%s is from a later release", config.text);
    /* Asked first, since a run writes its last event before it lets go. */
    bool held = lease_is_held(folder);
    if (!record->config || !journal_follow(&record->journal, folder, take_event, record, error))
        return false;
    record->state = just_finished ? "finished" : state_of(record, held);
    replace(&record->result, NULL);
    if (strcmp(record->state, "finished") != 0 || !path_exists(result.text))
        return true;
    record->result = json_read_file(result.text, error);
    return record->result != NULL;
}

void record_free(RunRecord *record) {
    json_t *values[] = {record->config, record->result,     record->start,   record->stop,
                        record->finals, record->infeasible, record->failures};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        json_decref(values[i]);
    journal_close(&record->journal);
    free(record->trials);
    free(record->spells);
}

static int compare_trials(const void *left, const void *right) {
    const TrialRecord *a = *(const TrialRecord *const *)left, *b = *(const TrialRecord *const *)right;
    if (a->rung != b->rung)
        return a->rung > b->rung ? -1 : 1;
    return (a->rung_cost != b->rung_cost ? a->rung_cost < b->rung_cost : a->number < b->number) ? -1 : 1;
}

const TrialRecord **record_ranking(const RunRecord *record, size_t *count) {
    const TrialRecord **ranking = calloc(record->trial_end + 1, sizeof(TrialRecord *));
    *count = 0;
    for (size_t i = 0; ranking && i < record->trial_end; i++)
        if (record->trials[i].number && record->trials[i].status == STATUS_TRAINED)
            ranking[(*count)++] = &record->trials[i];
    if (ranking)
        qsort(ranking, *count, sizeof(TrialRecord *), compare_trials);
    return ranking;
}

json_t *record_winner(const RunRecord *record) {
    int64_t number = json_get_integer(record->result, "trial");
    size_t index, count;
    json_t *final;
    json_array_foreach (record->finals, index, final)
        if (json_get_integer(final, "trial") == number &&
            json_get_number(final, "cost") == json_get_number(record->result, "cost"))
            return json_incref(final);
    const TrialRecord **ranking = record_ranking(record, &count);
    const TrialRecord *best = number > 0 && (size_t)number <= record->trial_end ? &record->trials[number - 1]
                              : count                                           ? ranking[0]
                                                                                : NULL;
    free(ranking);
    return best ? journal_fetch(&record->journal, best->place, &(Error){0}) : NULL;
}

double record_utilization(const RunRecord *record) {
    return record->offered_seconds > 0 ? fmin(record->busy_seconds / record->offered_seconds, 1) : NAN;
}

void record_add_layers(Buffer *out, const json_t *event) {
    size_t index;
    json_t *layer, *value;
    json_array_foreach (json_object_get(json_object_get(event, "architecture"), "layers"), index, layer) {
        bool custom = strcmp(json_get_text(layer, "type"), "custom") == 0;
        const char *key;
        buffer_printf(out, "%s%s", index ? ", " : "", json_get_text(layer, custom ? "name" : "type"));
        json_object_foreach (layer, key, value)
            if (custom ? strcmp(key, "type") != 0 && strcmp(key, "name") != 0
                       : strcmp(key, "filters") == 0 || strcmp(key, "units") == 0)
                buffer_printf(out, " %s", json_is_string(value) ? json_string_value(value) : label_json(value).text);
        if (!custom && json_object_get(layer, "filters") && json_get_integer(layer, "stride_w") > 1)
            buffer_printf(out, "/%lld", (long long)json_get_integer(layer, "stride_w"));
    }
}
