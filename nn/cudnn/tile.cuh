/* A block's TILE x TILE piece of a matrix product, in fp32. The operands pass through shared memory DEPTH at a time,
 * while the next DEPTH are on their way to registers. A thread keeps 4 x 4 of the sums. */
#pragma once

#include "nn/cudnn/chain.cuh"

enum {
    DEPTH = TILE / 2,
    FETCHED = TILE * DEPTH / BLOCK_THREADS, /* of each operand, by each thread */
    TILE_LANES = BLOCK_THREADS / TILE       /* the threads of each column */
};

/* First the two operands, each as DEPTH x TILE, and in the end the result. Four more floats in a row keep the rows
 * aligned for loads of four, and start each in other banks. */
struct __attribute__((aligned(16))) SharedTile {
    float at[TILE][TILE + 4];
};

/* A row-major matrix, whose columns are a Source's channels. */
struct Operand {
    Source source;
    int rows, channels;
    int start;   /* of the tile, along the axis that is not summed over */
    float *kept; /* gets the values that are read, or is NULL */
};

enum SummedAxis { OVER_CHANNELS, OVER_ROWS };

/* A thread's share of an operand is of one channel. This is where its value `i` lies in the shared DEPTH x TILE. */
struct Cell {
    int depth, across;
};

template <SummedAxis AXIS> INLINED Cell cell_of(int i) {
    int thread = (int)threadIdx.x;
    return AXIS == OVER_ROWS ? Cell{thread / TILE + i * TILE_LANES, thread % TILE}
                             : Cell{thread % DEPTH, thread / DEPTH * FETCHED + i};
}

/* Returns their channel. */
template <SummedAxis AXIS> INLINED int share_indices(const Operand &m, int depth, int (&index)[FETCHED]) {
    int channel = AXIS == OVER_ROWS ? m.start + cell_of<AXIS>(0).across : depth + cell_of<AXIS>(0).depth;
    FOR_EACH (i, FETCHED) {
        int row = AXIS == OVER_ROWS ? depth + cell_of<AXIS>(i).depth : m.start + cell_of<AXIS>(i).across;
        index[i] = row < m.rows && channel < m.channels ? row * m.channels + channel : OUTSIDE;
    }
    return channel;
}

struct Share {
    Fetched<FETCHED> fetched;
    Factors factors;
};

template <SummedAxis AXIS> INLINED Share fetch_share(const Operand &m, int depth) {
    int index[FETCHED], channel = share_indices<AXIS>(m, depth, index);
    return Share{fetch(m.source, index), factors_of(m.source, channel, m.channels)};
}

template <SummedAxis AXIS>
INLINED void put_share(const Operand &m, int depth, const Share &share, float (*to)[TILE + 4]) {
    int index[FETCHED];
    float values[FETCHED];
    share_indices<AXIS>(m, depth, index);
    work_out(m.source, share.factors, share.fetched, index, values);
    store(m.kept, index, values);
    FOR_EACH (i, FETCHED)
        to[cell_of<AXIS>(i).depth][cell_of<AXIS>(i).across] = values[i];
}

template <SummedAxis AXIS> INLINED int left_of(const Operand &m) {
    return (AXIS == OVER_ROWS ? m.channels : m.rows) - m.start;
}

/* tile.at[i][j] = sum of a[a.start + i][k] * b[b.start + j][k], for k from `first` up to `end`, where k is on an
 * operand's summed axis. Every thread of the block calls this. */
template <SummedAxis A, SummedAxis B>
INLINED void multiply_tile(const Operand &a, const Operand &b, int first, int end, SharedTile &tile) {
    /* A warp has 32 rows of 16 columns, and rests where the matrix ends before them. */
    int warp = (int)threadIdx.x / 32, lane = (int)threadIdx.x % 32;
    int row = warp % 2 * 32 + lane / 4 * 4, column = warp / 2 * 16 + lane % 4 * 4;
    bool works = row < left_of<A>(a) && column < left_of<B>(b);
    float sums[4][4] = {};
    Share of_a = fetch_share<A>(a, first), of_b = fetch_share<B>(b, first);
    for (int depth = first; depth < end; depth += DEPTH) {
        __syncthreads();
        put_share<A>(a, depth, of_a, tile.at);
        put_share<B>(b, depth, of_b, tile.at + DEPTH);
        __syncthreads();
        if (depth + DEPTH < end) {
            of_a = fetch_share<A>(a, depth + DEPTH);
            of_b = fetch_share<B>(b, depth + DEPTH);
        }
        int count = works ? lesser(DEPTH, end - depth) : 0;
#pragma unroll 4
        for (int k = 0; k < count; k++)
            FOR_EACH (i, 4)
                FOR_EACH (j, 4)
                    sums[i][j] += tile.at[k][row + i] * tile.at[DEPTH + k][column + j];
    }
    __syncthreads();
    FOR_EACH (i, 16)
        tile.at[row + i / 4][column + i % 4] = sums[i / 4][i % 4];
    __syncthreads();
}

/* A thread takes one column of a finished tile, in so many helpings of FETCHED values. */
enum { HELPINGS = TILE / TILE_LANES / FETCHED };

/* Where a tile lies in its row-major matrix. */
struct TilePlace {
    int row, column, rows, columns;
};

INLINED void take_helping(const SharedTile &tile, TilePlace at, int helping, int (&index)[FETCHED],
                          float (&values)[FETCHED]) {
    int column = (int)threadIdx.x % TILE;
    FOR_EACH (i, FETCHED) {
        int row = (int)threadIdx.x / TILE + (helping * FETCHED + i) * TILE_LANES;
        bool inside = at.row + row < at.rows && at.column + column < at.columns;
        index[i] = inside ? (at.row + row) * at.columns + at.column + column : OUTSIDE;
        values[i] = tile.at[row][column];
    }
}

INLINED Source plain(const float *x) {
    return Source{x, NULL, NULL, ACTIVATION_LINEAR};
}
