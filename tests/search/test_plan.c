/* Drives the plan through simulated runs. */
#include "run/cost.h"
#include "search/plan.h"
#include "tests/search/histories.h"

enum { MOST_WORKERS = 1024, TRAIN = 45000, TRIAL_EXAMPLES = 3000, SMALLER = 2, BASELINES = 5 };
#define LOADING_SECONDS 2.0

typedef enum { PICTURES_ON_CORES, TABLE_ON_CORES, ONE_ON_EACH_GPU, FOUR_ON_EACH_GPU, KINDS } Kind;

typedef struct {
    Kind kind;
    int workers;
    double seconds;
    double epoch_seconds; /* of the slowest network on one worker, as its trial suggests */
    double slowness;      /* how much longer than that a final training really takes */
    double accuracy;
} Scenario;

typedef struct {
    double from, to, workers;
} Stretch;

typedef struct {
    Plan plan; /* when the search ended */
    double searched_until, ended, busy_share;
    double epochs; /* that the first finalist got */
} Outcome;

static Settings settings;

static int start(void **state) {
    (void)state;
    settings = SETTINGS("final.epochs=auto", "final.candidates=auto", "final.group=auto", "final.models=3",
                        "data.limit=3000", "data.validation_limit=300", "search.baselines=[\"knn\"]",
                        "space.seeds=[[{\"type\": \"global_avg_pool\"}]]");
    return 0;
}

static int end(void **state) {
    (void)state;
    settings_free(&settings);
    return 0;
}

static Situation situation_for(Scenario scenario, const History *history) {
    Situation situation = {.settings = &settings,
                           .history = history,
                           .input = {.channels = 3, .flat = scenario.kind == TABLE_ON_CORES},
                           .examples = {[SPLIT_TRAIN] = TRAIN, [SPLIT_VALIDATION] = 4500, [SPLIT_TEST] = 1000},
                           .now = LOADING_SECONDS,
                           .workers = scenario.workers,
                           .threads = 1};
    settings.search.seconds = scenario.seconds;
    if (scenario.kind == ONE_ON_EACH_GPU || scenario.kind == FOUR_ON_EACH_GPU) {
        situation.devices = scenario.kind == ONE_ON_EACH_GPU ? scenario.workers : (scenario.workers + 3) / 4;
    } else {
        situation.devices = situation_core_blocks(scenario.workers, situation.input);
        situation.threads = floor((double)scenario.workers / situation.devices);
    }
    return situation;
}

/* No worker waits in a search, so a trial for each round of them will do. The third is the best, and the slowest. */
static Plan search(Scenario scenario, Situation *situation, History *history) {
    history->safe_trial = 1;
    Plan plan = plan_make(situation);
    for (int trial = 1; trial <= 8; trial++) {
        double seconds = scenario.epoch_seconds * TRIAL_EXAMPLES / TRAIN * (trial == 3 ? 1 : 0.8);
        if (trial > 3 && situation->now + seconds > plan.search_end)
            break;
        situation->now += scenario.workers < 3 || trial > 2 ? seconds : 0;
        happen(history, "trial", trial, trial == 3 ? 0.1 : 0.5,
               path_format("{'seconds': %.9f, 'parameters': 70000, 'accuracy': %f}", seconds, scenario.accuracy).text);
        plan = plan_make(situation);
    }
    situation->now = fmax(situation->now, plan.search_end);
    return plan_make(situation);
}

static double *first_free(double *free_at, int workers) {
    double *first = free_at;
    for (double *at = free_at; at < free_at + workers; at++)
        first = *at < *first ? at : first;
    return first;
}

static double busy_share(const Stretch *stretches, size_t count, int workers, double ended) {
    enum { SAMPLES = 200 };
    double sum = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double now = (sample + 0.5) / SAMPLES * ended, busy = 0;
        for (size_t i = 0; i < count; i++)
            busy += stretches[i].from <= now && now < stretches[i].to ? stretches[i].workers : 0;
        sum += fmin(busy / workers, 1);
    }
    return sum / SAMPLES;
}

