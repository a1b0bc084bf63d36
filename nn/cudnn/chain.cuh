/* Bias, norm, add, activation and dropout, as a kernel applies them to what it reads and to what it writes.
 *
 * A thread keeps to one channel, and hands over several results at a time, each with its index in the tensor. All that
 * they need is then fetched before anything is stored, so the thread waits for memory once. */
#pragma once

#include "nn/cudnn/sums.cuh"

/* The index of a place outside the tensor. It reads as 0, and is not written. */
enum { OUTSIDE = -1 };

/* Without branches, for the activations that nn/launches.c lets a Source have. */
INLINED float activate_cheaply(Activation activation, float x) {
    float swished = x * __saturatef(x * (1.0f / 6) + 0.5f);
    return activation == ACTIVATION_HARD_SWISH ? swished : activation == ACTIVATION_RELU && x < 0 ? 0 : x;
}

template <int N> INLINED void activate(Activation activation, float (&x)[N]) {
    switch (activation) {
    case ACTIVATION_LINEAR:
    case ACTIVATION_RELU:
    case ACTIVATION_HARD_SWISH:
        FOR_EACH (i, N)
            x[i] = activate_cheaply(activation, x[i]);
        break;
    case ACTIVATION_RELU6:
        FOR_EACH (i, N)
            x[i] = x[i] < 0 ? 0 : x[i] > 6 ? 6 : x[i];
        break;
    case ACTIVATION_SIGMOID:
        FOR_EACH (i, N)
            x[i] = 1 / (1 + expf(-x[i]));
        break;
    case ACTIVATION_TANH:
        FOR_EACH (i, N)
            x[i] = tanhf(x[i]);
        break;
    }
}

/* `x` is known only for an activation that dips, and `y` only for the others. */
template <int N>
INLINED void activate_backward(Activation activation, const float (&x)[N], const float (&y)[N], float (&gradients)[N]) {
    switch (activation) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        FOR_EACH (i, N)
            gradients[i] = y[i] > 0 ? gradients[i] : 0;
        break;
    case ACTIVATION_RELU6:
        FOR_EACH (i, N)
            gradients[i] = y[i] > 0 && y[i] < RELU6_FLAT_FROM ? gradients[i] : 0;
        break;
    case ACTIVATION_SIGMOID:
        FOR_EACH (i, N)
            gradients[i] *= y[i] * (1 - y[i]);
        break;
    case ACTIVATION_TANH:
        FOR_EACH (i, N)
            gradients[i] *= 1 - y[i] * y[i];
        break;
    case ACTIVATION_HARD_SWISH:
        FOR_EACH (i, N)
            gradients[i] *= x[i] <= -3 ? 0 : x[i] < 3 ? x[i] * (1.0f / 3) + 0.5f : 1;
        break;
    }
}

INLINED float load(const float *tensor, int index) {
    return tensor && index != OUTSIDE ? tensor[index] : 0;
}

INLINED Factors factors_of(const Source &source, int channel, int channels) {
    return source.factors && channel < channels ? source.factors[channel] : Factors{0, 1, 0, 1};
}

INLINED float affine(Factors factors, float x, float other) {
    return (x - factors.mean) * factors.gain + factors.shift + other * factors.other_gain;
}

/* Reading a Source has two halves, so that a kernel can work on something else while the first is under way. */
template <int N> struct Fetched { float x[N], other[N]; };

template <int N> INLINED Fetched<N> fetch(const Source &source, const int (&index)[N]) {
    Fetched<N> fetched;
    FOR_EACH (i, N) {
        fetched.x[i] = index[i] == OUTSIDE ? 0 : source.x[index[i]];
        fetched.other[i] = load(source.other, index[i]);
    }
    return fetched;
}

template <int N>
INLINED void work_out(const Source &source, Factors factors, const Fetched<N> &fetched, const int (&index)[N],
                      float (&values)[N]) {
    FOR_EACH (i, N) {
        float value = activate_cheaply(source.activation, affine(factors, fetched.x[i], fetched.other[i]));
        values[i] = index[i] == OUTSIDE ? 0 : value;
    }
}

template <int N> INLINED void read(const Source &source, Factors factors, const int (&index)[N], float (&values)[N]) {
    work_out(source, factors, fetch(source, index), index, values);
}

template <int N> INLINED void store(float *tensor, const int (&index)[N], const float (&values)[N]) {
    FOR_EACH (i, N)
        if (tensor && index[i] != OUTSIDE)
            tensor[index[i]] = values[i];
}

/* What a thread has put into a Sink so far. */
struct Tally {
    Factors factors; /* of the chain, with a bias as the shift */
    uint32_t dropout_key;
    float first, second;
    float origin; /* forward, the sums are of the deviations from it, since squares of values cancel badly in floats */
    int count;
};

INLINED Tally start_tally(const Sink &a, int channel) {
    Tally tally = {};
    tally.factors = factors_of(a.chain, channel, a.channels);
    tally.factors.shift += load(a.bias, channel < a.channels ? channel : OUTSIDE);
    tally.dropout_key = a.threshold ? dropout_key(a.cursor->step.key, a.dropout_op) : 0;
    return tally;
}

template <int N> INLINED void drop(const Sink &a, const Tally &tally, const int (&index)[N], float (&x)[N]) {
    if (a.threshold)
        FOR_EACH (i, N)
            x[i] = noise_at(tally.dropout_key, (uint32_t)index[i]) >= a.threshold ? x[i] * a.dropout_gain : 0;
}

