/* The winner's choices and their effects in plain words, for the terminal and for the page. */
#include "report/effects.h"
#include "report/figures.h"
#include "report/listing.h"
#include "report/plot.h"

#include <math.h>
#include <string.h>

/* NULL for any other key. */
static const char *title_of(const char *key) {
    static const char *const titles[][2] = {{"training.warp", "warps of time"},
                                            {"training.crop", "crops"},
                                            {"training.turn", "turns"},
                                            {"training.gain", "changes of gain"},
                                            {"training.colour", "changes of colour"},
                                            {"training.noise", "added noise"},
                                            {"training.cutout", "parts cut out"},
                                            {"training.mix", "mixing of examples"},
                                            {"training.flip", "mirroring"},
                                            {"training.shift", "shifts"},
                                            {"training.augmentation", "augmentation"},
                                            {"training.steps", "length of training"},
                                            {"training.batch", "batch size"},
                                            {"training.dropout", "dropout"},
                                            {"training.weight_decay", "weight decay"},
                                            {"training.learning_rate", "learning rate"},
                                            {"training.label_smoothing", "label smoothing"},
                                            {"training.optimizer", "update rule"},
                                            {"training.schedule", "schedule of the rate"},
                                            {"data.size", "size of pictures"},
                                            {"data.window", "length of a window"},
                                            {"data.bands", "bands of frequency"},
                                            {"data.step", "step between frames"},
                                            {"data.centre", "centring of examples"},
                                            {"data.spectrum", "spectrum as input"},
                                            {"data.bins", "bins for numbers"}};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (strcmp(titles[i][0], key) == 0)
            return titles[i][1];
    return NULL;
}

/* "data.sound_speed" becomes "sound speed". */
static Path label_key(const char *key) {
    const char *title = title_of(key), *dot = strrchr(key, '.');
    Path words = path_format("%s", title ? title : dot ? dot + 1 : key);
    for (char *at = words.text; (at = strchr(at, '_'));)
        *at = ' ';
    return words;
}

static Path label_value(const json_t *entry) {
    const json_t *value = json_object_get(entry, "value");
    return json_is_number(value) ? path_format("%g", json_number_value(value))
                                 : path_format("%s", json_is_boolean(value)  ? (json_is_true(value) ? "on" : "off")
                                                     : json_is_null(value)   ? "none"
                                                     : json_is_string(value) ? json_string_value(value)
                                                                             : label_json(value).text);
}

static bool mattered(const json_t *entry) {
    return strcmp(json_get_text(entry, "verdict"), VERDICT_MATTERED) == 0;
}

/* Adding 0 turns -0 into 0. */
static double percent_at(const json_t *against, const char *key) {
    return round(100 * (json_get_number(against, key) - 1)) + 0;
}

static Path label_evidence(const json_t *entry) {
    const json_t *against = json_object_get(entry, "against");
    if (!against)
        return (Path){0};
    double change = percent_at(against, "cost_ratio");
    int64_t trials = json_get_integer(against, "trials");
    Path other = path_format("with %s (%s trial%s)", label_value(against).text, label_count(trials).text,
                             trials == 1 ? "" : "s");
    Path range = path_format("%+.0f%% to %+.0f%%", percent_at(against, "least"), percent_at(against, "most"));
    return mattered(entry) ? path_format("%s the cost is %.0f%% %s (%s)", other.text, fabs(change),
                                         change < 0 ? "LOWER" : "higher", range.text)
                           : path_format("%s, %s", other.text, range.text);
}

static double strength_of(const json_t *entry) {
    return mattered(entry) ? fabs(log(json_get_number(json_object_get(entry, "against"), "cost_ratio"))) : 0;
}

/* Those that mattered come first, the strongest at the top. */
static json_t *sorted_choices(const json_t *effects) {
    json_t *sorted = json_array(), *entry;
    size_t index;
    json_array_foreach (json_object_get(effects, "choices"), index, entry) {
        size_t at = 0;
        while (at < json_array_size(sorted) && strength_of(json_array_get(sorted, at)) >= strength_of(entry))
            at++;
        json_array_insert(sorted, at, entry);
    }
    return sorted;
}

static const char *heading_of(const RunRecord *record) {
    return record->result ? "winner's choices" : "best trial's choices";
}

static Path label_basis(const json_t *effects) {
    int64_t trials = json_get_integer(effects, "trials");
    if (!trials)
        return path_format("Their effects cannot be estimated, which takes finished trials with costs above 0.");
    return path_format("Judged by %s short training%s. With few of them, even a large effect may stay unclear.",
                       label_count(trials).text, trials == 1 ? "" : "s");
}

void listing_add_effects(Buffer *out, const RunRecord *record) {
    json_auto_t *effects = effects_of(record), *choices = sorted_choices(effects);
    if (!effects)
        return;
    buffer_printf(out, "\nthe %s, and which of them mattered:\n", heading_of(record));
    size_t index;
    const json_t *entry;
    json_array_foreach (choices, index, entry)
        buffer_printf(out, "  %-24s %10s  %s%s%s\n", label_key(json_get_text(entry, "key")).text,
                      label_value(entry).text, json_get_text(entry, "verdict"), mattered(entry) ? ": " : "",
                      mattered(entry) ? label_evidence(entry).text : "");
    buffer_printf(out, "%s\n", label_basis(effects).text);
}

void section_effects(Buffer *out, const RunRecord *record) {
    json_auto_t *effects = effects_of(record), *choices = sorted_choices(effects);
    if (!effects)
        return;
    html_add(out,
             "<section><h2>The %s, and which of them mattered</h2><div class=\"scroll\"><table class=\"list effects\">"
             "<tr><th>choice<th>value<th>verdict<th>the cost with another value<th>setting\n",
             heading_of(record));
    size_t index;
    const json_t *entry;
    json_array_foreach (choices, index, entry) {
        const char *key = json_get_text(entry, "key");
        buffer_add_text(out, mattered(entry) ? "<tr class=\"winner\">" : "<tr>");
        html_add(out, "<td>%s<td>%s<td>%s<td>%s<td><code>%s</code>\n", label_key(key).text, label_value(entry).text,
                 json_get_text(entry, "verdict"), label_evidence(entry).text, key);
    }
    html_add(out,
             "</table></div><p>%s A lower cost is better. The estimates allow for the networks that the trials had, "
             "and lean towards no effect. A long training may gain from what a short one does not.</section>\n",
             label_basis(effects).text);
}
