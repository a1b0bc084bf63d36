/* Bias, norm, add, activation and dropout, in one pass forward and at most two backward. */
#include "nn/cpu/kernels/vector.h"

enum { ROWS = 4 };

/* The same vector of `rows` periods in a row, so that factors are loaded and sums are stored once for all of them.
 * `i` is its place in the data and `j` in the period. In the main loop, `rows` and `lanes` are constants. */
typedef struct {
    size_t i, j, period, rows, lanes;
} Column;

#define EACH_COLUMN_OF(rows, span, period, function, ...)                          \
    do {                                                                           \
        size_t j = 0;                                                              \
        for (; j + LANES <= (span); j += LANES)                                    \
            function((Column){start + j, j, period, rows, LANES}, __VA_ARGS__);    \
        if (j < (span))                                                            \
            function((Column){start + j, j, period, rows, (span)-j}, __VA_ARGS__); \
    } while (0)

#define EACH_COLUMN(count, period, ...)                                                                  \
    do {                                                                                                 \
        size_t start = 0;                                                                                \
        for (; start + ROWS * (period) <= (count); start += ROWS * (period))                             \
            EACH_COLUMN_OF(ROWS, period, period, __VA_ARGS__);                                           \
        for (; start < (count); start += (period))                                                       \
            EACH_COLUMN_OF(1, (count)-start < (period) ? (count)-start : (period), period, __VA_ARGS__); \
    } while (0)

/* Left to itself, the compiler keeps a pointer for each row of each array, and runs out of registers. */
INLINE size_t opaque(size_t index) {
    __asm__("" : "+r"(index));
    return index;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here */
#define EACH_ROW(i, column)                                                    \
    UNROLLED for (size_t row = 0, i = opaque((column).i); row < (column).rows; \
                  row++, (i) = opaque((i) + (column).period))
/* NOLINTEND(bugprone-macro-parentheses) */

/* These kernels are the first to touch what an earlier phase left in L3 or in memory, and the hardware's prefetcher
 * starts anew on every page and follows columns badly. So a column asks for its share of the lines ahead, in order. */
INLINE void fetch_ahead(Column column, const float *array) {
    enum { AHEAD_FLOATS = 1024, LINE_FLOATS = 16 };
    const float *share = array + column.i + (column.rows - 1) * column.j + AHEAD_FLOATS;
    UNROLLED for (size_t at = 0; at < column.rows * LANES; at += LINE_FLOATS) __builtin_prefetch(share + at, 0, 2);
}

/* To about 2e-7. The power is split into a whole part, set as an exponent, and Taylor's series. */
INLINE Vector two_to_the(Vector t) {
    const float rounder = 0x1.8p23f;
    t = smaller(splat(100), larger(splat(-100), t));
    Vector shifted = t + rounder, r = (t - (shifted - rounder)) * (float)M_LN2;
    Vector series = 1 + r * (1 + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120 + r * (1.f / 720))))));
    return series * (Vector)(((Bits)shifted + 127) << 23);
}

INLINE Vector logistic(Vector t) {
    return 1 / (1 + two_to_the(t));
}

void KERNEL(exponentials)(const float *x, float less, float *y, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        store(y + i, two_to_the((load(x + i) - less) * (float)M_LOG2E), count - i);
}

INLINE Vector activate(Activation activation, Vector x) {
    switch (activation) {
    case ACTIVATION_RELU:
        return larger(splat(0), x);
    case ACTIVATION_RELU6:
        return smaller(splat(6), larger(splat(0), x));
    case ACTIVATION_SIGMOID:
        return logistic(x * (float)-M_LOG2E);
    case ACTIVATION_TANH:
        return 2 * logistic(x * (float)(-2 * M_LOG2E)) - 1;
    case ACTIVATION_HARD_SWISH:
        return x * smaller(splat(1), larger(splat(0), x * (1.f / 6) + 0.5f));
    case ACTIVATION_LINEAR:
        return x;
    }
    __builtin_unreachable();
}

/* `x` is known only for an activation that dips, and `y` only for the others. */
INLINE Vector activation_backward(Activation activation, Vector x, Vector y, Vector gradient) {
    switch (activation) {
    case ACTIVATION_RELU:
        return if_above(y, splat(0), gradient, splat(0));
    case ACTIVATION_RELU6:
        return if_above(y, splat(0), if_above(splat(RELU6_FLAT_FROM), y, gradient, splat(0)), splat(0));
    case ACTIVATION_SIGMOID:
        return gradient * y * (1 - y);
    case ACTIVATION_TANH:
        return gradient * (1 - y * y);
    case ACTIVATION_HARD_SWISH:
        return if_above(x, splat(-3), gradient * if_above(splat(3), x, x * (1.f / 3) + 0.5f, splat(1)), splat(0));
    case ACTIVATION_LINEAR:
        return gradient;
    }
    __builtin_unreachable();
}

INLINE Vector drop(Pointwise op, size_t i, Vector x) {
    Bits bits = (Bits)lane_numbers() + (op.position + (uint32_t)i);
    NOISE_SCRAMBLE(bits, op.key);
    return (Vector)((Integers)(x * (1 / op.keep)) & ((Integers)(bits >> 8) >= (int32_t)op.threshold));
}

