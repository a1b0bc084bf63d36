/* The tiles of conv.h for the DSP instructions, which multiply pairs of int16.
 *
 * Two bytes are taken for one int16 as they lie, so that only half of the weights have to be unpacked. For the values
 * x, y and their weights v, w, the flash holds 256 v + w, whose low byte is w, and a column holds x + 128 and
 * 256 y + 127 - x. Then
 *
 *     (x + 128) (256 v + w) + (256 y + 127 - x) w = 256 (x v + y w) + a constant,
 *
 * which the bias takes off. So the sums are 256 times too large, and the quantizer leaves room for that.
 *
 * For each word of a window the scratch memory has the second terms of the four columns, and then their first. */
#if DSP_LAYOUT
enum { TILE_WORD_BYTES = 32, LOW_BYTES = 0x00ff00ff, FLIP = 0x007f007f };

IN_LINE void widen_column(const int8_t *from, int32_t line, int32_t rows, int32_t count, int8_t *to) {
    for (;; from += line) {
        const int8_t *next = from, *end = from + count;
        do {
            const uint32_t second = load_four(next) ^ FLIP;
            store_four(to, second);
            store_four(to + 16, ~second & LOW_BYTES);
            to += TILE_WORD_BYTES;
        } while ((next += 4) < end);
        if (!--rows)
            break;
    }
}

/* The same for four rows, the others of which lie `right`, `further` and both from the first. */
IN_LINE void widen_four(const int8_t *from, const int8_t *end, int32_t right, int32_t further, int8_t *to) {
    /* Left to choose these, GCC may find no way where it keeps a frame pointer. */
    register const void *r0 __asm__("r0") = from;
    register void *r1 __asm__("r1") = to;
    register const void *r6 __asm__("r6") = from + further;
    register int32_t r8 __asm__("r8") = right;
    register const void *r12 __asm__("r12") = end;
    register uint32_t lr __asm__("lr") = LOW_BYTES;
    __asm__ volatile("1: ldr r3, [%0, %3]\n"
                     "ldr r5, [%2, %3]\n"
                     "ldr r4, [%2], #4\n"
                     "ldr r2, [%0], #4\n"
                     "eor r2, r2, %6\n eor r3, r3, %6\n eor r4, r4, %6\n eor r5, r5, %6\n"
                     "stm %1!, {r2-r5}\n"
                     "bic r2, %5, r2\n bic r3, %5, r3\n bic r4, %5, r4\n bic r5, %5, r5\n"
                     "stm %1!, {r2-r5}\n"
                     "cmp %0, %4\n"
                     "blo 1b\n"
                     : "+r"(r0), "+r"(r1), "+r"(r6)
                     : "r"(r8), "r"(r12), "r"(lr), "i"(FLIP)
                     : "r2", "r3", "r4", "r5", "cc", "memory");
}

/* The rows of four windows after their first. Where a row begins within a word, it keeps what the last one left there.
 */
OUT_OF_LINE void widen_later_rows(const Operation *step, const Windows *windows, const int8_t *from, int32_t further) {
    const int32_t right = step->stride_w * step->in_channels, count = windows->row_values, all = step->kernel_h * count;
    for (int32_t done = count; done != all; done += count) {
        uint32_t *to = (uint32_t *)(void *)(windows->scratch + (done >> 2) * TILE_WORD_BYTES);
        const int8_t *next = (from += windows->line) - (done & 3);
        if (done & 3) {
            const uint32_t fresh = ~0u << 8 * (done & 3);
#pragma GCC unroll 4
            for (int32_t i = 0; i < 4; i++) {
                to[i] ^= (to[i] ^ load_four(next + i % 2 * right + i / 2 * further) ^ FLIP) & fresh;
                to[4 + i] = ~to[i] & LOW_BYTES;
            }
            to += 8;
            next += 4;
        }
        if (next < from + count)
            widen_four(next, from + count, right, further, (int8_t *)to);
    }
}

/* A lone window with padding, or whose rows end within a word, is first copied to the end of the scratch memory. */
OUT_OF_LINE void widen_window(const Operation *step, const Windows *windows, int32_t top, int32_t left, int8_t *to) {
    if (lies_within(windows, top, left) && (!(windows->row_values & 3) || step->kernel_h == 1)) {
        widen_column(corner_at(step, windows, top, left), windows->line, step->kernel_h, windows->row_values, to);
    } else {
        int8_t *copy = windows->scratch + TILE_WORD_BYTES * step->words;
        copy_window(step, windows, top, left, copy);
        widen_column(copy, 0, 1, 4 * step->words, to);
    }
}

