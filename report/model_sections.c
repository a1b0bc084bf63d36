/* The top of the page: what the run found, and the models to choose from. */
#include "report/breakdown.h"
#include "report/choice.h"
#include "report/figures.h"
#include "report/listing.h"
#include "report/plot.h"

#include <math.h>
#include <string.h>

static void add_winner_sentence(Buffer *text, const json_t *result) {
    buffer_printf(text, "The search tried %s networks in %s. ", label_count(json_get_integer(result, "trials")).text,
                  label_seconds(json_get_number(result, "seconds")).text);
    if (result_origin(result))
        buffer_printf(text, "The winner %s. ", result_origin(result));
    breakdown_tell(text, result, "The winner", ", which it has not learnt from and which had no say in choosing it");
}

static void add_size_sentence(Buffer *text, const RunRecord *record) {
    const json_t *result = record->result, *chip = json_object_get(record->config, "chip");
    if (!json_get_integer(result, "ram_bytes"))
        return;
    buffer_printf(text, "As firmware it needs %s of RAM and %s of flash.",
                  label_bytes(json_get_number(result, "ram_bytes")).text,
                  label_bytes(json_get_number(result, "flash_bytes")).text);
    if (chip && json_get_number(result, "latency_seconds") > 0)
        buffer_printf(text, " One answer takes an estimated %s on a %s at %g MHz.",
                      choice_model_row(result, result).cells[CHOICE_COLUMNS - 2].text, json_get_text(chip, "core"),
                      json_get_number(chip, "mhz"));
}

/* Empties the text. */
static void add_paragraph(Buffer *out, Buffer *text) {
    if (text->size)
        html_add(out, "<p>%s</p>", text->bytes);
    buffer_free(text);
}

void section_warnings(Buffer *out, const json_t *warnings) {
    size_t index;
    const json_t *warning;
    if (!json_array_size(warnings))
        return;
    buffer_add_text(out, "<section class=\"warnings\"><h2>Warnings</h2><ul>");
    json_array_foreach (warnings, index, warning)
        html_add(out, "<li>%s", json_get_text(warning, "text"));
    buffer_add_text(out, "</ul></section>\n");
}

void section_summary(Buffer *out, const RunRecord *record) {
    Buffer text = {0};
    buffer_add_text(out, "<section class=\"summary\">");
    if (record->result)
        add_winner_sentence(&text, record->result);
    else
        buffer_printf(&text, "This run has no result yet: its state is %s. The scores below come from short trainings.",
                      record->state);
    add_paragraph(out, &text);
    add_size_sentence(&text, record);
    add_paragraph(out, &text);
    choice_add_verdict(&text, record->result);
    add_paragraph(out, &text);
    buffer_add_text(out, "</section>\n");
}

static void add_table(Buffer *out, const json_t *result, const json_t *entries, ChoiceRowMaker *row_of) {
    ChoiceRow headings = row_of(result, NULL);
    buffer_add_text(out, "<div class=\"scroll\"><table class=\"list\">");
    for (size_t i = 0; i <= json_array_size(entries); i++) {
        const json_t *entry = i ? json_array_get(entries, i - 1) : NULL;
        ChoiceRow row = row_of(result, entry);
        buffer_add_text(out, json_is_true(json_object_get(entry, "winner")) ? "<tr class=\"winner\">" : "<tr>");
        html_add(out, i ? "<td>%s" : "<th>%s", row.name.text);
        for (size_t cell = 0; cell < COUNT_OF(row.cells) && *headings.cells[cell].text; cell++)
            buffer_printf(out, "%s%s", i ? "<td>" : "<th>", row.cells[cell].text);
        html_add(out, "<td class=\"text\">%s\n", row.remark.text);
    }
    buffer_add_text(out, "</table></div>");
}

