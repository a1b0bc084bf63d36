/* The matrix product behind our own convolutions. A block of rows x vectors of C stays in registers. */
#include "nn/cpu/kernels/vector.h"

enum {
    MOST_ROWS = 8,
    MOST_VECTORS = 3,
    PANEL_BYTES = 16 << 10, /* of B, which stays in L1 while all rows pass */
    AHEAD_FLOATS = 1024,    /* C is mostly written in order, to lines that an earlier step left in L3 or in memory */
};

typedef enum { FULL, PAIRED } Form;

INLINE Vector multiply_add(Form form, const float *a, Vector b, Vector sum) {
#ifdef __AVX512BF16__
    if (form == PAIRED)
        return _mm512_dpbf16_ps(sum, (__m512bh)_mm512_set1_ps(*a), (__m512bh)b);
#endif
    (void)form;
    return sum + splat(*a) * b;
}

/* 32 registers hold 8 rows of 3 vectors; 16 hold 12 sums. */
INLINE int rows_for(int vectors) {
    return LANES == 16 || vectors == 1 ? MOST_ROWS : 12 / vectors;
}

/* The first four arguments are constants. Rows past `row_count` repeat the last one and are not stored. */
INLINE void block(Form form, int rows, int vectors, Patch patch, Operands at) {
    Vector sums[MOST_ROWS][MOST_VECTORS];
    const float *a[MOST_ROWS];
    UNROLLED for (int r = 0; r < rows; r++) {
        Link row = patch.rows[r < patch.row_count ? r : patch.row_count - 1];
        a[r] = at.a + row.a;
        /* Left to itself, the compiler derives some of these from others inside the loop, and runs out of registers. */
        __asm__("" : "+r"(a[r]));
        UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) sums[r][v] =
            at.accumulate ? load(at.c + row.other + v * LANES) : splat(0);
    }
    for (const Link *step = patch.depth, *end = step + patch.depth_count; step < end; step++) {
        Vector b[MOST_VECTORS];
        ptrdiff_t offset = step->a;
        UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) b[v] = load(at.b + step->other + v * LANES);
        UNROLLED for (int r = 0; r < rows; r++) {
            UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) sums[r][v] =
                multiply_add(form, a[r] + offset, b[v], sums[r][v]);
        }
    }
    UNROLLED for (int r = 0; r < rows; r++) {
        if (r >= patch.row_count)
            break;
        float *c = at.c + patch.rows[r].other;
        UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) {
            __builtin_prefetch(c + v * LANES + AHEAD_FLOATS, 0, 2);
            store(c + v * LANES, sums[r][v], v + 1 < vectors ? LANES : (size_t)(at.columns - v * LANES));
        }
    }
}

INLINE void panel(Form form, int vectors, Patch patch, Operands at) {
    int rows = rows_for(vectors);
    for (; patch.row_count > rows / 2; patch.rows += rows, patch.row_count -= rows)
        block(form, rows, vectors, patch, at);
    if (patch.row_count > 1)
        block(form, rows / 2, vectors, patch, at);
    else if (patch.row_count == 1)
        block(form, 1, vectors, patch, at);
}

#define PANEL(name, form, vectors)                                                       \
    static __attribute__((noinline)) void name(const Patch *patch, const Operands *at) { \
        panel(form, vectors, *patch, *at);                                               \
    }

PANEL(full_1, FULL, 1)
PANEL(full_2, FULL, 2)
PANEL(full_3, FULL, 3)

typedef void (*Panel)(const Patch *patch, const Operands *at);

/* Rows of B that lie a multiple of this far apart fall into a few sets of L1, and drive each other out. */
static bool crowds_cache(const Patch *patch) {
    enum { CROWDING_FLOATS = 64, LEAST_ROWS = 32, LEAST_DEPTH = 48 };
    return patch->row_count >= LEAST_ROWS && patch->depth_count >= LEAST_DEPTH &&
           (patch->depth[1].other - patch->depth[0].other) % CROWDING_FLOATS == 0;
}

static __attribute__((noinline)) void on_a_copy(Panel run, int vectors, Patch patch, Operands at) {
    Vector copy[PANEL_BYTES / sizeof(Vector)], *to = copy;
    Link depth[COUNT_OF(copy)];
    for (int k = 0; k < patch.depth_count; k++) {
        depth[k] = (Link){patch.depth[k].a, k * vectors * LANES};
        UNROLLED for (ptrdiff_t v = 0; v < MOST_VECTORS; v++) if (v < vectors) *to++ =
            load(at.b + patch.depth[k].other + v * LANES);
    }
    patch.depth = depth;
    at.b = (const float *)copy;
    run(&patch, &at);
}

static void multiply(const Panel *panels, const Patch *patch, const Operands *operands) {
    for (int column = 0, vectors; column < operands->columns; column += vectors * LANES) {
        int left = (operands->columns - column + LANES - 1) / LANES;
        vectors = left == 4 ? 2 : left < MOST_VECTORS ? left : MOST_VECTORS;
        Operands at = {operands->a, operands->b + column, operands->c + column, operands->columns - column,
                       operands->accumulate};
        int most_depth = PANEL_BYTES / (vectors * (int)sizeof(Vector));
        int pieces = patch->depth_count / most_depth + 1;
        Patch piece = *patch;
        for (int done = 0; pieces > 0; pieces--, done += piece.depth_count, at.accumulate = true) {
            piece.depth = patch->depth + done;
            piece.depth_count = (patch->depth_count - done) / pieces;
            if (crowds_cache(&piece))
                on_a_copy(panels[vectors - 1], vectors, piece, at);
            else
                panels[vectors - 1](&piece, &at);
        }
    }
}

void KERNEL(product)(const Patch *patch, const Operands *operands) {
    static const Panel panels[] = {full_1, full_2, full_3};
    multiply(panels, patch, operands);
}

#ifdef __AVX512BF16__
PANEL(paired_1, PAIRED, 1)
PANEL(paired_2, PAIRED, 2)
PANEL(paired_3, PAIRED, 3)

void KERNEL(paired_product)(const Patch *patch, const Operands *operands) {
    static const Panel panels[] = {paired_1, paired_2, paired_3};
    multiply(panels, patch, operands);
}
#endif
