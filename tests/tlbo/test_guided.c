/* On four genes, each a whole number from 0 to 20. */
#include "tests/support/check.h"
#include "tlbo/optimizer.h"

enum { GENES = 4, OPTIONS = 21, KNOWN = 30, ASKED = 10 };

static void split(void *context, size_t at, double gene, Gene *fields) {
    (void)context, (void)at;
    *fields = (Gene){.part_count = 1, .parts = {{.index = floor(gene), .count = OPTIONS, .ordered = true}}};
}

static double join(void *context, size_t at, const Gene *fields) {
    (void)context, (void)at;
    return fields->parts[0].index;
}

static Inspection inspect(void *context, const double *genes) {
    (void)context;
    Inspection inspection = {.feasible = true};
    for (int i = 0; i < GENES; i++)
        inspection.identity = inspection.identity * OPTIONS + (uint64_t)genes[i];
    return inspection;
}

static double mean_gene(const double *genes) {
    double sum = 0;
    for (int i = 0; i < GENES; i++)
        sum += floor(genes[i]);
    return sum / GENES;
}

/* First evaluations favour low genes, and longer ones, if there are any, favour high genes. */
static double mean_proposal(uint64_t seed, bool with_longer) {
    Problem problem = {.dimensions = GENES,
                       .upper = OPTIONS,
                       .seed = seed,
                       .population = 20,
                       .cycles = -1,
                       .split = split,
                       .join = join,
                       .inspect = inspect};
    Optimizer *guided = guided_create(&problem, &(Error){0});
    assert_non_null(guided);
    Random random = random_start(seed, "known");
    double genes[GENES], sum = 0;
    for (int i = 0; i < KNOWN; i++) {
        problem_draw_any(&problem, &random, genes);
        guided->recall(guided, genes, (Score){.cost = mean_gene(genes), .measured = true});
        if (with_longer)
            guided->recall(guided, genes, (Score){.cost = -mean_gene(genes), .measured = true, .level = 1});
    }
    for (int i = 0; i < ASKED; i++) {
        assert_int_equal(guided->ask(guided, genes, &(uint64_t){0}), ASK_READY);
        sum += mean_gene(genes);
    }
    guided->destroy(guided);
    return sum / ASKED;
}

TEST(longer_evaluations_overrule_the_first_ones) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        double without = mean_proposal(seed, false), with = mean_proposal(seed, true);
        require(without < 7 && with > 13, "seed %d gives %g without and %g with them", (int)seed, without, with);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(longer_evaluations_overrule_the_first_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
