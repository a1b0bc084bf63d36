/* Depthwise convolutions whose window is known to the compiler. A thread has one channel's weights in registers, and
 * takes strips of STRIP neighbouring pixels, which share most of what they read. It divides only to find a strip. */
#include "nn/cudnn/chain.cuh"
#include "nn/depthwise_windows.h"

/* A 5x5 window would spill from half of the registers. */
#define WINDOW_KERNEL BLOCK_KERNEL_FOR(KH > 3 ? 1 : 2)

/* The indices of N pixels in a row, from `at` on. */
template <int N> INLINED void row_indices(Place at, Shape shape, int (&index)[N]) {
    bool has_row = at.y >= 0 && at.y < shape.height;
    int start = index_of(Place{at.image, has_row ? at.y : 0, 0, at.channel}, shape);
    FOR_EACH (i, N)
        index[i] = has_row && at.x + i >= 0 && at.x + i < shape.width ? start + (at.x + i) * shape.channels : OUTSIDE;
}

template <int TAPS> INLINED void load_weights(const FusedArguments &a, int channel, float (&weights)[TAPS]) {
    FOR_EACH (tap, TAPS)
        weights[tap] = channel < a.in.channels ? a.weights[channel * TAPS + tap] : 0;
}

/* y[row][column] = sum of x[row * SH + ky - pad_top][column * SW + kx - pad_left] * weights[ky][kx] */
template <int KH, int KW, int SH, int SW> WINDOW_KERNEL depthwise(FusedArguments a) {
    enum { SPAN = (STRIP - 1) * SW + KW };
    GridThread thread = grid_thread(a.to.grid, (int)blockIdx.x);
    const Source from = {a.from.x, NULL, a.from.factors, a.from.activation}; /* no add is fused here */
    Factors factors = factors_of(from, thread.channel, a.in.channels);
    Tally tally = start_tally(a.to, thread.channel);
    float weights[KH * KW];
    load_weights(a, thread.channel, weights);
    int in_a_row = divide_up(a.out.width, STRIP), strips = a.batch * a.out.height * in_a_row;
    for (int strip = first_item(a.to, thread, strips); strip < strips; strip += item_stride(a.to, thread)) {
        Place at = pixel_place(strip, a.out.height, in_a_row, thread.channel);
        at.x *= STRIP;
        float y[STRIP] = {};
        FOR_EACH (ky, KH) {
            int sources[SPAN];
            float x[SPAN];
            row_indices(Place{at.image, at.y * SH + ky - a.window.pad_top, at.x * SW - a.window.pad_left, at.channel},
                        a.in, sources);
            read(from, factors, sources, x);
            FOR_EACH (i, STRIP * KW)
                y[i / KW] += x[i / KW * SW + i % KW] * weights[ky * KW + i % KW];
        }
        int index[STRIP];
        row_indices(at, a.out, index);
        put_forward(a.to, tally, index, y);
    }
    finish_forward(a.to, thread, tally);
}

/* Leaves the block's part of the weights' gradient: for each of its channels and taps, the sum over the lanes. */
template <int TAPS>
INLINED void store_weight_part(const FusedArguments &a, GridThread thread, const float (&own)[TAPS]) {
    __shared__ float of_threads[TAPS][BLOCK_THREADS];
    FOR_EACH (tap, TAPS)
        of_threads[tap][threadIdx.x] = own[tap];
    __syncthreads();
    int width = a.to.grid.width;
    for (int tap = thread.lane; tap < TAPS && thread.channel < a.in.channels; tap += thread.lanes) {
        float sum = 0;
        for (int other = (int)threadIdx.x - thread.lane * width; other < BLOCK_THREADS; other += width)
            sum += of_threads[tap][other];
        a.weight_partials[(thread.part * a.in.channels + thread.channel) * TAPS + tap] = sum;
    }
}

/* Both gradients at once, from a strip of the input. Each pair of an input and an output that a tap joins adds
 * dy * weight to dx, and dy * x to the weight's gradient.
 *
 * A strip starts where a window does, so the compiler knows which taps meet each of its pixels: pixel i and the output
 * that is `BEFORE - j` to the left of that window's are joined by kx = i + (BEFORE - j) * SW. */
template <int KH, int KW, int SH, int SW> WINDOW_KERNEL depthwise_backward(FusedArguments a) {
    enum { BEFORE = (KW - 1) / SW, SPAN = BEFORE + STRIP / SW };
    static_assert(STRIP % SW == 0, "every strip has to start where a window does");
    GridThread thread = grid_thread(a.to.grid, (int)blockIdx.x);
    const Source input = {a.x.x, NULL, a.x.factors, a.x.activation},
                 from = {a.from.x, a.from.other, a.from.factors, ACTIVATION_LINEAR};
    Factors factors = factors_of(from, thread.channel, a.in.channels),
            input_factors = factors_of(input, thread.channel, a.in.channels);
    Tally tally = start_tally(a.to, thread.channel);
    float weights[KH * KW], weight_gradients[KH * KW] = {};
    load_weights(a, thread.channel, weights);
    int early = a.window.pad_left % SW, in_a_row = divide_up(a.in.width + early, STRIP);
    int strips = a.batch * a.in.height * in_a_row;
    for (int strip = first_item(a.to, thread, strips); strip < strips; strip += item_stride(a.to, thread)) {
        Place at = pixel_place(strip, a.in.height, in_a_row, thread.channel);
        at.x = at.x * STRIP - early;
        int index[STRIP], left = (at.x + a.window.pad_left) / SW - BEFORE;
        float x[STRIP], dx[STRIP] = {};
        row_indices(at, a.in, index);
        read(input, input_factors, index, x);
        FOR_EACH (ky, KH) {
            int top = at.y + a.window.pad_top - ky, outputs[SPAN];
            float dy[SPAN];
            if (top % SH)
                continue;
            row_indices(Place{at.image, top / SH, left, at.channel}, a.out, outputs);
            read(from, factors, outputs, dy);
            FOR_EACH (pair, STRIP * SPAN) {
                int i = pair / SPAN, j = pair % SPAN, kx = i + (BEFORE - j) * SW;
                if (kx >= 0 && kx < KW) {
                    dx[i] += dy[j] * weights[ky * KW + kx];
                    weight_gradients[ky * KW + kx] += dy[j] * x[i];
                }
            }
        }
        put_backward(a.to, tally, index, dx);
    }
    store_weight_part(a, thread, weight_gradients);
    finish_backward(a.to, thread, tally);
}

cudaError_t launch_depthwise(FusedArguments a, bool backward, cudaStream_t stream) {
#define LAUNCH_WINDOW(...)                \
    if (WINDOW_IS(a.window, __VA_ARGS__)) \
        return launch_grid(backward ? depthwise_backward<__VA_ARGS__> : depthwise<__VA_ARGS__>, a, stream);
    EACH_DEPTHWISE_WINDOW(LAUNCH_WINDOW)
    return cudaErrorInvalidValue;
}
