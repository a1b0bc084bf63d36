#include "run/rule.h"

#include <string.h>

static bool read_number(const Rule *rule, const json_t *value, double *number) {
    const char *text = json_string_value(value);
    *number = json_number_value(value);
    bool read = json_is_number(value) || (text && rule->kind == RULE_SECONDS && text_to_seconds(text, number)) ||
                (text && rule->kind == RULE_BYTES && text_to_bytes(text, number));
    return read && *number >= rule->least && *number <= rule->most;
}

static bool store(const Rule *rule, json_t *value, void *place) {
    bool null = json_is_null(value) && rule->flags & MAY_BE_NULL;
    bool automatic = rule->flags & MAY_BE_AUTO && json_is_string(value) && !strcmp(json_string_value(value), "auto");
    double number = automatic ? AUTOMATIC : UNSET;
    bool ok = null || automatic;
    switch (rule->kind) {
    case RULE_WHOLE:
        *(int64_t *)place = (int64_t)number;
        return ok || json_whole(value, (int64_t)rule->least, (int64_t)rule->most, place);
    case RULE_BYTES:
        ok = ok || read_number(rule, value, &number);
        *(int64_t *)place = ok ? (int64_t)number : 0;
        return ok;
    case RULE_NUMBER:
    case RULE_SECONDS:
        *(double *)place = number;
        return ok || read_number(rule, value, place);
    case RULE_FLAG:
        *(bool *)place = json_is_true(value);
        return ok || json_is_boolean(value);
    case RULE_CHOICE:
        *(int *)place = automatic ? 0 : text_find(rule->choices, json_string_value(value));
        return *(int *)place >= 0;
    case RULE_LIST:
    case RULE_OBJECT:
        *(json_t **)place = ok ? NULL : value;
        return ok || (rule->kind == RULE_LIST ? json_is_array(value) : json_is_object(value));
    case RULE_TEXT:
        *(const char **)place = json_string_value(value);
        return ok || json_is_string(value);
    case RULE_NAMES:
        *(json_t **)place = ok ? NULL : value;
        return ok || json_is_string(value) || json_is_number(value) || json_is_array(value);
    case RULE_TEXT_OR_WHOLE:
        *(json_t **)place = ok ? NULL : value;
        return ok || json_is_string(value) ||
               json_whole(value, (int64_t)rule->least, (int64_t)rule->most, &(int64_t){0});
    }
    return false;
}

static void describe(Buffer *out, const Rule *rule) {
    static const char *const kinds[] = {"a whole number",
                                        "a size, such as 4096 or \"2GiB\"",
                                        "a number",
                                        "a duration above 0, such as 90, \"10m\" or \"2h\"",
                                        "true or false",
                                        "",
                                        "a list",
                                        "an object",
                                        "a text",
                                        "a text or a whole number",
                                        "a name or a list of names"};
    buffer_add_text(out, kinds[rule->kind]);
    if (rule->kind == RULE_CHOICE)
        text_add_choices(out, rule->choices);
    if (rule->kind == RULE_WHOLE || rule->kind == RULE_NUMBER || rule->kind == RULE_TEXT_OR_WHOLE)
        buffer_printf(out, " from %s to %s", label_number(rule->least).text, label_number(rule->most).text);
    buffer_add_text(out, rule->flags & MAY_BE_AUTO ? ", \"auto\"" : "");
    buffer_add_text(out, rule->flags & MAY_BE_NULL ? ", or null" : "");
}

bool rule_read(const Rule *rule, json_t *value, void *record, Error *error) {
    if (store(rule, value, (char *)record + rule->offset))
        return true;
    Buffer wanted = {0};
    describe(&wanted, rule);
    error_set(error, ERROR_INPUT, "expected %s, got %s", buffer_text(&wanted), label_json(value).text);
    buffer_free(&wanted);
    return false;
}

const Rule *rule_find(const Rule *rules, const char *key) {
    for (; rules->key; rules++)
        if (strcmp(rules->key, key) == 0)
            return rules;
    return NULL;
}
