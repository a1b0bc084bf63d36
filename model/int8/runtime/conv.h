/* A convolution in tiles of four pixels by two channels, whose eight sums stay in registers.
 *
 * Each pixel's window is widened to a column of int16, in which every row is padded to whole words of four values. A
 * word's values go in the order 0, 2, 1, 3, which is how SXTB16 unpacks them. The weights follow that order, with the
 * two channels in turns. The pairs of channels run from the last to the first, so that what an odd count writes too
 * much is overwritten. */
#if USES_DSP
/* The four columns are interleaved, two values at a time. In int16: from a word to the next, and to its odd values. */
enum { WORD_STEP = 16, ODD_STEP = 8 };

IN_LINE int32_t column_start(const Operation *step, int32_t column) {
    (void)step;
    return 2 * column;
}

IN_LINE void set_word(int16_t *to, uint32_t even, uint32_t odd) {
    *(FourBytes *)to = even;
    *(FourBytes *)(to + ODD_STEP) = odd;
}

IN_LINE void widen_word(int16_t *to, const int8_t *from) {
    const uint32_t four = *(const FourBytes *)from;
    set_word(to, even_bytes(four), odd_bytes(four));
}

IN_LINE void pad_word(int16_t *to, int16_t zero) {
    set_word(to, (uint16_t)zero * 0x10001u, (uint16_t)zero * 0x10001u);
}

/* Two values of each column times two channels' weights, added to the sums in these registers. */
#define PRODUCTS_ADDED_TO(a1, a2, b1, b2, c1, c2) \
    "ldr r3, [r1], #4\n"                          \
    "ldrd r12, lr, [r0], #16\n"                   \
    "sxtb16 r2, r3\n"                             \
    "sxtb16 r3, r3, ror #8\n"                     \
    "smlad r4, r12, r2, " a1 "\n"                 \
    "smlad r8, r12, r3, " a2 "\n"                 \
    "smlad r5, lr, r2, " b1 "\n"                  \
    "smlad r9, lr, r3, " b2 "\n"                  \
    "ldrd r12, lr, [r0, #-8]\n"                   \
    "smlad r6, r12, r2, " c1 "\n"                 \
    "smlad r10, r12, r3, " c2 "\n"                \
    "smlad r7, lr, r2, r7\n"                      \
    "smlad r11, lr, r3, r11\n"

/* The first ones start from the biases, in r7 and r11. */
#define FIRST_PRODUCTS PRODUCTS_ADDED_TO("r7", "r11", "r7", "r11", "r7", "r11")
#define SIXTEEN_PRODUCTS PRODUCTS_ADDED_TO("r4", "r8", "r5", "r9", "r6", "r10")

/* Rescales a pixel's two sums, and leaves both bytes in the first register. */
#define RESCALE_PAIR(first, second)           \
    "smmlar " first ", " first ", r12, r3\n"  \
    "smmlar " second ", " second ", lr, r3\n" \
    "ssat " first ", #8, " first "\n"         \
    "ssat " second ", #8, " second "\n"       \
    "bfi " first ", " second ", #8, #8\n"

/* It takes every register, and so saves them itself: a compiler may refuse to give up its frame pointer. */
IN_LINE void multiply_tile(const Operation *step, const int8_t *columns, int8_t *out) {
    register const void *r0 __asm__("r0") = step;
    register const void *r1 __asm__("r1") = columns;
    register int8_t *r2 __asm__("r2") = out;
    /* clang-format off */
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "ldr r3, [r0, %[words]]\n"
        "ldr r7, [r0, %[channels]]\n"
        "ldrsb r6, [r0, %[zero]]\n"
        "mov r8, r2\n"
        "mov r9, r1\n"
        "and r10, r3, #1\n"
        "add r11, r1, r3, lsl #5\n"
        /* The stack: table, out, zero, channels, the first pair's out, columns, odd words, the columns' end. */
        "push {r4-r11}\n"
        "subs r7, #1\n"
        "bic r7, r7, #1\n"
        "add r2, r7\n"
        "ldrd r1, r0, [r0, %[weights]]\n"
        "1:\n" /* each pair of channels: r4 to r7 sum the first, and r8 to r11 the second */
        "ldrd r7, r11, [r0], #8\n"
        "strd r0, r2, [sp]\n"
        "ldrd r0, r3, [sp, #20]\n"
        "cmp r3, #0\n"
        FIRST_PRODUCTS
        "beq 3f\n"
        "b 4f\n"
        ".p2align 2\n"
        "2:\n"
        SIXTEEN_PRODUCTS
        "3:\n"
        SIXTEEN_PRODUCTS SIXTEEN_PRODUCTS
        "4:\n"
        SIXTEEN_PRODUCTS
        "ldr r2, [sp, #28]\n"
        "cmp r0, r2\n"
        "bne 2b\n"
        "ldm sp, {r0, r2, r3}\n"
        "ldrd r12, lr, [r0], #8\n"
        RESCALE_PAIR("r4", "r8")
        RESCALE_PAIR("r5", "r9")
        RESCALE_PAIR("r6", "r10")
        RESCALE_PAIR("r7", "r11")
        "ldrd r3, r12, [sp, #12]\n"
        "add lr, r2, r3\n"
        "strh r4, [r2]\n"
        "strh r5, [lr]\n"
        "strh r6, [lr, r3]\n"
        "strh r7, [lr, r3, lsl #1]\n"
        "cmp r2, r12\n"
        "sub r2, r2, #2\n"
        "bne 1b\n"
        "add sp, #32\n"
        "pop {r4-r11, lr}\n"
        : "+r"(r0), "+r"(r1), "+r"(r2)
        : [weights] "i"(__builtin_offsetof(Operation, weights)), [words] "i"(__builtin_offsetof(Operation, words)),
          [channels] "i"(__builtin_offsetof(Operation, out_channels)),
          [zero] "i"(__builtin_offsetof(Operation, out_zero))
        : "r3", "r12", "cc", "memory");
    /* clang-format on */
}
#else
enum { WORD_STEP = 4, ODD_STEP = 2 };

