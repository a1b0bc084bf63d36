/* Bias, norm, add, activation and dropout. A chain with a norm takes two launches each way, and any other one. */
#include "nn/cudnn/sums.cuh"

/* These two are also the host's, whose compiler refuses a switch that lacks an activation. */
ON_ANY_DEVICE float activate(Activation activation, float x) {
    switch (activation) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return x < 0 ? 0 : x;
    case ACTIVATION_SIGMOID:
        return 1 / (1 + expf(-x));
    case ACTIVATION_TANH:
        return tanhf(x);
    case ACTIVATION_HARD_SWISH:
        return x * fminf(fmaxf(x / 6 + 0.5f, 0), 1);
    }
    return x;
}

/* `x` is known only for an activation that dips, and `y` only for the others. */
ON_ANY_DEVICE float activation_backward(Activation activation, float x, float y, float gradient) {
    switch (activation) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return y > 0 ? gradient : 0;
    case ACTIVATION_SIGMOID:
        return gradient * y * (1 - y);
    case ACTIVATION_TANH:
        return gradient * (1 - y * y);
    case ACTIVATION_HARD_SWISH:
        return x <= -3 ? 0 : x < 3 ? gradient * (x / 3 + 0.5f) : gradient;
    }
    return gradient;
}

static __device__ float drop(const ChainArguments &a, int index, float x) {
    if (!a.threshold)
        return x;
    return noise_at(dropout_key(a.cursor->step.key, a.dropout_op), (uint32_t)index) >= a.threshold ? x / a.keep : 0;
}

/* Deviations from the first row are summed, not the values: their squares would cancel badly in floats. */
static __global__ void batch_statistics(ChainArguments a, int) {
    SumThread thread = sum_thread(a);
    int c = thread.channel;
    float origin = c < a.channels ? a.x[c] : 0;
    Sums sums = {0, 0};
    for (int i = thread.start; i < a.rows * a.channels; i += thread.stride) {
        float deviation = a.x[i] - origin;
        sums.first += deviation;
        sums.second += deviation * deviation;
    }
    if (!add_up(a, thread, sums))
        return;
    double n = a.rows, offset = sums.first / n, mean = origin + offset,
           variance = fabs(sums.second / n - offset * offset);
    a.mean[c] = (float)mean;
    a.inverse_deviation[c] = (float)(1 / sqrt(variance + NORM_EPSILON));
    float *running_mean = a.running + c, *running_variance = running_mean + a.channels;
    *running_mean += (float)(NORM_MOMENTUM * (mean - *running_mean));
    *running_variance += (float)(NORM_MOMENTUM * (variance * n / (n > 1 ? n - 1 : 1) - *running_variance));
}

/* What the bias or the norm makes of the input. */
static __device__ float affine(const ChainArguments &a, int i) {
    int c = i % a.channels;
    float value = a.x[i];
    if (a.has_norm && a.training)
        value = (value - a.mean[c]) * a.inverse_deviation[c] * a.scale[c];
    else if (a.has_norm)
        value = (value - a.running[c]) / sqrtf(a.running[a.channels + c] + (float)NORM_EPSILON) * a.scale[c];
    return value + (a.shift ? a.shift[c] : 0);
}

static __global__ void pointwise(ChainArguments a, int count) {
    int i = item();
    if (i < count)
        a.y[i] = drop(a, i, activate(a.activation, affine(a, i) + (a.other ? a.other[i] : 0)));
}

static __host__ __device__ bool changes_gradient(const ChainArguments &a) {
    return a.threshold || a.activation != ACTIVATION_LINEAR;
}

/* Takes a gradient back through dropout and activation, in place. */
static __device__ float take_back(const ChainArguments &a, int i) {
    if (!changes_gradient(a))
        return a.gradient[i];
    float x = DIPPING_ACTIVATIONS >> a.activation & 1 ? affine(a, i) : 0;
    return a.gradient[i] = activation_backward(a.activation, x, a.y ? a.y[i] * a.keep : 0, drop(a, i, a.gradient[i]));
}

static __global__ void pointwise_backward(ChainArguments a, int count) {
    if (item() < count)
        take_back(a, item());
}

/* The same, with the gradients of the bias or of the norm's parameters. */
static __global__ void pointwise_backward_with_sums(ChainArguments a, int) {
    SumThread thread = sum_thread(a);
    int c = thread.channel;
    float mean = a.has_norm && c < a.channels ? a.mean[c] : 0;
    Sums sums = {0, 0};
    for (int i = thread.start; i < a.rows * a.channels; i += thread.stride) {
        float deviation = a.has_norm ? a.x[i] - mean : 0, gradient = take_back(a, i);
        sums.first += gradient;
        sums.second += gradient * deviation;
    }
    if (!add_up(a, thread, sums))
        return;
    a.shift_gradient[c] = sums.first;
    if (a.has_norm)
        a.scale_gradient[c] = sums.second * a.inverse_deviation[c];
}

static __global__ void norm_backward(ChainArguments a, int count) {
    int i = item(), c = i % a.channels;
    if (i >= count)
        return;
    float gradient = a.gradient[i];
    if (a.has_norm) {
        float inverse = a.inverse_deviation[c], normed = (a.x[i] - a.mean[c]) * inverse;
        gradient =
            a.scale[c] * inverse * (gradient - (a.shift_gradient[c] + normed * a.scale_gradient[c]) / (float)a.rows);
    }
    a.y[i] = gradient;
}

struct SumArguments {
    float *sum;
    const float *term;
};

static __global__ void add(SumArguments a, int count) {
    if (item() < count)
        a.sum[item()] += a.term[item()];
}

static int clamp(int value, int most) {
    return value < 1 ? 1 : value < most ? value : most;
}

SumGrid sum_grid(int rows, int channels) {
    SumGrid grid;
    grid.width = clamp(channels, MOST_SUM_WIDTH);
    grid.height = clamp(rows / LEAST_ROWS_PER_THREAD, clamp(MOST_SUM_THREADS / grid.width, MOST_SUM_HEIGHT));
    grid.parts = clamp(rows / LEAST_ROWS_PER_THREAD / grid.height, MOST_SUM_PARTS);
    return grid;
}

cudaError_t launch_batch_statistics(ChainArguments a, cudaStream_t stream) {
    return launch_sums(batch_statistics, a, stream);
}

cudaError_t launch_pointwise(ChainArguments a, cudaStream_t stream) {
    return launch(pointwise, a, a.rows * a.channels, stream);
}

cudaError_t launch_pointwise_backward(ChainArguments a, cudaStream_t stream) {
    if (a.shift)
        return launch_sums(pointwise_backward_with_sums, a, stream);
    return changes_gradient(a) ? launch(pointwise_backward, a, a.rows * a.channels, stream) : cudaSuccess;
}

cudaError_t launch_norm_backward(ChainArguments a, cudaStream_t stream) {
    return launch(norm_backward, a, a.rows * a.channels, stream);
}

cudaError_t launch_accumulate(float *sum, const float *term, int count, cudaStream_t stream) {
    return launch(add, SumArguments{sum, term}, count, stream);
}
