#include "oracle/answer.h"

#include "base/files.h"
#include "encoding/feasibility.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Python's json module and C's printf write words for numbers that JSON does not have. */
static json_t *parse_leniently(const char *line, size_t size) {
    Buffer text = {0};
    bool quoted = false;
    for (size_t at = 0, length; at < size; at += length) {
        const char *here = line + at;
        length = quoted && *here == '\\' && at + 1 < size ? 2 : 1;
        quoted ^= *here == '"';
        bool finite = true;
        if (!quoted && (isalnum((unsigned char)*here) || *here == '-')) {
            char *end;
            finite = isfinite(text_to_number(here, &end));
            length = end > here ? (size_t)(end - here) : 1;
        }
        buffer_add(&text, finite ? here : "null", finite ? length : 4);
    }
    Buffer printable = {0};
    text_add_printable(&printable, text.bytes, text.size);
    json_t *value = json_loadb(buffer_text(&printable), printable.size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    buffer_free(&text);
    buffer_free(&printable);
    return value;
}

json_t *answer_parse(const char *line, size_t size) {
    if (line[strspn(line, " \t")] != '{')
        return NULL;
    json_t *value = json_loadb(line, size, 0, NULL);
    return value ? value : parse_leniently(line, size);
}

json_t *failure_report(Status status, const char *cause) {
    return json_pack("{ss sf so}", "status", status_names[status], "cost", FAILURE_COST, "error",
                     json_from_text(cause));
}

Status report_status(const json_t *report) {
    int status = text_find(status_names, json_get_text(report, "status"));
    return status < 0 ? STATUS_CRASHED : (Status)status;
}

static json_t *judge(const json_t *answer, int64_t trial) {
    const json_t *number = json_object_get(answer, "trial"), *cost = json_object_get(answer, "cost");
    const json_t *named = json_object_get(answer, "status");
    int status = !named || json_is_null(named) ? STATUS_TRAINED : text_find(status_names, json_string_value(named));
    int64_t whole;
    if (!json_whole(number, trial, trial, &whole))
        return failure_report(STATUS_CRASHED,
                              path_format("the worker answered for trial %s", label_json(number).text).text);
    if (status < 0)
        return failure_report(STATUS_CRASHED,
                              path_format("the answer has the unknown status %s", label_json(named).text).text);
    if (status_is_failure((Status)status)) {
        const char *cause = json_get_text(answer, "error");
        return failure_report((Status)status, *cause ? cause : "the worker said so");
    }
    if (json_is_null(cost))
        return failure_report(STATUS_DIVERGED, "the cost is not finite");
    if (!json_is_number(cost))
        return failure_report(STATUS_CRASHED,
                              path_format("the answer's cost is %s", cost ? label_json(cost).text : "missing").text);
    return json_pack("{ss sf}", "status", status_names[status], "cost", json_number_value(cost));
}

/* Whether a value can be journalled and read back: Jansson limits depth, and we do not read NUL in texts. */
static bool is_storable(json_t *value, int depth) {
    const char *key;
    size_t index;
    json_t *member;
    bool storable =
        depth < 64 && (!json_is_string(value) || strlen(json_string_value(value)) == json_string_length(value));
    json_object_foreach (value, key, member)
        storable = storable && is_storable(member, depth + 1);
    json_array_foreach (value, index, member)
        storable = storable && is_storable(member, depth + 1);
    return storable;
}

json_t *answer_report(const json_t *answer, int64_t trial) {
    static const struct {
        const char *key;
        json_type type; /* JSON_REAL for any number */
    } optional[] = {{"accuracy", JSON_REAL},
                    {"epochs", JSON_REAL},
                    {"curve", JSON_ARRAY},
                    {"metrics", JSON_OBJECT},
                    {"shortened", JSON_TRUE}};
    json_t *report = judge(answer, trial);
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        json_t *value = json_object_get(answer, optional[i].key);
        if (value && (json_is_number(value) ? JSON_REAL : json_typeof(value)) == optional[i].type &&
            is_storable(value, 0))
            json_object_set(report, optional[i].key, value);
    }
    return report;
}
