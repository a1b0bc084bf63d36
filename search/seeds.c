#include "search/seeds.h"

#include "run/designs.h"
#include "run/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each smaller size gets so many, from different designs. A portfolio's pipelines differ in more, so its first serves.
 */
enum { SEEDS_FOR_A_SIZE = 2 };

static void narrow(const Space *space, const double *genes, double *narrowed) {
    Architecture network;
    space_decode(space, genes, &network);
    designs_narrow(space, &network);
    json_auto_t *choices = space_choices(space, genes);
    (void)space_encode(space, &network, narrowed, &(Error){0});
    space_encode_choices(space, choices, narrowed);
}

/* The paper's method takes a seed as it is, so that only `search.macs` may narrow one. */
static bool make_feasible(const Settings *settings, const Space *space, double *genes, size_t index,
                          const Notifier *notifier) {
    Architecture network;
    space_decode(space, genes, &network);
    if (settings->search.optimizer != OPTIMIZER_TLBO || !architecture_check(&network, settings->limits, NULL).fault)
        narrow(space, genes, genes);
    Verdict verdict = space_check(space, genes);
    if (!verdict.fault)
        return true;
    Buffer reason = {0};
    verdict_explain(&reason, verdict, &network, space->limits);
    notify_warning(notifier, WARNING_USAGE, "space.seeds[%zu] is left out: %s", index, buffer_text(&reason));
    buffer_free(&reason);
    return false;
}

static double size_of(const Space *space, const double *genes) {
    Verdict verdict = space_check(space, genes);
    return verdict.fault ? 0 : ranking_size(verdict.parameters, verdict.macs);
}

/* Narrows each of the `count` designs to so many MACs, and writes out those that fill them best. Returns how many. */
static size_t add_narrower(const Space *whole, int64_t macs, const double *designs, size_t count, size_t wanted,
                           double *out) {
    Space space = *whole;
    size_t genes = (size_t)space.genes, added = 0;
    space.limits.macs = macs;
    for (double below = INFINITY; added < wanted; below = size_of(&space, out + added++ * genes)) {
        double seed[MOST_LAYERS], best = 0;
        for (size_t i = 0; i < count; i++) {
            narrow(&space, designs + i * genes, seed);
            double size = size_of(&space, seed);
            if (size > best && size < below)
                memcpy(out + added * genes, seed, genes * sizeof *seed);
            best = size < below ? fmax(size, best) : best;
        }
        if (!best)
            break;
    }
    return added;
}

int64_t seeds_most(const Settings *settings) {
    return (int64_t)json_array_size(settings->space.seeds) + (settings->models - 1) * SEEDS_FOR_A_SIZE;
}

bool seeds_make(const Settings *settings, const Space *space, const Notifier *notifier, Seeds *seeds, Error *error) {
    size_t listed = json_array_size(settings->space.seeds), genes = (size_t)space->genes;
    *seeds = (Seeds){.genes = calloc((size_t)seeds_most(settings) + 1, genes * sizeof(double))};
    if (!seeds->genes)
        return fail_memory(error);
    for (size_t i = 0; i < listed; i++) {
        double *seed = seeds->genes + seeds->count * genes;
        if (!settings_seed_genes(settings, space, i, seed, error)) {
            free(seeds->genes);
            return false;
        }
        seeds->count += make_feasible(settings, space, seed, i, notifier);
        seeds->largest_size = fmax(seeds->largest_size, size_of(space, seed));
    }
    /* The steps are a little longer than they have to be, so that these still serve if a smaller design wins. */
    size_t designs = settings_pool(settings) ? seeds->count > 0 : seeds->count;
    int64_t macs = designs ? space_check(space, seeds->genes).macs : 0;
    for (int64_t size = 1; size < settings->models && (macs /= MODEL_SIZE_STEP + 1) > 0; size++)
        seeds->count += add_narrower(space, macs, seeds->genes, designs, settings_pool(settings) ? 1 : SEEDS_FOR_A_SIZE,
                                     seeds->genes + seeds->count * genes);
    return true;
}