/* Each job goes to the first worker that is free. A training fits itself to its deadline, as nn/pace.h has it. */
static Outcome simulate(Scenario scenario) {
    static Stretch stretches[1 + SMALLER + BASELINES + MOST_WORKERS];
    static double free_at[MOST_WORKERS];
    History history = {0};
    Situation situation = situation_for(scenario, &history);
    Plan plan = search(scenario, &situation, &history);
    Outcome outcome = {.plan = plan, .searched_until = situation.now};
    size_t count = 0;
    stretches[count++] = (Stretch){LOADING_SECONDS, situation.now, scenario.workers};
    for (int i = 0; i < scenario.workers; i++)
        free_at[i] = situation.now;
    for (int i = 0; i < SMALLER + BASELINES; i++) {
        double *at = first_free(free_at, scenario.workers), from = *at;
        *at += i < SMALLER ? plan_seconds_each(&situation, plan.smaller_seconds, SMALLER)
                           : plan.baseline_seconds * fmin((double)scenario.workers / BASELINES, 1) / (1 + i % 2);
        stretches[count++] = (Stretch){from, *at, 1};
    }
    const Trial *leader = history_trial(&history, history.leader);
    for (size_t i = 0; i < (size_t)plan.finalists; i++) {
        Allotment allotment = plan_allotment(&situation, &plan, i, (size_t)plan.finalists);
        Training training = plan_final(&situation, leader, plan.final_seconds, allotment).training;
        double epoch = scenario.slowness * scenario.epoch_seconds / cost_speed_up(situation.threads, allotment.members);
        double *at = first_free(free_at, scenario.workers), from = *at;
        *at = fmin(from + (double)training.epochs * epoch, situation.now + allotment.within_seconds);
        double taken = scenario.kind == FOUR_ON_EACH_GPU ? (double)scenario.workers / situation.devices
                                                         : fmin(situation.threads, MOST_TRAINING_THREADS);
        stretches[count++] = (Stretch){from, *at, allotment.members * taken};
        outcome.epochs = i ? outcome.epochs : (*at - from) / epoch;
    }
    for (size_t i = 0; i < count; i++)
        outcome.ended = fmax(outcome.ended, stretches[i].to);
    outcome.ended += 0.2 + scenario.slowness * scenario.epoch_seconds / TRAIN * 1000 / 3;
    outcome.busy_share = busy_share(stretches, count, scenario.workers, outcome.ended);
    history_free(&history);
    return outcome;
}

static const double epoch_lengths[] = {0.02, 0.3, 2, 6, 20, 100};
static const int worker_counts[] = {1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 24, 40, 64, 100, 256, MOST_WORKERS};

/* Sets the kind, the epoch and the accuracy to each of their pairings in turn. False past the last. */
static bool pick_case(Scenario *scenario, size_t at) {
    scenario->accuracy = at % 2 ? 0.99 : 0.7;
    scenario->kind = (Kind)(at / 2 % KINDS);
    scenario->epoch_seconds = epoch_lengths[at / 2 / KINDS % COUNT_OF(epoch_lengths)];
    return at / 2 / KINDS < COUNT_OF(epoch_lengths);
}

static void check(bool holds, Scenario s, const char *what, double value) {
    if (!holds)
        fail_msg("%s is %g for kind %d, %d workers, %g s, epochs of %g s, slowness %g and accuracy %g", what, value,
                 s.kind, s.workers, s.seconds, s.epoch_seconds, s.slowness, s.accuracy);
}

