/* A depthwise convolution of any window, a stretch of a row at a time.
 *
 * A list has the offsets in the arena of all pixels that the stretch reads, column by column, so the taps of each
 * window follow one another in it. Those in the padding point to a pixel of zeros. Here `words` counts a window's taps.
 * The channels come in groups of eight, and each group has eight weights for each tap. */
enum { GROUP_CHANNELS = 8 };

/* Each stretch has a start to pay for, and each of its taps takes scratch memory. A second of sound fits in one. */
IN_LINE int32_t longest_stretch(const Operation *step) {
    return step->kernel_h == 1 ? 52 : 16;
}

IN_LINE const int8_t *weights_of_channel(const Operation *step, int32_t channel) {
    return step->weights + (int32_t)((channel & -GROUP_CHANNELS) * step->words + (channel & (GROUP_CHANNELS - 1)));
}

/* Its bias. The multiplier lies GROUP_CHANNELS further. */
IN_LINE const int32_t *table_of_channel(const Operation *step, int32_t channel) {
    return step->table + (int32_t)(channel + (channel & -GROUP_CHANNELS));
}

#if DSP_LAYOUT
/* Two taps of four channels, in r2 and r4, become a pair of int16 for each channel. */
#define WIDEN_PAIR                \
    "pkhbt r3, r2, r4, lsl #16\n" \
    "pkhtb r5, r4, r2, asr #16\n" \
    "sxtb16 r2, r3\n"             \
    "sxtb16 r3, r3, ror #8\n"     \
    "sxtb16 r4, r5\n"             \
    "sxtb16 r5, r5, ror #8\n"     \
    "stm %0!, {r2-r5}\n"

IN_LINE uint32_t *widen_pair(uint32_t *to, uint32_t first, uint32_t second) {
    register uint32_t r2 __asm__("r2") = first;
    register uint32_t r4 __asm__("r4") = second;
    __asm__ volatile(WIDEN_PAIR : "+r"(to), "+r"(r2), "+r"(r4) : : "r3", "r5", "memory");
    return to;
}

/* Returns the end of the pairs. If `late`, they are for windows that begin with the second tap of a pair. */
OUT_OF_LINE uint32_t *widen_weights(uint32_t *to, const int8_t *weights, int32_t taps, int32_t late) {
    const int8_t *last = weights + GROUP_CHANNELS * (taps - 1);
    if (late) {
        to = widen_pair(to, 0, load_four(weights));
        weights += GROUP_CHANNELS;
    }
    for (; weights < last; weights += 2 * GROUP_CHANNELS)
        to = widen_pair(to, load_four(weights), load_four(weights + GROUP_CHANNELS));
    return weights == last ? widen_pair(to, load_four(weights), 0) : to;
}

/* The loop is unrolled twice, and is entered in its middle for an odd count of pairs. */
OUT_OF_LINE void widen_taps(uint32_t *to, const int8_t *base, const int32_t *taps, int32_t pairs) {
    register uint32_t *r0 __asm__("r0") = to;
    register const void *r1 __asm__("r1") = base;
    register const void *r6 __asm__("r6") = taps;
    register int32_t r12 __asm__("r12") = pairs;
    /* clang-format off */
    __asm__ volatile("tst %2, #1\n"
                     "bne 2f\n"
                     ".irp label, 1, 2\n"
                     "\\label: ldrd r2, r4, [%1], #8\n"
                     "ldr r2, [%3, r2]\n"
                     "ldr r4, [%3, r4]\n"
                     WIDEN_PAIR
                     ".endr\n"
                     "subs %2, #2\n"
                     "bgt 1b\n"
                     : "+r"(r0), "+r"(r6), "+r"(r12)
                     : "r"(r1)
                     : "r2", "r3", "r4", "r5", "cc", "memory");
    /* clang-format on */
}

/* Some windows of four channels, in the order of the assembly's stack. */
typedef struct {
    const uint32_t *weights; /* their four biases, and then the pairs */
    int8_t *out;
    const int8_t *activation;
    int32_t multipliers[4], zero;
    int32_t skip_bytes; /* from the end of a window's pairs to the start of the next one's */
    int32_t out_step;
    const int8_t *out_end;
    const uint32_t *weights_end;
} Sweep;

