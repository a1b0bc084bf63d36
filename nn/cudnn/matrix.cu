/* A 1x1 convolution or a dense layer, with x as rows x inputs, y as rows x outputs, and w as outputs x inputs:
 *
 *   y = x w'      dx = dy w      dw = dy' x */
#include "nn/cudnn/tile.cuh"

/* The tiles of y or of dx that are this block's. */
template <bool BACKWARD> INLINED void multiply_rows(const FusedArguments &a, int block, SharedTile &tile) {
    const Sink &to = a.to;
    GridThread thread = grid_thread(ChannelGrid{TILE, to.grid.columns, to.grid.parts}, block);
    Tally tally = start_tally(to, thread.channel);
    int depth = BACKWARD ? a.out.channels : a.in.channels, column = thread.column * TILE;
    const Operand weights = {plain(a.weights), a.out.channels, a.in.channels, column, NULL};
    for (int row = thread.part * TILE; row < to.rows; row += to.grid.parts * TILE) {
        const Operand from = {a.from, to.rows, depth, row, BACKWARD || column ? NULL : a.kept};
        multiply_tile<OVER_CHANNELS, BACKWARD ? OVER_ROWS : OVER_CHANNELS>(from, weights, 0, depth, tile);
#pragma unroll 1
        for (int helping = 0; helping < HELPINGS; helping++) {
            int index[FETCHED];
            float values[FETCHED];
            take_helping(tile, TilePlace{row, column, to.rows, to.channels}, helping, index, values);
            put<BACKWARD>(to, tally, index, values);
        }
    }
    finish<BACKWARD>(to, thread, tally);
}

BLOCK_KERNEL matrix(FusedArguments a) {
    __shared__ SharedTile tile;
    multiply_rows<false>(a, (int)blockIdx.x, tile);
}

static __host__ __device__ int weight_blocks(const FusedArguments &a) {
    return divide_up(a.out.channels, TILE) * divide_up(a.in.channels, TILE) * a.weight_parts;
}

/* A tile of dw, summed over one part of the rows. */
INLINED void multiply_weight_part(const FusedArguments &a, int block, SharedTile &tile) {
    int inputs = a.in.channels, outputs = a.out.channels, rows = a.to.rows;
    Place at = pixel_place(block, divide_up(outputs, TILE), divide_up(inputs, TILE), 0); /* its `image` is the part */
    int length = divide_up(rows, a.weight_parts), first = at.image * length;
    multiply_tile<OVER_ROWS, OVER_ROWS>(Operand{a.from, rows, outputs, at.y * TILE, NULL},
                                        Operand{a.x, rows, inputs, at.x * TILE, NULL}, first,
                                        lesser(first + length, rows), tile);
    for (int helping = 0; helping < HELPINGS; helping++) {
        int index[FETCHED];
        float values[FETCHED];
        take_helping(tile, TilePlace{at.y * TILE, at.x * TILE, outputs, inputs}, helping, index, values);
        store(a.weight_partials + at.image * outputs * inputs, index, values);
    }
}

/* The two gradients read the same tensors and do not wait for each other, so they share a launch. The weights' blocks
 * take longer, and come first. */
BLOCK_KERNEL matrix_backward(FusedArguments a) {
    __shared__ SharedTile tile;
    int block = (int)blockIdx.x;
    if (block < weight_blocks(a))
        multiply_weight_part(a, block, tile);
    else
        multiply_rows<true>(a, block - weight_blocks(a), tile);
}

cudaError_t launch_matrix(FusedArguments a, bool backward, cudaStream_t stream) {
    if (!backward)
        return launch_grid(matrix, a, stream);
    return a.to.out ? launch_grid(matrix_backward, a, stream, weight_blocks(a))
                    : launch_blocks(matrix_backward, a, weight_blocks(a), stream);
}
