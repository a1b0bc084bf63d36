#include "report/choice.h"

#include "run/baseline.h"
#include "run/result.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double score_at(const json_t *entry, const char *key) {
    return json_is_number(json_object_get(entry, key)) ? json_get_number(entry, key) : NAN;
}

double choice_score(HeadKind head, const json_t *entry, const char *split) {
    return score_at(entry, path_format("%s_%s", split, head_score(head).key).text);
}

static Label label_score(HeadKind head, const json_t *entry, const char *split) {
    return head_label_score(head, choice_score(head, entry, split), 2);
}

static Label label_milliseconds(double seconds) {
    Label label;
    snprintf(label.text, sizeof label.text, seconds < 1 ? "%.3g ms" : "%.0f ms", 1e3 * seconds);
    return label;
}

/* What its score may hide: its weakest class, or its false alarms. */
static Path remark_on(const json_t *result, const json_t *model) {
    Path remark = path_format("trial %lld", (long long)json_get_integer(model, "trial"));
    const json_t *recalls = json_object_get(model, "recall"), *recall;
    size_t index;
    double least = INFINITY;
    const char *weakest = NULL;
    json_array_foreach (recalls, index, recall)
        if (json_is_number(recall) && json_number_value(recall) < least) {
            least = json_number_value(recall);
            weakest = json_string_value(json_array_get(json_object_get(result, "class_names"), index));
        }
    if (weakest)
        remark = path_format("%s; least recall %.0f%% (%.*s)", remark.text, 100 * least, (int)strcspn(weakest, "\n"),
                             weakest);
    for (const HeadScore *score = head_of(result_head(result))->further_scores; score->key; score++)
        if (strstr(score->key, "false_alarm") && !isnan(score_at(model, score->key)))
            remark = path_format("%s; %s %s", remark.text, score_label(*score, score_at(model, score->key), 1).text,
                                 score->short_title);
    return path_format("%s%s", json_is_true(json_object_get(model, "winner")) ? "winner, " : "", remark.text);
}

ChoiceRow choice_model_row(const json_t *result, const json_t *model) {
    HeadKind head = result_head(result);
    if (!model)
        return (ChoiceRow){
            .name = {"model"},
            .cells = {{"validation"}, {"test"}, {"parameters"}, {"MACs"}, {"RAM"}, {"flash"}, {"latency"}}};
    return (ChoiceRow){
        .name = path_format("%s", json_get_text(model, "model")),
        .cells = {label_score(head, model, "validation"), label_score(head, model, "test"),
                  label_count(json_get_integer(model, "parameters")), label_count(json_get_integer(model, "macs")),
                  label_bytes(json_get_number(model, "ram_bytes")), label_bytes(json_get_number(model, "flash_bytes")),
                  label_milliseconds(json_get_number(model, "latency_seconds"))},
        .remark = remark_on(result, model)};
}

ChoiceRow choice_baseline_row(const json_t *result, const json_t *baseline) {
    HeadKind head = result_head(result);
    if (!baseline)
        return (ChoiceRow){.name = {"baseline"}, .cells = {{"validation"}, {"test"}, {"rough size"}}};
    ChoiceRow row = {.name = path_format("%s", baseline_title(json_get_text(baseline, "name")))};
    int64_t examples = json_get_integer(baseline, "examples"),
            available = json_get_integer(baseline, "available_examples");
    if (json_object_get(baseline, "skipped")) {
        row.remark = path_format("skipped: %s", json_get_text(baseline, "skipped"));
        return row;
    }
    row.cells[0] = label_score(head, baseline, "validation");
    row.cells[1] = label_score(head, baseline, "test");
    row.cells[2] = label_bytes(json_get_number(baseline, "bytes"));
    if (examples < available)
        row.remark = path_format("had time for only %s of %s training examples", label_count(examples).text,
                                 label_count(available).text);
    return row;
}

typedef struct {
    Path key, title;
} Yardstick;

/* A winner that weighed its classes alike has given up plain accuracy for the rare ones, which a baseline may ignore.
 */
static Yardstick yardstick_of(const json_t *result) {
    HeadKind head = result_head(result);
    size_t index;
    const json_t *baseline;
    json_array_foreach (json_object_get(result, "baselines"), index, baseline)
        if (result_weights_note(result) && json_is_number(json_object_get(baseline, "balanced_accuracy")))
            return (Yardstick){.key = {"balanced_accuracy"}, .title = {"balanced test accuracy"}};
    const char *split = isnan(choice_score(head, result, "test")) ? "validation" : "test";
    return (Yardstick){.key = path_format("%s_%s", split, head_score(head).key),
                       .title = path_format("%s %s", split, head_score(head).title)};
}

void choice_add_verdict(Buffer *out, const json_t *result) {
    HeadKind head = result_head(result);
    Yardstick yardstick = yardstick_of(result);
    double sign = head_score(head).is_share ? 1 : -1, best = -INFINITY,
           ours = sign * score_at(result, yardstick.key.text);
    const json_t *baseline, *leader = NULL;
    size_t index;
    json_array_foreach (json_object_get(result, "baselines"), index, baseline)
        if (sign * score_at(baseline, yardstick.key.text) > best) {
            best = sign * score_at(baseline, yardstick.key.text);
            leader = baseline;
        }
    if (!leader)
        return;
    /* Equal shares that were worked out in two ways can differ in their last bit. */
    Label theirs = head_label_score(head, sign * best, 2), winners = head_label_score(head, sign * ours, 2);
    buffer_printf(out, "The best classic model, %s, does %s the winner: its %s is %s, against %s.",
                  baseline_title(json_get_text(leader, "name")),
                  strcmp(theirs.text, winners.text) == 0 ? "as well as"
                  : best > ours                          ? "BETTER than"
                                                         : "worse than",
                  yardstick.title.text, theirs.text, winners.text);
}

static void add_table(Buffer *out, const json_t *result, const json_t *entries, ChoiceRowMaker *row_of) {
    ChoiceRow headings = row_of(result, NULL);
    for (size_t i = 0; i <= json_array_size(entries); i++) {
        ChoiceRow row = i ? row_of(result, json_array_get(entries, i - 1)) : headings;
        buffer_printf(out, "  %-24s", row.name.text);
        for (size_t cell = 0; cell < COUNT_OF(row.cells) && *headings.cells[cell].text; cell++)
            buffer_printf(out, " %10s", row.cells[cell].text);
        buffer_printf(out, "%s%s\n", *row.remark.text ? "  " : "", row.remark.text);
    }
}

void choice_add_text(Buffer *out, const json_t *result) {
    HeadKind head = result_head(result);
    const json_t *models = json_object_get(result, "models"), *baselines = json_object_get(result, "baselines");
    if (json_array_size(models) > 1) {
        buffer_printf(out, "\nthe finished models, from cheap to dear, with their %s:\n", head_score(head).title);
        add_table(out, result, models, choice_model_row);
    }
    if (!json_array_size(baselines))
        return;
    buffer_add_text(out, "\nclassic models on the same data, for comparison:\n");
    add_table(out, result, baselines, choice_baseline_row);
    size_t before = out->size;
    choice_add_verdict(out, result);
    buffer_add_text(out, out->size > before ? "\n" : "");
}
