#include "search/finalists.h"
#include "tests/search/histories.h"

typedef struct {
    Settings settings;
    History history;
    Finalists finalists;
    int64_t damaged_model, trial_under_way;
} Run;

static bool has_model(const void *run, const Final *final) {
    return final->model != ((const Run *)run)->damaged_model;
}

static bool is_under_way(const void *run, const Trial *trial) {
    return trial->number == ((const Run *)run)->trial_under_way;
}

/* Trial 1 is quick, trial 2 slow and better, and trial 3 has failed. */
static int start(void **state) {
    Run *run = *state = zeroed(1, sizeof *run);
    run->settings = SETTINGS("search.time=100", "final.epochs=10", "space.seeds=[[{\"type\": \"global_avg_pool\"}]]");
    run->finalists = (Finalists){.situation = {.settings = &run->settings,
                                               .history = &run->history,
                                               .examples[SPLIT_TRAIN] = 1000,
                                               .workers = 1},
                                 .plan = {.finalists = 1, .members = 1},
                                 .has_model = has_model,
                                 .is_under_way = is_under_way,
                                 .context = run};
    happen(&run->history, "trial", 1, 0.5, "{}");
    happen(&run->history, "trial", 2, 0.4, "{'seconds': 10}");
    happen(&run->history, "trial", 3, 0.1, "{'status': 'diverged'}");
    return 0;
}

static int end(void **state) {
    Run *run = *state;
    history_free(&run->history);
    settings_free(&run->settings);
    free(run);
    return 0;
}

/* The trials' numbers as the digits of one. */
static int64_t ranked(Run *run, double grant) {
    run->finalists.plan.final_seconds = grant;
    size_t count;
    int64_t digits = 0;
    const Trial **ranking = finalists_rank(&run->finalists, &count);
    for (size_t i = 0; i < count; i++)
        digits = 10 * digits + ranking[i]->number;
    free(ranking);
    return digits;
}

static bool is_settled(Run *run, double grant) {
    run->finalists.plan.final_seconds = grant;
    return finalists_are_settled(&run->finalists);
}

TEST(the_leader_goes_first_unless_it_is_too_slow_to_begin) {
    Run *run = *state;
    assert_int_equal(ranked(run, UNSET), 21);
    assert_int_equal(ranked(run, 20), 21);
    assert_int_equal(ranked(run, 19), 12);
    run->trial_under_way = 2;
    assert_int_equal(ranked(run, 19), 21);
    happen(&run->history, "promotion", 1, 0.45, "{'rung': 1}");
    assert_int_equal(ranked(run, UNSET), 12);
    assert_int_equal(run->history.leader, 1);
}

TEST(the_lowest_cost_with_a_sound_model_wins) {
    Run *run = *state;
    assert_null(finalists_winner(&run->finalists));
    happen(&run->history, "final", 2, 0.3, "{'model': 'finalists/1.safetensors'}");
    happen(&run->history, "final", 1, 0.3, "{'model': 'finalists/2.safetensors'}");
    happen(&run->history, "final", 2, 0.1, "{'status': 'crashed'}");
    assert_int_equal(finalists_winner(&run->finalists)->trial, 1);
    run->damaged_model = 2;
    assert_int_equal(finalists_winner(&run->finalists)->trial, 2);
    assert_true(finalists_need_training(&run->finalists, &(FinalRequest){.trial = 1, .training.seconds = 5}));
}

TEST(a_shortened_finalist_is_trained_again_only_for_clearly_longer) {
    Run *run = *state;
    const Trial *trial = history_trial(&run->history, 2);
    happen(&run->history, "final", 2, 0.3,
           "{'model': 'finalists/1.safetensors', 'shortened': true, 'granted_seconds': 50}");
    assert_false(
        finalists_need_training(&run->finalists, &(FinalRequest){.trial = trial->number, .training.seconds = 55}));
    assert_true(
        finalists_need_training(&run->finalists, &(FinalRequest){.trial = trial->number, .training.seconds = 70}));
    assert_true(
        finalists_need_training(&run->finalists, &(FinalRequest){.trial = trial->number, .training.seconds = UNSET}));
}

TEST(a_leader_that_comes_by_promotion_reopens_a_finished_run) {
    Run *run = *state;
    happen(&run->history, "final", 2, 0.3, "{'model': 'finalists/1.safetensors', 'seconds': 50}");
    assert_false(is_settled(run, 8));
    happen(&run->history, "test", 2, 0, "{'model': 'finalists/1.safetensors'}");
    assert_true(is_settled(run, 8));
    assert_false(is_settled(run, 80));
    happen(&run->history, "promotion", 1, 0.45, "{'rung': 1}");
    assert_false(is_settled(run, 8));
}

