/* Queues the update rules. A launch serves all tensors at once: a table tells each of its blocks what to work on. */
#include "nn/cudnn/network.h"

#include <stdlib.h>

_Static_assert(UPDATE_ADAMW == 0 && UPDATE_MUON == 2 && UPDATE_NONE == 3, "MomentArguments has these ranges");

/* A thread waits for so many parts of a weight's gradient at most, as far as a warp still reads whole lines. */
enum { PARTS_PER_THREAD = 16, LEAST_SUM_WIDTH = 16 };

/* Returns how many there are. Without a `table` it only counts. */
static int list_weight_sums(const GpuNetwork *network, WeightSum *table) {
    int count = 0;
    for (int i = 0; i < network->list.count; i++) {
        const LaunchState *state = &network->states[i];
        if (!state->weight_parts)
            continue;
        const Op *op = network->list.launches[i].task->op;
        int weights = (int)op->weights.count, width = BLOCK_THREADS;
        while (width > LEAST_SUM_WIDTH && BLOCK_THREADS / width * PARTS_PER_THREAD < state->weight_parts)
            width /= 2;
        for (int start = 0; start < weights; start += width, count++)
            if (table)
                table[count] = (WeightSum){.partials = state->weight_partials + start,
                                           .gradients = network->gradients + offsets_of(network, op).weights + start,
                                           .count = lesser(width, weights - start),
                                           .width = width,
                                           .parts = state->weight_parts,
                                           .stride = weights};
    }
    return count;
}

typedef struct {
    ProductTile *table; /* NULL to count only */
    int count;
} TileList;

static void add_product(TileList *list, ProductTile product) {
    for (product.row = 0; product.row < product.rows; product.row += TILE)
        for (product.column = 0; product.column < product.columns; product.column += TILE, list->count++)
            if (list->table)
                list->table[list->count] = product;
}

static ProductTile square_product(const float *a, const float *b, float *c, int side) {
    return (ProductTile){.a = a, .b = b, .c = c, .rows = side, .columns = side, .depth = side, .factor = 1};
}

/* Each Newton-Schulz step has three stages, and the last one two. */
static void add_newton_schulz(TileList *list, MuonSquares m, int step, int stage) {
    if (stage == 0) {
        ProductTile polynomial = square_product(m.gram, m.gram, m.factor, m.side); /* Q = a + b S + c S S */
        polynomial.diagonal = (float)NEWTON_SCHULZ_A;
        polynomial.addend = m.gram;
        polynomial.addend_factor = (float)NEWTON_SCHULZ_B;
        polynomial.factor = (float)NEWTON_SCHULZ_C;
        add_product(list, polynomial);
    } else if (stage == 1) {
        add_product(list, square_product(m.factor, m.totals[step % 2], m.totals[(step + 1) % 2], m.side)); /* Q P */
        if (step + 1 < NEWTON_SCHULZ_STEPS)
            add_product(list, square_product(m.factor, m.gram, m.spare, m.side));
    } else {
        add_product(list, square_product(m.factor, m.spare, m.gram, m.side)); /* S = Q Q S */
    }
}

/* With X for the direction, outputs x inputs: first X X', and last weights += P X. If X has more rows than columns,
 * they are X' X and X P. */
static void add_stage(const GpuNetwork *network, TileList *list, int index, int stage) {
    const Op *op = network->layout.muon_ops[index];
    MuonMatrix shape = muon_matrix(op);
    MuonSquares m = network->update.squares[index];
    size_t offset = offsets_of(network, op).weights, start = network->layout.ranges[UPDATE_MUON].start;
    const float *x = list->table ? network->update.directions + (offset - start) : NULL;
    bool wide = shape.side == shape.outputs;
    if (stage == 0) {
        ProductTile gram = square_product(x, x, m.spare, m.side);
        gram.depth = wide ? shape.inputs : shape.outputs;
        gram.turn = wide ? TURN_B : TURN_A;
        add_product(list, gram);
    } else if (stage + 1 < MUON_STAGES) {
        add_newton_schulz(list, m, (stage - 1) / 3, (stage - 1) % 3);
    } else {
        const float *total = m.totals[NEWTON_SCHULZ_STEPS % 2];
        float *weights = list->table ? network->values + offset : NULL;
        ProductTile change = square_product(wide ? total : x, wide ? x : total, weights, m.side);
        change.rows = shape.outputs;
        change.columns = shape.inputs;
        change.addend = weights;
        change.addend_factor = 1;
        add_product(list, change);
    }
}

