#include "report/breakdown.h"

#include "report/choice.h"
#include "report/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PRINTED_ROWS = 30, MOST_SHOWN_ROWS = 200, WIDEST_NAME = 40 };

static const HeadScore share = {.is_share = true};

static json_t *cell_of(HeadScore form, const json_t *value) {
    return json_string(json_is_number(value) ? score_label(form, json_number_value(value), 2).text : "");
}

static json_t *interval_cell(HeadScore form, const json_t *interval) {
    if (json_array_size(interval) != 2)
        return json_string("");
    return json_sprintf("%s to %s", score_label(form, json_number_value(json_array_get(interval, 0)), 1).text,
                        score_label(form, json_number_value(json_array_get(interval, 1)), 1).text);
}

static json_t *unless_empty(json_t *table) {
    if (json_array_size(table) > 1)
        return table;
    json_decref(table);
    return NULL;
}

/* The head's own score of a test, and then the further ones. The key is NULL after the last. */
static HeadScore test_score(const json_t *result, size_t index, Path *key) {
    const Head *head = head_of(result_head(result));
    HeadScore score = index ? head->further_scores[index - 1] : head->score;
    *key = path_format("%s%s", index ? "" : "test_", score.key ? score.key : "");
    score.short_title = index ? score.short_title : score.title;
    return score;
}

json_t *breakdown_scores(const json_t *result) {
    json_t *table = json_pack("[[sss]]", "score", "value", "95% interval");
    Path key;
    HeadScore score;
    for (size_t i = 0; (score = test_score(result, i, &key)).key; i++) {
        const char *test = strstr(score.title, "test ");
        if (json_is_number(json_object_get(result, key.text)))
            json_array_append_new(
                table,
                json_pack("[ooo]",
                          test ? json_sprintf("%.*s%s", (int)(test - score.title), score.title, test + strlen("test "))
                               : json_string(score.title),
                          cell_of(score, json_object_get(result, key.text)),
                          interval_cell(score, json_object_get(json_object_get(result, "intervals"), key.text))));
    }
    return unless_empty(table);
}

typedef struct {
    const json_t *entry;
    double merit;
    size_t index;
} Ranked;

static int compare_merits(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    return a->merit != b->merit ? (a->merit > b->merit) - (a->merit < b->merit) : a->index < b->index ? -1 : 1;
}

/* Those that lack the number come last. */
static json_t *weakest_first(const json_t *entries, const char *key, double sign) {
    size_t count = json_array_size(entries);
    Ranked *ranked = calloc(count + 1, sizeof *ranked);
    json_t *sorted = json_array();
    for (size_t i = 0; ranked && i < count; i++) {
        const json_t *entry = json_array_get(entries, i), *value = json_object_get(entry, key);
        ranked[i] = (Ranked){entry, json_is_number(value) ? sign * json_number_value(value) : INFINITY, i};
    }
    if (ranked)
        qsort(ranked, count, sizeof *ranked, compare_merits);
    for (size_t i = 0; ranked && i < count; i++)
        json_array_append(sorted, (json_t *)ranked[i].entry);
    free(ranked);
    return sorted;
}

/* A head chooses what it tells of a class: texts, counts, shares and their intervals. */
json_t *breakdown_classes(const json_t *result) {
    json_auto_t *classes = weakest_first(json_object_get(result, "classes"), "recall", 1);
    json_t *headings = json_array(), *table = json_pack("[o]", headings), *class, *value;
    const char *key;
    size_t index;
    json_array_foreach (classes, index, class) {
        json_t *row = json_array();
        json_object_foreach (class, key, value) {
            Path heading = path_format("%s", key);
            for (char *gap; (gap = strchr(heading.text, '_'));)
                *gap = ' ';
            if (!index)
                json_array_append_new(headings, json_from_text(heading.text));
            json_array_append_new(row, json_is_string(value)  ? json_incref(value)
                                       : json_is_array(value) ? interval_cell(share, value)
                                       : json_is_integer(value)
                                           ? json_string(label_count(json_integer_value(value)).text)
                                           : cell_of(share, value));
        }
        json_array_append_new(table, row);
    }
    return unless_empty(table);
}

json_t *breakdown_labels(const json_t *result) {
    json_t *table = json_pack("[[ssss]]", "label", "RMSE", "MAE", "R2");
    size_t index;
    const json_t *label;
    json_array_foreach (json_object_get(result, "labels"), index, label)
        json_array_append_new(table, json_pack("[sooo]", json_get_text(label, "label"),
                                               cell_of((HeadScore){0}, json_object_get(label, "test_rmse")),
                                               cell_of((HeadScore){0}, json_object_get(label, "test_mae")),
                                               cell_of((HeadScore){0}, json_object_get(label, "test_r2"))));
    return unless_empty(table);
}