IN_LINE int32_t column_start(const Operation *step, int32_t column) {
    return 4 * step->words * column;
}

IN_LINE void widen_word(int16_t *to, const int8_t *from) {
    to[0] = (int16_t)from[0];
    to[1] = (int16_t)from[2];
    to[2] = (int16_t)from[1];
    to[3] = (int16_t)from[3];
}

IN_LINE void pad_word(int16_t *to, int16_t zero) {
    to[0] = to[1] = to[2] = to[3] = zero;
}

/* Adds a column's products to the sums of two channels. */
OUT_OF_LINE void multiply_column(const int16_t *column, const int16_t *end, const int8_t *weights, int32_t *sums) {
    int32_t first = sums[0], second = sums[1];
    do {
        first += (int32_t)column[0] * weights[0] + (int32_t)column[1] * weights[2] + (int32_t)column[2] * weights[4] +
                 (int32_t)column[3] * weights[6];
        second += (int32_t)column[0] * weights[1] + (int32_t)column[1] * weights[3] + (int32_t)column[2] * weights[5] +
                  (int32_t)column[3] * weights[7];
        weights += 8;
        column += 4;
    } while (column != end);
    sums[0] = first;
    sums[1] = second;
}

OUT_OF_LINE void multiply_tile(const Operation *step, const int8_t *columns, int8_t *out) {
    const int32_t length = 4 * step->words, *table = step->table;
    const int8_t *weights = step->weights;
    for (int32_t c = (step->out_channels - 1) & ~1; c >= 0; c -= 2, weights += length + length, table += 4) {
        const int16_t *column = (const int16_t *)(const void *)columns;
        for (int32_t at = c; at < 4 * step->out_channels; at += step->out_channels, column += length) {
            int32_t sums[2] = {table[0], table[1]};
            multiply_column(column, column + length, weights, sums);
            out[at] = rescale(sums[0], table[2], step->out_zero);
            out[at + 1] = rescale(sums[1], table[3], step->out_zero);
        }
    }
}
#endif

/* Sets values `k` to `end` of a row that the padding cuts within a word. */
IN_LINE void widen_cut_row(int16_t *row, const int8_t *from, int32_t k, int32_t end) {
    do {
        const int32_t start = (k >> 2) * WORD_STEP;
        if (k & 3 || k + 4 > end) {
            row[start + (k & 1) * ODD_STEP + (k >> 1 & 1)] = (int16_t)*from++;
            k++;
        } else {
            widen_word(row + start, from);
            from += 4;
            k += 4;
        }
    } while (k != end);
}

IN_LINE void widen_rows(const Windows *windows, const int8_t *from, int32_t rows, int32_t count, int16_t *to) {
    const int32_t row_step = windows->row_words * WORD_STEP;
    for (;; from += windows->line, to += row_step) {
        const int8_t *next = from, *end = from + count;
        int16_t *at = to;
        do {
            widen_word(at, next);
            at += WORD_STEP;
        } while ((next += 4) < end);
        if (!--rows)
            break;
    }
}

OUT_OF_LINE void gather_padded(const Operation *step, const Windows *windows, int32_t top, int32_t left, int16_t *to) {
    Patch patch = patch_at(step, windows, top, left);
    const int32_t row_step = windows->row_words * WORD_STEP, end = step->words * WORD_STEP;
    const int16_t zero = (int16_t)step->in_zero;
    int32_t at = 0;
    do
        pad_word(to + at, zero);
    while ((at += WORD_STEP) != end);
    to += (int32_t)(patch.first_row * row_step);
    if (patch.count < windows->row_values && step->in_channels & 3)
        for (; patch.rows; patch.rows--, patch.from += windows->line, to += row_step)
            widen_cut_row(to, patch.from, patch.first, patch.first + patch.count);
    else
        widen_rows(windows, patch.from, patch.rows, patch.count, to + (int32_t)((patch.first >> 2) * WORD_STEP));
}

IN_LINE void gather_wide(const Operation *step, const Windows *windows, int32_t top, int32_t left, int32_t column) {
    int16_t *to = (int16_t *)(void *)windows->scratch + column_start(step, column);
    if (lies_within(windows, top, left))
        widen_rows(windows, corner_at(step, windows, top, left), step->kernel_h, windows->row_values, to);
    else
        gather_padded(step, windows, top, left, to);
}

static void conv(const Operation *step, int8_t *arena, int32_t first, int32_t count) {
    (void)first;
    slide(step, arena, count, 4, gather_wide, multiply_tile);
}
