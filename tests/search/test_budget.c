/* In these runs an epoch of a trial and of a finalist are the same work, so the seconds can be read off. */
#include "search/budget.h"
#include "tests/search/histories.h"

/* What a run keeps for its end where there is no test split. */
#define CLOSING 0.3

static Budget budget_for(const Settings *settings, const History *history) {
    return (Budget){.settings = settings,
                    .history = history,
                    .examples = {[SPLIT_TRAIN] = 900, [SPLIT_VALIDATION] = 300},
                    .workers = 2,
                    .seating.finalists = 1,
                    .speed_macs = 1e10,
                    .final_speed_up = 1};
}

TEST(time_is_kept_for_the_network_that_will_be_the_finalist) {
    Settings settings = SETTINGS("search.time=1000", "final.epochs=10");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    assert_near(budget_search_end(&budget), 1000, 0);
    happen(&history, "trial", 1, 0.1, "{}");
    happen(&history, "trial", 2, 0.2, "{'seconds': 20}");
    assert_near(budget_search_end(&budget), 1000 - 10 * 1 - CLOSING, 1e-9);
    /* Its cost is higher still, but it has climbed. */
    happen(&history, "promotion", 2, 0.3, "{'rung': 1, 'epochs': 3, 'seconds': 45}");
    assert_near(budget_search_end(&budget), 1000 - 10 * 15 - CLOSING, 1e-9);
    budget.seating.finalists = 3;
    budget.final_speed_up = 1.5;
    assert_near(budget_search_end(&budget), 1000 - 2 * 10 * 10 - CLOSING, 1e-9);
    history_free(&history);
    settings_free(&settings);
}

TEST(the_search_keeps_a_quarter_and_a_late_finalist_gets_some_time) {
    Settings settings = SETTINGS("search.time=100", "final.epochs=10");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    happen(&history, "trial", 1, 0.1, "{'seconds': 50}");
    assert_near(budget_search_end(&budget), 25, 0);
    assert_near(budget_final_grant(&budget, 40), 60 - CLOSING, 1e-9);
    assert_near(budget_final_grant(&budget, 130), 8, 1e-9);
    assert_near(budget_spare_seconds(&budget, 80), 20 - 8 - CLOSING, 1e-9);
    assert_true(budget_spare_seconds(&budget, 95) < 0);
    history_free(&history);
    settings_free(&settings);
}

TEST(a_wide_table_and_a_large_model_keep_more_time_for_the_end) {
    Settings settings = SETTINGS("search.time=100", "final.epochs=10");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    happen(&history, "trial", 1, 0.1, "{'seconds': 50}");
    double narrow = budget_final_grant(&budget, 40);
    budget.channels = 50000;
    double wide = budget_final_grant(&budget, 40);
    happen(&history, "trial", 2, 0.05, "{'seconds': 50, 'parameters': 20000000}");
    assert_true(wide < narrow - 1 && budget_final_grant(&budget, 40) < wide - 1);
    history_free(&history);
    settings_free(&settings);
}

TEST(automatic_epochs_fill_the_time_that_is_granted) {
    Settings timed = SETTINGS("search.time=100", "final.epochs=auto"), counted = SETTINGS("final.epochs=auto");
    History history = {0};
    happen(&history, "trial", 1, 0.1, "{'seconds': 2}");
    Budget budget = budget_for(&timed, &history);
    Training training = budget_final_training(&budget, history_trial(&history, 1), 40);
    assert_true(training.seconds == 40 && training.epochs >= 20);
    budget.settings = &counted;
    assert_true(isinf(budget_search_end(&budget)) && budget_final_grant(&budget, 5) == UNSET);
    assert_int_equal(budget_final_training(&budget, history_trial(&history, 1), UNSET).epochs, 30);
    history_free(&history);
    settings_free(&timed);
    settings_free(&counted);
}