/* It takes every register, and so saves them itself. After the Sweep its stack has the entry into the loop over the
 * pairs, which is unrolled eight times. */
IN_LINE void sweep_pairs(Sweep *sweep, const uint32_t *values) {
    register const void *r0 __asm__("r0") = values;
    register Sweep *r1 __asm__("r1") = sweep;
    /* clang-format off */
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "ldm r1, {r1-r12}\n"
        "sub lr, r12, r1\n"
        "sub lr, lr, #16\n"
        "ubfx lr, lr, #4, #3\n"
        "push {r1-r12, lr}\n"
        "adr.w r2, 3f\n"
        "movs r3, #24\n"
        "mls r2, lr, r3, r2\n"
        "adds r2, #1\n"
        "str r2, [sp, #48]\n"
        "1:\n" /* each window, with its sums in r4 to r7 */
        "ldm r1!, {r4-r7}\n"
        "ldr pc, [sp, #48]\n"
        ".p2align 2\n"
        "2:\n"
        ".rept 8\n"
        "ldm.w r0!, {r2, r3, r12, lr}\n"
        "ldm.w r1!, {r8-r11}\n"
        "smlad r4, r2, r8, r4\n"
        "smlad r5, r3, r9, r5\n"
        "smlad r6, r12, r10, r6\n"
        "smlad r7, lr, r11, r7\n"
        ".endr\n"
        "3:\n"
        "ldr r2, [sp, #44]\n"
        "cmp r1, r2\n"
        "bne 2b\n"
        "ldm sp, {r1-r3, r8-r12, lr}\n"
        "smmlar r4, r4, r8, r12\n"
        "smmlar r5, r5, r9, r12\n"
        "smmlar r6, r6, r10, r12\n"
        "smmlar r7, r7, r11, r12\n"
        ".irp sum, r4, r5, r6, r7\n ssat \\sum, #8, \\sum\n .endr\n"
        "cbz r3, 4f\n"
        ".irp sum, r4, r5, r6, r7\n ldrb \\sum, [r3, \\sum]\n .endr\n"
        "4:\n"
        "ldrd r8, r9, [sp, #36]\n"
        "strb r4, [r2]\n"
        "strb r5, [r2, #1]\n"
        "strb r6, [r2, #2]\n"
        "strb r7, [r2, #3]\n"
        "add r0, lr\n"
        "add r2, r8\n"
        "str r2, [sp, #4]\n"
        "cmp r2, r9\n"
        "blo 1b\n"
        "add sp, #52\n"
        "pop {r4-r11, lr}\n"
        : "+r"(r0), "+r"(r1)
        :
        : "r2", "r3", "r12", "cc", "memory");
    /* clang-format on */
}

/* Each four channels of the listed pixels are widened once, to pairs of taps after the list. Where every other window
 * begins in the middle of a pair, those get a sweep of their own. Fewer than four channels go through `spare`. */
