#include "search/start.h"

#include <stdlib.h>

static void draw_feasible(void *sampler, Random *random, double *genes) {
    sampler_draw(sampler, random, genes);
}

static bool is_feasible_seed(const Space *space, const double *genes, size_t index, const Notifier *notifier) {
    Architecture architecture;
    space_decode(space, genes, &architecture);
    Verdict verdict = architecture_check(&architecture, space->limits, NULL);
    if (!verdict.fault)
        return true;
    Buffer reason = {0};
    verdict_explain(&reason, verdict, &architecture, space->limits);
    notify(notifier, "space.seeds[%zu] is left out: %s", index, buffer_text(&reason));
    buffer_free(&reason);
    return false;
}

Optimizer *start_optimizer(const Settings *settings, Sampler *sampler, const Notifier *notifier, size_t *seed_count,
                           Error *error) {
    const Space *space = sampler->space;
    size_t listed = json_array_size(settings->space.seeds), genes = (size_t)space->genes;
    double *seeds = calloc(listed + 1, genes * sizeof *seeds);
    bool ok = seeds || fail_memory(error);
    *seed_count = 0;
    for (size_t i = 0; ok && i < listed; i++) {
        double *seed = seeds + *seed_count * genes;
        ok = settings_seed_genes(settings, space, i, seed, error);
        *seed_count += ok && is_feasible_seed(space, seed, i, notifier);
    }
    Problem problem = {.dimensions = genes,
                       .lower = 0,
                       .upper = space->entry_count,
                       .seed = (uint64_t)settings->search.seed,
                       .population = (size_t)settings->search.population,
                       .cycles = settings->search.cycles,
                       .seeds = seeds,
                       .seed_count = *seed_count,
                       .draw_feasible = draw_feasible,
                       .context = sampler};
    Optimizer *optimizer = !ok                                            ? NULL
                           : settings->search.optimizer == OPTIMIZER_TLBO ? tlbo_create(&problem, error)
                                                                          : random_search_create(&problem, error);
    free(seeds);
    return optimizer;
}
