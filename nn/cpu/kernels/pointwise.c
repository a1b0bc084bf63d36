/* Bias, norm, add, activation and dropout, in one pass forward and at most two backward. */
#include "nn/cpu/kernels/vector.h"

/* Runs the statement for each vector: `i` is its place in the data and `j` in the period. `lanes` is how many count,
 * and a constant in the main loop. */
#define EACH_VECTOR(count, period, statement)                              \
    for (size_t start = 0; start < (count); start += (period)) {           \
        size_t span = (count)-start < (period) ? (count)-start : (period); \
        size_t i = start, j = 0, lanes = LANES;                            \
        for (; j + LANES <= span; i += LANES, j += LANES)                  \
            (statement);                                                   \
        lanes = span - j;                                                  \
        if (lanes)                                                         \
            (statement);                                                   \
    }

/* 1 / (1 + 2^t), to about 2e-7. The power is split into a whole part, set as an exponent, and Taylor's series. */
INLINE Vector logistic(Vector t) {
    const float rounder = 0x1.8p23f;
    t = smaller(splat(100), larger(splat(-100), t));
    Vector shifted = t + rounder, r = (t - (shifted - rounder)) * (float)M_LN2;
    Vector series = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720))))));
    return 1 / (1 + series * (Vector)(((Bits)shifted + 127) << 23));
}

INLINE Vector activate(Activation activation, Vector x) {
    switch (activation) {
    case ACTIVATION_RELU:
        return larger(splat(0), x);
    case ACTIVATION_SIGMOID:
        return logistic(x * (float)-M_LOG2E);
    case ACTIVATION_TANH:
        return 2 * logistic(x * (float)(-2 * M_LOG2E)) - 1;
    default:
        return x;
    }
}

INLINE Vector through_activation(Activation activation, Vector y, Vector gradient) {
    switch (activation) {
    case ACTIVATION_RELU:
        return if_above(y, splat(0), gradient, splat(0));
    case ACTIVATION_SIGMOID:
        return gradient * y * (1 - y);
    default:
        return gradient * (1 - y * y);
    }
}

INLINE Vector drop(Pointwise op, size_t i, Vector x) {
    Bits bits = (Bits)lane_numbers() + (op.position + (uint32_t)i);
    NOISE_SCRAMBLE(bits, op.key);
    return (Vector)((Integers)(x * (1 / op.keep)) & ((Integers)(bits >> 8) >= (int32_t)op.threshold));
}

INLINE Vector applied(Activation activation, Pointwise op, const float *x, const float *other, size_t i, size_t j) {
    Vector value = load(x + i);
    if (op.scale)
        value = value * load(op.scale + j) + load(op.shift + j);
    else if (op.shift)
        value += load(op.shift + j);
    if (other)
        value += load(other + i);
    value = activate(activation, value);
    return op.threshold ? drop(op, i, value) : value;
}

INLINE void apply_with(Activation activation, Pointwise op, const float *x, const float *other, float *y) {
    EACH_VECTOR(op.count, op.period, store(y + i, applied(activation, op, x, other, i, j), lanes))
}

#define WITH_CONSTANT_ACTIVATION(function, ...)    \
    switch (op->activation) {                      \
    case ACTIVATION_LINEAR:                        \
        function(ACTIVATION_LINEAR, __VA_ARGS__);  \
        break;                                     \
    case ACTIVATION_RELU:                          \
        function(ACTIVATION_RELU, __VA_ARGS__);    \
        break;                                     \
    case ACTIVATION_SIGMOID:                       \
        function(ACTIVATION_SIGMOID, __VA_ARGS__); \
        break;                                     \
    case ACTIVATION_TANH:                          \
        function(ACTIVATION_TANH, __VA_ARGS__);    \
        break;                                     \
    }

void KERNEL(apply)(const Pointwise *op, const float *x, const float *other,
                   float *y){WITH_CONSTANT_ACTIVATION(apply_with, *op, x, other, y)}

INLINE void unapply_at(Activation activation, Pointwise op, const float *x, const float *y, float *gradient, Sums sums,
                       size_t i, size_t j, size_t lanes) {
    Vector g = load(gradient + i);
    if (op.threshold)
        g = drop(op, i, g);
    if (activation != ACTIVATION_LINEAR)
        g = through_activation(activation, load(y + i) * op.keep, g);
    if (sums.first)
        store(sums.first + j, load(sums.first + j) + g, lanes);
    if (sums.second)
        store(sums.second + j, load(sums.second + j) + g * (load(x + i) - load(sums.origin + j)), lanes);
    if (op.threshold || activation != ACTIVATION_LINEAR)
        store(gradient + i, g, lanes);
}

INLINE void unapply_with(Activation activation, Pointwise op, const float *x, const float *y, float *gradient,
                         Sums sums) {
    EACH_VECTOR(op.count, op.period, unapply_at(activation, op, x, y, gradient, sums, i, j, lanes))
}

void KERNEL(unapply)(const Pointwise *op, const float *x, const float *y, float *gradient,
                     Sums sums){WITH_CONSTANT_ACTIVATION(unapply_with, *op, x, y, gradient, sums)}

INLINE void add_moments(Vector deviation, float *first, float *second, size_t lanes) {
    store(first, load(first) + deviation, lanes);
    store(second, load(second) + deviation * deviation, lanes);
}

void KERNEL(moments)(size_t count, size_t period, const float *x, Sums sums) {
    EACH_VECTOR(count, period, add_moments(load(x + i) - load(sums.origin + j), sums.first + j, sums.second + j, lanes))
}

void KERNEL(blend)(size_t count, size_t period, float *const factors[4], const float *gradient, const float *x,
                   float *out) {
    const float *a = factors[0], *b = factors[1], *c = factors[2], *mean = factors[3];
    EACH_VECTOR(count, period,
                store(out + i,
                      load(a + j) * load(gradient + i) + (load(b + j) * (load(x + i) - load(mean + j)) + load(c + j)),
                      lanes))
}
