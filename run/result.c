#include "run/result.h"

#include "base/files.h"
#include "heads/head.h"
#include "run/config.h"

#include <stdio.h>
#include <string.h>

static void copy_or_null(json_t *entry, const json_t *test, const char *key) {
    json_object_set(entry, key, json_object_get(test, key) ? json_object_get(test, key) : json_null());
}

void result_add_test_scores(json_t *entry, HeadKind head, const json_t *test) {
    copy_or_null(entry, test, path_format("test_%s", head_score(head).key).text);
    for (const HeadScore *score = head_of(head)->further_scores; score->key; score++)
        copy_or_null(entry, test, score->key);
}

void result_add_test(json_t *result, const Task *task, const json_t *test, bool balanced) {
    result_add_test_scores(result, task->head, test);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)test, key, value)
        if (strcmp(key, "intervals") == 0 || strcmp(key, "groups") == 0 ||
            strncmp(key, "unleaked_", strlen("unleaked_")) == 0)
            json_object_set(result, key, value);
    json_object_update_new(result, head_of(task->head)->describe_result(task, test, balanced));
}

Path result_answers_name(const char *model) {
    const char *name = strrchr(model, '/') ? strrchr(model, '/') + 1 : model;
    return path_format("tested/%.*s.csv", (int)strcspn(name, "."), name);
}

/* The fields of a classification are in every result, as null where they do not apply. */
static void add_scores(json_t *result, const Result *r) {
    json_object_update_new(result, json_pack("{sn sn sn sn sn sn}", "validation_accuracy", "test_accuracy",
                                             "balanced_accuracy", "confusion", "recall", "class_names"));
    json_object_set_new(result, path_format("validation_%s", head_score(r->task.head).key).text,
                        json_from_number(r->validation_score));
    result_add_test(result, &r->task, r->test, r->training->class_weights == CLASS_WEIGHTS_BALANCED);
}

json_t *result_to_json(const Result *r) {
    json_t *result = json_pack("{si ss ss sf}", "format", RUN_FORMAT, "task", head_names[r->task.head], "metric",
                               metric_names[r->training->metric], "cost", r->cost);
    add_scores(result, r);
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

static size_t add_score(const json_t *result, const char *key, const char *title, const char *short_title,
                        HeadScore form, ResultScore *score) {
    snprintf(score->title.text, sizeof score->title.text, "%.63s", title);
    snprintf(score->short_title.text, sizeof score->short_title.text, "%.63s", short_title);
    score->value = score_label(form, json_get_number(result, key), 2);
    return json_is_number(json_object_get(result, key));
}

size_t result_scores(const json_t *result, ResultScore scores[MOST_RESULT_SCORES]) {
    static const char *const splits[] = {"validation", "test"};
    const Head *head = head_of(result_head(result));
    HeadScore own = head->score;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(splits); i++) {
        Path title = path_format("%s %s", splits[i], own.title);
        count += add_score(result, path_format("%s_%s", splits[i], own.key).text, title.text,
                           own.is_share ? splits[i] : title.text, own, &scores[count]);
    }
    for (const HeadScore *score = head->further_scores; score->key && count + 1 < MOST_RESULT_SCORES; score++)
        count += add_score(result, score->key, score->title, score->short_title, *score, &scores[count]);
    return count + add_score(result, path_format("unleaked_test_%s", own.key).text,
                             path_format("test %s without the leaked examples", own.title).text, "without leaks", own,
                             &scores[count]);
}

HeadKind result_head(const json_t *result) {
    HeadKind head = head_named(json_get_text(result, "task"));
    return head == HEAD_COUNT ? 0 : head;
}

const char *result_origin(const json_t *result) {
    const json_t *pretrained = json_object_get(result, "pretrained");
    return !pretrained                ? NULL
           : json_is_true(pretrained) ? "started from the pretrained model"
                                      : "is a design from nothing, which beat the pretrained model";
}

const char *result_weights_note(const json_t *result) {
    return strcmp(json_get_text(result, "class_weights"), class_weight_names[CLASS_WEIGHTS_BALANCED]) == 0
               ? "all classes weighed alike in training, which favours the rare ones; for the best plain accuracy, set "
                 "training.class_weights to none"
               : NULL;
}
