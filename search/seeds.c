#include "search/seeds.h"

#include "run/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each smaller size gets so many, from different designs. */
enum { SEEDS_FOR_A_SIZE = 2 };

/* The gene with the option nearest to `factor` times its filters or units. */
static double narrowed(const Space *space, double gene, double factor) {
    uint64_t cell;
    int at = space_locate(space, gene, &cell);
    const Entry *entry = &space->entries[at];
    for (const Options *options = entry->keys; options < entry->keys + entry->key_count; options++) {
        if (!entry->type->lower || (strcmp(options->key, "filters") != 0 && strcmp(options->key, "units") != 0))
            continue;
        uint64_t old = cell / options->weight % options->count, best = old;
        if (!options->numbers)
            best = (uint64_t)fmax(
                round(((options->from + options->step * (double)old) * factor - options->from) / options->step), 0);
        for (uint64_t i = 0; options->numbers && i < options->count; i++) {
            double wanted = factor * options->numbers[old];
            best = fabs(options->numbers[i] - wanted) < fabs(options->numbers[best] - wanted) ? i : best;
        }
        return space_gene(space, at, cell - old * options->weight + best * options->weight);
    }
    return gene;
}

/* Narrows all layers until it fits, and then widens each again as far as it can, the last first. */
static void shrink_seed(const Space *space, double *genes) {
    enum { STEPS = 40 };
    double full[MOST_LAYERS];
    size_t bytes = (size_t)space->genes * sizeof *genes;
    memcpy(full, genes, bytes);
    int step = 0;
    while (space_check(space, genes).fault && ++step < STEPS)
        for (int i = 0; i < space->genes; i++)
            genes[i] = narrowed(space, full[i], pow(0.9, step));
    if (step == STEPS)
        memcpy(genes, full, bytes);
    for (int wider = step - 1; step < STEPS && wider >= 0 && wider >= step - 6; wider--)
        for (int i = space->genes - 1; i >= 0; i--) {
            double fitting = genes[i];
            genes[i] = narrowed(space, full[i], pow(0.9, wider));
            genes[i] = space_check(space, genes).fault ? fitting : genes[i];
        }
}

static bool is_feasible_seed(const Space *space, const double *genes, size_t index, const Notifier *notifier) {
    Architecture architecture;
    space_decode(space, genes, &architecture);
    Verdict verdict = architecture_check(&architecture, space->limits, NULL);
    if (!verdict.fault)
        return true;
    Buffer reason = {0};
    verdict_explain(&reason, verdict, &architecture, space->limits);
    notify_warning(notifier, WARNING_USAGE, "space.seeds[%zu] is left out: %s", index, buffer_text(&reason));
    buffer_free(&reason);
    return false;
}

static double size_of(const Space *space, const double *genes) {
    Verdict verdict = space_check(space, genes);
    return verdict.fault ? 0 : ranking_size(verdict.parameters, verdict.macs);
}

/* Narrows each of the `count` designs to so many MACs, and writes out those that fill them best. Returns how many. */
static size_t add_narrower(const Space *whole, int64_t macs, const double *designs, size_t count, double *out) {
    Space space = *whole;
    size_t genes = (size_t)space.genes, added = 0;
    space.limits.macs = macs;
    for (double below = INFINITY; added < SEEDS_FOR_A_SIZE; below = size_of(&space, out + added++ * genes)) {
        double seed[MOST_LAYERS], best = 0;
        for (size_t i = 0; i < count; i++) {
            shrink_seed(&space, memcpy(seed, designs + i * genes, genes * sizeof *seed));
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
        if (settings->space.shrink_seeds)
            shrink_seed(space, seed);
        seeds->count += is_feasible_seed(space, seed, i, notifier);
        seeds->largest_size = fmax(seeds->largest_size, size_of(space, seed));
    }
    /* The steps are a little longer than they have to be, so that these still serve if a smaller design wins. */
    size_t designs = seeds->count;
    int64_t macs = designs ? space_check(space, seeds->genes).macs : 0;
    for (int64_t size = 1; size < settings->models && (macs /= MODEL_SIZE_STEP + 1) > 0; size++)
        seeds->count += add_narrower(space, macs, seeds->genes, designs, seeds->genes + seeds->count * genes);
    return true;
}

bool seeds_have_safe_design(const Settings *settings) {
    return settings->search.optimizer == OPTIMIZER_GUIDED && json_array_size(settings->space.seeds) &&
           !settings->oracle.command;
}
