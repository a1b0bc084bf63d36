#include "report/choice.h"
#include "report/listing.h"

/* Where the classes are uneven, the accuracy alone says little. */
static void add_recall(Buffer *out, const json_t *result) {
    const json_t *recall = json_object_get(result, "recall"), *names = json_object_get(result, "class_names");
    size_t start = out->size;
    for (size_t i = 0; json_array_size(recall) <= 30 && i < json_array_size(recall); i++)
        if (json_is_number(json_array_get(recall, i)))
            buffer_printf(out, "%s%s %.0f%%",
                          out->size > start ? ", " : "recall: ", json_string_value(json_array_get(names, i)),
                          100 * json_number_value(json_array_get(recall, i)));
    buffer_add_text(out, out->size > start ? "\n" : "");
}

bool listing_add_winner(Buffer *out, const RunRecord *record, Limits limits, const char *int8_score, Error *error) {
    const char *folder = record->folder.text;
    const json_t *result = record->result;
    Architecture winner;
    json_auto_t *document = architecture_read_file(path_join(folder, "best.json").text, &winner, error);
    if (!document)
        return false;
    buffer_printf(out, "winner: trial %lld (%s done in %s)\n", (long long)json_get_integer(result, "trial"),
                  label_count(json_get_integer(result, "trials")).text,
                  label_seconds(json_get_number(result, "seconds")).text);
    if (result_origin(result))
        buffer_printf(out, "it %s\n", result_origin(result));
    listing_add_layers(out, &winner, limits);
    buffer_printf(out, "validation cost: %.4f\n", json_get_number(result, "cost"));
    ResultScore scores[MOST_RESULT_SCORES];
    for (size_t i = 0, count = result_scores(result, scores); i < count; i++)
        buffer_printf(out, "%s: %s\n", scores[i].title.text, scores[i].value.text);
    buffer_add_text(out, int8_score);
    add_recall(out, result);
    const Head *head = head_of(result_head(result));
    if (head->watch != WATCH_NOTHING || head->claim) {
        head->tell(result, out);
        buffer_add_text(out, "\n");
    }
    if (json_is_true(json_object_get(result, "refitted")))
        buffer_add_text(
            out,
            "the model was trained anew with the validation examples added, after they had scored it (final.refit)\n");
    if (result_weights_note(result))
        buffer_printf(out, "%s\n", result_weights_note(result));
    size_t before = out->size;
    choice_add_text(out, result);
    listing_add_effects(out, record);
    bool has_model = json_object_get(result, "models");
    buffer_printf(out, "%s%s: %s\nreport: %s\n", out->size > before ? "\n" : "", has_model ? "model" : "architecture",
                  path_join(folder, has_model ? "model.safetensors" : "best.json").text,
                  path_join(folder, "report.html").text);
    return true;
}
