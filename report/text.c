#include "report/listing.h"

#include "run/result.h"

#include "encoding/feasibility.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_REASONS = 4, SHOWN_BEST = 5 };

static void add_reasons(Buffer *out, const char *title, const json_t *counts) {
    json_auto_t *left = json_copy((json_t *)counts);
    for (int shown = 0; shown < SHOWN_REASONS && json_object_size(left); shown++) {
        const char *reason, *usual = NULL;
        json_t *count;
        json_object_foreach (left, reason, count)
            usual = !usual || json_integer_value(count) > json_get_integer(left, usual) ? reason : usual;
        if (!usual)
            break;
        buffer_printf(out, "%-12s %s x %.*s\n", shown ? "" : title, label_count(json_get_integer(left, usual)).text,
                      (int)fmin((double)strcspn(usual, "\n"), 200), usual);
        json_object_del(left, usual);
    }
}

static void add_budget(Buffer *out, const RunRecord *record) {
    const json_t *search = json_object_get(record->config, "search");
    double seconds = json_get_number(search, "time");
    if (json_is_string(json_object_get(search, "time")))
        text_to_seconds(json_get_text(search, "time"), &seconds);
    buffer_printf(out, "%-12s %s%s%s, %s", "budget",
                  label_seconds(record->history.seconds - record->history.lost_seconds).text, seconds > 0 ? " of " : "",
                  seconds > 0 ? label_seconds(seconds).text : "", label_count(record->history.finished).text);
    if (json_get_integer(search, "trials"))
        buffer_printf(out, " of %s", label_count(json_get_integer(search, "trials")).text);
    buffer_add_text(out, " trials\n");
}

static void add_result(Buffer *out, const json_t *result) {
    buffer_printf(out, "%-12s trial %lld, cost %.4f", "winner", (long long)json_get_integer(result, "trial"),
                  json_get_number(result, "cost"));
    ResultScore scores[MOST_RESULT_SCORES];
    for (size_t i = 0, count = result_scores(result, scores); i < count; i++)
        buffer_printf(out, ", %s %s", scores[i].short_title.text, scores[i].value.text);
    if (json_object_get(result, "choices"))
        buffer_printf(out, "\n%-12s ", "choices");
    record_add_choices(out, result);
    if (result_weights_note(result))
        buffer_printf(out, "\n%-12s %s", "weights", result_weights_note(result));
    if (json_get_integer(result, "parameters"))
        buffer_printf(out, "\n%-12s %s parameters, %s MACs", "size",
                      label_count(json_get_integer(result, "parameters")).text,
                      label_count(json_get_integer(result, "macs")).text);
    if (json_get_integer(result, "ram_bytes"))
        buffer_printf(out, "; in int8, %s bytes of RAM and %s of flash",
                      label_count(json_get_integer(result, "ram_bytes")).text,
                      label_count(json_get_integer(result, "flash_bytes")).text);
    buffer_add_text(out, "\n");
}

static void add_latency(Buffer *out, const RunRecord *record) {
    const json_t *chip = json_object_get(record->config, "chip"),
                 *seconds = json_object_get(record->result, "latency_seconds");
    if (!json_is_number(seconds))
        return;
    buffer_printf(out, "%-12s ", "latency");
    latency_describe(out, json_number_value(seconds),
                     chip ? json_get_text(chip, "core") : core_names[NO_LIMITS.processor.core],
                     chip ? json_get_number(chip, "mhz") : NO_LIMITS.processor.mhz);
    buffer_add_text(out, "\n");
}

void listing_add_warnings(Buffer *out, const RunRecord *record) {
    size_t index;
    const json_t *warning;
    json_array_foreach (record->history.warnings, index, warning) {
        buffer_printf(out, "%-12s ", "warning");
        text_add_on_one_line(out, json_get_text(warning, "text"));
        buffer_add_text(out, "\n");
    }
}

