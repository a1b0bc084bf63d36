#include "tests/support/check.h"

#include <nas/nas.h>

TEST(a_space_decodes_genes) {
    nas_error error;
    nas_space *space = nas_space_open("paper", (const char *[]){"space.layers=2", NULL}, &error);
    assert_ok(space);
    assert_true(nas_space_dimensions(space) == 2 && nas_space_upper(space) == 7);
    char *text = nas_space_decode(space, (double[]){4.5, -1}, &error);
    assert_ok(text);
    json_auto_t *decoded = json_loads(text, 0, NULL);
    assert_int_equal(json_get_integer(decoded, "parameters"), 6 + 3073 * 10);
    free(text);
    assert_refused(nas_space_decode(space, (double[]){1, NAN}, &error), "gene 2 is not a finite number");
    nas_space_close(space);
    assert_refused(nas_space_open(NULL, (const char *[]){"sede=1", NULL}, &error), "did you mean \"seed\"");
    assert_int_equal(error.status, 2);
    assert_null(nas_space_open("nothing", NULL, NULL));
}

TEST(tlbo_minimizes_any_function) {
    nas_error error;
    nas_tlbo *tlbo = nas_tlbo_create(2, -10, 10, 20, 1, &error);
    assert_ok(tlbo);
    double best = INFINITY, x[2];
    uint64_t ticket;
    for (int i = 0; i < 4000; i++) {
        assert_int_equal(nas_tlbo_ask(tlbo, x, &ticket), 1);
        double cost = x[0] < 0 ? NAN : pow(x[0] - 3, 2) + pow(x[1] + 2, 2);
        best = fmin(best, cost);
        assert_int_equal(nas_tlbo_tell(tlbo, ticket, cost), 0);
    }
    assert_near(best, 0, 1e-9);
    assert_int_equal(nas_tlbo_tell(tlbo, ticket, 0), -1);
    nas_tlbo_destroy(tlbo);
    assert_refused(nas_tlbo_create(2, 0, INFINITY, 20, 1, &error), "finite bounds");
}

TEST(the_oracle_answers_each_id_once_and_remembers) {
    nas_error error;
    const char *settings[] = {"space.layers=1", "training.epochs=1", "oracle.backend=cpu", "oracle.workers=2", NULL};
    const double genes[] = {4.5, 0.5, 4.9, 2.1};
    double costs[2][COUNT_OF(genes)] = {{0}};
    for (int start = 0; start < 2; start++) {
        nas_oracle *oracle =
            nas_oracle_open(SOURCE_ROOT "/tests/samples/format-1/data", *state, "paper", settings, &error);
        assert_ok(oracle);
        assert_true(nas_oracle_workers(oracle) == 2 && nas_space_dimensions(nas_oracle_space(oracle)) == 1);
        assert_refused(nas_oracle_submit(oracle, 9, &(double){INFINITY}, &error) == 0, "not a finite number");
        for (uint64_t i = 0; i < COUNT_OF(genes); i++)
            assert_ok(nas_oracle_submit(oracle, UINT64_MAX - i, &genes[i], &error) == 0);
        uint64_t id;
        double cost;
        int cached = 0;
        for (size_t i = 0; i < COUNT_OF(genes); i++) {
            assert_ok(nas_oracle_wait(oracle, -1, &id, &cost, &error) == 1);
            costs[start][UINT64_MAX - id] += cost;
            cached += strstr(nas_oracle_answer(oracle), "\"cached\": true") != NULL;
        }
        assert_int_equal(cached, start ? 3 : 1);
        assert_int_equal(nas_oracle_wait(oracle, -1, &id, &cost, &error), 0);
        nas_oracle_close(oracle);
    }
    assert_true(costs[0][0] == costs[0][2] && costs[0][1] == 1000 && costs[0][3] > 0 && costs[0][3] < 5);
    assert_memory_equal(costs[0], costs[1], sizeof costs[0]);
    assert_refused(nas_oracle_open("/nonexistent", *state, NULL, NULL, &error), "No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_space_decodes_genes),
                                       cmocka_unit_test(tlbo_minimizes_any_function),
                                       test_in_folder(the_oracle_answers_each_id_once_and_remembers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