OUT_OF_LINE void depthwise_stretch(const Operation *step, int8_t *arena, int32_t *taps, int32_t *end, int32_t pixels,
                                   int8_t *out) {
    const int32_t depth = step->out_channels, apart = step->stride_w * step->kernel_h, sweeps = 1 + (apart & 1);
    int8_t *spare = (int8_t *)(end + 1);
    uint32_t *values = (uint32_t *)(end + 1 + pixels), *weights = values + 2 * (end - taps + 1);
    Sweep sweep;
    *end = *taps;
    sweep.weights = weights;
    sweep.activation = activation_of(step);
    sweep.zero = step->out_zero;
    for (int32_t c = 0; c < depth; c += 4) {
        const int32_t *table = table_of_channel(step, c), left = depth - c, pitch = left < 4 ? 4 : depth;
        int8_t *to = left < 4 ? spare : out + c;
        widen_taps(values, arena + c, taps, (end - taps + 1) >> 1);
        __asm__ volatile("ldm %0, {r2-r5}\n stm %1, {r2-r5}\n ldm %2, {r2-r5}\n stm %3, {r2-r5}\n"
                         :
                         : "r"(table), "r"(weights), "r"(table + GROUP_CHANNELS), "r"(sweep.multipliers)
                         : "r2", "r3", "r4", "r5", "memory");
        sweep.out_step = sweeps * pitch;
        sweep.out_end = to + pixels * pitch;
        for (int32_t late = 0; late < sweeps && late < pixels; late++) {
            sweep.weights_end = widen_weights(weights + 4, weights_of_channel(step, c), step->words, late);
            sweep.skip_bytes = 8 * sweeps * apart - 4 * (sweep.weights_end - weights - 4);
            sweep.out = to + late * pitch;
            sweep_pairs(&sweep, values + 2 * late * (apart - 1));
        }
        for (int32_t i = 0; left < 4 && i < pixels; i++)
            copy_bytes(out + i * depth + c, spare + 4 * i, left);
    }
}
#elif USES_HELIUM
#define TAP_PRODUCTS(offset, products)       \
    "add " offset ", r11\n"                  \
    "vldrb.s16 " products ", [" offset "]\n" \
    "vldrb.s16 q4, [r2], #8\n"               \
    "vmul.i16 " products ", " products ", q4\n"

#define ADD_PRODUCTS        \
    "vmovlb.s16 q3, q2\n"   \
    "vadd.i32 q0, q0, q3\n" \
    "vmovlt.s16 q3, q2\n"   \
    "vadd.i32 q1, q1, q3\n"

/* A group at a time, with the sums of its even channels in q0 and of the odd ones in q1. The sum of two products fits
 * in 16 bits. */
OUT_OF_LINE void depthwise_stretch(const Operation *step, int8_t *arena, int32_t *taps, int32_t *end, int32_t pixels,
                                   int8_t *out) {
    const int32_t depth = step->out_channels;
    (void)end;
    for (int32_t c = 0; c < depth; c += GROUP_CHANNELS) {
        /* In the order of the registers from r2 on. */
        const int32_t numbers[] = {depth - c,
                                   (int32_t)activation_of(step),
                                   (int32_t)(out + c),
                                   pixels,
                                   (int32_t)table_of_channel(step, c),
                                   (int32_t)taps,
                                   (int32_t)weights_of_channel(step, c),
                                   step->words,
                                   step->out_zero,
                                   4 * (step->stride_w * step->kernel_h - step->words),
                                   depth};
        register const void *r0 __asm__("r0") = arena + c;
        register const void *r1 __asm__("r1") = numbers;
        /* clang-format off */
        __asm__ volatile(
            "push {r4-r11, lr}\n"
            "ldm r1, {r2-r12}\n"
            "push {r11, r12}\n"
            PREPARE_EIGHT("r3")
            "vctp.16 r2\n"
            "mov r11, r0\n"
            "add r1, r6, #32\n"
            "vld20.32 {q5, q6}, [r1]\n"
            "vld21.32 {q5, q6}, [r1]\n"
            "lsr r12, r9, #1\n"
            "and r9, r9, #1\n"
            "1:\n" /* each window */
            "vld20.32 {q0, q1}, [r6]\n"
            "vld21.32 {q0, q1}, [r6]\n"
            "mov r2, r8\n"
            "wls lr, r12, 3f\n"
            "2:\n"
            "ldrd r0, r1, [r7], #8\n"
            TAP_PRODUCTS("r0", "q2")
            TAP_PRODUCTS("r1", "q3")
            "vadd.i16 q2, q2, q3\n"
            ADD_PRODUCTS
            "le lr, 2b\n"
            "3:\n"
            "cmp r9, #0\n"
            "beq 4f\n"
            "ldr r0, [r7], #4\n"
            TAP_PRODUCTS("r0", "q2")
            ADD_PRODUCTS
            "4:\n"
            "vrmulh.s32 q0, q0, q5\n"
            "vrmulh.s32 q1, q1, q6\n"
            FINISH_EIGHT("r10", "r3")
            "vpst\n"
            "vstrbt.16 q0, [r4]\n"
            "ldrd r0, r1, [sp]\n"
            "add r7, r0\n"
            "add r4, r1\n"
            "subs r5, #1\n"
            "bne 1b\n"
            "add sp, #8\n"
            "pop {r4-r11, lr}\n"
            : "+r"(r0), "+r"(r1)
            :
            : "r2", "r3", "r12", "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d8", "d9", "d10", "d11", "d12", "d13",
              "d14", "d15", "cc", "memory");
        /* clang-format on */
    }
}
#else
OUT_OF_LINE void depthwise_four(const int8_t *base, const int32_t *tap, const int32_t *end, const int8_t *weights,
                                int32_t *sums) {
    int32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    do {
        const int8_t *at = base + *tap;
        a += at[0] * WEIGHT(weights, 0);
        b += at[1] * WEIGHT(weights, 1);
        c += at[2] * WEIGHT(weights, 2);
        d += at[3] * WEIGHT(weights, 3);
        weights += GROUP_CHANNELS;
    } while (++tap != end);
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
}