void listing_add_overview(Buffer *out, const RunRecord *record) {
    const char *cause = json_get_text(record->history.stop, "error");
    bool failed = strcmp(record->state, "failed") == 0;
    buffer_printf(out, "%-12s %s%s%.*s\n", "state", record->state, failed ? ": " : "",
                  failed ? (int)strcspn(cause, "\n") : 0, cause);
    if (*json_get_text(record->history.start, "data"))
        buffer_printf(out, "%-12s %.*s\n", "data", (int)strcspn(json_get_text(record->history.start, "data"), "\n"),
                      json_get_text(record->history.start, "data"));
    add_budget(out, record);
    if (record->result)
        add_result(out, record->result);
    add_latency(out, record);
    buffer_printf(out, "%-12s", "candidates");
    for (int status = 0; status < STATUS_COUNT; status++)
        if (record->history.status_counts[status] || status == STATUS_TRAINED)
            buffer_printf(out, "%s %s %s", status ? "," : "", label_count(record->history.status_counts[status]).text,
                          status_names[status]);
    buffer_printf(out, "; %s repeated, %s promotions\n", label_count(record->history.repeated).text,
                  label_count(record->history.promotions).text);
    add_reasons(out, "infeasible", record->history.infeasible);
    add_reasons(out, "failures", record->history.failures);
    buffer_printf(out, "%-12s %lld (%s)", "workers", (long long)json_get_integer(record->history.start, "workers"),
                  json_get_text(record->history.start, "backend"));
    double search = record_utilization(record->history.search_usage),
           run = record_utilization(record->history.run_usage);
    if (!isnan(search))
        buffer_printf(out, ", utilization %.1f%% in the search", 100 * search);
    if (!isnan(run))
        buffer_printf(out, ", %.1f%% in the whole run", 100 * run);
    buffer_add_text(out, "\n");
}

void listing_add_best(Buffer *out, const RunRecord *record) {
    size_t count;
    const Trial **ranking = ranking_list(&record->history, &count);
    if (count)
        buffer_printf(out,
                      "\nthe best trials, by their short trainings, which score far below finished models:\n%6s %4s "
                      "%8s %8s %10s %13s  layers\n",
                      "trial", "rung", "cost", head_score(record->history.head).title, "parameters", "MACs");
    for (size_t i = 0; i < count && i < SHOWN_BEST; i++) {
        const Trial *trial = ranking[i];
        json_auto_t *event = journal_fetch(&record->journal, trial->first.place, &(Error){0});
        buffer_printf(out, "%6lld %4d %8.4f %8s %10s %13s  ", (long long)trial->number, trial_top_rung(trial),
                      trial_longest(trial)->cost,
                      head_label_score(record->history.head, trial_longest(trial)->score, 1).text,
                      label_count(trial->parameters).text, label_count(trial->macs).text);
        record_add_layers(out, event);
        buffer_add_text(out, "\n");
    }
    free(ranking);
}

void listing_add_word(Buffer *out, const char *option, const char *word) {
    bool plain = !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")];
    buffer_printf(out, "%s%s %s", *option ? " " : "", option, plain ? "" : "'");
    for (const char *at = word; *at; at++)
        buffer_add(out, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    buffer_add_text(out, plain ? "" : "'");
}

void listing_add_command(Buffer *out, const RunRecord *record) {
    int length = (int)strlen(record->folder.text);
    while (length > 1 && record->folder.text[length - 1] == '/')
        length--;
    if (strcmp(json_get_text(record->history.start, "data"), ARRAYS_IN_MEMORY) == 0) {
        buffer_add_text(out, "Call nas_search with the same arrays and options, and another folder.");
        return;
    }
    buffer_add_text(out, "nas-run");
    listing_add_word(out, "--config", path_join(record->folder.text, "config.json").text);
    if (*json_get_text(record->history.start, "data"))
        listing_add_word(out, "--data", json_get_text(record->history.start, "data"));
    listing_add_word(out, "--out", path_format("%.*s-again", length, record->folder.text).text);
}
