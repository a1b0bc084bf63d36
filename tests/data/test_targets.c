#include "base/random.h"
#include "data/load.h"
#include "tests/support/check.h"

#include <string.h>

enum { ROWS = 1000 };

typedef double LabelRule(int row, Random *random);

static bool load(const char *folder, LabelRule *rule, const char *last_line, HeadKind head, Dataset *data,
                 Error *error) {
    Buffer text = {0};
    Random random = random_start(1, "labels");
    buffer_add_text(&text, "x;strength\n");
    for (int row = 0; row < ROWS; row++)
        buffer_printf(&text, "%d;%.2f\n", row % 7, rule(row, &random));
    buffer_add_text(&text, last_line);
    for (char *point = text.bytes; (point = strchr(point, '.'));)
        *point = ',';
    write_bytes(folder, "table.csv", text.bytes, text.size);
    buffer_free(&text);
    DataOptions options = {.split = {.validation = 0.2, .seed = 1}, .head = head, .notifier = &(Notifier){0}};
    bool ok = data_load(folder, &options, data, error);
    if (!ok && strstr(error->message, "without libcsv"))
        skip();
    return ok;
}

static double offset_quarters(int row, Random *random) {
    (void)random;
    return 1.7e9 + row / 4.0;
}

static double prices(int row, Random *random) {
    (void)row;
    return 500 * floor(100 + 900 * random_uniform(random) * random_uniform(random));
}

static double rings(int row, Random *random) {
    (void)row;
    return floor(8 * (random_uniform(random) + random_uniform(random) + random_uniform(random)));
}

static double forty_classes(int row, Random *random) {
    (void)random;
    return row % 40;
}

static double long_tail(int row, Random *random) {
    (void)row;
    return floor(pow(40, random_uniform(random)));
}

static double half_stars(int row, Random *random) {
    (void)random;
    return row % 9 / 2.0;
}

TEST(only_plain_measurements_make_a_regression_unasked) {
    LabelRule *const rules[] = {offset_quarters, prices, rings, forty_classes, long_tail, half_stars};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        Dataset data;
        Error error;
        assert_ok(load(*state, rules[i], "", HEAD_COUNT, &data, &error));
        assert_int_equal(data.task.head == HEAD_REGRESSION, i < 3);
        dataset_free(&data);
    }
}

TEST(targets_are_standardized_on_the_training_split_and_spread_over_all) {
    Dataset data;
    Error error;
    assert_ok(load(*state, offset_quarters, "3;-\n", HEAD_REGRESSION, &data, &error));
    assert_true(data.count == ROWS && task_outputs(&data.task) == 1);
    assert_string_equal(data.task.names, "strength");
    for (int row = 0; row < ROWS; row++)
        assert_true(fabs(task_value(&data.task, 0, data.targets[row]) - offset_quarters(row, NULL)) < 1e-4);
    for (int split = 0; split < SPLIT_COUNT; split++) {
        double sum = 0, squares = 0, count = (double)data.splits[split].count, slack = split ? 0.05 : 1e-6;
        for (size_t i = 0; i < data.splits[split].count; i++) {
            sum += data.targets[data.splits[split].rows[i]];
            squares += pow(data.targets[data.splits[split].rows[i]], 2);
        }
        assert_true(fabs(sum / count) < slack && fabs(squares / count - 1) < slack);
    }
    dataset_free(&data);
}

TEST(a_label_that_is_no_number_is_named) {
    Dataset data;
    Error error;
    assert_refused(load(*state, offset_quarters, "3;broken\n", HEAD_COUNT, &data, &error),
                   "table.csv: line 1002: the label \"broken\" is no number");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(only_plain_measurements_make_a_regression_unasked),
        test_in_folder(targets_are_standardized_on_the_training_split_and_spread_over_all),
        test_in_folder(a_label_that_is_no_number_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
