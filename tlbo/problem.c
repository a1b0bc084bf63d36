#include "tlbo/optimizer.h"

#include <math.h>

double problem_clamp(const Problem *problem, double gene) {
    return gene < problem->upper ? fmax(gene, problem->lower) : nextafter(problem->upper, problem->lower);
}

void problem_draw_any(const Problem *problem, Random *random, double *genes) {
    for (size_t i = 0; i < problem->dimensions; i++)
        genes[i] = problem_clamp(problem, problem->lower + random_uniform(random) * (problem->upper - problem->lower));
}

void problem_draw_feasible(const Problem *problem, Random *random, double *genes) {
    if (problem->draw_feasible)
        problem->draw_feasible(problem->context, random, genes);
    else
        problem_draw_any(problem, random, genes);
}

int64_t problem_most_proposals(size_t population, int64_t cycles) {
    double count = (double)population * (1 + 2 * (double)cycles);
    return cycles < 0 || count >= 0x1p62 ? INT64_MAX : (int64_t)count;
}
