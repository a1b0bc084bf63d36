#include "run/result.h"

#include "run/config.h"

json_t *result_to_json(const Result *r) {
    return json_pack("{si sf so sO? sO? sO? sI sI so? sI so sf}", "format", RUN_FORMAT, "cost", r->cost,
                     "validation_accuracy", json_from_number(r->validation_accuracy), "test_accuracy",
                     json_object_get(r->test, "test_accuracy"), "balanced_accuracy",
                     json_object_get(r->test, "balanced_accuracy"), "confusion", json_object_get(r->test, "confusion"),
                     "parameters", (json_int_t)r->parameters, "macs", (json_int_t)r->macs, "epochs",
                     r->epochs ? json_integer(r->epochs) : NULL, "trials", (json_int_t)r->trials, "seconds",
                     json_from_seconds(r->seconds), "utilization", r->utilization);
}