OUT_OF_LINE void depthwise_stretch(const Operation *step, int8_t *arena, int32_t *taps, int32_t *end, int32_t pixels,
                                   int8_t *out) {
    const int8_t *activation = activation_of(step);
    (void)end;
    for (int32_t pixel = 0; pixel < pixels; pixel++, out += step->out_channels) {
        const int32_t *window = taps + (int32_t)(pixel * step->stride_w * step->kernel_h);
        for (int32_t c = 0; c < step->out_channels; c += 4) {
            const int32_t *table = table_of_channel(step, c);
            int32_t sums[4] = {ENTRY(table, 0), ENTRY(table, 1), ENTRY(table, 2), ENTRY(table, 3)};
            depthwise_four(arena + c, window, window + step->words, weights_of_channel(step, c), sums);
            for (int32_t i = 0; i < 4; i++)
                out[c + i] = activate(activation, rescale(sums[i], ENTRY(table, GROUP_CHANNELS + i), step->out_zero));
        }
    }
}
#endif

/* Lists the taps of so many columns from a corner on, and returns the list's end. */
OUT_OF_LINE int32_t *list_taps(const Operation *step, int32_t *taps, int32_t input, int32_t top, int32_t left,
                               int32_t columns) {
    const int32_t width = step->in_width, depth = step->in_channels, rows = step->kernel_h, zeros = step->scratch;
    for (int32_t y = top; y < top + rows; y++) {
        const uint32_t inside = (uint32_t)y < (uint32_t)step->in_height ? (uint32_t)width : 0;
        uint32_t at = (uint32_t)input + ((uint32_t)y * (uint32_t)width + (uint32_t)left) * (uint32_t)depth;
        for (int32_t x = left, i = y - top; x < left + columns; x++, i += rows, at += (uint32_t)depth)
            taps[i] = (uint32_t)x < inside ? (int32_t)at : zeros;
    }
    return taps + (int32_t)(columns * rows);
}

/* The scratch memory holds the zeros, and then the list. */
OUT_OF_LINE void depthwise_by_taps(const Operation *step, int8_t *arena, const Portion *portion) {
    const int32_t zero_words = (step->in_channels + GROUP_CHANNELS - 1) / GROUP_CHANNELS * 2;
    int32_t *taps = (int32_t *)(void *)(arena + step->scratch) + zero_words;
    int32_t y = (int32_t)((uint32_t)portion->first / (uint32_t)step->out_width),
            x = portion->first - y * step->out_width;
    int8_t *out = arena + portion->output;
    fill_words(arena + step->scratch, zero_words, step->in_zero);
    for (int32_t count = portion->count, pixels; count; count -= pixels) {
        pixels = count < step->out_width - x ? count : step->out_width - x;
        pixels = pixels < longest_stretch(step) ? pixels : longest_stretch(step);
        int32_t *end = list_taps(step, taps, portion->input, y * step->stride_h - step->pad_top,
                                 x * step->stride_w - step->pad_left, (pixels - 1) * step->stride_w + step->kernel_w);
        depthwise_stretch(step, arena, taps, end, pixels, out);
        out += (int32_t)(pixels * step->out_channels);
        if ((x += pixels) == step->out_width) {
            x = 0;
            y++;
        }
    }
}