/* Stores results, and counts them towards a norm's statistics. */
template <int N>
INLINED void put_forward(const Sink &a, Tally &tally, const int (&index)[N], const float (&values)[N]) {
    store(a.out, index, values);
    FOR_EACH (i, N) {
        tally.origin = tally.count ? tally.origin : values[i];
        float deviation = index[i] == OUTSIDE ? 0 : values[i] - tally.origin;
        tally.first += deviation;
        tally.second += deviation * deviation;
        tally.count += index[i] != OUTSIDE;
    }
}

/* The same for a kernel whose Sink may have a `y`. */
template <int N> INLINED void put_chain(const Sink &a, Tally &tally, const int (&index)[N], const float (&values)[N]) {
    if (a.y) {
        float y[N];
        FOR_EACH (i, N)
            y[i] = load(a.chain.other, index[i]);
        FOR_EACH (i, N)
            y[i] = affine(tally.factors, values[i], y[i]);
        activate(a.chain.activation, y);
        drop(a, tally, index, y);
        store(a.y, index, y);
    }
    put_forward(a, tally, index, values);
}

/* Every thread of the grid calls this at its end. A norm is then
 *
 *   y = (x - mean) / sqrt(variance + epsilon) * scale + shift
 *
 * Its parameters are fetched before the sums, since the next launch waits for whatever follows those. */
INLINED void finish_forward(const Sink &a, GridThread thread, const Tally &tally) {
    if (!a.factors)
        return;
    int c = !thread.lane && thread.channel < a.channels ? thread.channel : OUTSIDE;
    float scale = load(a.scale, c), shift = load(a.shift, c);
    float mean = load(a.running, c), variance = load(a.running + a.channels, c);
    if (a.training) {
        double origin = tally.origin, n = a.rows, share = 1 / n, unbiasing = n > 1 ? n / (n - 1) : 1;
        Sums sums = {tally.first + tally.count * origin,
                     tally.second + (2.0 * tally.first + tally.count * origin) * origin};
        if (!add_up(a, thread, sums))
            return;
        double batch_mean = sums.first * share, batch_variance = fabs(sums.second * share - batch_mean * batch_mean);
        a.running[c] = mean + (float)(NORM_MOMENTUM * (batch_mean - mean));
        a.running[a.channels + c] = variance + (float)(NORM_MOMENTUM * (batch_variance * unbiasing - variance));
        mean = (float)batch_mean;
        variance = (float)batch_variance;
    } else if (thread.part || c == OUTSIDE) {
        return;
    }
    float inverse = a.inverse_deviation[c] = 1 / sqrtf(variance + (float)NORM_EPSILON);
    a.factors[c] = Factors{mean, inverse * scale, shift, 1};
}

/* Takes gradients back to the output of the bias or the norm, stores them, and counts them towards the parameters'. */
template <int N>
INLINED void put_backward(const Sink &a, Tally &tally, const int (&index)[N], const float (&values)[N]) {
    float x[N], input[N], y[N], gradients[N];
    FOR_EACH (i, N) {
        x[i] = load(a.chain.x, index[i]);
        y[i] = load(a.y, index[i]);
        gradients[i] = load(a.addend, index[i]);
    }
    FOR_EACH (i, N) {
        input[i] = affine(tally.factors, x[i], 0);
        y[i] = a.y ? y[i] * a.keep : input[i]; /* a ReLU whose output was not stored has the same sign in its input */
        gradients[i] = index[i] == OUTSIDE ? 0 : gradients[i] + values[i];
    }
    drop(a, tally, index, gradients);
    activate_backward(a.chain.activation, input, y, gradients);
    FOR_EACH (i, N) {
        tally.first += gradients[i];
        tally.second += gradients[i] * (x[i] - tally.factors.mean);
    }
    store(a.out, index, gradients);
}

/* Every thread of the grid calls this at its end. With g for the stored gradient, a norm's backward pass is then
 *
 *   dx = gain * (g - mean of g - (x - mean) * inverse_deviation^2 * mean of g (x - mean)) */
INLINED void finish_backward(const Sink &a, GridThread thread, const Tally &tally) {
    int c = thread.channel;
    float inverse = load(a.inverse_deviation, c < a.channels ? c : OUTSIDE);
    Sums sums = {tally.first, tally.second};
    if (!a.shift_gradient || !add_up(a, thread, sums))
        return;
    a.shift_gradient[c] = (float)sums.first;
    if (!a.factors)
        return;
    float gain = tally.factors.gain, share = a.training ? -gain / (float)a.rows : 0;
    float scale_gradient = a.scale_gradient[c] = (float)sums.second * inverse;
    a.factors[c] = Factors{tally.factors.mean, share * scale_gradient * inverse, share * (float)sums.first, gain};
}

/* For a kernel that serves both passes. */
template <bool BACKWARD, int N>
INLINED void put(const Sink &a, Tally &tally, const int (&index)[N], const float (&values)[N]) {
    BACKWARD ? put_backward(a, tally, index, values) : put_chain(a, tally, index, values);
}

template <bool BACKWARD> INLINED void finish(const Sink &a, GridThread thread, const Tally &tally) {
    BACKWARD ? finish_backward(a, thread, tally) : finish_forward(a, thread, tally);
}

/* Where a thread starts among `count` items that all threads of its channel share, and how far it goes on. */
INLINED int first_item(const Sink &a, GridThread thread, int count) {
    return thread.channel < a.channels ? thread.part * thread.lanes + thread.lane : count;
}

INLINED int item_stride(const Sink &a, GridThread thread) {
    return a.grid.parts * thread.lanes;
}

static inline cudaError_t launch_grid(void (*kernel)(FusedArguments), FusedArguments a, cudaStream_t stream,
                                      int more_blocks = 0) {
    return launch_blocks(kernel, a, a.to.grid.columns * a.to.grid.parts + more_blocks, stream);
}
