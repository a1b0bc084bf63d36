/* The update rules of nn/step.h. Each launch serves all of a network's tensors. */
#include "nn/cudnn/tile.cuh"

BLOCK_KERNEL weight_sums(const WeightSum *all) {
    const WeightSum a = all[blockIdx.x];
    GridThread thread = grid_thread(ChannelGrid{a.width, 1, 1}, 0);
    int parts = thread.channel < a.count ? a.parts : 0;
    Sums sums = add_parts(a.partials + thread.channel, a.stride, parts, thread, a.width);
    if (!thread.lane && thread.channel < a.count)
        a.gradients[thread.channel] = (float)sums.first;
}

static __global__ void moments(MomentArguments a, int count) {
    int i = item();
    if (i >= count)
        return;
    Step step = a.cursor->step;
    float g = a.gradients[i], m = a.first[i], weight = a.weights[i];
    if (i < a.adam_end) {
        float v = a.second[i] = a.second[i] * (float)ADAM_BETA2 + g * g * (float)(1 - ADAM_BETA2);
        m = m * (float)ADAM_BETA1 + g * (float)(1 - ADAM_BETA1);
        a.weights[i] = weight * (i < a.adamw_end ? step.decay : 1) -
                       step.size * (m / (sqrtf(v) * step.correction + (float)ADAM_EPSILON));
    } else {
        float fresh = g * (float)(1 - MUON_MOMENTUM);
        m = m * (float)MUON_MOMENTUM + fresh;
        a.directions[i - a.adam_end] = m * (float)MUON_MOMENTUM + fresh;
        a.weights[i] = weight * step.decay;
    }
    a.first[i] = m;
}

BLOCK_KERNEL products(const ProductTile *all) {
    __shared__ SharedTile tile;
    const ProductTile p = all[blockIdx.x];
    const Operand a = {plain(p.a), p.rows, p.depth, p.row, NULL}, turned_a = {plain(p.a), p.depth, p.rows, p.row, NULL},
                  b = {plain(p.b), p.depth, p.columns, p.column, NULL},
                  turned_b = {plain(p.b), p.columns, p.depth, p.column, NULL};
    switch (p.turn) {
    case TURN_NEITHER:
        multiply_tile<OVER_CHANNELS, OVER_ROWS>(a, b, 0, p.depth, tile);
        break;
    case TURN_A:
        multiply_tile<OVER_ROWS, OVER_ROWS>(turned_a, b, 0, p.depth, tile);
        break;
    case TURN_B:
        multiply_tile<OVER_CHANNELS, OVER_CHANNELS>(a, turned_b, 0, p.depth, tile);
        break;
    }
    int column = p.column + (int)threadIdx.x % TILE;
    int on_diagonal = column < p.rows ? column * p.columns + column : OUTSIDE;
    for (int helping = 0; helping < HELPINGS; helping++) {
        int index[FETCHED];
        float c[FETCHED];
        take_helping(tile, TilePlace{p.row, p.column, p.rows, p.columns}, helping, index, c);
        FOR_EACH (i, FETCHED)
            c[i] = p.factor * c[i] + p.addend_factor * load(p.addend, index[i]) +
                   (index[i] == on_diagonal ? p.diagonal : 0);
        store(p.c, index, c);
    }
}

struct StartArguments {
    const Cursor *cursor;
    const MuonSquares *squares;
};

/* A block for each matrix divides by its norm. P starts as the identity times all that scales the step. */
BLOCK_KERNEL newton_schulz_start(StartArguments a) {
    __shared__ float norm;
    const MuonSquares m = a.squares[blockIdx.x];
    const float *__restrict__ unscaled = m.spare;
    float *__restrict__ gram = m.gram, *__restrict__ total = m.totals[0];
    Sums trace = {0, 0};
    for (int i = (int)threadIdx.x; i < m.side; i += BLOCK_THREADS)
        trace.first += unscaled[i * (m.side + 1)];
    trace = add_lanes(trace, 1);
    if (!threadIdx.x)
        norm = sqrtf((float)trace.first) + (float)MUON_EPSILON;
    __syncthreads();
    float inverse = 1 / norm, scale = -a.cursor->step.rate * m.gain * inverse;
#pragma unroll 4
    for (int i = (int)threadIdx.x; i < m.side * m.side; i += BLOCK_THREADS) {
        gram[i] = unscaled[i] * inverse * inverse;
        total[i] = i % (m.side + 1) ? 0 : scale;
    }
}

cudaError_t launch_weight_sums(const WeightSum *sums, int count, cudaStream_t stream) {
    return launch_blocks(weight_sums, sums, count, stream);
}

cudaError_t launch_moments(MomentArguments a, cudaStream_t stream) {
    return launch(moments, a, a.count, stream);
}

cudaError_t launch_products(const ProductTile *tiles, int count, cudaStream_t stream) {
    return launch_blocks(products, tiles, count, stream);
}

cudaError_t launch_newton_schulz_start(const Cursor *cursor, const MuonSquares *squares, int count,
                                       cudaStream_t stream) {
    return launch_blocks(newton_schulz_start, StartArguments{cursor, squares}, count, stream);
}
