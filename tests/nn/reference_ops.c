#include "nn/noise.h"
#include "tests/nn/reference.h"

#include <math.h>

/* One op at work. Going forward, `dy` is NULL. */
typedef struct {
    Reference *net;
    const Op *op;
    int64_t images, count;
    const double *x, *dy;
    double *y, *dx;
} Pass;

/* Where tap (ky, kx) of output pixel `pixel` reads, in pixels; -1 in the padding. */
static int64_t source_pixel(const Op *op, int64_t pixel, int ky, int kx) {
    int64_t image = pixel / op->out.width / op->out.height;
    int64_t y = pixel / op->out.width % op->out.height * op->window.stride_h + ky - op->window.pad_top;
    int64_t x = pixel % op->out.width * op->window.stride_w + kx - op->window.pad_left;
    return y < 0 || y >= op->in.height || x < 0 || x >= op->in.width ? -1
                                                                     : (image * op->in.height + y) * op->in.width + x;
}

static void multiply(Pass p, int64_t out, int64_t in, int64_t weight, int64_t depth) {
    const double *weights = p.net->values + p.op->weights.offset + weight;
    double *gradients = p.net->gradients + p.op->weights.offset + weight, sum = 0;
    for (int64_t i = 0; !p.dy && i < depth; i++)
        sum += p.x[in + i] * weights[i];
    for (int64_t i = 0; p.dy && i < depth; i++) {
        p.dx[in + i] += p.dy[out] * weights[i];
        gradients[i] += p.dy[out] * p.x[in + i];
    }
    p.y[out] += sum;
}

static void linear(Pass p) {
    const Op *op = p.op;
    int taps = op->window.kernel_h * op->window.kernel_w;
    int64_t depth = op->weights.count / op->out.channels / taps;
    for (int64_t out = 0; out < p.count; out++) {
        int64_t pixel = out / op->out.channels, channel = out % op->out.channels;
        if (!p.dy)
            p.y[out] = op->bias.count ? p.net->values[op->bias.offset + channel] : 0;
        else if (op->bias.count)
            p.net->gradients[op->bias.offset + channel] += p.dy[out];
        for (int tap = 0; tap < taps; tap++) {
            int64_t source = op->kind == OP_DENSE
                                 ? pixel
                                 : source_pixel(op, pixel, tap / op->window.kernel_w, tap % op->window.kernel_w);
            if (source >= 0)
                multiply(p, out, op->kind == OP_DEPTHWISE ? source * op->in.channels + channel : source * depth,
                         (channel * taps + tap) * depth, depth);
        }
    }
}

static void pool(Pass p) {
    const Op *op = p.op;
    int taps = op->window.kernel_h * op->window.kernel_w, channels = op->out.channels;
    for (int64_t out = 0; out < p.count; out++) {
        int64_t winner = -1;
        double sum = 0;
        for (int tap = 0; tap < taps; tap++) {
            int64_t in =
                source_pixel(op, out / channels, tap / op->window.kernel_w, tap % op->window.kernel_w) * channels +
                out % channels;
            if (op->kind == OP_MAX_POOL && winner >= 0 && p.x[in] != p.x[winner])
                p.net->margin = fmin(p.net->margin, fabs(p.x[in] - p.x[winner]));
            winner = winner < 0 || p.x[in] > p.x[winner] ? in : winner;
            sum += p.x[in];
            if (p.dy && op->kind == OP_AVG_POOL)
                p.dx[in] += p.dy[out] / taps;
        }
        p.y[out] = op->kind == OP_MAX_POOL ? p.x[winner] : sum / taps;
        if (p.dy && op->kind == OP_MAX_POOL)
            p.dx[winner] += p.dy[out];
    }
}

static void norm_channel(Pass p, int channel, bool training) {
    int step = p.op->out.channels;
    double n = (double)p.count / step, mean = 0, variance = 0,
           *running = p.net->values + p.op->statistics.offset + channel;
    for (int64_t i = channel; i < p.count; i += step)
        mean += p.x[i] / n;
    for (int64_t i = channel; i < p.count; i += step)
        variance += (p.x[i] - mean) * (p.x[i] - mean) / n;
    bool by_batch = training && !p.op->frozen.statistics;
    if (!by_batch) {
        mean = running[0];
        variance = running[step];
    } else if (!p.dy) {
        running[0] += NORM_MOMENTUM * (mean - running[0]);
        running[step] += NORM_MOMENTUM * (variance * n / fmax(n - 1, 1) - running[step]);
    }
    double deviation = sqrt(variance + NORM_EPSILON), scale = p.net->values[p.op->weights.offset + channel];
    double *scale_gradient = p.net->gradients + p.op->weights.offset + channel,
           *shift_gradient = p.net->gradients + p.op->bias.offset + channel;
    for (int64_t i = channel; i < p.count; i += step) {
        p.y[i] = (p.x[i] - mean) / deviation * scale + p.net->values[p.op->bias.offset + channel];
        if (p.dy) {
            *scale_gradient += p.dy[i] * (p.x[i] - mean) / deviation;
            *shift_gradient += p.dy[i];
        }
    }
    for (int64_t i = channel; p.dy && i < p.count; i += step)
        p.dx[i] += scale / deviation *
                   (p.dy[i] - by_batch * (*shift_gradient + (p.x[i] - mean) / deviation * *scale_gradient) / n);
}

