/* A chain, or the step from one to the next, that has no product or pool of ours beside it. */
#include "nn/cudnn/chain.cuh"

template <bool BACKWARD> BLOCK_KERNEL pointwise(FusedArguments a) {
    const Sink &to = a.to;
    GridThread thread = grid_thread(to.grid, (int)blockIdx.x);
    Factors factors = factors_of(a.from, thread.channel, to.channels);
    Tally tally = start_tally(to, thread.channel);
    int stride = item_stride(to, thread);
    for (int row = first_item(to, thread, to.rows); row < to.rows; row += STRIP * stride) {
        int index[STRIP];
        float values[STRIP];
        FOR_EACH (i, STRIP)
            index[i] = row + i * stride < to.rows ? (row + i * stride) * to.channels + thread.channel : OUTSIDE;
        read(a.from, factors, index, values);
        put<BACKWARD>(to, tally, index, values);
    }
    finish<BACKWARD>(to, thread, tally);
}

cudaError_t launch_pointwise(FusedArguments a, bool backward, cudaStream_t stream) {
    return launch_grid(backward ? pointwise<true> : pointwise<false>, a, stream);
}
