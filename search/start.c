#include "search/start.h"

#include "search/fields.h"

static void draw_feasible(void *sampler, Random *random, double *genes) {
    sampler_draw(sampler, random, genes);
}

Optimizer *start_optimizer(const Settings *settings, Sampler *sampler, const Seeds *seeds, Error *error) {
    const Space *space = sampler->space;
    Problem problem = {.dimensions = (size_t)space->genes,
                       .pinned = (size_t)(space->genes - space->layers),
                       .lower = 0,
                       .upper = space->entry_count,
                       .seed = (uint64_t)settings->search.seed,
                       .population = (size_t)settings->search.population,
                       .cycles = settings->search.cycles,
                       .seeds = seeds->genes,
                       .seed_count = seeds->count,
                       .draw_feasible = draw_feasible,
                       .split = fields_split,
                       .join = fields_join,
                       .inspect = fields_inspect,
                       .context = sampler};
    static Optimizer *(*const creators[])(const Problem *, Error *) = {
        [OPTIMIZER_TLBO] = tlbo_create, [OPTIMIZER_RANDOM] = random_search_create, [OPTIMIZER_GUIDED] = guided_create};
    return creators[settings->search.optimizer](&problem, error);
}
