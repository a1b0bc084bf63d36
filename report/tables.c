/* A row at a time, since a run may have more trials than fit in memory as JSON. */
#include "base/warnings.h"
#include "report/effects.h"
#include "report/front.h"
#include "report/listing.h"

#include <stdlib.h>
#include <string.h>

static bool flush_row(FILE *file, Buffer *row, Error *error) {
    bool ok = row->failed ? fail_memory(error)
                          : fputs(buffer_text(row), file) >= 0 || fail_errno(error, ERROR_FAILED, "cannot write");
    buffer_free(row);
    return ok;
}

bool listing_write_csv(FILE *file, const RunRecord *record, Error *error) {
    const char *const keys[] = {"trial",      "status",  "cost",      head_score(record->history.head).key,
                                "parameters", "macs",    "ram_bytes", "flash_bytes",
                                "epochs",     "started", "seconds",   "proposals",
                                "worker",     "reason"};
    Buffer row = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        buffer_printf(&row, "%s,", keys[i]);
    buffer_add_text(&row, "rung,rung_cost,layers\n");
    bool ok = flush_row(file, &row, error);
    for (size_t at = 0; ok && at < record->history.trial_end; at++) {
        const Trial *trial = &record->history.trials[at];
        if (!trial->number)
            continue;
        json_auto_t *event = journal_fetch(&record->journal, trial->first.place, error);
        if (!event)
            return false;
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const json_t *value = json_object_get(event, keys[i]);
            if (json_is_string(value))
                text_add_csv_cell(&row, json_string_value(value));
            buffer_printf(&row, "%s,", json_is_number(value) ? label_number(json_number_value(value)).text : "");
        }
        buffer_printf(&row, "%d,%s,", trial_top_rung(trial), label_number(trial_longest(trial)->cost).text);
        Buffer layers = {0};
        record_add_layers(&layers, event);
        text_add_csv_cell(&row, buffer_text(&layers));
        buffer_free(&layers);
        buffer_add_text(&row, "\n");
        ok = flush_row(file, &row, error);
    }
    return ok;
}

/* Takes the list. */
static json_t *numbers_of(const Trial **trials, size_t count) {
    json_t *numbers = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(numbers, json_integer(trials[i]->number));
    free(trials);
    return numbers;
}

static json_t *counts_of(json_t *reasons) {
    return reasons ? json_incref(reasons) : json_object();
}

static json_t *summary_of(const RunRecord *record) {
    json_t *counts = json_object();
    for (int status = 0; status < STATUS_COUNT; status++)
        json_object_set_new(counts, status_names[status], json_integer(record->history.status_counts[status]));
    size_t sizes[3];
    const Trial **lists[] = {ranking_list(&record->history, &sizes[0]), front_of(record, SIZE_PARAMETERS, &sizes[1]),
                             front_of(record, SIZE_MACS, &sizes[2])};
    const json_t *search = json_object_get(record->config, "search");
    return json_pack(
        "{si ss so so s{sO? sO?} so so so sI sI sI so so sO? so s{so so} so?}", "format", 1, "state", record->state,
        "warnings", warnings_to_json(record->history.warnings), "seconds", json_from_seconds(record->history.seconds),
        "budget", "time", json_object_get(search, "time"), "trials", json_object_get(search, "trials"), "counts",
        counts, "infeasible", counts_of(record->history.infeasible), "failures", counts_of(record->history.failures),
        "repeated", (json_int_t)record->history.repeated, "promotions", (json_int_t)record->history.promotions,
        "workers", (json_int_t)json_get_integer(record->history.start, "workers"), "utilization",
        json_from_number(record_utilization(record->history.search_usage)), "run_utilization",
        json_from_number(record_utilization(record->history.run_usage)), "result", record->result, "best",
        numbers_of(lists[0], sizes[0] < 10 ? sizes[0] : 10), "fronts", "parameters", numbers_of(lists[1], sizes[1]),
        "macs", numbers_of(lists[2], sizes[2]), "effects", effects_of(record));
}

bool listing_write_json(FILE *file, const RunRecord *record, Error *error) {
    json_auto_t *summary = summary_of(record);
    Buffer row = {0};
    json_write(&row, summary);
    if (!summary || row.failed) {
        buffer_free(&row);
        return fail_memory(error);
    }
    row.size--; /* its closing brace */
    buffer_add_text(&row, ", \"trials\": [");
    bool ok = flush_row(file, &row, error), first = true;
    for (size_t at = 0; ok && at < record->history.trial_end; at++) {
        const Trial *trial = &record->history.trials[at];
        if (!trial->number)
            continue;
        json_auto_t *event = journal_fetch(&record->journal, trial->first.place, error);
        if (!event)
            return false;
        json_object_update_new(
            event, json_pack("{si sf}", "rung", trial_top_rung(trial), "rung_cost", trial_longest(trial)->cost));
        buffer_add_text(&row, first ? "" : ", ");
        json_write(&row, event);
        ok = flush_row(file, &row, error);
        first = false;
    }
    return ok && fputs("]}\n", file) >= 0;
}
