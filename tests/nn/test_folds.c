#include "nn/folds.h"
#include "tests/support/check.h"

enum { EXAMPLES = 200, FOLDS = 4 };

/* Example i is in group i modulo `group_count`, or in none if that is 0. */
static Dataset data_of(uint64_t group_count) {
    Error error;
    uint8_t values[EXAMPLES] = {0};
    int32_t labels[EXAMPLES];
    float targets[EXAMPLES];
    uint64_t groups[EXAMPLES];
    for (size_t i = 0; i < EXAMPLES; i++) {
        labels[i] = (int32_t)(i / 50 % 2);
        targets[i] = (float)labels[i];
        groups[i] = group_count ? i % group_count : 0;
    }
    Dataset examples = {.shape = {.height = 1, .width = 1, .channels = 1},
                        .type = VALUES_BYTE,
                        .task = task_of(HEAD_CLASSIFICATION, 2),
                        .stratum_count = 2,
                        .count = EXAMPLES,
                        .values = values,
                        .strata = labels,
                        .targets = targets,
                        .groups = group_count ? groups : NULL};
    Dataset data;
    assert_ok(dataset_share(&examples, &(Sharing){.split = {.validation = 0.2, .seed = 1}}, &data, &error));
    return data;
}

/* Each example outside the test split validates once, and trains in every other fold. Gives the folds that are used. */
static int check_folds(const Dataset *data, int folds) {
    Error error;
    int validated[EXAMPLES] = {0}, trained[EXAMPLES] = {0}, used = 0;
    for (int number = 0; number < folds; number++) {
        Fold fold;
        assert_ok(fold_of(data, number, folds, &fold, &error));
        used += fold.validation.count > 0;
        for (size_t i = 0; fold.validation.count && i < fold.train.count; i++)
            trained[fold.train.rows[i]]++;
        for (size_t i = 0; i < fold.validation.count; i++) {
            validated[fold.validation.rows[i]]++;
            for (size_t j = 0; data->groups && j < fold.train.count; j++)
                require(data->groups[fold.train.rows[j]] != data->groups[fold.validation.rows[i]],
                        "fold %d has a group on both sides", number);
        }
        free(fold.rows);
    }
    for (int kind = 0; kind < SPLIT_COUNT; kind++)
        for (size_t i = 0; i < data->splits[kind].count; i++) {
            assert_int_equal(validated[data->splits[kind].rows[i]], kind != SPLIT_TEST);
            assert_int_equal(trained[data->splits[kind].rows[i]], kind == SPLIT_TEST ? 0 : used - 1);
        }
    return used;
}

TEST(every_example_validates_once) {
    Dataset data = data_of(0);
    assert_int_equal(check_folds(&data, FOLDS), FOLDS);
    dataset_free(&data);
}

TEST(no_group_is_on_both_sides) {
    Dataset data = data_of(23);
    assert_int_equal(check_folds(&data, FOLDS), FOLDS);
    dataset_free(&data);
}

TEST(folds_beyond_the_groups_are_empty) {
    Dataset data = data_of(5);
    assert_in_range(check_folds(&data, 10), 2, 4);
    dataset_free(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_example_validates_once),
                                       cmocka_unit_test(no_group_is_on_both_sides),
                                       cmocka_unit_test(folds_beyond_the_groups_are_empty)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