static void list_tiles(const GpuNetwork *network, ProductTile *table, int ends[MUON_STAGES]) {
    TileList list = {.table = table};
    for (int stage = 0; stage < MUON_STAGES; stage++) {
        for (int i = 0; i < network->layout.muon_count; i++)
            add_stage(network, &list, i, stage);
        ends[stage] = list.count;
    }
}

bool update_prepare(GpuNetwork *network, Error *error) {
    UpdateState *update = &network->update;
    Arena *arena = &network->arena;
    size_t count = (size_t)network->layout.muon_count;
    update->squares = calloc(count + 1, sizeof(MuonSquares));
    if (!update->squares)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        MuonMatrix shape = muon_matrix(network->layout.muon_ops[i]);
        MuonSquares *m = &update->squares[i];
        *m = (MuonSquares){.side = shape.side, .gain = (float)shape.gain};
        float **squares[] = {&m->gram, &m->factor, &m->totals[0], &m->totals[1], &m->spare};
        for (size_t j = 0; j < COUNT_OF(squares); j++)
            arena_add(arena, squares[j], (size_t)shape.side * (size_t)shape.side * sizeof(float));
    }
    FloatRange range = network->layout.ranges[UPDATE_MUON];
    update->sum_count = list_weight_sums(network, NULL);
    list_tiles(network, NULL, update->ends);
    arena_add(arena, &update->directions, (range.end - range.start) * sizeof(float));
    arena_add(arena, &update->sums, (size_t)update->sum_count * sizeof(WeightSum));
    arena_add(arena, &update->square_table, count * sizeof(MuonSquares));
    arena_add(arena, &update->tiles, (size_t)update->ends[MUON_STAGES - 1] * sizeof(ProductTile));
    return true;
}

bool update_upload(const GpuNetwork *network, Error *error) {
    const UpdateState *update = &network->update;
    const Gpu *gpu = gpu_of(network);
    size_t sum_count = (size_t)update->sum_count, tile_count = (size_t)update->ends[MUON_STAGES - 1];
    WeightSum *sums = calloc(sum_count + 1, sizeof *sums);
    ProductTile *tiles = calloc(tile_count + 1, sizeof *tiles);
    bool ok = (sums && tiles) || fail_memory(error);
    if (ok) {
        list_weight_sums(network, sums);
        list_tiles(network, tiles, (int[MUON_STAGES]){0});
        ok = gpu_upload(gpu, update->sums, sums, sum_count * sizeof *sums, error) &&
             gpu_upload(gpu, update->tiles, tiles, tile_count * sizeof *tiles, error) &&
             gpu_upload(gpu, update->square_table, update->squares,
                        (size_t)network->layout.muon_count * sizeof(MuonSquares), error);
    }
    free(sums);
    free(tiles);
    return ok;
}

static bool queue_muon(const GpuNetwork *network, Error *error) {
    const UpdateState *update = &network->update;
    cudaStream_t stream = gpu_of(network)->stream;
    bool ok =
        CUDA(launch_products(update->tiles, update->ends[0], stream)) &&
        CUDA(launch_newton_schulz_start(network->cursor, update->square_table, network->layout.muon_count, stream));
    for (const int *end = update->ends + 1; ok && end < update->ends + MUON_STAGES; end++)
        ok = CUDA(launch_products(update->tiles + end[-1], end[0] - end[-1], stream));
    return ok;
}

bool update_queue(const GpuNetwork *network, Error *error) {
    const UpdateState *update = &network->update;
    cudaStream_t stream = gpu_of(network)->stream;
    MomentArguments moments = {.cursor = network->cursor,
                               .gradients = network->gradients,
                               .first = network->first_moments,
                               .second = network->second_moments,
                               .weights = network->values,
                               .directions = update->directions,
                               .adamw_end = (int)network->layout.ranges[UPDATE_ADAMW].end,
                               .adam_end = (int)network->layout.ranges[UPDATE_ADAM].end,
                               .count = (int)network->layout.ranges[UPDATE_MUON].end};
    return (!update->sum_count || CUDA(launch_weight_sums(update->sums, update->sum_count, stream))) &&
           (!moments.count || CUDA(launch_moments(moments, stream))) &&
           (!network->layout.muon_count || queue_muon(network, error));
}
