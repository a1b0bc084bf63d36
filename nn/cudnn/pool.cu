/* A max pool's first largest value wins. Backward, each input gathers from the windows that cover it. */
#include "nn/cudnn/chain.cuh"

INLINED float read_one(const Source &source, Factors factors, int index) {
    const int indices[] = {index};
    float value[1];
    read(source, factors, indices, value);
    return value[0];
}

BLOCK_KERNEL pool(FusedArguments a) {
    GridThread thread = grid_thread(a.to.grid, (int)blockIdx.x);
    Factors factors = factors_of(a.from, thread.channel, a.in.channels);
    Tally tally = start_tally(a.to, thread.channel);
    Window w = a.window;
    for (int pixel = first_item(a.to, thread, a.to.rows); pixel < a.to.rows; pixel += item_stride(a.to, thread)) {
        Place at = pixel_place(pixel, a.out.height, a.out.width, thread.channel);
        float sum = 0, largest = 0;
        int winner = OUTSIDE;
        for (int ky = 0; ky < w.kernel_h; ky++)
#pragma unroll 4
            for (int kx = 0; kx < w.kernel_w; kx++) {
                int source =
                    index_of(Place{at.image, at.y * w.stride_h + ky, at.x * w.stride_w + kx, at.channel}, a.in);
                float value = read_one(a.from, factors, source);
                sum += value;
                if (winner == OUTSIDE || value > largest) {
                    largest = value;
                    winner = source;
                }
            }
        const int index[] = {index_of(at, a.out)};
        const float result[] = {a.argmax ? largest : sum / (float)(w.kernel_h * w.kernel_w)};
        put_forward(a.to, tally, index, result);
        if (a.argmax)
            a.argmax[index[0]] = winner;
    }
    finish_forward(a.to, thread, tally);
}

BLOCK_KERNEL pool_backward(FusedArguments a) {
    GridThread thread = grid_thread(a.to.grid, (int)blockIdx.x);
    Factors factors = factors_of(a.from, thread.channel, a.in.channels);
    Tally tally = start_tally(a.to, thread.channel);
    Window w = a.window;
    for (int pixel = first_item(a.to, thread, a.to.rows); pixel < a.to.rows; pixel += item_stride(a.to, thread)) {
        Place at = pixel_place(pixel, a.in.height, a.in.width, thread.channel);
        const int index[] = {index_of(at, a.in)};
        Cover rows = cover_of(at.y, w.kernel_h, w.stride_h, a.out.height),
              columns = cover_of(at.x, w.kernel_w, w.stride_w, a.out.width);
        float sum = 0;
        for (int y = rows.first; y <= rows.last; y++)
            for (int x = columns.first; x <= columns.last; x++) {
                int output = index_of(Place{at.image, y, x, at.channel}, a.out);
                float gradient = read_one(a.from, factors, output);
                sum += !a.argmax || a.argmax[output] == index[0] ? gradient : 0;
            }
        const float result[] = {a.argmax ? sum : sum / (float)(w.kernel_h * w.kernel_w)};
        put_backward(a.to, tally, index, result);
    }
    finish_backward(a.to, thread, tally);
}

cudaError_t launch_pool(FusedArguments a, bool backward, cudaStream_t stream) {
    return launch_grid(backward ? pool_backward : pool, a, stream);
}