IN_LINE void gather_column(const Operation *step, const Windows *windows, int32_t top, int32_t left, int32_t column) {
    widen_window(step, windows, top, left, windows->scratch + 4 * column);
}

/* It takes four windows that touch no padding: along a row, or those of a pool of 2x2. */
IN_LINE int gather_tile(const Operation *step, const Windows *windows, Place *place) {
    const int32_t right = step->stride_w * step->in_channels, top = place->top, left = place->left;
    const int in_row = left + 4 * step->stride_w <= place->end;
    if (!lies_within(windows, top, left) ||
        !(in_row ? (uint32_t)(left + 3 * step->stride_w) < windows->lefts
                 : step->pool_h == 2 && step->pool_w == 2 &&
                       lies_within(windows, top + step->stride_h, left + step->stride_w)))
        return 0;
    const int8_t *from = corner_at(step, windows, top, left);
    const int32_t further = in_row ? 2 * right : step->stride_h * windows->line;
    widen_four(from, from + windows->row_values, right, further, windows->scratch);
    if (step->kernel_h > 1)
        widen_later_rows(step, windows, from, further);
    if (!in_row)
        move_on(step, place, 2);
    move_on(step, place, in_row ? 4 : 2);
    return 1;
}

/* Two columns' terms times two channels' weights, from the sums in the last registers to those in the first. */
#define TWO_COLUMNS(address, a1, a2, b1, b2, from_a1, from_a2, from_b1, from_b2) \
    "ldrd r12, lr, " address "\n"                                                \
    "smlad " a1 ", r12, r2, " from_a1 "\n"                                       \
    "smlad " a2 ", r12, r3, " from_a2 "\n"                                       \
    "smlad " b1 ", lr, r2, " from_b1 "\n"                                        \
    "smlad " b2 ", lr, r3, " from_b2 "\n"

/* clang-format off */
/* A word of each column, in 23 instructions of four bytes. */
#define PRODUCTS_ADDED_TO(a1, a2, b1, b2, c1, c2)                                \
    "ldrd r2, r3, [r1], #8\n"                                                    \
    TWO_COLUMNS("[r0, #16]", "r4", "r8", "r5", "r9", a1, a2, b1, b2)             \
    TWO_COLUMNS("[r0, #24]", "r6", "r10", "r7", "r11", c1, c2, "r7", "r11")      \
    "sxtb16 r2, r2\n"                                                            \
    "sxtb16 r3, r3\n"                                                            \
    TWO_COLUMNS("[r0, #8]", "r6", "r10", "r7", "r11", "r6", "r10", "r7", "r11")  \
    TWO_COLUMNS("[r0], #32", "r4", "r8", "r5", "r9", "r4", "r8", "r5", "r9")
/* clang-format on */

/* The first word starts from the biases, in r7 and r11. */
#define FIRST_WORD PRODUCTS_ADDED_TO("r7", "r11", "r7", "r11", "r7", "r11")
#define NEXT_WORD PRODUCTS_ADDED_TO("r4", "r8", "r5", "r9", "r6", "r10")

#define RESCALE_PAIR(first, second)           \
    "smmla " first ", " first ", r12, r3\n"   \
    "smmla " second ", " second ", lr, r3\n"  \
    "ssat " first ", #8, " first ", asr #8\n" \
    "ssat " second ", #8, " second ", asr #8\n"

/* It takes every register, and so saves them itself: a compiler may refuse to give up its frame pointer. The loop over
 * the words is unrolled eight times, and is entered where a multiple of eight are left. */
