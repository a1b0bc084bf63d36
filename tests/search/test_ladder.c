#include "run/rungs.h"
#include "search/ladder.h"
#include "search/window.h"
#include "tests/search/histories.h"

typedef struct {
    Settings settings;
    History history;
    Ladder ladder;
} Climb;

static int start(void **state) {
    Climb *climb = *state = zeroed(1, sizeof *climb);
    climb->settings = SETTINGS("final.epochs=9");
    climb->ladder = ladder_start(&climb->settings, &climb->history.size_bonus, 1000);
    return 0;
}

static int end(void **state) {
    Climb *climb = *state;
    ladder_free(&climb->ladder);
    history_free(&climb->history);
    settings_free(&climb->settings);
    free(climb);
    return 0;
}

static void finish(Climb *climb, int trial, int rung, double cost, const char *fields) {
    Error error;
    happen(&climb->history, rung ? "promotion" : "trial", trial, cost, fields);
    assert_ok(ladder_tell(&climb->ladder, history_trial(&climb->history, trial), rung, &error));
}

/* As ten times the trial, plus the rung; 0 for none. */
static int next_promotion(Climb *climb, double most_seconds) {
    Promotion promotion;
    bool due = ladder_has_promotion(&climb->ladder, most_seconds);
    assert_int_equal(ladder_promote(&climb->ladder, most_seconds, &promotion), due);
    return due ? (int)promotion.trial * 10 + promotion.rung : 0;
}

TEST(the_best_of_every_three_climbs_once_and_not_past_the_top) {
    Climb *climb = *state;
    finish(climb, 1, 0, 0.5, "{}");
    finish(climb, 2, 0, 0.3, "{}");
    assert_int_equal(next_promotion(climb, INFINITY), 0);
    finish(climb, 3, 0, 0.4, "{}");
    assert_int_equal(next_promotion(climb, INFINITY), 21);
    assert_int_equal(next_promotion(climb, INFINITY), 0);
    for (int trial = 4; trial <= 9; trial++)
        finish(climb, trial, 0, 0.9, "{}");
    for (int trial = 1; trial <= 3; trial++)
        finish(climb, trial, 1, 0.1 * trial, "{'rung': 1}");
    assert_int_equal(next_promotion(climb, INFINITY), 12);
    for (int trial = 1; trial <= 3; trial++)
        finish(climb, trial, 2, 0.1, "{'rung': 2}");
    assert_int_equal(next_promotion(climb, INFINITY), 31);
    assert_int_equal(next_promotion(climb, INFINITY), 11);
    assert_int_equal(next_promotion(climb, INFINITY), 0);
}

TEST(only_full_trainings_that_fit_the_time_climb) {
    Climb *climb = *state;
    finish(climb, 1, 0, 0.1, "{'status': 'pruned'}");
    finish(climb, 2, 0, 0.1, "{'shortened': true}");
    finish(climb, 3, 0, 0.1, "{'status': 'crashed'}");
    assert_int_equal(next_promotion(climb, INFINITY), 0);
    finish(climb, 4, 0, 0.8, "{'seconds': 10}");
    assert_int_equal(next_promotion(climb, 29), 0);
    assert_int_equal(next_promotion(climb, 30), 41);
}

TEST(the_bonus_for_size_ends_at_the_largest_seed) {
    Climb *climb = *state;
    climb->history.size_bonus.power = 0.1;
    happen(&climb->history, "search", 0, 0, "{'revision': 3, 'largest_seed': 1000}");
    finish(climb, 1, 0, 2.0, "{'parameters': 100, 'macs': 100}");
    finish(climb, 2, 0, 2.1, "{'parameters': 100, 'macs': 10000}");
    finish(climb, 3, 0, 2.2, "{'parameters': 100, 'macs': 1000000}");
    assert_int_equal(climb->history.leader, 2);
    assert_int_equal(next_promotion(climb, INFINITY), 21);
}

TEST(a_result_that_is_told_again_counts_once) {
    for (int time = 0; time < 3; time++)
        finish(*state, 1, 0, 0.5, "{}");
    assert_int_equal(next_promotion(*state, INFINITY), 0);
}

TEST(pruning_starts_with_the_sixth_result_and_goes_by_halfway_costs) {
    Climb *climb = *state;
    Training training = {0};
    for (int trial = 1; trial <= 6; trial++) {
        assert_false(training.prunes);
        finish(climb, trial, 0, 0.01, path_format("{'curve': [%d, 0.01]}", trial).text);
        ladder_set_pruning(&climb->ladder, &(Trial){0}, &training);
    }
    assert_true(training.prunes);
    assert_near(training.prune_above, 4, 0);
}

TEST(a_rung_takes_more_examples_first_and_then_more_epochs) {
    Settings settings = SETTINGS("data.limit=100", "final.epochs=10");
    const int64_t examples[] = {100, 300, 900, 900, 900}, epochs[] = {1, 1, 1, 3, 9};
    assert_int_equal(rung_count(&settings, 900), COUNT_OF(epochs));
    for (int rung = 0; rung < (int)COUNT_OF(epochs); rung++) {
        Training training = rung_training(&settings, 900, rung);
        assert_true(training.examples == examples[rung] && training.epochs == epochs[rung]);
    }
    settings_free(&settings);
}

TEST(a_window_lets_answers_out_in_the_order_of_asking_when_their_turn_has_come) {
    Error error;
    SearchWindow window = {.width = 2};
    Answer answer;
    for (; window.turn < 2; window.turn++) {
        assert_true(window_is_clear(&window));
        assert_ok(window_expect(&window, (uint64_t)window.turn, &error));
    }
    assert_false(window_hold(&window, (Answer){.ticket = 7}));
    assert_true(window_hold(&window, (Answer){.ticket = 1}));
    assert_false(window_release(&window, &answer) || window_is_clear(&window));
    assert_true(window_hold(&window, (Answer){.ticket = 0}));
    assert_true(window_release(&window, &answer) && answer.ticket == 0);
    assert_true(!window_release(&window, &answer) && window_is_clear(&window));
    window.turn++;
    assert_true(window_release(&window, &answer) && answer.ticket == 1);
    window_free(&window);
}

#define test_climbing(name) cmocka_unit_test_setup_teardown(name, start, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        test_climbing(the_best_of_every_three_climbs_once_and_not_past_the_top),
        test_climbing(only_full_trainings_that_fit_the_time_climb),
        test_climbing(the_bonus_for_size_ends_at_the_largest_seed),
        test_climbing(a_result_that_is_told_again_counts_once),
        test_climbing(pruning_starts_with_the_sixth_result_and_goes_by_halfway_costs),
        cmocka_unit_test(a_rung_takes_more_examples_first_and_then_more_epochs),
        cmocka_unit_test(a_window_lets_answers_out_in_the_order_of_asking_when_their_turn_has_come)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