typedef struct {
    double value, slope;
} Tangent;

static Tangent tangent_at(Activation activation, double x) {
    switch (activation) {
    case ACTIVATION_LINEAR:
        return (Tangent){.value = x, .slope = 1};
    case ACTIVATION_RELU:
        return (Tangent){.value = fmax(x, 0), .slope = x > 0};
    case ACTIVATION_RELU6:
        return (Tangent){.value = fmin(fmax(x, 0), 6), .slope = x > 0 && x < 6};
    case ACTIVATION_SIGMOID:
        return (Tangent){.value = 1 / (1 + exp(-x)), .slope = exp(-x) / pow(1 + exp(-x), 2)};
    case ACTIVATION_TANH:
        return (Tangent){.value = tanh(x), .slope = 1 / pow(cosh(x), 2)};
    case ACTIVATION_HARD_SWISH:
        return fabs(x) < 3 ? (Tangent){.value = x * (x + 3) / 6, .slope = (2 * x + 3) / 6}
                           : tangent_at(ACTIVATION_RELU, x);
    }
    __builtin_unreachable();
}

static void activation(Pass p) {
    for (int64_t i = 0; i < p.count; i++) {
        Tangent tangent = tangent_at(p.op->activation, p.x[i]);
        p.y[i] = tangent.value;
        if (p.op->activation == ACTIVATION_RELU && p.x[i] != 0)
            p.net->margin = fmin(p.net->margin, fabs(p.x[i]));
        if (p.op->activation == ACTIVATION_RELU6 && p.x[i] != 0)
            p.net->margin = fmin(p.net->margin, fmin(fabs(p.x[i]), fabs(p.x[i] - 6)));
        if (p.dy)
            p.dx[i] += tangent.slope * p.dy[i];
    }
}

static void add(Pass p) {
    for (int64_t i = 0; i < p.count; i++) {
        p.y[i] = p.x[i] + p.net->tensors[p.op->other][i];
        if (p.dy) {
            p.dx[i] += p.dy[i];
            p.net->tensor_gradients[p.op->other][i] += p.dy[i];
        }
    }
}

static void dropout(Pass p, int index, const uint32_t *key) {
    for (int64_t i = 0; i < p.count; i++) {
        double factor = !key ? 1
                             : (noise_at(dropout_key(*key, index), (uint32_t)i) >= dropout_threshold(p.op->rate)) /
                                   (1 - p.op->rate);
        p.y[i] = factor * p.x[i];
        if (p.dy)
            p.dx[i] += factor * p.dy[i];
    }
}

static void run(Reference *net, int index, int images, const uint32_t *key, bool backward) {
    const Op *op = &net->graph->ops[index];
    Pass p = {.net = net,
              .op = op,
              .images = images,
              .count = images * shape_size(op->out),
              .x = net->tensors[op->input],
              .dy = backward ? net->tensor_gradients[index + 1] : NULL,
              .y = net->tensors[index + 1],
              .dx = net->tensor_gradients[op->input]};
    switch (op->kind) {
    case OP_CONV:
    case OP_DEPTHWISE:
    case OP_DENSE:
        linear(p);
        break;
    case OP_NORM:
        for (int channel = 0; channel < op->out.channels; channel++)
            norm_channel(p, channel, key != NULL);
        break;
    case OP_ACTIVATION:
        activation(p);
        break;
    case OP_ADD:
        add(p);
        break;
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        pool(p);
        break;
    case OP_DROPOUT:
        dropout(p, index, key);
        break;
    }
}

void reference_forward(Reference *reference, int op_index, int images, const uint32_t *key) {
    run(reference, op_index, images, key, false);
}

void reference_backward(Reference *reference, int op_index, int images, uint32_t key) {
    run(reference, op_index, images, &key, true);
}
