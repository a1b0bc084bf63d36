/* Shows an optimizer the space, and the fields inside its genes. */
#include "search/start.h"

#include <math.h>

static bool is_ordered(const Options *options) {
    return !options->list || json_is_number(json_array_get(options->list, 0));
}

/* A custom layer may have more fields than a gene has parts. The last part then holds all the rest. */
static void split_layer(const Space *space, double gene, Gene *fields) {
    uint64_t cell;
    fields->kind = space_locate(space, gene, &cell);
    fields->part_count = 0;
    const Entry *entry = &space->entries[fields->kind];
    for (size_t i = 0; i < entry->key_count && fields->part_count < MOST_PARTS; i++) {
        const Options *options = &entry->keys[i];
        bool rest = fields->part_count == MOST_PARTS - 1 && options->weight > 1;
        uint64_t count = rest ? options->count * options->weight : options->count;
        uint64_t index = rest ? cell % count : cell / options->weight % count;
        if (count > 1)
            fields->parts[fields->part_count++] = (Part){(double)index, (double)count, !rest && is_ordered(options)};
    }
}

static void split(void *sampler, size_t at, double gene, Gene *fields) {
    const Space *space = ((const Sampler *)sampler)->space;
    if ((int)at < space->layers) {
        split_layer(space, gene, fields);
        return;
    }
    const json_t *values = space->choices[(int)at - space->layers].values;
    Part part = {.index = (double)space_option(space, (int)at, gene),
                 .count = (double)json_array_size(values),
                 .ordered = json_is_number(json_array_get(values, 0))};
    *fields = (Gene){.part_count = part.count > 1, .parts = {part}};
}

static double join(void *sampler, size_t at, const Gene *fields) {
    const Space *space = ((const Sampler *)sampler)->space;
    uint64_t cell = 0;
    for (int i = 0; i < fields->part_count; i++)
        cell = cell * (uint64_t)fields->parts[i].count + (uint64_t)fields->parts[i].index;
    return (int)at < space->layers ? space_gene(space, fields->kind, cell) : space_option_gene(space, (int)at, cell);
}

static bool repeats_in_vain(const Architecture *architecture) {
    for (int i = 1; i < architecture->layer_count; i++) {
        const LayerType *type = architecture->layers[i].type;
        if (type == architecture->layers[i - 1].type && (type == &batch_norm_layer || type == &dropout_layer))
            return true;
    }
    return false;
}

static Inspection inspect(void *sampler, const double *genes) {
    const Space *space = ((const Sampler *)sampler)->space;
    Architecture architecture;
    space_decode(space, genes, &architecture);
    json_auto_t *choices = space_choices(space, genes);
    Verdict verdict = architecture_check(&architecture, space->limits, NULL);
    return (Inspection){.feasible = !verdict.fault,
                        .identity = candidate_hash(architecture_hash(&architecture), choices),
                        .traits = {log1p((double)verdict.parameters) / 2, log1p((double)verdict.macs) / 2,
                                   2.0 * architecture.layer_count / space->layers},
                        .wasteful = repeats_in_vain(&architecture)};
}

static void draw_feasible(void *sampler, Random *random, double *genes) {
    sampler_draw(sampler, random, genes);
}

Optimizer *start_optimizer(const Settings *settings, Sampler *sampler, const Seeds *seeds, Error *error) {
    const Space *space = sampler->space;
    Problem problem = {.dimensions = (size_t)space->genes,
                       .pinned = (size_t)(space->genes - space->layers),
                       .upper = space->entry_count,
                       .seed = (uint64_t)settings->search.seed,
                       .population = (size_t)settings->search.population,
                       .cycles = settings->search.cycles,
                       .seeds = seeds->genes,
                       .seed_count = seeds->count,
                       .draw_feasible = draw_feasible,
                       .split = split,
                       .join = join,
                       .inspect = inspect,
                       .context = sampler};
    static Optimizer *(*const creators[])(const Problem *, Error *) = {
        [OPTIMIZER_TLBO] = tlbo_create, [OPTIMIZER_RANDOM] = random_search_create, [OPTIMIZER_GUIDED] = guided_create};
    return creators[settings->search.optimizer](&problem, error);
}
