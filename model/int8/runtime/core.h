/* A tensor holds int8 values, channels last, that stand for (value - zero) * scale.
 *
 * A core with Arm's DSP instructions (Cortex-M4, M7, M33) gets kernels that use them. Any other processor or compiler
 * gets plain C with the same results, as does a build that defines MODEL_PORTABLE. That C does not count on an
 * `int` of more than 16 bits, which holds the product of two int8 but not the sum of two such. */
#ifndef USES_DSP
#if defined __GNUC__ && !defined __CC_ARM && defined __thumb2__ && defined __ARM_FEATURE_DSP && \
    defined __ARM_FEATURE_UNALIGNED && !defined __ARM_BIG_ENDIAN && !defined MODEL_PORTABLE
#define USES_DSP 1
#else
#define USES_DSP 0
#endif

/* What is inlined is settled here, so that -Os is nearly as fast as -O2, and -O2 nearly as small as -Os. */
#ifdef __GNUC__
#define IN_LINE static inline __attribute__((always_inline, unused))
#define OUT_OF_LINE static __attribute__((noinline))
#define WORD_ALIGNED __attribute__((aligned(4)))
#else
#define IN_LINE static inline
#define OUT_OF_LINE static
#define WORD_ALIGNED
#endif

typedef struct Operation Operation;
/* Writes `count` pixels of the output from pixel `first` on, which is 0 unless the step is fused. It reads its input
 * from the start. */
typedef void RunStep(const Operation *step, int8_t *arena, int32_t first, int32_t count);

struct Operation {
    RunStep *run;
    const int8_t *weights; /* in the order of use */
    /* For each group of output channels that the kernel takes at once: their biases, then their multipliers. */
    const int32_t *table;
    int32_t input, other, output, scratch; /* offsets in the arena */
    int32_t in_height, in_width, in_channels, out_pixels, out_width, out_channels;
    int32_t kernel_h, kernel_w, stride_h, stride_w, pad_top, pad_left;
    int32_t words; /* of four weights each, for one output channel */
    int8_t in_zero, out_zero;
    int8_t fused;          /* how many of the next steps this one runs itself, a few pixels at a time */
    int8_t pool_h, pool_w; /* the window of a pool among those, or else 1 */
    int8_t shift;          /* of an average pool's sums, to the left */
};

/* Returns the last step, which has no `run`. */
IN_LINE const Operation *run_steps(const Operation *step, int8_t *arena) {
    for (; step->run; step += 1 + step->fused)
        step->run(step, arena, 0, step->out_pixels);
    return step;
}

/* The fraction of the multipliers of an add and of a norm. */
enum { FRACTION_BITS = 14 };

#if USES_DSP
typedef uint32_t __attribute__((may_alias, aligned(1))) FourBytes;

IN_LINE int8_t saturate(int32_t value) {
    __asm__("ssat %0, #8, %1" : "=r"(value) : "r"(value));
    return (int8_t)value;
}

/* Bytes 0 and 2 as two int16, and bytes 1 and 3. */
IN_LINE uint32_t even_bytes(uint32_t four) {
    __asm__("sxtb16 %0, %1" : "=r"(four) : "r"(four));
    return four;
}

IN_LINE uint32_t odd_bytes(uint32_t four) {
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(four) : "r"(four));
    return four;
}
#else
IN_LINE int8_t saturate(int32_t value) {
    return (int8_t)(value < -128 ? -128 : value > 127 ? 127 : value);
}
#endif

/* Brings a sum to the output's scale: sum * multiplier / 2^32, rounded. A ReLU needs nothing more, since its zero is
 * -128. */
IN_LINE int8_t rescale(int32_t sum, int32_t multiplier, int32_t zero) {
#if USES_DSP
    __asm__("smmlar %0, %1, %2, %3" : "=r"(sum) : "r"(sum), "r"(multiplier), "r"(zero));
    return saturate(sum);
#else
    return saturate((int32_t)(((int64_t)sum * multiplier + 0x80000000) >> 32) + zero);
#endif
}

/* Sets at least one word of aligned scratch memory to four times a byte. */
IN_LINE void fill_words(int8_t *to, int32_t words, int8_t value) {
    uint32_t *at = (uint32_t *)(void *)to, *end = at + words, four = (uint8_t)value * 0x01010101u;
    do
        *at++ = four;
    while (at != end);
}
#endif