json_t *breakdown_groups(const json_t *result) {
    Path key;
    HeadScore score = test_score(result, 0, &key);
    json_auto_t *groups = weakest_first(json_object_get(result, "groups"), key.text, score.is_share ? 1 : -1);
    json_t *table = json_array();
    for (size_t at = 0; at <= json_array_size(groups); at++) {
        const json_t *group = at ? json_array_get(groups, at - 1) : NULL;
        json_t *row = at ? json_pack("[ss]", json_get_text(group, "group"),
                                     label_count(json_get_integer(group, "test_examples")).text)
                         : json_pack("[ss]", "group", "examples");
        for (size_t i = 0; (score = test_score(result, i, &key)).key; i++)
            if (strncmp(key.text, "test_", strlen("test_")) == 0)
                json_array_append_new(row, at ? cell_of(score, json_object_get(group, key.text))
                                              : json_string(score.short_title));
        json_array_append_new(table, row);
    }
    return unless_empty(table);
}

void breakdown_tell(Buffer *text, const json_t *result, const char *subject, const char *examples_note) {
    HeadKind kind = result_head(result);
    const Head *head = head_of(kind);
    double test = choice_score(kind, result, "test"), examples = json_get_number(result, "test_examples");
    Path counted = examples > 0 ? path_format("the %s", label_count((int64_t)examples).text) : path_format("the");
    Label score = head_label_score(kind, test, 1);
    if (head->watch != WATCH_NOTHING)
        buffer_printf(text, "%s was tried on %s test %s%s.", subject, counted.text,
                      head->watch == WATCH_STREAM ? "windows" : "examples", examples_note);
    else if (!isnan(test) && head->claim)
        buffer_printf(text, "%s %s %s on %s test examples%s.", subject, head->claim, score.text, counted.text,
                      examples_note);
    else if (!isnan(test))
        buffer_printf(text,
                      head->score.is_share
                          ? "%s gives the right answer for %s of %s test examples%s."
                          : "%s is typically off by %s (the root mean squared error, RMSE) on %s test examples%s.",
                      subject, score.text, counted.text, examples_note);
    if (head->watch == WATCH_NORMALITY && !isnan(test))
        buffer_printf(text, " It scores an anomaly higher than a normal example %s of the time (the AUC).", score.text);
    if (!head_has_threshold(kind) && head->score.is_share && examples > 0 && test < 1)
        buffer_printf(text, " With so many, that figure is uncertain by about %.1f points.",
                      200 * sqrt(test * (1 - test) / examples));
    Buffer more = {0};
    if (head->tell)
        head->tell(result, &more);
    buffer_printf(text, "%s%s", more.size ? " " : "", buffer_text(&more));
    buffer_free(&more);
}

static const char *text_at(const json_t *table, size_t row, size_t column) {
    const char *text = json_string_value(json_array_get(json_array_get(table, row), column));
    return text ? text : "";
}

void breakdown_add_text(Buffer *out, json_t *table) {
    size_t rows = json_array_size(table), shown = rows > MOST_PRINTED_ROWS + 1 ? MOST_PRINTED_ROWS + 1 : rows;
    buffer_add_text(out, rows ? "\n" : "");
    for (size_t row = 0; row < shown; row++) {
        for (size_t column = 0; column < json_array_size(json_array_get(table, 0)); column++) {
            int width = 0;
            for (size_t other = 0; other < shown; other++)
                width = (int)fmin(fmax(width, (double)strlen(text_at(table, other, column))), WIDEST_NAME);
            Buffer cell = {0};
            text_add_on_one_line(&cell, text_at(table, row, column));
            buffer_printf(out, "  %*s", column ? width : -width, buffer_text(&cell));
            buffer_free(&cell);
        }
        buffer_add_text(out, "\n");
    }
    if (shown < rows)
        buffer_printf(out, "  and %zu more\n", rows - shown);
    json_decref(table);
}

void breakdown_add_html(Buffer *out, const char *heading, json_t *table, const char *caption) {
    if (!table)
        return;
    html_add(out, "<figure><h2>%s</h2><div class=\"scroll short\"><table class=\"list wrapped\">", heading);
    for (size_t row = 0; row < json_array_size(table) && row <= MOST_SHOWN_ROWS; row++) {
        buffer_add_text(out, "\n<tr>");
        for (size_t column = 0; column < json_array_size(json_array_get(table, 0)); column++)
            html_add(out, row ? "<td>%s" : "<th>%s", text_at(table, row, column));
    }
    html_add(out, "</table></div><figcaption>%s</figcaption></figure>\n", caption);
    json_decref(table);
}
