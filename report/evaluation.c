#include "report/evaluation.h"

#include "report/breakdown.h"
#include "report/figures.h"
#include "report/html.h"
#include "report/plot.h"

#include <string.h>

static void tell(Buffer *text, const json_t *result) {
    bool in_int8 = strcmp(json_get_text(result, "arithmetic"), "int8") == 0;
    breakdown_tell(text, result, in_int8 ? "In int8, the model" : "The model", "");
}

static json_t *text_of(const json_t *value) {
    Buffer text = {0};
    mistakes_add_label(&text, value);
    json_t *cell = json_string(buffer_text(&text));
    buffer_free(&text);
    return cell;
}

static json_t *table_of_mistakes(const json_t *mistakes) {
    json_t *table = json_array_size(mistakes) ? json_pack("[[sss]]", "worst mistakes", "true", "answer") : NULL;
    size_t index;
    const json_t *mistake;
    json_array_foreach (mistakes, index, mistake)
        json_array_append_new(table, json_pack("[soo]", json_get_text(mistake, "origin"),
                                               text_of(json_object_get(mistake, "label")),
                                               text_of(json_object_get(mistake, "answer"))));
    return table;
}

void evaluation_add_text(Buffer *out, const json_t *result) {
    tell(out, result);
    buffer_add_text(out, "\n");
    breakdown_add_text(out, breakdown_scores(result));
    breakdown_add_text(out, breakdown_classes(result));
    breakdown_add_text(out, breakdown_labels(result));
    breakdown_add_text(out, breakdown_groups(result));
    breakdown_add_text(out, table_of_mistakes(json_object_get(result, "mistakes")));
}

/* Nor does it keep the previews of the mistakes, which are for the page. */
static json_t *plain_copy(json_t *value) {
    static const char *const previews[] = {"picture", "lines", "cells", NULL};
    json_t *copy = json_is_object(value)  ? json_object()
                   : json_is_array(value) ? json_array()
                                          : json_incref(value),
           *inner;
    const char *key;
    size_t index;
    json_object_foreach (value, key, inner)
        if (text_find(previews, key) < 0)
            json_object_set_new(copy, key + (strncmp(key, "test_", strlen("test_")) == 0 ? strlen("test_") : 0),
                                plain_copy(inner));
    json_array_foreach (value, index, inner)
        json_array_append_new(copy, plain_copy(inner));
    return copy;
}

void evaluation_add_json(Buffer *out, const json_t *result) {
    json_auto_t *plain = plain_copy((json_t *)result);
    json_write(out, plain);
}

void evaluation_add_page(Buffer *out, const json_t *result, const char *model, const char *data) {
    Buffer text = {0};
    html_add_head(out, model);
    html_add(out, "<h1>%s on %s</h1>\n", model, data);
    section_warnings(out, json_object_get(result, "warnings"));
    tell(&text, result);
    html_add(out, "<section class=\"summary\"><p>%s</p></section>\n", buffer_text(&text));
    buffer_free(&text);
    buffer_add_text(out, "<main>\n");
    figures_of_test(out, result);
    buffer_add_text(out, "</main>\n");
    section_mistakes(out, json_object_get(result, "mistakes"), "the model", "<code>--csv</code> lists all answers.");
    buffer_add_text(out, "</html>\n");
}
