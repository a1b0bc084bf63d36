#include "heads/head.h"
#include "tests/support/check.h"

static const uint32_t rows[] = {0, 1, 2, 3};

static Cases cases_of(const Task *task, const float *targets) {
    return (Cases){.task = task, .targets = targets, .rows = rows, .count = COUNT_OF(rows)};
}

static Scores scores_of(const Cases *data, Metric metric, const float *outputs) {
    Error error;
    const Head *head = head_of(data->task->head);
    Prediction predictions[COUNT_OF(rows)];
    Cases cases = *data;
    cases.predictions = predictions;
    for (size_t i = 0; i < cases.count; i++)
        predictions[i] =
            head->predict(cases.task, cases_targets(cases, i), outputs + i * (size_t)task_outputs(cases.task));
    Scores scores;
    assert_ok(head->evaluate(cases, metric, false, &scores, &error));
    return scores;
}

TEST(the_metric_decides_which_classifier_is_best) {
    const Task task = task_of(HEAD_CLASSIFICATION, 2);
    const Cases data = cases_of(&task, (const float[]){0, 0, 0, 1});
    const float careful[] = {9, 0, 0, 0.1f, 0, 0.1f, 0, 9}, /* two near misses */
        rash[] = {9, 0, 9, 0, 9, 0, 50, 0},                 /* loses the rare class, and is sure of it */
        less_rash[] = {9, 0, 9, 0, 9, 0, 5, 0};
    assert_true(scores_of(&data, METRIC_LOSS, careful).cost < scores_of(&data, METRIC_LOSS, rash).cost);
    assert_true(scores_of(&data, METRIC_ACCURACY, rash).cost < scores_of(&data, METRIC_ACCURACY, careful).cost);
    assert_true(scores_of(&data, METRIC_ACCURACY, less_rash).cost < scores_of(&data, METRIC_ACCURACY, rash).cost);
    assert_near(scores_of(&data, METRIC_BALANCED_ACCURACY, careful).cost, 1 / 3.0 + 1 / 16.0, 1 / 16.0);
    assert_near(scores_of(&data, METRIC_BALANCED_ACCURACY, rash).cost, 0.5 + 1 / 16.0, 1 / 16.0);
    assert_near(scores_of(&data, METRIC_BALANCED_ACCURACY, rash).score, 0.75, 0);
    const float broken[] = {9, 0, 9, 0, 9, 0, INFINITY, 0};
    assert_false(isfinite(scores_of(&data, METRIC_ACCURACY, broken).cost));
}

TEST(a_regression_costs_in_deviations_and_scores_in_the_labels_unit) {
    Task task = task_of(HEAD_REGRESSION, 1);
    task.scales = &(TargetScale){.origin = 100, .unit = 8000};
    const Cases data = cases_of(&task, (const float[]){-1, 0, 0, 1});
    const float outputs[] = {-1, 0, 1, 1};
    assert_near(scores_of(&data, METRIC_LOSS, outputs).cost, 0.25, 0);
    assert_near(scores_of(&data, METRIC_RMSE, outputs).cost, 0.5, 0);
    assert_near(scores_of(&data, METRIC_RMSE, outputs).score, 4000, 0);
}

TEST(a_test_without_examples_or_spread_has_null_scores) {
    Error error;
    Task task = task_of(HEAD_REGRESSION, 1);
    task.scales = &(TargetScale){.unit = 2};
    Cases data = cases_of(&task, (const float[]){0.1f, 0.1f, 0.1f, 0.1f});
    data.predictions = (const Prediction[]){{.loss = 1}, {.loss = 1}, {.loss = 1}, {.loss = 1}};
    json_auto_t *even = head_of(task.head)->describe_test(data, &error);
    json_auto_t *empty = head_of(task.head)->describe_test((Cases){.task = &task}, &error);
    assert_true(json_get_number(even, "test_rmse") == 2 && json_is_null(json_object_get(even, "test_r2")));
    assert_true(json_is_null(json_object_get(empty, "test_rmse")) && json_is_null(json_object_get(empty, "test_mae")));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_metric_decides_which_classifier_is_best),
                                       cmocka_unit_test(a_regression_costs_in_deviations_and_scores_in_the_labels_unit),
                                       cmocka_unit_test(a_test_without_examples_or_spread_has_null_scores)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
