/* A depthwise convolution of 3x3 with a stride of 1, on whole rows. With the DSP instructions a channel's weights stay
 * in registers along a row.
 *
 * Four channels of three rows are first widened to a strip of blocks. For two columns and each channel, a block has
 * three pairs of int16: the upper two taps of either column, and then the lowest tap of both. With the window's rows
 * a, b and c, a channel's nine weights lie as a0 a1 b0 b1 a2 c0 b2 c1 c2. */
#if DSP_LAYOUT
enum { BLOCK_WORDS = 12 };

/* In the order of the assembly's registers. */
typedef struct {
    uint32_t *strip;
    const int8_t *from;
    int32_t up, down, right; /* the bytes from a tap to its neighbours */
    uint32_t *end;
} Widening;

#define WIDEN_CHANNEL(a, b, c, rotation) \
    "sxtb16 r5, " a rotation "\n"        \
    "sxtb16 r6, " b rotation "\n"        \
    "sxtb16 r7, " c rotation "\n"        \
    "stm r0!, {r5-r7}\n"

/* This and the next take every register, and so save them themselves. */
OUT_OF_LINE void widen_blocks(const Widening *widening) {
    register const void *r0 __asm__("r0") = widening;
    /* clang-format off */
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "ldm r0, {r0-r5}\n"
        "push {r5}\n"
        "1:\n"
        "ldr r5, [r1, r2]\n"
        "ldr r9, [r1]\n"
        "ldr r7, [r1, r3]\n"
        "add r1, r4\n"
        "ldr r6, [r1, r2]\n"
        "ldr r11, [r1]\n"
        "ldr lr, [r1, r3]\n"
        "add r1, r4\n"
        "pkhbt r8, r5, r9, lsl #16\n"
        "pkhtb r9, r9, r5, asr #16\n"
        "pkhbt r10, r6, r11, lsl #16\n"
        "pkhtb r11, r11, r6, asr #16\n"
        "pkhbt r12, r7, lr, lsl #16\n"
        "pkhtb lr, lr, r7, asr #16\n"
        WIDEN_CHANNEL("r8", "r10", "r12", "")
        WIDEN_CHANNEL("r8", "r10", "r12", ", ror #8")
        WIDEN_CHANNEL("r9", "r11", "lr", "")
        WIDEN_CHANNEL("r9", "r11", "lr", ", ror #8")
        "ldr r5, [sp]\n"
        "cmp r0, r5\n"
        "bne 1b\n"
        "pop {r3-r11, lr}\n"
        : "+r"(r0)
        :
        : "r1", "r2", "r3", "r12", "cc", "memory");
    /* clang-format on */
}

/* In the order of the assembly's stack. */
typedef struct {
    uint32_t *strip, *end;
    const int8_t *weights;
    const int32_t *table;
    uint32_t zeros; /* the input's, as a pair */
    int32_t odd_blocks;
    int8_t *out;
    const int8_t *activation;
    int32_t zero, channels;
} Strip;

/* The weights are in r4 to r8, and the bias in r12. A block ends the sum in r3, which then takes its place along with
 * that in r2. It ends the sum in lr, which waits in r2, and begins the next two. */
#define SUM_BLOCK              \
    "ldm r0, {r9-r11}\n"       \
    "smlad r3, r9, r6, r3\n"   \
    "smlabb r3, r11, r8, r3\n" \
    "strd r2, r3, [r0], #48\n" \
    "smlad r2, r9, r5, lr\n"   \
    "smlad r2, r10, r6, r2\n"  \
    "smladx r2, r11, r8, r2\n" \
    "smlad r3, r9, r4, r12\n"  \
    "smlad r3, r10, r5, r3\n"  \
    "smlad r3, r11, r7, r3\n"  \
    "smlad lr, r10, r4, r12\n" \
    "smlatb lr, r11, r7, lr\n"

/* clang-format off */
#define STORE_CHANNEL(address, channel, multiplier, look_up) \
    "ldrd r10, r11, " address "\n"                           \
    "smmlar r10, r10, " multiplier ", r8\n"                  \
    "smmlar r11, r11, " multiplier ", r8\n"                  \
    "ssat r10, #8, r10\n"                                    \
    "ssat r11, #8, r11\n"                                    \
    look_up                                                  \
    "strb r10, [r2, #" channel "]\n"                         \
    "strb r11, [r12, #" channel "]\n"

/* From the last channel to the first, so that what fewer than four write too much is overwritten. */
#define STORE_BLOCKS(look_up)                        \
    "5:\n"                                           \
    "add r12, r2, r9\n"                              \
    STORE_CHANNEL("[r0, #36]", "3", "r7", look_up)   \
    STORE_CHANNEL("[r0, #24]", "2", "r6", look_up)   \
    STORE_CHANNEL("[r0, #12]", "1", "r5", look_up)   \
    STORE_CHANNEL("[r0], #48", "0", "r4", look_up)   \
    "add r2, r12, r9\n"                              \
    "cmp r0, r1\n"                                   \
    "bls 5b\n"
/* clang-format on */

