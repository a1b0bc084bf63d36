/* A depthwise convolution, four channels at a time.
 *
 * `taps` lists where each place of the window lies, counted from `base`. Places in the padding point to a pixel of
 * zeros. An odd first tap has a word of weights, one for each channel. Each later pair of taps has two words: channels
 * 0 and 1 of both taps, then channels 2 and 3. Each later one of the `pixels` has its base a stride to the right. */
#if USES_DSP
/* Two taps of two channels. */
#define FOUR_PRODUCTS(values, weights, first, second) \
    "sxtb16 r8, " values "\n"                         \
    "sxtb16 lr, " weights "\n"                        \
    "smlad " first ", r8, lr, " first "\n"            \
    "sxtb16 r8, " values ", ror #8\n"                 \
    "sxtb16 lr, " weights ", ror #8\n"                \
    "smlad " second ", r8, lr, " second "\n"

#define RESCALE_ONE(sum, multiplier)                \
    "smmlar " sum ", " sum ", " multiplier ", lr\n" \
    "ssat " sum ", #8, " sum "\n"

IN_LINE void depthwise_pixels(const Operation *step, const int8_t *base, const uint32_t *taps, int8_t *out,
                              int32_t pixels) {
    register const void *r0 __asm__("r0") = step;
    register int8_t *r1 __asm__("r1") = out;
    register const void *r2 __asm__("r2") = base;
    register const void *r3 __asm__("r3") = taps;
    register int32_t r12 __asm__("r12") = pixels;
    /* clang-format off */
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "ldr r10, [r0, %[words]]\n"
        "ldr r7, [r0, %[channels]]\n"
        "ldrsb r6, [r0, %[zero]]\n"
        "add r7, r2\n"
        "mov r8, r3\n"
        "and r9, r10, #1\n"
        "mov r11, r0\n"
        /* The stack: table, out, zero, the channels' end, taps, whether those are odd, step, pixels. */
        "push {r4-r9, r11, r12}\n"
        "add r3, r3, r10, lsl #2\n"
        "mov r9, r1\n"
        "ldrd r1, r8, [r0, %[weights]]\n"
        "1:\n" /* each four channels, with their sums in r4 to r7 */
        "ldm r8!, {r4-r7}\n"
        "strd r8, r9, [sp]\n"
        "ldrd r0, r8, [sp, #16]\n"
        "cmp r8, #0\n"
        "beq 2f\n"
        "ldr r9, [r0], #4\n"
        "ldr r11, [r1], #4\n"
        "ldr r9, [r2, r9]\n"
        "sxtb16 r8, r9\n"
        "sxtb16 lr, r11\n"
        "smlabb r4, r8, lr, r4\n"
        "smlatt r6, r8, lr, r6\n"
        "sxtb16 r8, r9, ror #8\n"
        "sxtb16 lr, r11, ror #8\n"
        "smlabb r5, r8, lr, r5\n"
        "smlatt r7, r8, lr, r7\n"
        "cmp r0, r3\n"
        "beq 3f\n"
        "2:\n" /* each pair of taps */
        "ldrd r8, r9, [r0], #8\n"
        "ldr r8, [r2, r8]\n"
        "ldr r9, [r2, r9]\n"
        "ldrd r11, r12, [r1], #8\n"
        "pkhbt r10, r8, r9, lsl #16\n"
        "pkhtb r9, r9, r8, asr #16\n"
        FOUR_PRODUCTS("r10", "r11", "r4", "r5")
        FOUR_PRODUCTS("r9", "r12", "r6", "r7")
        "cmp r0, r3\n"
        "bne 2b\n"
        "3:\n"
        "ldm sp, {r8, r9, lr}\n"
        "ldm r8!, {r0, r10, r11, r12}\n"
        RESCALE_ONE("r4", "r0")
        RESCALE_ONE("r5", "r10")
        RESCALE_ONE("r6", "r11")
        RESCALE_ONE("r7", "r12")
        "ldr r0, [sp, #12]\n"
        "strb r5, [r9, #1]\n"
        "strb r6, [r9, #2]\n"
        "strb r7, [r9, #3]\n"
        "strb r4, [r9], #4\n"
        "adds r2, #4\n"
        "cmp r2, r0\n"
        "blo 1b\n"
        "ldrd r4, r5, [sp, #24]\n" /* the next pixel */
        "subs r2, r0\n"
        "sub r9, r2\n"
        "ldr r6, [r4, %[channels]]\n"
        "ldr r7, [r4, %[stride]]\n"
        "ldrd r1, r8, [r4, %[weights]]\n"
        "mla r0, r6, r7, r0\n"
        "subs r2, r0, r6\n"
        "subs r5, #1\n"
        "str r0, [sp, #12]\n"
        "str r5, [sp, #28]\n"
        "bne 1b\n"
        "add sp, #32\n"
        "pop {r4-r11, lr}\n"
        : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3), "+r"(r12)
        : [weights] "i"(__builtin_offsetof(Operation, weights)),
          [words] "i"(__builtin_offsetof(Operation, words)),
          [channels] "i"(__builtin_offsetof(Operation, out_channels)),
          [stride] "i"(__builtin_offsetof(Operation, stride_w)),
          [zero] "i"(__builtin_offsetof(Operation, out_zero))
        : "cc", "memory");
    /* clang-format on */
}
#else
OUT_OF_LINE void depthwise_pixel(const Operation *step, const int8_t *base, const uint32_t *taps, int8_t *out) {
    const int32_t *table = step->table;
    const int8_t *w = step->weights;
    const uint32_t *end = taps + step->words;
    for (int32_t c = 0; c < step->out_channels; c += 4, table += 8) {
        int32_t sums[4] = {table[0], table[1], table[2], table[3]};
        const uint32_t *tap = taps;
        if (step->words & 1) {
            const int8_t *a = base + c + (int32_t)*tap++;
            for (int32_t i = 0; i < 4; i++)
                sums[i] += a[i] * *w++;
        }
        for (; tap != end; tap += 2, w += 8) {
            const int8_t *a = base + c + (int32_t)tap[0], *b = base + c + (int32_t)tap[1];
            sums[0] += (int32_t)a[0] * w[0] + (int32_t)b[0] * w[2];
            sums[1] += (int32_t)a[1] * w[1] + (int32_t)b[1] * w[3];
            sums[2] += (int32_t)a[2] * w[4] + (int32_t)b[2] * w[6];
            sums[3] += (int32_t)a[3] * w[5] + (int32_t)b[3] * w[7];
        }
        for (int32_t i = 0; i < 4; i++)
            out[c + i] = rescale(sums[i], table[4 + i], step->out_zero);
    }
}

