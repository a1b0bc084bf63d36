#include "run/result.h"

#include "run/config.h"

#include <string.h>

/* Null for a class without test examples. */
static json_t *recall_of(const json_t *confusion) {
    json_t *recall = json_array_size(confusion) ? json_array() : json_null();
    for (size_t i = 0; i < json_array_size(confusion); i++) {
        const json_t *row = json_array_get(confusion, i);
        double count = 0;
        for (size_t j = 0; j < json_array_size(row); j++)
            count += json_number_value(json_array_get(row, j));
        json_array_append_new(recall,
                              count > 0 ? json_real(json_number_value(json_array_get(row, i)) / count) : json_null());
    }
    return recall;
}

json_t *result_to_json(const Result *r) {
    Verdict totals = architecture_totals(r->architecture, r->limits);
    json_t *result = json_pack(
        "{si sf so sO? sO? sO? sI sI so? sI so sf}", "format", RUN_FORMAT, "cost", r->cost, "validation_accuracy",
        json_from_number(r->validation_accuracy), "test_accuracy", json_object_get(r->test, "test_accuracy"),
        "balanced_accuracy", json_object_get(r->test, "balanced_accuracy"), "confusion",
        json_object_get(r->test, "confusion"), "parameters", (json_int_t)totals.parameters, "macs",
        (json_int_t)totals.macs, "epochs", r->epochs ? json_integer(r->epochs) : NULL, "trials", (json_int_t)r->trials,
        "seconds", json_from_seconds(r->seconds), "utilization", r->utilization);
    json_object_update_new(result, footprint_to_json(r->architecture, r->limits));
    json_t *names = r->class_names ? json_array() : json_null();
    const char *name = r->class_names;
    for (int i = 0; name && i < r->architecture->classes; i++, name += strlen(name) + 1)
        json_array_append_new(names, json_from_text(name));
    json_object_set_new(result, "class_names", names);
    json_object_set_new(result, "recall", recall_of(json_object_get(r->test, "confusion")));
    return result;
}