/* The sums of a block's two pixels go into the next block, and from there to the output. */
IN_LINE void sum_strip(const Strip *strip) {
    register const void *r0 __asm__("r0") = strip;
    /* clang-format off */
    __asm__ volatile(
        "push {r4-r11, lr}\n"
        "ldm r0, {r0-r9}\n"
        "push {r0-r9}\n"
        "1:\n" /* each channel */
        "ldm sp, {r0-r3, r9, r10}\n"
        "ldr r7, [r2, #4]\n"
        "ldrsb r8, [r2, #8]\n"
        "ldr r5, [r2], #9\n"
        "ldr r12, [r3], #4\n"
        "add lr, r0, #12\n"
        "str lr, [sp]\n"
        "strd r2, r3, [sp, #8]\n"
        "sxtb16 r4, r5\n"
        "sxtb16 r5, r5, ror #8\n"
        "sxtb16 r6, r7\n"
        "sxtb16 r7, r7, ror #8\n"
        "pkhbt r8, r8, r7\n"
        "smlad lr, r9, r4, r12\n"
        "smlabb lr, r9, r7, lr\n"
        "cmp r10, #0\n"
        "bne 3f\n"
        "2:\n" SUM_BLOCK
        "3:\n" SUM_BLOCK
        "cmp r0, r1\n"
        "blo 2b\n"
        "ldr r9, [sp, #16]\n"
        "smlad r3, r9, r6, r3\n"
        "smlabb r3, r9, r8, r3\n"
        "strd r2, r3, [r0], #-36\n"
        "cmp r0, r1\n"
        "bne 1b\n"
        "pop {r0-r9}\n"
        "adds r3, #16\n"
        "mov r2, r6\n"
        "mov r12, r7\n"
        "ldm r3, {r4-r7}\n"
        "movs r3, r12\n"
        "bne 4f\n"
        STORE_BLOCKS("")
        "b 6f\n"
        "4:\n"
        STORE_BLOCKS("ldrb r10, [r3, r10]\n ldrb r11, [r3, r11]\n")
        "6:\n"
        "pop {r4-r11, lr}\n"
        : "+r"(r0)
        :
        : "r1", "r2", "r3", "r12", "cc", "memory");
    /* clang-format on */
}

/* Sets two int16 of each channel from `at` to `end`, which were read from the wrong place, to the padding. */
OUT_OF_LINE void pad_blocks(uint32_t *at, const uint32_t *end, int32_t first, int32_t second, int16_t zero) {
    typedef int16_t __attribute__((may_alias)) Half;
    do {
        Half *a = (Half *)at + first, *b = (Half *)at + second;
        a[0] = a[6] = a[12] = a[18] = b[0] = b[6] = b[12] = b[18] = zero;
    } while ((at += BLOCK_WORDS) != end);
}

/* The last block of a row with an odd width. */
OUT_OF_LINE void widen_lone_column(const Widening *row, int32_t width, int16_t zero) {
    const Widening last = {
        row->end, row->from + (width - 1) * row->right, row->up, row->down, 0, row->end + BLOCK_WORDS};
    widen_blocks(&last);
    pad_blocks(last.strip, last.end, 2, 3, zero);
    pad_blocks(last.strip, last.end, 5, 5, zero);
}

/* An odd width writes a pixel too many. The channels go from the last to the first, as above. */
static void depthwise_3x3(const Operation *step, int8_t *arena, const Portion *portion) {
    const int32_t depth = step->out_channels, width = step->out_width, line = width * depth, blocks = (width + 1) / 2;
    const int16_t zero = step->in_zero;
    uint32_t *start = (uint32_t *)(void *)(arena + step->scratch);
    Widening row = {start, arena, -line, line, depth, start + width / 2 * BLOCK_WORDS};
    Strip strip = {
        start, start + blocks * BLOCK_WORDS, step->weights,  step->table, (uint16_t)zero * 0x10001u, blocks & 1,
        arena, activation_of(step),          step->out_zero, depth};
    int8_t *out = arena + portion->output;
    for (int32_t y = portion->first / width, left = portion->count; left; left -= width, y++, out += line) {
        const int8_t *from = arena + (portion->input + y * line);
        row.up = y ? -line : 0;
        row.down = y + 1 < step->in_height ? line : 0;
        const int is_plain = row.up && row.down && !(width & 1);
        for (int32_t c = (depth - 1) & ~3; c >= 0; c -= 4) {
            row.from = from + c;
            widen_blocks(&row);
            if (!is_plain) {
                if (width & 1)
                    widen_lone_column(&row, width, zero);
                if (!row.up)
                    pad_blocks(start, strip.end, 0, 2, zero);
                if (!row.down)
                    for (uint32_t *at = start; at != strip.end; at += BLOCK_WORDS)
                        at[2] = at[5] = at[8] = at[11] = strip.zeros;
            }
            strip.weights = step->weights + 9 * c;
            strip.table = table_of_channel(step, c);
            strip.out = out + c;
            sum_strip(&strip);
        }
    }
}
#else
static void depthwise_3x3(const Operation *step, int8_t *arena, const Portion *portion) {
    depthwise_by_taps(step, arena, portion);
}
#endif