TEST(the_time_left_follows_the_nearer_limit) {
    Settings settings = SETTINGS("search.time=100", "search.trials=4");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    assert_near(budget_seconds_left(&budget, 10, 0), 90, 0);
    happen(&history, "trial", 1, 0.1, "{}");
    assert_near(budget_seconds_left(&budget, 10, 1), 30, 1e-9);
    assert_near(budget_seconds_left(&budget, 40, 1), 60, 1e-9);
    assert_int_equal(budget_most_trials(&settings), 4);
    history_free(&history);
    settings_free(&settings);
}

TEST(more_time_allows_larger_networks_and_a_table_needs_a_ceiling_only_without_a_limit) {
    Settings minute = SETTINGS("search.time=60"), hour = SETTINGS("search.time=3600");
    Shape picture = {.height = 32, .width = 32, .channels = 3},
          row = {.height = 1, .width = 1, .channels = 9, .flat = true};
    Budget brief = budget_for(&minute, &(History){0}), ample = budget_for(&hour, &(History){0});
    assert_true(budget_most_macs(&brief, picture) < budget_most_macs(&ample, picture));
    assert_true(isfinite(budget_most_macs(&ample, picture)) && isinf(budget_most_macs(&brief, row)));
    minute.limits.parameters = UNSET;
    assert_near(budget_most_macs(&brief, row), budget_most_macs(&brief, picture), 0);
    settings_free(&minute);
    settings_free(&hour);
}

TEST(baselines_and_smaller_models_come_out_of_the_search_and_of_the_finalist) {
    Settings settings = SETTINGS("search.time=100", "final.epochs=10", "final.models=3", "search.baselines=[\"knn\"]");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    happen(&history, "trial", 1, 0.1, "{'seconds': 50}");
    assert_near(budget_baseline_seconds(&budget, 0) + budget_smaller_seconds(&budget), 4 + 7, 1e-9);
    assert_near(budget_search_end(&budget), 18, 1e-9);
    budget.seating.seats = 4;
    assert_near(budget_search_end(&budget), 25, 1e-9);
    happen(&history, "trial", 2, 0.05, "{'seconds': 50, 'accuracy': 0.97, 'parameters': 800}");
    assert_near(budget_smaller_seconds(&budget), 7, 1e-9);
    happen(&history, "trial", 3, 0.04, "{'seconds': 50, 'accuracy': 0.97, 'parameters': 1000}");
    assert_near(budget_smaller_seconds(&budget), 20, 1e-9);
    history_free(&history);
    settings_free(&settings);
}

TEST(the_search_waits_for_the_safe_design) {
    Settings settings =
        SETTINGS("search.time=100", "final.epochs=10", "space.seeds=[[{\"type\": \"global_avg_pool\"}]]");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    happen(&history, "trial", 2, 0.1, "{'seconds': 50}");
    assert_near(budget_search_end(&budget), 60, 1e-9);
    happen(&history, "trial", 1, 0.2, "{}");
    assert_near(budget_search_end(&budget), 25, 1e-9);
    history_free(&history);
    settings_free(&settings);
}

TEST(time_is_kept_for_the_slower_of_the_leader_and_the_safe_design) {
    Settings settings =
        SETTINGS("search.time=1000", "final.epochs=10", "space.seeds=[[{\"type\": \"global_avg_pool\"}]]");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    happen(&history, "trial", 1, 0.3, "{'seconds': 20}");
    happen(&history, "trial", 2, 0.2, "{'seconds': 5}");
    assert_near(budget_search_end(&budget), 1000 - 10 * 20 - CLOSING, 1e-9);
    happen(&history, "trial", 3, 0.1, "{'seconds': 30}");
    assert_near(budget_search_end(&budget), 1000 - 10 * 30 - CLOSING, 1e-9);
    history_free(&history);
    settings_free(&settings);
}

