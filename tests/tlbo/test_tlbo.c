#include "tests/support/check.h"
#include "tlbo/stages.h"

enum { GENES = 4, STUDENTS = 20 };

static void assert_vectors(const double *got, const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_near(got[i], expected[i], 1e-12);
}

TEST(stages_match_a_worked_example) {
    Problem problem = {.dimensions = 2, .lower = 0, .upper = 7, .population = 3};
    double students[] = {1, 4, 3, 2, 5, 6}, moves[6];
    Score scores[] = {
        {.cost = 0.9, .measured = true}, {.cost = 0.5, .measured = true}, {.cost = 0.1, .measured = false}};
    Classroom classroom = {&problem, students, scores};

    /* The mean is (3, 4). The second student teaches: the third has the lowest cost, but was not measured. */
    teacher_moves(&classroom, (double[]){0.5, 0.25}, 1, moves); /* the shift is (0, -0.5) */
    assert_vectors(moves, (double[]){1, 3.5, 3, 1.5, 5, 5.5}, 6);
    teacher_moves(&classroom, (double[]){0.5, 0.25}, 2, moves); /* the shift is (-1.5, -1.5), and -0.5 is clamped */
    assert_vectors(moves, (double[]){0, 2.5, 1.5, 0.5, 3.5, 4.5}, 6);

    /* Better, equal, and measured at last. */
    accept_moves(
        &classroom, moves,
        (Score[]){{.cost = 0.4, .measured = true}, {.cost = 0.5, .measured = true}, {.cost = 2000, .measured = true}});
    assert_vectors(students, (double[]){0, 2.5, 3, 2, 3.5, 4.5}, 6);

    /* The first two beat their partners and move away; the third moves toward its partner. */
    learner_moves(&classroom, (double[]){0.5, 0.2}, (size_t[]){1, 2, 0}, moves);
    assert_vectors(moves, (double[]){0, 2.6, 2.75, 1.5, 1.75, 4.1}, 6);
    assert_true(problem_clamp(&problem, 7) < 7 && problem_clamp(&problem, 9) > 6.999999);
}

static double sphere(const double *x) {
    double sum = 0;
    for (int i = 0; i < GENES; i++)
        sum += (x[i] - 0.5) * (x[i] - 0.5); /* off the origin, toward which TLBO drifts anyway */
    return sum;
}

static double rosenbrock(const double *x) {
    double sum = 0;
    for (int i = 0; i + 1 < GENES; i++)
        sum += 100 * pow(x[i + 1] - x[i] * x[i], 2) + pow(1 - x[i], 2);
    return sum;
}

static double minimize(Optimizer *(*create)(const Problem *, Error *), double (*function)(const double *),
                       uint64_t seed, int64_t cycles) {
    Error error;
    Problem problem = {.dimensions = GENES, .lower = -3, .upper = 3, .seed = seed, .population = 50, .cycles = cycles};
    Optimizer *optimizer = create(&problem, &error);
    assert_ok(optimizer);
    double best = INFINITY, genes[GENES];
    int64_t count = 0;
    for (uint64_t ticket; optimizer->ask(optimizer, genes, &ticket) == ASK_READY; count++) {
        best = fmin(best, function(genes));
        assert_true(optimizer->tell(optimizer, ticket, (Score){.cost = function(genes), .measured = true}));
    }
    assert_int_equal(count, 50 * (1 + 2 * cycles));
    optimizer->destroy(optimizer);
    return best;
}

TEST(tlbo_minimizes_sphere_and_rosenbrock) {
    for (uint64_t seed = 1; seed <= 5; seed++) {
        assert_near(minimize(tlbo_create, sphere, seed, 100), 0, 1e-12);
        assert_near(minimize(tlbo_create, rosenbrock, seed, 2000), 0, 1e-6);
        assert_in_range(1e6 * minimize(random_search_create, sphere, seed, 100), 100, 500000);
    }
}

static void draw_marked(void *context, Random *random, double *genes) {
    (void)context;
    for (int i = 0; i < GENES; i++)
        genes[i] = i ? 400 + 200 * random_uniform(random) : 500;
}

static void take_stage(Optimizer *tlbo, double stage[STUDENTS][GENES], uint64_t *tickets) {
    for (int s = 0; s < STUDENTS; s++)
        assert_int_equal(tlbo->ask(tlbo, stage[s], &tickets[s]), ASK_READY);
    assert_int_equal(tlbo->ask(tlbo, (double[GENES]){0}, &(uint64_t){0}), ASK_WAIT);
}

TEST(a_stage_is_a_barrier_with_one_draw_for_all) {
    Error error;
    const double seed[GENES] = {1, 2, 3, 2000};
    Problem problem = {.dimensions = GENES,
                       .lower = -1000,
                       .upper = 1000,
                       .seed = 1,
                       .population = STUDENTS,
                       .cycles = 1,
                       .seeds = seed,
                       .seed_count = 1,
                       .draw_feasible = draw_marked,
                       .context = NULL};
    Optimizer *tlbo = tlbo_create(&problem, &error);
    assert_ok(tlbo);
    double start[STUDENTS][GENES], moves[STUDENTS][GENES];
    uint64_t tickets[STUDENTS];
    take_stage(tlbo, start, tickets);
    assert_true(start[0][2] == 3 && start[0][3] < 1000);
    for (int s = 1; s < STUDENTS; s++) /* one seed, 18 feasible, one fully random */
        assert_int_equal(start[s][0] == 500, s < 19);
    for (int s = STUDENTS - 1; s >= 0; s--) {
        assert_true(tlbo->tell(tlbo, tickets[s], (Score){.cost = s == 5 ? 0 : 1, .measured = true}));
        assert_false(tlbo->tell(tlbo, tickets[s], (Score){.cost = 0, .measured = true}));
    }
    take_stage(tlbo, moves, tickets);
    for (int g = 0; g < GENES; g++) {
        assert_true(moves[1][g] != start[1][g]);
        for (int s = 2; s < 19; s++)
            assert_near(moves[s][g] - start[s][g], moves[1][g] - start[1][g], 1e-9);
    }
    tlbo->destroy(tlbo);
    problem.population = 1;
    assert_refused(tlbo_create(&problem, &error), "two students");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(stages_match_a_worked_example),
                                       cmocka_unit_test(tlbo_minimizes_sphere_and_rosenbrock),
                                       cmocka_unit_test(a_stage_is_a_barrier_with_one_draw_for_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
