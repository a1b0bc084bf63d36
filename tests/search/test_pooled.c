/* A search whose trials pool their folds: who leads, who wins, and what the winner's training gets. */
#include "search/finalists.h"
#include "tests/search/histories.h"

enum { TRAIN = 320, STEPS = 400, FOLDS = 4 };

typedef struct {
    Settings settings;
    History history;
    Finalists finalists;
} Run;

static int start(void **state) {
    Run *run = *state = zeroed(1, sizeof *run);
    run->settings = SETTINGS("training.keep=last", "training.steps=400", "final.refit=true", "final.steps=auto",
                             "final.members=auto", "data.folds=4", "search.time=60", "search.baselines=[]");
    run->history.safe_trial = 1;
    return 0;
}

static int end(void **state) {
    Run *run = *state;
    history_free(&run->history);
    settings_free(&run->settings);
    free(run);
    return 0;
}

/* A step takes half a millisecond. */
static void train(Run *run, int trial, int rung, double cost, int most_members) {
    int steps = STEPS * (int)pow(3, rung);
    happen(
        &run->history, rung ? "promotion" : "trial", trial, cost,
        path_format("{'rung': %d, 'steps': %d, 'seconds': %f, 'most_members': %d, 'parameters': 20000, 'epochs': %d}",
                    rung, steps, 5e-4 * steps * FOLDS, most_members, steps / 10)
            .text);
}

static FinalRequest first_finalist(Run *run, double now) {
    Finalists *finalists = &run->finalists;
    finalists->situation = (Situation){.settings = &run->settings,
                                       .history = &run->history,
                                       .examples = {TRAIN, TRAIN / 4, 100},
                                       .now = now,
                                       .workers = 1,
                                       .devices = 1,
                                       .threads = 1};
    finalists->plan = plan_make(&finalists->situation);
    size_t count;
    const Trial **ranking = finalists_rank(finalists, &count);
    FinalRequest request = plan_final(&finalists->situation, ranking[0], finalists->plan.final_seconds,
                                      plan_allotment(&finalists->situation, &finalists->plan, 0, 1));
    free(ranking);
    return request;
}

TEST(the_default_is_given_up_only_on_evidence) {
    Run *run = *state;
    train(run, 1, 0, 0.60, 7);
    train(run, 2, 0, 0.58, 7);
    assert_true(run->history.leader == 2 && first_finalist(run, 40).trial == 1);
    train(run, 3, 0, 0.45, 7);
    assert_int_equal(first_finalist(run, 40).trial, 3);
}

TEST(of_two_equals_the_one_with_room_for_more_members_wins) {
    Run *run = *state;
    train(run, 1, 0, 0.9, 7);
    train(run, 2, 0, 0.5, 1);
    train(run, 3, 0, 0.5, 5);
    FinalRequest request = first_finalist(run, 40);
    assert_true(request.trial == 3 && request.members == 5 && !request.training.folds && request.training.refit);
}

TEST(the_rungs_settle_the_length) {
    Run *run = *state;
    train(run, 1, 0, 0.6, 1);
    int64_t unknown = first_finalist(run, 10).training.steps;
    train(run, 1, 1, 0.4, 1);
    assert_true(first_finalist(run, 10).training.steps > 3 * unknown);
    train(run, 1, 2, 0.5, 1);
    assert_in_range(first_finalist(run, 10).training.steps, 3 * STEPS, 6 * STEPS);
    assert_true(trial_longest(history_trial(&run->history, 1))->cost == 0.4);
}

TEST(the_final_training_fits_the_time_and_never_shrinks_with_more) {
    Run *run = *state;
    double before = 0;
    train(run, 1, 0, 0.6, 7);
    for (int doubling = 0; doubling < 12; doubling++) {
        run->settings.search.seconds = 4 << doubling;
        first_finalist(run, 1);
        double ended = run->finalists.plan.search_end;
        FinalRequest request = first_finalist(run, ended);
        double seconds = 5e-4 * request.members * (double)request.training.steps;
        assert_true(ended > 0.3 * run->settings.search.seconds && ended + seconds <= run->settings.search.seconds);
        assert_true(seconds >= before && request.members <= 7);
        before = seconds;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_default_is_given_up_only_on_evidence, start, end),
        cmocka_unit_test_setup_teardown(of_two_equals_the_one_with_room_for_more_members_wins, start, end),
        cmocka_unit_test_setup_teardown(the_rungs_settle_the_length, start, end),
        cmocka_unit_test_setup_teardown(the_final_training_fits_the_time_and_never_shrinks_with_more, start, end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
