#include "tlbo/optimizer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Optimizer table;
    Problem problem;
    Random random;
    uint64_t asked;
    double seeds[];
} RandomSearch;

static Ask ask(Optimizer *optimizer, double *genes, uint64_t *ticket) {
    RandomSearch *search = (RandomSearch *)optimizer;
    const Problem *problem = &search->problem;
    if (search->asked >= (uint64_t)problem_most_proposals(problem->population, problem->cycles))
        return ASK_DONE;
    if (search->asked < problem->seed_count)
        memcpy(genes, search->seeds + search->asked * problem->dimensions, problem->dimensions * sizeof *genes);
    else
        problem_draw_feasible(problem, &search->random, genes);
    *ticket = search->asked++;
    return ASK_READY;
}

static bool tell(Optimizer *optimizer, uint64_t ticket, Score score) {
    (void)score;
    return ticket < ((RandomSearch *)optimizer)->asked;
}

static void destroy(Optimizer *optimizer) {
    free(optimizer);
}

Optimizer *random_search_create(const Problem *problem, Error *error) {
    size_t seed_bytes = problem->seed_count * problem->dimensions * sizeof(double);
    RandomSearch *search = malloc(sizeof *search + seed_bytes);
    if (!search) {
        (void)fail_memory(error);
        return NULL;
    }
    *search =
        (RandomSearch){{false, ask, tell, destroy, NULL}, *problem, random_start(problem->seed, "random search"), 0};
    if (seed_bytes)
        memcpy(search->seeds, problem->seeds, seed_bytes);
    return &search->table;
}