IN_LINE void depthwise_pixels(const Operation *step, const int8_t *base, const uint32_t *taps, int8_t *out,
                              int32_t pixels) {
    for (int32_t i = 0; i < pixels; i++)
        depthwise_pixel(step, base + (int32_t)(i * step->stride_w * step->in_channels), taps,
                        out + (int32_t)(i * step->out_channels));
}
#endif

/* Lists the taps of the window at a place, counted from the offset `base`. */
OUT_OF_LINE void list_taps(const Operation *step, uint32_t *taps, int32_t top, int32_t left, int32_t base) {
    const int32_t width = step->in_width, depth = step->in_channels, right = left + step->kernel_w,
                  zeros = step->scratch + 4 * step->words - base;
    for (int32_t y = top; y < top + step->kernel_h; y++) {
        const uint32_t columns = (uint32_t)y < (uint32_t)step->in_height ? (uint32_t)width : 0;
        uint32_t at =
            (uint32_t)(step->input - base) + ((uint32_t)y * (uint32_t)width + (uint32_t)left) * (uint32_t)depth;
        int32_t x = left;
        do {
            *taps++ = (uint32_t)x < columns ? at : (uint32_t)zeros;
            at += (uint32_t)depth;
        } while (++x != right);
    }
}

/* Here `words` counts the taps. The scratch memory holds their list, and then the zeros. Windows that lie within the
 * input share one list, counted from their corner. */
static void depthwise(const Operation *step, int8_t *arena, int32_t first, int32_t count) {
    uint32_t *taps = (uint32_t *)(void *)(arena + step->scratch);
    int8_t *out = arena + step->output;
    int32_t top = -step->pad_top, x = 0, listed = 0;
    (void)first;
    fill_words((int8_t *)(taps + step->words), (step->in_channels + 3) / 4, step->in_zero);
    while (count) {
        const int32_t left = x * step->stride_w - step->pad_left, room = step->in_width - step->kernel_w - left,
                      within = (top | left | (step->in_height - step->kernel_h - top) | room) >= 0,
                      base = within ? step->input + (top * step->in_width + left) * step->in_channels : 0,
                      pixels = within ? (int32_t)((uint32_t)room / (uint32_t)step->stride_w) + 1 : 1;
        if (!within || !listed)
            list_taps(step, taps, top, left, base);
        listed = within;
        depthwise_pixels(step, arena + base, taps, out, pixels);
        out += (int32_t)(pixels * step->out_channels);
        count -= pixels;
        if ((x += pixels) == step->out_width) {
            x = 0;
            top += step->stride_h;
        }
    }
}