TEST(a_run_ends_on_time_and_keeps_its_workers_busy_however_wrong_the_speed_is) {
    const double slownesses[] = {0.4, 1, 2.5};
    Scenario scenario = {.seconds = 600};
    for (size_t at = 0; pick_case(&scenario, at); at++)
        for (size_t i = 0; i < COUNT_OF(worker_counts) * COUNT_OF(slownesses); i++) {
            scenario.workers = worker_counts[i / COUNT_OF(slownesses)];
            scenario.slowness = slownesses[i % COUNT_OF(slownesses)];
            Outcome outcome = simulate(scenario);
            check(fabs(outcome.ended / scenario.seconds - 1) <= 0.02, scenario, "the end", outcome.ended);
            /* Cores past the last whole block add little to a finalist, and do not count as busy. */
            int blocks = scenario.kind == PICTURES_ON_CORES ? scenario.workers / MOST_TRAINING_THREADS : 0;
            double usable = blocks ? (double)blocks * MOST_TRAINING_THREADS / scenario.workers : 1;
            check(outcome.busy_share >= 0.95 * usable, scenario, "the busy share", outcome.busy_share);
        }
}

/* Returns the epochs that were planned. The winner gets those, and more where others end early. */
static double check_no_less(Scenario scenario, double before) {
    Outcome outcome = simulate(scenario);
    double planned = outcome.plan.final_epochs;
    check(planned >= 0.999 * before, scenario, "the share of the epochs before", planned / before);
    check(outcome.epochs >= 0.95 * planned, scenario, "the share of the planned epochs", outcome.epochs / planned);
    return planned;
}

TEST(more_workers_never_lower_the_training_of_the_winner) {
    Scenario scenario = {.seconds = 600, .slowness = 1};
    for (size_t at = 0; pick_case(&scenario, at); at++) {
        double epochs = 0;
        for (scenario.workers = 1; scenario.workers <= MOST_WORKERS;
             scenario.workers += scenario.workers < 32 ? 1 : scenario.workers)
            epochs = check_no_less(scenario, epochs);
    }
}

TEST(more_time_never_lowers_the_training_of_the_winner) {
    Scenario scenario = {.slowness = 1};
    for (size_t at = 0; pick_case(&scenario, at); at++)
        for (scenario.workers = 1; scenario.workers <= 64; scenario.workers *= scenario.workers < 4 ? 2 : 4) {
            double epochs = 0;
            for (int step = 0; step < 40; step++) {
                scenario.seconds = fmax(60, 5 * scenario.epoch_seconds) * pow(1.15, step);
                epochs = check_no_less(scenario, epochs);
            }
        }
}

TEST(a_slightly_slower_network_changes_the_search_slightly) {
    Scenario scenario = {.workers = 2, .seconds = 1000, .epoch_seconds = 0.01, .slowness = 1, .accuracy = 0.7};
    double before = simulate(scenario).searched_until, first = before;
    for (int step = 0; step < 470; step++) {
        scenario.epoch_seconds *= 1.02;
        double until = simulate(scenario).searched_until;
        check(fabs(until - before) <= 0.03 * scenario.seconds, scenario, "the change", until - before);
        before = until;
    }
    assert_true(first > scenario.seconds / 2 && before < scenario.seconds / 8);
}

TEST(gpus_go_to_one_finalist_while_it_needs_them_and_else_to_several) {
    Scenario scenario = {.kind = ONE_ON_EACH_GPU, .workers = 8, .seconds = 1000, .epoch_seconds = 15, .slowness = 1};
    Outcome slow = simulate(scenario);
    assert_true(slow.epochs >= 200 && slow.plan.members > 1 && slow.ended <= scenario.seconds);
    scenario.epoch_seconds = 1;
    assert_int_equal(simulate(scenario).plan.finalists, 8);
}