TEST(a_quick_leader_trains_long_and_a_slow_one_cuts_the_search_short) {
    Settings settings =
        SETTINGS("search.time=1000", "final.epochs=auto", "space.seeds=[[{\"type\": \"global_avg_pool\"}]]");
    const struct {
        const char *epoch;
        double search_end;
    } cases[] = {{"{'seconds': 0.1}", 800}, {"{'seconds': 1}", 600}, {"{'seconds': 30}", 250}, {"{'seconds': 40}", 50}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        History history = {0};
        Budget budget = budget_for(&settings, &history);
        happen(&history, "trial", 1, 0.1, cases[i].epoch);
        assert_near(budget_search_end(&budget), cases[i].search_end, 1e-9);
        history_free(&history);
    }
    settings_free(&settings);
}

TEST(a_slow_safe_design_hurries_the_search_whoever_leads_but_the_seeds_get_their_turn) {
    Settings settings = SETTINGS("search.time=1000", "final.epochs=auto", "final.models=2",
                                 "space.seeds=[[{\"type\": \"global_avg_pool\"}]]");
    History history = {0};
    Budget budget = budget_for(&settings, &history);
    happen(&history, "trial", 1, 0.2, "{'seconds': 40}");
    happen(&history, "trial", 2, 0.1, "{}");
    assert_near(budget_search_end(&budget), 100, 1e-9);
    happen(&history, "trial", 3, 0.3, "{}");
    assert_near(budget_search_end(&budget), 50, 1e-9);
    history_free(&history);
    settings_free(&settings);
}

TEST(seats_go_to_groups_as_far_as_the_time_needs_them_and_then_to_finalists) {
    Settings settings = SETTINGS("search.time=1000", "final.candidates=auto");
    const struct {
        int64_t seats;
        Demand demand;
        int finalists, members;
    } cases[] = {{8, {.epoch_steps = 700, .epoch_seconds = 3, .seconds = 600}, 8, 1},
                 {8, {.epoch_steps = 700, .epoch_seconds = 7, .seconds = 1400}, 4, 2},
                 {64, {.epoch_steps = 700, .epoch_seconds = 100, .seconds = 20000}, 8, 8},
                 {64, {.epoch_steps = 700, .epoch_seconds = 3, .seconds = 600}, 16, 4},
                 {8, {.epoch_steps = 40, .epoch_seconds = 100, .seconds = 20000}, 4, 2},
                 {8, {.flat = true, .epoch_steps = 700, .epoch_seconds = 100, .seconds = 20000}, 8, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Seating seating = seating_plan(&settings, cases[i].seats, cases[i].demand);
        assert_int_equal(seating.finalists, cases[i].finalists);
        assert_int_equal(seating_allotment(seating, seating.finalists).members, cases[i].members);
    }
    settings_free(&settings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_is_kept_for_the_network_that_will_be_the_finalist),
        cmocka_unit_test(the_search_keeps_a_quarter_and_a_late_finalist_gets_some_time),
        cmocka_unit_test(a_wide_table_and_a_large_model_keep_more_time_for_the_end),
        cmocka_unit_test(automatic_epochs_fill_the_time_that_is_granted),
        cmocka_unit_test(baselines_and_smaller_models_come_out_of_the_search_and_of_the_finalist),
        cmocka_unit_test(seats_go_to_groups_as_far_as_the_time_needs_them_and_then_to_finalists),
        cmocka_unit_test(time_is_kept_for_the_slower_of_the_leader_and_the_safe_design),
        cmocka_unit_test(a_quick_leader_trains_long_and_a_slow_one_cuts_the_search_short),
        cmocka_unit_test(a_slow_safe_design_hurries_the_search_whoever_leads_but_the_seeds_get_their_turn),
        cmocka_unit_test(the_search_waits_for_the_safe_design),
        cmocka_unit_test(the_time_left_follows_the_nearer_limit),
        cmocka_unit_test(more_time_allows_larger_networks_and_a_table_needs_a_ceiling_only_without_a_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
