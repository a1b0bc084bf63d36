#include "search/fields.h"

#include "encoding/sampler.h"

#include <math.h>

static bool is_ordered(const Options *options) {
    return !options->list || json_is_number(json_array_get(options->list, 0));
}

/* A custom layer may have more fields than a gene has parts. The last part then holds all the rest. */
void fields_split(void *sampler, double gene, Gene *fields) {
    const Space *space = ((const Sampler *)sampler)->space;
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

double fields_join(void *sampler, const Gene *fields) {
    uint64_t cell = 0;
    for (int i = 0; i < fields->part_count; i++)
        cell = cell * (uint64_t)fields->parts[i].count + (uint64_t)fields->parts[i].index;
    return space_gene(((const Sampler *)sampler)->space, fields->kind, cell);
}

static bool repeats_in_vain(const Architecture *architecture) {
    for (int i = 1; i < architecture->layer_count; i++) {
        const LayerType *type = architecture->layers[i].type;
        if (type == architecture->layers[i - 1].type && (type == &batch_norm_layer || type == &dropout_layer))
            return true;
    }
    return false;
}

Inspection fields_inspect(void *sampler, const double *genes) {
    const Space *space = ((const Sampler *)sampler)->space;
    Architecture architecture;
    space_decode(space, genes, &architecture);
    Verdict verdict = architecture_check(&architecture, space->limits, NULL);
    return (Inspection){.feasible = !verdict.fault,
                        .identity = architecture_hash(&architecture),
                        .traits = {log1p((double)verdict.parameters) / 2, log1p((double)verdict.macs) / 2,
                                   2.0 * architecture.layer_count / space->genes},
                        .wasteful = repeats_in_vain(&architecture)};
}
