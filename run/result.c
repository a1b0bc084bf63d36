#include "run/result.h"

#include "base/files.h"
#include "base/head.h"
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

static void copy_test(json_t *result, const json_t *test, const char *const *keys) {
    for (; *keys; keys++)
        json_object_set(result, *keys, json_object_get(test, *keys) ? json_object_get(test, *keys) : json_null());
}

static json_t *class_names_of(const Result *r) {
    json_t *names = r->class_names ? json_array() : json_null();
    const char *name = r->class_names;
    for (int i = 0; name && i < r->architecture->classes; i++, name += strlen(name) + 1)
        json_array_append_new(names, json_from_text(name));
    return names;
}

/* The fields of a classification are in every result, as null where they do not apply. */
static void add_scores(json_t *result, const Result *r, HeadKind head) {
    json_object_set_new(result, "validation_accuracy", json_null());
    json_object_set_new(result, path_format("validation_%s", head_score(head).key).text,
                        json_from_number(r->validation_score));
    copy_test(result, r->test, (const char *const[]){"test_accuracy", "balanced_accuracy", "confusion", NULL});
    const char *key;
    json_t *score;
    json_object_foreach ((json_t *)r->test, key, score)
        if (strncmp(key, "unleaked_", strlen("unleaked_")) == 0)
            json_object_set(result, key, score);
    json_object_set_new(result, "recall", recall_of(json_object_get(r->test, "confusion")));
    switch (head) {
    case HEAD_CLASSIFICATION:
        json_object_set_new(result, "class_names", class_names_of(r));
        json_object_set_new(result, "class_weights", json_string(class_weight_names[r->training->class_weights]));
        break;
    case HEAD_REGRESSION:
        json_object_set_new(result, "class_names", json_null());
        json_object_set_new(result, "label", r->class_names ? json_from_text(r->class_names) : json_null());
        copy_test(result, r->test, (const char *const[]){"test_rmse", "test_mae", "test_r2", "predictions", NULL});
        break;
    }
}

json_t *result_to_json(const Result *r) {
    HeadKind head = head_of_outputs(r->architecture->classes);
    json_t *result = json_pack("{si ss ss sf}", "format", RUN_FORMAT, "task", head_names[head], "metric",
                               metric_names[r->training->metric], "cost", r->cost);
    add_scores(result, r, head);
    json_object_set_new(result, "refitted", json_boolean(r->refitted));
    Verdict totals = architecture_totals(r->architecture, r->limits);
    json_object_update_new(result,
                           json_pack("{sI sI so? sI so sf}", "parameters", (json_int_t)totals.parameters, "macs",
                                     (json_int_t)totals.macs, "epochs", r->epochs ? json_integer(r->epochs) : NULL,
                                     "trials", (json_int_t)r->trials, "seconds", json_from_seconds(r->seconds),
                                     "utilization", r->utilization));
    json_object_update_new(result, footprint_to_json(r->architecture, r->limits));
    return result;
}

size_t result_scores(const json_t *result, ResultScore scores[MOST_RESULT_SCORES]) {
    static const struct {
        const char *key, *title, *short_title;
        HeadKind head;
    } known[MOST_RESULT_SCORES] = {
        {"validation_accuracy", "validation accuracy", "validation", HEAD_CLASSIFICATION},
        {"test_accuracy", "test accuracy", "test", HEAD_CLASSIFICATION},
        {"balanced_accuracy", "balanced test accuracy", "balanced", HEAD_CLASSIFICATION},
        {"validation_rmse", "validation RMSE", "validation RMSE", HEAD_REGRESSION},
        {"test_rmse", "test RMSE", "test RMSE", HEAD_REGRESSION},
        {"test_mae", "test MAE", "MAE", HEAD_REGRESSION},
        {"test_r2", "test R2", "R2", HEAD_REGRESSION},
        {"unleaked_test_accuracy", "test accuracy without the leaked examples", "without leaks", HEAD_CLASSIFICATION},
        {"unleaked_test_rmse", "test RMSE without the leaked examples", "RMSE without leaks", HEAD_REGRESSION}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (json_is_number(json_object_get(result, known[i].key)))
            scores[count++] =
                (ResultScore){.title = known[i].title,
                              .short_title = known[i].short_title,
                              .value = head_label_score(known[i].head, json_get_number(result, known[i].key), 2)};
    return count;
}

const char *result_weights_note(const json_t *result) {
    return strcmp(json_get_text(result, "class_weights"), class_weight_names[CLASS_WEIGHTS_BALANCED]) == 0
               ? "all classes weighed alike in training, which favours the rare ones; for the best plain accuracy, set "
                 "training.class_weights to none"
               : NULL;
}
