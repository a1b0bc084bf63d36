/* The transforms of Winograd's F(4, 5) and F(6, 3) along a line, with channels across the vector. Their points are 0,
 * then 1, 2 and 1/2, each followed by its negative, and infinity. With matrices B, G and A: y = A'((G w) * (B' x)). */
#include "nn/cpu/kernels/vector.h"

enum { PAIRS = 3, LAST = LINE_POINTS - 1 };

/* Rows of a matrix from cells to points. That of a negative point has its odd entries negated. */
typedef struct {
    int cells;
    float zero[LINE_POINTS], pairs[PAIRS][LINE_POINTS], infinity[LINE_POINTS];
} Spread;

#define POWERS(scale, a)                                                                                         \
    {                                                                                                            \
        (scale), (scale) * (a), (scale) * (a) * (a), (scale) * (a) * (a) * (a), (scale) * (a) * (a) * (a) * (a), \
            (scale) * (a) * (a) * (a) * (a) * (a)                                                                \
    }
#define OUTPUTS(n)                                               \
    {                                                            \
        n, {1}, {POWERS(1, 1), POWERS(1, 2), POWERS(1, 0.5f)}, { \
            [(n)-1] = 1                                          \
        }                                                        \
    }
#define WEIGHTS(n)                                                                     \
    {                                                                                  \
        n, {1}, {POWERS(-2.f / 9, 1), POWERS(1.f / 90, 2), POWERS(32.f / 45, 0.5f)}, { \
            [(n)-1] = 1                                                                \
        }                                                                              \
    }

static const Spread matrices[] = {[LINE_INPUTS] = {LINE_POINTS,
                                                   {1, 0, -5.25f, 0, 5.25f, 0, -1},
                                                   {{0, 1, 1, -4.25f, -4.25f, 1, 1},
                                                    {0, 0.5f, 0.25f, -2.5f, -1.25f, 2, 1},
                                                    {0, 2, 4, -2.5f, -5, 0.5f, 1}},
                                                   {0, -1, 0, 5.25f, 0, -5.25f, 0, 1}},
                                  [LINE_4_OUTPUTS] = OUTPUTS(4),
                                  [LINE_6_OUTPUTS] = OUTPUTS(6),
                                  [LINE_5_WEIGHTS] = WEIGHTS(5),
                                  [LINE_3_WEIGHTS] = WEIGHTS(3)};

/* The factor is a constant, and a sum starts as minus zero, so the compiler keeps only what counts. */
INLINE void add_term(Vector *sum, float factor, Vector x) {
    if (factor != 0)
        *sum += factor * x;
}

/* One vector of channels. `whole` says that the line has all its cells, and is a constant. */
INLINE void spread(const Spread *m, bool whole, Line line, float *points, ptrdiff_t point_stride, size_t lanes) {
    Vector x[LINE_POINTS], first = splat(-0.f), last = first;
    UNROLLED for (int j = 0; j < m->cells; j++) {
        x[j] = whole || line.cells >> j & 1 ? load(line.values + line.start + j * line.step) : splat(0);
        add_term(&first, m->zero[j], x[j]);
        add_term(&last, m->infinity[j], x[j]);
    }
    store(points, first, lanes);
    store(points + LAST * point_stride, last, lanes);
    UNROLLED for (ptrdiff_t pair = 0; pair < PAIRS; pair++) {
        Vector halves[2] = {splat(-0.f), splat(-0.f)};
        UNROLLED for (int j = 0; j < m->cells; j++) add_term(&halves[j % 2], m->pairs[pair][j], x[j]);
        store(points + (2 * pair + 1) * point_stride, halves[0] + halves[1], lanes);
        store(points + (2 * pair + 2) * point_stride, halves[0] - halves[1], lanes);
    }
}

INLINE void collect(const Spread *m, bool whole, Line line, const float *points, ptrdiff_t point_stride, size_t lanes) {
    Vector first = load(points), last = load(points + LAST * point_stride), halves[PAIRS][2];
    UNROLLED for (ptrdiff_t pair = 0; pair < PAIRS; pair++) {
        Vector plus = load(points + (2 * pair + 1) * point_stride),
               minus = load(points + (2 * pair + 2) * point_stride);
        halves[pair][0] = plus + minus;
        halves[pair][1] = plus - minus;
    }
    UNROLLED for (int j = 0; j < m->cells; j++) {
        if (!whole && !(line.cells >> j & 1))
            continue;
        float *cell = line.values + line.start + j * line.step;
        Vector sum = m->cells == LINE_POINTS ? load(cell) : splat(-0.f);
        add_term(&sum, m->zero[j], first);
        add_term(&sum, m->infinity[j], last);
        UNROLLED for (int pair = 0; pair < PAIRS; pair++) add_term(&sum, m->pairs[pair][j], halves[pair][j % 2]);
        store(cell, sum, lanes);
    }
}

INLINE void transform(const Spread *m, bool collects, Line line, float *points, ptrdiff_t point_stride, size_t count) {
    const unsigned all = (1u << m->cells) - 1;
    size_t at = 0;
    for (; (line.cells & all) == all && at + LANES <= count; at += LANES, line.start += LANES)
        if (collects)
            collect(m, true, line, points + at, point_stride, LANES);
        else
            spread(m, true, line, points + at, point_stride, LANES);
    for (; at < count; at += LANES, line.start += LANES)
        if (collects)
            collect(m, false, line, points + at, point_stride, count - at);
        else
            spread(m, false, line, points + at, point_stride, count - at);
}

#define TRANSFORM_CASE(kind)                                                       \
    case kind:                                                                     \
        if (collects)                                                              \
            transform(&matrices[kind], true, *line, points, point_stride, count);  \
        else                                                                       \
            transform(&matrices[kind], false, *line, points, point_stride, count); \
        break;

void KERNEL(line)(LineKind kind, bool collects, const Line *line, float *points, ptrdiff_t point_stride, size_t count) {
    switch (kind) {
        TRANSFORM_CASE(LINE_INPUTS)
        TRANSFORM_CASE(LINE_4_OUTPUTS)
        TRANSFORM_CASE(LINE_6_OUTPUTS)
        TRANSFORM_CASE(LINE_5_WEIGHTS)
        TRANSFORM_CASE(LINE_3_WEIGHTS)
    }
}
