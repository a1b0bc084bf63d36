#include "base/warnings.h"

#include <string.h>

enum { MOST_OF_A_KIND = 20 };

static const char *const kind_names[] = {
    [WARNING_NONE] = "notice",   [WARNING_LEFT_OUT] = "left_out", [WARNING_READING] = "reading",
    [WARNING_LABELS] = "labels", [WARNING_LEAK] = "leak",         [WARNING_PRECISION] = "precision",
    [WARNING_CHIP] = "chip",     [WARNING_WORKERS] = "workers",   [WARNING_STORED_WORK] = "stored_work",
    [WARNING_USAGE] = "usage",   [WARNING_TRAINING] = "training", NULL};

json_t *warning_create(WarningKind kind, const char *text) {
    return json_pack("{ss so}", "kind", kind_names[kind], "text", json_from_text(text));
}

WarningKind warning_kind(const json_t *warning) {
    int kind = text_find(kind_names, json_get_text(warning, "kind"));
    return kind < 0 ? WARNING_NONE : (WarningKind)kind;
}

/* How many more of its kind the list would take; 0 if it has this one. */
static int room_for(const json_t *list, const json_t *warning) {
    int room = MOST_OF_A_KIND;
    size_t index;
    const json_t *other;
    json_array_foreach (list, index, other) {
        if (warning_kind(other) != warning_kind(warning))
            continue;
        if (strcmp(json_get_text(other, "text"), json_get_text(warning, "text")) == 0)
            return 0;
        room--;
    }
    return room;
}

bool warnings_want(const json_t *list, const json_t *warning) {
    return room_for(list, warning) > 0;
}

void warnings_add(json_t **list, const json_t *warning) {
    int room = room_for(*list, warning);
    if (room <= 0)
        return;
    if (!*list)
        *list = json_array();
    const char *text = room > 1 ? json_get_text(warning, "text") : "further warnings of this kind are not listed";
    json_array_append_new(*list, json_pack("{ss ss}", "kind", json_get_text(warning, "kind"), "text", text));
}

void warnings_hear(json_t **list, WarningKind kind, const char *line) {
    if (kind == WARNING_NONE)
        return;
    json_auto_t *warning = warning_create(kind, line);
    warnings_add(list, warning);
}

json_t *warnings_to_json(const json_t *list) {
    return list ? json_deep_copy(list) : json_array();
}
