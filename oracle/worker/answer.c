#include "oracle/worker/answer.h"

#include "base/files.h"
#include "encoding/feasibility.h"
#include "heads/head.h"

#include <string.h>

json_t *failure_report(Status status, const char *cause) {
    return json_pack("{ss sf so}", "status", status_names[status], "cost", FAILURE_COST, "reason",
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
        const char *cause = json_get_text(answer, "reason");
        return failure_report((Status)status, *cause ? cause : "the worker said so");
    }
    if (json_is_null(cost))
        return failure_report(STATUS_DIVERGED, "the cost is not finite");
    if (!json_is_number(cost))
        return failure_report(STATUS_CRASHED,
                              path_format("the answer's cost is %s", cost ? label_json(cost).text : "missing").text);
    return json_pack("{ss sf}", "status", status_names[status], "cost", json_number_value(cost));
}

typedef struct {
    const char *key;
    json_type type; /* JSON_REAL for any number */
} AnswerField;

static void copy_fields(json_t *report, const json_t *answer, const AnswerField *fields, size_t count) {
    for (const AnswerField *field = fields; field < fields + count; field++) {
        json_t *value = json_object_get(answer, field->key);
        if (value && (json_is_number(value) ? JSON_REAL : json_typeof(value)) == field->type && json_is_storable(value))
            json_object_set(report, field->key, value);
    }
}

json_t *answer_report(const json_t *answer, int64_t trial) {
    static const AnswerField optional[] = {

        {.key = "epochs", .type = JSON_REAL},
        {.key = "curve", .type = JSON_ARRAY},
        {.key = "metrics", .type = JSON_OBJECT},
        {.key = "shortened", .type = JSON_TRUE},
        {.key = "refitted", .type = JSON_TRUE}};
    json_t *report = judge(answer, trial);
    for (HeadKind head = 0; head < HEAD_COUNT; head++)
        copy_fields(report, answer, &(AnswerField){.key = head_score(head).key, .type = JSON_REAL}, 1);
    copy_fields(report, answer, optional, COUNT_OF(optional));
    return report;
}

void report_add_trainer_fields(json_t *report, const json_t *answer) {
    static const AnswerField ours[] = {{.key = "resumed_seconds", .type = JSON_REAL},
                                       {.key = "halfway_cost", .type = JSON_REAL},
                                       {.key = "logit_scale", .type = JSON_REAL},
                                       {.key = "fallbacks", .type = JSON_REAL},
                                       {.key = "capture_failure", .type = JSON_STRING}};
    copy_fields(report, answer, ours, COUNT_OF(ours));
}
