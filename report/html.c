#include "report/html.h"

#include "base/embedded.h"
#include "report/figures.h"
#include "report/listing.h"
#include "report/plot.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BEST_ROWS = 2000, MOST_OTHER_ROWS = 500, MOST_CELL_BYTES = 600 };
enum { SHOWN = 1, ON_FRONT = 2 };

extern const Embedded page[];

/* The overview's lines have their title in the first twelve columns. */
static void add_overview(Buffer *out, const RunRecord *record) {
    Buffer text = {0};
    listing_add_overview(&text, record);
    buffer_add_text(out, "<dl>");
    for (char *line = text.bytes, *end; line && (end = strchr(line, '\n')) && end - line > 12; line = end + 1) {
        *end = line[12] = '\0';
        html_add(out, "<dt>%s<dd>%s", line, line + 13);
    }
    buffer_add_text(out, "</dl>\n");
    buffer_free(&text);
}

static void add_number(Buffer *out, double value, const char *shown) {
    buffer_printf(out, "<td data-value=\"%.10g\">%s", isnan(value) ? -1 : value, isnan(value) ? "" : shown);
}

static void add_row(Buffer *out, const RunRecord *record, const Trial *trial, bool on_front) {
    json_auto_t *event = journal_fetch(&record->journal, trial->first.place, &(Error){0});
    buffer_add_text(out, "<tr>");
    add_number(out, (double)trial->number, path_format("%lld", (long long)trial->number).text);
    buffer_printf(out, "<td>%s%s%s", status_names[trial->first.status], trial->finalist ? ", finalist" : "",
                  on_front ? ", front" : "");
    add_number(out, trial->first.cost, path_format("%.4g", trial->first.cost).text);
    add_number(out, trial->first.score, head_label_score(record->history.head, trial->first.score, 1).text);
    add_number(out, trial_top_rung(trial),
               trial_top_rung(trial) ? path_format("%d: %.4g", trial_top_rung(trial), trial_longest(trial)->cost).text
                                     : "");
    add_number(out, (double)trial->parameters, label_count(trial->parameters).text);
    add_number(out, (double)trial->macs, label_count(trial->macs).text);
    add_number(out, json_get_number(event, "seconds"), label_seconds(json_get_number(event, "seconds")).text);
    Buffer text = {0};
    if (status_is_failure(trial->first.status))
        buffer_printf(&text, "(%s) ", json_get_text(event, "reason"));
    record_add_layers(&text, event);
    html_add(out, "<td>%s%s\n", path_format("%.*s", MOST_CELL_BYTES, buffer_text(&text)).text,
             text.size > MOST_CELL_BYTES ? "..." : "");
    buffer_free(&text);
}

/* The best, the fronts, and the first of those that were not trained. */
static void choose_rows(const RunRecord *record, uint8_t *marks) {
    for (int list = 0; list < 3; list++) {
        size_t count;
        const Trial **trials = list ? front_of(record, list == 1 ? SIZE_PARAMETERS : SIZE_MACS, &count)
                                    : ranking_list(&record->history, &count);
        for (size_t i = 0; i < count && i < (list ? MOST_OTHER_ROWS : MOST_BEST_ROWS); i++)
            marks[trials[i]->number - 1] |= list && trials[i]->parameters ? ON_FRONT : SHOWN;
        free(trials);
    }
    for (size_t i = 0, others = 0; i < record->history.trial_end && others < MOST_OTHER_ROWS; i++)
        if (record->history.trials[i].number && record->history.trials[i].first.status != STATUS_TRAINED) {
            marks[i] = SHOWN;
            others++;
        }
}

static void add_trials(Buffer *out, const RunRecord *record) {
    const char *const headings[] = {"trial", "status",     "cost", head_score(record->history.head).title,
                                    "rung",  "parameters", "MACs", "time",
                                    "layers"};
    uint8_t *marks = calloc(record->history.trial_end + 1, 1);
    out->failed |= !marks;
    if (!marks)
        return;
    choose_rows(record, marks);
    buffer_add_text(
        out,
        "<section><h2>Trials</h2><p>The scores are those of the first, short trainings, and not of finished models. "
        "The rung says how many longer trainings a trial earned, and the cost of the last.</p><div class=\"scroll "
        "tall\"><table id=\"trials\"><thead><tr>");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        buffer_printf(out, "<th><button>%s</button>", headings[i]);
    buffer_add_text(out, "<tbody>\n");
    int64_t shown = 0;
    for (size_t i = 0; i < record->history.trial_end; i++)
        if (marks[i]) {
            add_row(out, record, &record->history.trials[i], marks[i] & ON_FRONT);
            shown++;
        }
    buffer_add_text(out, "</table></div><p>");
    if (shown < record->history.finished)
        buffer_printf(out, "These are %s of %s trials, the best among them; <code>nas-report --csv</code> gives all. ",
                      label_count(shown).text, label_count(record->history.finished).text);
    buffer_add_text(out, "A heading sorts the table. <code>nas-report DIR --trial N</code> prints a trial's "
                         "architecture for <code>nas-train</code>.</section>\n");
    free(marks);
}

void html_add_head(Buffer *out, const char *title) {
    buffer_add_text(out, "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
                         "content=\"width=device-width\">\n"
                         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
                         "'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
                         "<link rel=\"icon\" href=\"data:,\">");
    html_add(out, "<title>%s</title>\n", title);
    buffer_printf(out, "<style>\n%s</style>\n", embedded_text(page, "style"));
}

static void add_mistakes(Buffer *out, const RunRecord *record) {
    json_auto_t *document =
        record->result ? json_read_file(path_join(record->folder.text, "mistakes.json").text, &(Error){0}) : NULL;
    section_mistakes(out, json_object_get(document, "mistakes"), "the winner",
                     "<code>tested.csv</code> in the run folder lists all its answers.");
}

bool html_write(const RunRecord *record, const char *path, Error *error) {
    Buffer out = {0}, command = {0};
    html_add_head(&out, record->folder.text);
    html_add(&out, "<h1>Search %s</h1>\n", record->folder.text);
    section_warnings(&out, record->history.warnings);
    section_summary(&out, record);
    section_models(&out, record);
    section_baselines(&out, record->result);
    section_effects(&out, record);
    add_mistakes(&out, record);
    json_auto_t *winner = record_winner(record);
    buffer_add_text(&out, "<main>\n");
    figures_of_test(&out, record->result);
    figure_network(&out, winner, record->history.head, record->result != NULL);
    figure_curve(&out, winner);
    buffer_add_text(&out, "</main>\n<h1>How the search went</h1>\n");
    add_overview(&out, record);
    buffer_add_text(&out, "<div class=\"figures\">\n");
    figure_progress(&out, record);
    figure_front(&out, record, SIZE_PARAMETERS);
    figure_front(&out, record, SIZE_MACS);
    figure_timeline(&out, record);
    buffer_add_text(&out, "</div>\n");
    add_trials(&out, record);
    listing_add_command(&command, record);
    html_add(&out, "<section><h2>To repeat the run</h2><pre>%s</pre></section>\n", buffer_text(&command));
    buffer_printf(&out, "<script>\n%s</script>\n</html>\n", embedded_text(page, "sort"));
    bool ok = out.failed ? fail_memory(error) : file_replace(path, out.bytes, out.size, error);
    buffer_free(&out);
    buffer_free(&command);
    return ok;
}
