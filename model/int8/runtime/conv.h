/* A convolution in tiles of four pixels by two channels, whose eight sums stay in registers.
 *
 * Each pixel's window is copied to a column. The weights of two channels come in turns, a word of four at a time. The
 * pairs of channels run from the last to the first, so that what an odd count writes too much is overwritten. */
#if !DSP_LAYOUT
/* In whole vectors of 16. */
IN_LINE int32_t column_bytes(const Operation *step) {
    return (step->words + 3) / 4 * 16;
}

IN_LINE void gather_column(const Operation *step, const Windows *windows, int32_t top, int32_t left, int32_t column) {
    copy_window(step, windows, top, left, windows->scratch + (int32_t)(column * column_bytes(step)));
}
#endif

#if USES_HELIUM
#define COLUMN_TIMES_PAIR(column, first, second) \
    "vldrb.8 q2, [" column "], #16\n"            \
    "vmladava.s8 " first ", q2, q0\n"            \
    "vmladava.s8 " second ", q2, q1\n"

/* The sums have to lie in the eight even registers. It saves them itself, as a compiler may keep its frame pointer. */
IN_LINE void multiply_tile(const Operation *step, const int8_t *columns, int32_t count, int8_t *out) {
    register const void *r0 __asm__("r0") = step;
    register const void *r1 __asm__("r1") = columns;
    register int8_t *r2 __asm__("r2") = out;
    register const void *r3 __asm__("r3") = activation_of(step);
    (void)count;
    /* clang-format off */
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        PREPARE_EIGHT("r3")
        "ldr r4, [r0, %[channels]]\n"
        "movs r6, #0\n" /* q3 gets the offsets of a pair of channels in each of four pixels */
        "vidup.u32 q3, r6, #1\n"
        "vmul.i32 q3, q3, r4\n"
        "vsli.32 q3, q3, #16\n"
        "mov r6, #65536\n"
        "vadd.i32 q3, q3, r6\n"
        "subs r4, #1\n"
        "bic r4, r4, #1\n"
        "mov r11, r2\n"
        "add r10, r2, r4\n"
        "ldr r4, [r0, %[words]]\n"
        "adds r7, r4, #3\n"
        "lsrs r7, #2\n"
        "sub r12, r4, r7, lsl #2\n"
        "mov r8, r3\n"
        "add r3, r1, r7, lsl #4\n"
        "add r4, r3, r7, lsl #4\n"
        "add r5, r4, r7, lsl #4\n"
        "ldrsb lr, [r0, %[zero]]\n"
        "ldrd r9, r0, [r0, %[weights]]\n"
        /* The stack: the four columns, their vectors, activation, out, the first pair's out, the words of weights that
         * are read too many, zero; and then the table. */
        "push {r0, r1}\n"
        "push {r1, r3, r4, r5, r7, r8, r10, r11, r12, lr}\n"
        "1:\n"
        "ldm sp, {r1, r3, r5, r7, r11}\n"
        "clrm {r0, r2, r4, r6, r8, r10, r12, lr}\n"
        "2:\n"
        "vld20.32 {q0, q1}, [r9]\n"
        "vld21.32 {q0, q1}, [r9]!\n"
        COLUMN_TIMES_PAIR("r1", "r0", "r8")
        COLUMN_TIMES_PAIR("r3", "r2", "r10")
        COLUMN_TIMES_PAIR("r5", "r4", "r12")
        COLUMN_TIMES_PAIR("r7", "r6", "lr")
        "subs r11, #1\n"
        "bne 2b\n"
        "vmov d0, r0, r2\n"
        "vmov d1, r4, r6\n"
        "vmov d2, r8, r10\n"
        "vmov d3, r12, lr\n"
        "add r0, sp, #20\n"
        "ldm r0, {r1-r6}\n"
        "ldm r6!, {r7, r8, r10, r11}\n"
        "add r9, r9, r4, lsl #3\n"
        "vadd.i32 q0, q0, r7\n"
        "vadd.i32 q1, q1, r8\n"
        "vdup.32 q2, r10\n"
        "vrmulh.s32 q0, q0, q2\n"
        "vdup.32 q2, r11\n"
        "vrmulh.s32 q1, q1, q2\n"
        FINISH_EIGHT("r5", "r1")
        "vstrb.16 q0, [r2, q3]\n"
        "cmp r2, r3\n"
        "sub r2, r2, #2\n"
        "str r2, [sp, #24]\n"
        "str r6, [sp, #40]\n"
        "bne 1b\n"
        "add sp, #48\n"
        "pop {r4-r11, lr}\n"
        : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3)
        : [weights] "i"(__builtin_offsetof(Operation, weights)), [words] "i"(__builtin_offsetof(Operation, words)),
          [channels] "i"(__builtin_offsetof(Operation, out_channels)),
          [zero] "i"(__builtin_offsetof(Operation, out_zero))
        : "r12", "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d14", "d15", "cc", "memory");
    /* clang-format on */
}
#elif !USES_DSP
/* Adds a column's products to the sums of two channels. */
OUT_OF_LINE void multiply_column(const int8_t *column, const int8_t *end, const int8_t *weights, int32_t *sums) {
    int32_t first = sums[0], second = sums[1];
    do {
        first = add_products(first, column, weights);
        second = add_products(second, column, weights + 4);
        weights += 8;
        column += 4;
    } while (column != end);
    sums[0] = first;
    sums[1] = second;
}

OUT_OF_LINE void multiply_tile(const Operation *step, const int8_t *columns, int32_t count, int8_t *out) {
    const int32_t length = 4 * step->words, apart = column_bytes(step), *table = step->table;
    const int8_t *weights = step->weights, *activation = activation_of(step);
    for (int32_t c = (step->out_channels - 1) & ~1; c >= 0; c -= 2, weights += length + length, table += 4) {
        const int8_t *column = columns;
        for (int32_t at = c; at < count * step->out_channels; at += step->out_channels, column += apart) {
            int32_t sums[2] = {ENTRY(table, 0), ENTRY(table, 1)};
            multiply_column(column, column + length, weights, sums);
            out[at] = activate(activation, rescale(sums[0], ENTRY(table, 2), step->out_zero));
            out[at + 1] = activate(activation, rescale(sums[1], ENTRY(table, 3), step->out_zero));
        }
    }
}
#endif

static void conv(const Operation *step, int8_t *arena, const Portion *portion) {
#if USES_HELIUM
    /* A vector takes the end of a column along, where the weights are those of the next pair. */
    for (int32_t end = column_bytes(step), i = 1; i <= 4; i++)
        fill_words(arena + (step->scratch + i * end - 16), 4, 0);
#endif
#if DSP_LAYOUT
    slide(step, arena, portion, 4, gather_column, gather_tile, multiply_tile);
#else
    slide(step, arena, portion, 4, gather_column, 0, multiply_tile);
#endif
}