TEST(time_is_kept_for_the_slower_of_the_leader_and_the_safe_design_and_the_search_waits_for_that) {
    History history = {.safe_trial = 1};
    Situation situation = situation_for((Scenario){.workers = 1, .seconds = 1000}, &history);
    assert_near(plan_make(&situation).search_end, 1000, 0);
    happen(&history, "trial", 2, 0.2, "{'seconds': 9}");
    double waiting = plan_make(&situation).search_end;
    history.safe_trial = 0;
    assert_true(plan_make(&situation).search_end < waiting);
    happen(&history, "trial", 3, 0.1, "{'seconds': 0.001}");
    double quick = plan_make(&situation).search_end;
    happen(&history, "trial", 1, 0.3, "{'seconds': 9}");
    assert_near(plan_make(&situation).search_end, quick, 0);
    history.safe_trial = 1;
    assert_true(plan_make(&situation).search_end < quick / 2);
    history_free(&history);
}

TEST(a_leader_with_nothing_to_train_leaves_the_time_to_the_search) {
    double ends[2];
    settings.training.epochs = 7;
    for (int shortened = 0; shortened < 2; shortened++) {
        History history = {0};
        Situation situation = situation_for((Scenario){.workers = 1, .seconds = 100}, &history);
        happen(&history, "trial", 1, 0.1, shortened ? "{'seconds': 0.1, 'shortened': true}" : "{'seconds': 0.1}");
        ends[shortened] = plan_make(&situation).search_end;
        history_free(&history);
    }
    require(ends[0] > 50 && ends[1] < 50, "the search ends at %g, and for a shortened trial at %g", ends[0], ends[1]);
}

TEST(a_late_run_still_trains_a_model_and_a_wide_table_keeps_time_to_store_it) {
    History history = {0};
    Situation situation = situation_for((Scenario){.workers = 1, .seconds = 100}, &history);
    happen(&history, "trial", 1, 0.1, "{}");
    double narrow = plan_make(&situation).final_seconds;
    situation.input.channels = 50000;
    double wide = plan_make(&situation).final_seconds;
    happen(&history, "trial", 2, 0.05, "{'parameters': 20000000}");
    assert_true(wide < narrow - 1 && plan_make(&situation).final_seconds < wide - 1);
    situation.now = 130;
    Plan late = plan_make(&situation);
    assert_true(late.final_seconds > 1 && late.spare_seconds < 0);
    history_free(&history);
}

TEST(without_a_time_limit_no_training_has_a_deadline_and_the_trials_tell_what_is_left) {
    History history = {0};
    Situation situation = situation_for((Scenario){.workers = 1, .seconds = UNSET}, &history);
    settings.search.trials = 4;
    happen(&history, "trial", 1, 0.1, "{}");
    Plan plan = plan_make(&situation);
    Training training =
        plan_final(&situation, history_trial(&history, 1), plan.final_seconds, (Allotment){.members = 1}).training;
    assert_true(isinf(plan.search_end) && training.seconds == UNSET && training.epochs > 1);
    assert_near(situation_seconds_left(&situation, 1), 3 * situation.now, 1e-9);
    settings.search.seconds = situation.now + 1;
    assert_near(situation_seconds_left(&situation, 1), 1, 1e-9);
    history_free(&history);
}

#define test_of_plan(name) cmocka_unit_test_setup_teardown(name, start, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        test_of_plan(a_run_ends_on_time_and_keeps_its_workers_busy_however_wrong_the_speed_is),
        test_of_plan(more_workers_never_lower_the_training_of_the_winner),
        test_of_plan(more_time_never_lowers_the_training_of_the_winner),
        test_of_plan(a_slightly_slower_network_changes_the_search_slightly),
        test_of_plan(gpus_go_to_one_finalist_while_it_needs_them_and_else_to_several),
        test_of_plan(time_is_kept_for_the_slower_of_the_leader_and_the_safe_design_and_the_search_waits_for_that),
        test_of_plan(a_leader_with_nothing_to_train_leaves_the_time_to_the_search),
        test_of_plan(a_late_run_still_trains_a_model_and_a_wide_table_keeps_time_to_store_it),
        test_of_plan(without_a_time_limit_no_training_has_a_deadline_and_the_trials_tell_what_is_left)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