static void add_export_commands(Buffer *out, const RunRecord *record, const json_t *models) {
    Buffer text = {0};
    size_t index;
    const json_t *model;
    json_array_foreach (models, index, model) {
        buffer_add_text(&text, "nas-export");
        listing_add_word(&text, "", path_join(record->folder.text, json_get_text(model, "model")).text);
        listing_add_word(&text, "--c", "firmware");
        buffer_add_text(&text, "\n");
    }
    html_add(out,
             "<p>To export one as C, or with <code>--tflite FILE</code> or <code>--onnx FILE</code>:</p>"
             "<pre class=\"scroll\">%s</pre>",
             buffer_text(&text));
    buffer_free(&text);
}

typedef struct {
    const char *key, *heading, *axis, *caption;
    double factor;
} Expense;

static void figure_expense(Buffer *out, HeadKind head, const json_t *models, const Expense *expense) {
    const char *split = isnan(choice_score(head, json_array_get(models, 0), "test")) ? "validation" : "test";
    Path title = path_format("%s %s", split, head_score(head).title);
    Plot plot = {.out = out,
                 .x = AXIS(expense->axis, SCALE_PLAIN),
                 .y = AXIS(title.text, head_score(head).is_share ? SCALE_PERCENT : SCALE_PLAIN)};
    size_t index;
    const json_t *model;
    axis_hold(&plot.x, 0);
    json_array_foreach (models, index, model) {
        axis_hold(&plot.x, expense->factor * json_get_number(model, expense->key));
        axis_hold(&plot.y, choice_score(head, model, split));
    }
    plot_open(&plot, expense->heading);
    json_array_foreach (models, index, model) {
        bool wins = json_is_true(json_object_get(model, "winner"));
        buffer_printf(out, "<circle class=\"%s\" cx=\"%.0f\" cy=\"%.0f\" r=\"%d\"><title>", wins ? "chosen" : "front",
                      plot_x(&plot, expense->factor * json_get_number(model, expense->key)),
                      plot_y(&plot, choice_score(head, model, split)), wins ? 8 : 6);
        html_add(out, "%s</title></circle>", json_get_text(model, "model"));
    }
    plot_close(&plot, expense->caption);
}

void section_models(Buffer *out, const RunRecord *record) {
    static const Expense expenses[] = {
        {.key = "latency_seconds",
         .heading = "Against latency",
         .axis = "milliseconds",
         .factor = 1e3,
         .caption = "The estimated time for one answer on the chip. The orange dot is the winner."},
        {.key = "ram_bytes",
         .heading = "Against RAM",
         .axis = "KiB",
         .factor = 1.0 / 1024,
         .caption = "The working memory of the C model."},
        {.key = "flash_bytes",
         .heading = "Against flash",
         .axis = "KiB",
         .factor = 1.0 / 1024,
         .caption = "What its weights and its code take of the program memory."}};
    const json_t *models = json_object_get(record->result, "models");
    HeadKind head = result_head(record->result);
    if (!json_array_size(models))
        return;
    buffer_printf(out, "<section><h2>The finished models, and their %s</h2>", head_score(head).title);
    add_table(out, record->result, models, choice_model_row);
    buffer_add_text(out,
                    "<p>The winner was chosen on the validation examples. The files are numbered as they were trained, "
                    "and each names the trial that it came from. "
                    "Parameters are the numbers that a model has learnt, and MACs the multiplications for one answer.");
    if (json_is_true(json_object_get(record->result, "refitted")))
        buffer_add_text(
            out, " The validation scores are from before the last training, which learnt from those examples too.");
    add_export_commands(out, record, models);
    buffer_add_text(out, "</section>\n<div class=\"figures\">");
    for (size_t i = 0; json_array_size(models) > 1 && i < COUNT_OF(expenses); i++)
        figure_expense(out, head, models, &expenses[i]);
    buffer_add_text(out, "</div>\n");
}

void section_baselines(Buffer *out, const json_t *result) {
    const json_t *baselines = json_object_get(result, "baselines");
    if (!json_array_size(baselines))
        return;
    buffer_add_text(out, "<section><h2>Classic models, for comparison</h2>");
    add_table(out, result, baselines, choice_baseline_row);
    buffer_add_text(out, "<p>They had the same examples, a small share of the time, and no limit on their size. They "
                         "are not exported.</section>\n");
}