IN_LINE void multiply_four(const Operation *step, const int8_t *columns, int8_t *out) {
    register const void *r0 __asm__("r0") = step;
    register const void *r1 __asm__("r1") = columns;
    register int8_t *r2 __asm__("r2") = out;
    register const void *r3 __asm__("r3") = activation_of(step);
    /* clang-format off */
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "mov r4, r3\n"
        "mov r6, r2\n"
        "mov r9, r1\n"
        "ldr r3, [r0, %[words]]\n"
        "ldr r5, [r0, %[channels]]\n"
        "ldrsb r11, [r0, %[zero]]\n"
        "lsl r11, r11, #8\n"
        "add r11, r11, #128\n"
        "add r10, r1, r3, lsl #5\n"
        "subs r3, #1\n"
        "and r3, r3, #7\n"
        "movs r7, #92\n"
        "adr.w r12, 3f\n"
        "mls r12, r3, r7, r12\n"
        "orr r12, r12, #1\n"
        /* The stack: activation, channels, the first pair's out, table, out, columns, the columns' end, zero, the
         * loop's entry. */
        "push {r4-r12, lr}\n"
        "subs r3, r5, #1\n"
        "bic r3, r3, #1\n"
        "add r2, r3\n"
        "ldrd r1, r0, [r0, %[weights]]\n"
        "1:\n" /* each pair of channels: r4 to r7 sum the first, and r8 to r11 the second */
        "ldrd r7, r11, [r0], #8\n"
        "strd r0, r2, [sp, #12]\n"
        "ldr r0, [sp, #20]\n"
        FIRST_WORD
        "ldr pc, [sp, #32]\n"
        ".p2align 2\n"
        "2:\n"
        ".rept 8\n" NEXT_WORD ".endr\n"
        "3:\n"
        "ldrd r2, r3, [sp, #24]\n"
        "cmp r0, r2\n"
        "bne 2b\n"
        "ldrd r0, r2, [sp, #12]\n"
        "ldrd r12, lr, [r0], #8\n"
        RESCALE_PAIR("r4", "r8")
        RESCALE_PAIR("r5", "r9")
        RESCALE_PAIR("r6", "r10")
        RESCALE_PAIR("r7", "r11")
        "ldm sp, {r3, r12, lr}\n"
        "cbz r3, 4f\n"
        ".irp sum, r4, r5, r6, r7, r8, r9, r10, r11\n ldrb \\sum, [r3, \\sum]\n .endr\n"
        "4:\n"
        "bfi r4, r8, #8, #8\n"
        "bfi r5, r9, #8, #8\n"
        "bfi r6, r10, #8, #8\n"
        "bfi r7, r11, #8, #8\n"
        "cmp r2, lr\n"
        "add lr, r2, r12\n"
        "strh r4, [r2], #-2\n"
        "strh r5, [lr]\n"
        "strh r6, [lr, r12]\n"
        "strh r7, [lr, r12, lsl #1]\n"
        "bne 1b\n"
        "add sp, #40\n"
        "pop {r4-r11, lr}\n"
        : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3)
        : [weights] "i"(__builtin_offsetof(Operation, weights)), [words] "i"(__builtin_offsetof(Operation, words)),
          [channels] "i"(__builtin_offsetof(Operation, out_channels)),
          [zero] "i"(__builtin_offsetof(Operation, out_zero))
        : "r12", "cc", "memory");
    /* clang-format on */
}

/* The first column alone, in under half the time of a tile. */
OUT_OF_LINE void multiply_one(const Operation *step, const int8_t *columns, int8_t *out) {
    const int8_t *weights = step->weights, *end = columns + TILE_WORD_BYTES * step->words,
                 *activation = activation_of(step);
    const int32_t *table = step->table;
    for (int32_t c = (step->out_channels - 1) & ~1; c >= 0; c -= 2, table += 4) {
        int32_t first = table[0], second = table[1];
        const int8_t *at = columns;
        uint32_t a, b, terms;
        __asm__("1: ldrd %4, %5, [%3], #8\n"
                "ldr %6, [%2, #16]\n"
                "smlad %0, %6, %4, %0\n"
                "smlad %1, %6, %5, %1\n"
                "sxtb16 %4, %4\n"
                "sxtb16 %5, %5\n"
                "ldr %6, [%2], #32\n"
                "smlad %0, %6, %4, %0\n"
                "smlad %1, %6, %5, %1\n"
                "cmp %2, %7\n"
                "bne 1b\n"
                : "+&r"(first), "+&r"(second), "+&r"(at), "+&r"(weights), "=&r"(a), "=&r"(b), "=&r"(terms)
                : "r"(end)
                : "cc", "memory");
        out[c] = activate(activation, rescale(first >> 8, table[2], step->out_zero));
        out[c + 1] = activate(activation, rescale(second >> 8, table[3], step->out_zero));
    }
}

IN_LINE void multiply_tile(const Operation *step, const int8_t *columns, int32_t count, int8_t *out) {
    if (count == 1)
        multiply_one(step, columns, out);
    else
        multiply_four(step, columns, out);
}
#endif