/* With `bare`, a constant, the chain is a norm and at most an activation. */
INLINE void pointwise_column(Column column, Activation activation, bool bare, Pointwise op, const float *x,
                             const float *other, float *y) {
    Vector scale = bare || op.scale ? load(op.scale + column.j) : splat(1),
           shift = bare || op.shift ? load(op.shift + column.j) : splat(0);
    fetch_ahead(column, x);
    if (!bare && other)
        fetch_ahead(column, other);
    EACH_ROW(i, column) {
        Vector value = load(x + i) * scale + shift;
        value = activate(activation, !bare && other ? value + load(other + i) : value);
        store(y + i, !bare && op.threshold ? drop(op, i, value) : value, column.lanes);
    }
}

INLINE void add_to_sum(float *sums, Column column, Vector term) {
    store(sums + column.j, load(sums + column.j) + term, column.lanes);
}

INLINE void pointwise_backward_column(Column column, Activation activation, bool bare, Pointwise op, const float *x,
                                      const float *y, float *gradient, Sums sums) {
    /* Adding to minus zero changes nothing, so the compiler leaves it out. */
    Vector origin = load(sums.origin + column.j), first = splat(-0.f), second = first, none = splat(0);
    Vector scale = bare || op.scale ? load(op.scale + column.j) : splat(1),
           shift = bare || op.shift ? load(op.shift + column.j) : splat(0);
    bool drops = !bare && op.threshold;
    if (bare)
        fetch_ahead(column, x);
    EACH_ROW(i, column) {
        Vector g = drops ? drop(op, i, load(gradient + i)) : load(gradient + i);
        if (DIPPING_ACTIVATIONS >> activation & 1)
            g = activation_backward(activation, load(x + i) * scale + shift, none, g);
        else if (activation != ACTIVATION_LINEAR)
            g = activation_backward(activation, none,
                                    bare || activation == ACTIVATION_RELU ? load(y + i) : load(y + i) * op.keep, g);
        first += g;
        if (bare || sums.second)
            second += g * (load(x + i) - origin);
        if (drops || activation != ACTIVATION_LINEAR)
            store(gradient + i, g, column.lanes);
    }
    if (bare || sums.first)
        add_to_sum(sums.first, column, first);
    if (bare || sums.second)
        add_to_sum(sums.second, column, second);
}

/* These make the activation and `bare` constants in each copy of the loop. */
#define CASE_OF(member, function, ...)                                                  \
    case member:                                                                        \
        if (bare)                                                                       \
            EACH_COLUMN(op.count, op.period, function, member, true, op, __VA_ARGS__);  \
        else                                                                            \
            EACH_COLUMN(op.count, op.period, function, member, false, op, __VA_ARGS__); \
        break;
#define FORWARD_CASE(member, ...) CASE_OF(member, pointwise_column, x, other, y)
#define BACKWARD_CASE(member, ...) CASE_OF(member, pointwise_backward_column, x, y, gradient, sums)

void KERNEL(pointwise)(const Pointwise *given, const float *x, const float *other, float *y) {
    Pointwise op = *given;
    bool bare = op.scale && !op.threshold && !other;
    switch (op.activation) { EACH_ACTIVATION(FORWARD_CASE) }
}

void KERNEL(pointwise_backward)(const Pointwise *given, const float *x, const float *y, float *gradient, Sums sums) {
    Pointwise op = *given;
    bool bare = op.scale && !op.threshold;
    switch (op.activation) { EACH_ACTIVATION(BACKWARD_CASE) }
}

INLINE void deviation_sums_column(Column column, const float *x, Sums sums) {
    Vector origin = load(sums.origin + column.j), first = splat(-0.f), second = first;
    EACH_ROW(i, column) {
        Vector deviation = load(x + i) - origin;
        first += deviation;
        second += deviation * deviation;
    }
    add_to_sum(sums.first, column, first);
    add_to_sum(sums.second, column, second);
}

void KERNEL(deviation_sums)(size_t count, size_t period, const float *x, Sums sums) {
    EACH_COLUMN(count, period, deviation_sums_column, x, sums);
}

INLINE void norm_backward_column(Column column, float *const factors[4], const float *gradient, const float *x,
                                 float *out) {
    Vector a = load(factors[0] + column.j), b = load(factors[1] + column.j), c = load(factors[2] + column.j),
           mean = load(factors[3] + column.j);
    fetch_ahead(column, gradient);
    fetch_ahead(column, x);
    EACH_ROW(i, column) {
        store(out + i, a * load(gradient + i) + (b * (load(x + i) - mean) + c), column.lanes);
    }
}

void KERNEL(norm_backward)(size_t count, size_t period, float *const factors[4], const float *gradient, const float *x,
                           float *out) {
    float *const own[] = {factors[0], factors[1], factors[2], factors[3]};
    EACH_COLUMN(count, period, norm_backward_column, own, gradient, x, out);
}
