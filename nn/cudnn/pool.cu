/* A max pool's first largest value wins. Backward, each input gathers from the windows that cover it. */
#include "nn/cudnn/chain.cuh"

INLINED float read_one(const Source &source, Factors factors, int index) {
    const int indices[] = {index};
    float value[1];
    read(source, factors, indices, value);
    return value[0];
}

INLINED float output_at(const FusedArguments &a, Factors factors, Place at) {
    Window w = a.window;
    float sum = 0, largest = 0;
    int winner = OUTSIDE;
    for (int ky = 0; ky < w.kernel_h; ky++)
#pragma unroll 4
        for (int kx = 0; kx < w.kernel_w; kx++) {
            int source = index_of(Place{at.image, at.y * w.stride_h + ky, at.x * w.stride_w + kx, at.channel}, a.in);
            float value = read_one(a.from, factors, source);
            sum += value;
            if (winner == OUTSIDE || value > largest) {
                largest = value;
                winner = source;
            }
        }
    if (a.argmax)
        a.argmax[index_of(at, a.out)] = winner;
    return a.argmax ? largest : sum / (float)(w.kernel_h * w.kernel_w);
}

INLINED float gradient_at(const FusedArguments &a, Factors factors, Place at) {
    Window w = a.window;
    Cover rows = cover_of(at.y, w.kernel_h, w.stride_h, a.out.height),
          columns = cover_of(at.x, w.kernel_w, w.stride_w, a.out.width);
    float sum = 0;
    for (int y = rows.first; y <= rows.last; y++)
        for (int x = columns.first; x <= columns.last; x++) {
            int output = index_of(Place{at.image, y, x, at.channel}, a.out);
            float gradient = read_one(a.from, factors, output);
            sum += !a.argmax || a.argmax[output] == index_of(at, a.in) ? gradient : 0;
        }
    return a.argmax ? sum : sum / (float)(w.kernel_h * w.kernel_w);
}

template <bool BACKWARD> BLOCK_KERNEL pool(FusedArguments a) {
    GridThread thread = grid_thread(a.to.grid, (int)blockIdx.x);
    Factors factors = factors_of(a.from, thread.channel, a.in.channels);
    Tally tally = start_tally(a.to, thread.channel);
    Shape shape = BACKWARD ? a.in : a.out;
    for (int pixel = first_item(a.to, thread, a.to.rows); pixel < a.to.rows; pixel += item_stride(a.to, thread)) {
        Place at = pixel_place(pixel, shape.height, shape.width, thread.channel);
        const int index[] = {index_of(at, shape)};
        const float result[] = {BACKWARD ? gradient_at(a, factors, at) : output_at(a, factors, at)};
        put<BACKWARD>(a.to, tally, index, result);
    }
    finish<BACKWARD>(a.to, thread, tally);
}

cudaError_t launch_pool(FusedArguments a, bool backward, cudaStream_t stream) {
    return launch_grid(backward ? pool<true> : pool<false>, a, stream);
}