TEST(the_safe_design_gives_way_only_to_one_that_is_shown_better) {
    Run *run = *state;
    run->history.safe_trial = 1;
    run->finalists.situation.examples[SPLIT_VALIDATION] = 25;
    assert_int_equal(ranked(run, UNSET), 12);
    run->finalists.situation.examples[SPLIT_VALIDATION] = 10000;
    /* A lead of a quarter after one epoch speaks for eight epochs, and not for ten. */
    assert_int_equal(ranked(run, UNSET), 12);
    run->settings.final.epochs = 8;
    assert_int_equal(ranked(run, UNSET), 21);
    /* A longer training that the safe design did not get shows nothing. */
    happen(&run->history, "trial", 4, 0.55, "{}");
    happen(&run->history, "promotion", 4, 0.1, "{'rung': 1}");
    assert_int_equal(ranked(run, UNSET), 142);
    run->finalists.plan.finalists = 2;
    assert_int_equal(ranked(run, UNSET), 412);
}

TEST(each_smaller_size_keeps_to_its_range) {
    Run *run = *state;
    run->settings.models = 3;
    happen(&run->history, "trial", 4, 0.1, "{'macs': 1600}");
    happen(&run->history, "trial", 5, 0.2, "{'macs': 90}");
    happen(&run->history, "trial", 6, 0.3, "{'macs': 401}");
    happen(&run->history, "trial", 7, 0.35, "{'macs': 400}");
    size_t count;
    run->finalists.plan.final_seconds = UNSET;
    const Trial **ranking = finalists_rank(&run->finalists, &count), *smaller[MOST_MODEL_SIZES];
    assert_int_equal(finalists_smaller(&run->finalists, ranking, count, smaller), 2);
    assert_true(smaller[0]->number == 7 && smaller[1]->number == 5);
    free(ranking);
}

TEST(the_best_wins_however_near_a_cheaper_one_comes) {
    Run *run = *state;
    run->finalists.situation.examples[SPLIT_VALIDATION] = 100;
    run->settings.models = 3;
    happen(&run->history, "trial", 4, 0.1, "{'macs': 1000}");
    happen(&run->history, "trial", 5, 0.2, "{'macs': 100}");
    happen(&run->history, "trial", 6, 0.3, "{'macs': 10}");
    happen(&run->history, "final", 4, 0.300, "{'model': 'finalists/1.safetensors', 'accuracy': 0.9}");
    happen(&run->history, "final", 5, 0.301, "{'model': 'finalists/2.safetensors', 'accuracy': 0.9}");
    assert_int_equal(finalists_winner(&run->finalists)->trial, 4);
    happen(&run->history, "final", 6, 0.299, "{'model': 'finalists/3.safetensors', 'accuracy': 0.9}");
    assert_int_equal(finalists_winner(&run->finalists)->trial, 6);
}

TEST(of_many_finalists_the_best_are_delivered_and_a_cheap_one_too) {
    Run *run = *state;
    for (int i = 0; i < 100; i++) {
        happen(&run->history, "trial", 4 + i, 0.1, path_format("{'macs': %d}", 1 + i).text);
        happen(&run->history, "final", 4 + i, i ? 1 + 0.01 * i : 9,
               path_format("{'model': 'finalists/%d.safetensors'}", 1 + i).text);
    }
    size_t count;
    const Final **models = finalists_models(&run->finalists, &count);
    assert_in_range(count, 3, 30);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(models[i]->trial, 4 + i);
    free(models);
}

TEST(a_training_is_cut_short_if_it_mattered_and_had_less_than_without_a_clock) {
    Run *run = *state;
    run->settings.final.epochs = AUTOMATIC;
    const char *const fields[] = {"{'model': 'finalists/1.safetensors', 'shortened': true, 'epochs': 29}",
                                  "{'model': 'finalists/2.safetensors', 'shortened': true, 'epochs': 30}",
                                  "{'model': 'finalists/3.safetensors', 'shortened': true, 'epochs': 2}"};
    for (int i = 0; i < 3; i++) {
        happen(&run->history, "trial", 4 + i, 0.1, path_format("{'macs': %d}", 9 - i).text);
        happen(&run->history, "final", 4 + i, i == 1 ? 0.1 : 0.2, fields[i]);
    }
    for (int i = 0; i < 3; i++)
        assert_int_equal(finalists_was_cut_short(&run->finalists, &run->history.finals[i]), i == 0);
}

#define test_of_run(name) cmocka_unit_test_setup_teardown(name, start, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        test_of_run(the_leader_goes_first_unless_it_is_too_slow_to_begin),
        test_of_run(the_safe_design_gives_way_only_to_one_that_is_shown_better),
        test_of_run(each_smaller_size_keeps_to_its_range),
        test_of_run(the_best_wins_however_near_a_cheaper_one_comes),
        test_of_run(a_training_is_cut_short_if_it_mattered_and_had_less_than_without_a_clock),
        test_of_run(of_many_finalists_the_best_are_delivered_and_a_cheap_one_too),
        test_of_run(the_lowest_cost_with_a_sound_model_wins),
        test_of_run(a_shortened_finalist_is_trained_again_only_for_clearly_longer),
        test_of_run(a_leader_that_comes_by_promotion_reopens_a_finished_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
