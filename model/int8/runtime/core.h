/* A tensor holds int8 values, channels last, that stand for (value - zero) * scale.
 *
 * A core with Arm's DSP instructions (Cortex-M4, M7, M33) gets kernels that use them, and one with Helium (Cortex-M55)
 * gets vectors too. Any other processor or compiler gets plain C with the same results, as does a build that defines
 * MODEL_PORTABLE. That C does not count on an `int` of more than 16 bits, which holds the product of two int8 but not
 * the sum of two such. Clang forbids unaligned loads unless it is told otherwise, so its word is not taken for that. */
#ifndef USES_DSP
#if defined __GNUC__ && !defined __CC_ARM && defined __thumb2__ && defined __ARM_FEATURE_DSP && \
    (defined __ARM_FEATURE_UNALIGNED || defined __clang__) && !defined __ARM_BIG_ENDIAN && !defined MODEL_PORTABLE
#define USES_DSP 1
#else
#define USES_DSP 0
#endif
#if USES_DSP && defined __ARM_FEATURE_MVE
#define USES_HELIUM 1
#else
#define USES_HELIUM 0
#endif
/* Without vectors, some of the DSP's kernels take their constants in a form of their own. */
#define DSP_LAYOUT (USES_DSP && !USES_HELIUM)

/* What is inlined is settled here, so that -Os is nearly as fast as -O2, and -O2 nearly as small as -Os. */
#ifdef __GNUC__
#define IN_LINE static inline __attribute__((always_inline, unused))
#define OUT_OF_LINE static __attribute__((noinline, unused))
#define WORD_ALIGNED __attribute__((aligned(4)))
#else
#define IN_LINE static inline
#define OUT_OF_LINE static
#define WORD_ALIGNED
#endif

/* Weights and tables are read through these, since an AVR's flash has addresses of its own. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define IN_FLASH PROGMEM
#define WEIGHT(array, index) ((int8_t)pgm_read_byte((array) + (index)))
#define ENTRY(array, index) ((int32_t)pgm_read_dword((array) + (index)))
#else
#define IN_FLASH
#define WEIGHT(array, index) ((array)[index])
#define ENTRY(array, index) ((array)[index])
#endif

/* The pixels of its output that a step is to make. Only what they need of the input has to be there. */
typedef struct {
    int32_t first, count;
    int32_t input;  /* the offset in the arena at which pixel 0 of the input would lie; it can be negative */
    int32_t output; /* that of pixel `first`, of the last step that is fused with this one */
} Portion;

typedef struct Operation Operation;
typedef void RunStep(const Operation *step, int8_t *arena, const Portion *portion);
/* Runs several steps in turns, and returns the one after them. */
typedef const Operation *RunGroup(const Operation *first, int8_t *arena);

struct Operation {
    RunStep *run;
    RunGroup *lead;        /* in the first step of a group */
    const int8_t *weights; /* in the order of use */
    /* For each group of output channels that the kernel takes at once: their biases, then their multipliers. */
    const int32_t *table;
    int32_t input, other, output, scratch; /* offsets in the arena */
    int32_t in_height, in_width, in_channels, out_pixels, out_width, out_channels;
    int32_t kernel_h, kernel_w, stride_h, stride_w, pad_top, pad_left;
    int32_t words; /* of four weights each, for one output channel */
    int8_t in_zero, out_zero;
    int8_t fused;          /* how many of the next steps this one runs itself */
    int8_t looks_up;       /* the first of those is an activation, which it applies to each value as it stores it */
    int8_t pool_h, pool_w; /* the window of a pool among those, or else 1 */
    int8_t band_rows;      /* in the last step of a group that is not fused: the rows that it makes in a turn */
    int8_t shift;          /* of an average pool's sums, to the left; of an add's, to the right */
};

IN_LINE const Operation *run_whole(const Operation *step, int8_t *arena) {
    const Portion whole = {0, step->out_pixels, step->input, step[step->fused].output};
    step->run(step, arena, &whole);
    return step + 1 + step->fused;
}

/* Returns the last step, which has no `run`. */
IN_LINE const Operation *run_steps(const Operation *step, int8_t *arena) {
    while (step->run)
        step = step->lead ? step->lead(step, arena) : run_whole(step, arena);
    return step;
}

/* The table of the activation that a step applies, to be indexed from -128; or 0. */
IN_LINE const int8_t *activation_of(const Operation *step) {
    return step->looks_up ? step[1].weights + 128 : 0;
}

IN_LINE int8_t activate(const int8_t *activation, int8_t value) {
    return (int8_t)(activation ? WEIGHT(activation, value) : value);
}

/* The fraction of the multipliers of an add and of a norm. */
enum { FRACTION_BITS = 14 };

#if USES_DSP
typedef uint32_t __attribute__((may_alias, aligned(1))) FourBytes;

IN_LINE uint32_t load_four(const void *from) {
#ifdef __ARM_FEATURE_UNALIGNED
    return *(const FourBytes *)from;
#else
    uint32_t four;
    __asm__("ldr %0, %1" : "=r"(four) : "m"(*(const FourBytes *)from));
    return four;
#endif
}

IN_LINE void store_four(void *to, uint32_t four) {
#ifdef __ARM_FEATURE_UNALIGNED
    *(FourBytes *)to = four;
#else
    __asm__("str %1, %0" : "=m"(*(FourBytes *)to) : "r"(four));
#endif
}

IN_LINE int8_t saturate(int32_t value) {
    __asm__("ssat %0, #8, %1" : "=r"(value) : "r"(value));
    return (int8_t)value;
}

/* The same for a number with this many bits after the point, which are dropped. */
#define SATURATE_FIXED(value, bits) __asm__("ssat %0, #8, %0, asr %1" : "+r"(value) : "i"(bits))

/* Bytes 0 and 2 as two int16, and bytes 1 and 3. */
IN_LINE uint32_t even_bytes(uint32_t four) {
    __asm__("sxtb16 %0, %1" : "=r"(four) : "r"(four));
    return four;
}

IN_LINE uint32_t odd_bytes(uint32_t four) {
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(four) : "r"(four));
    return four;
}

/* Adds the products of two pairs of int16. */
IN_LINE int32_t add_two_products(int32_t sum, uint32_t a, uint32_t b) {
    __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}
#else
IN_LINE int8_t saturate(int32_t value) {
    return (int8_t)(value < -128 ? -128 : value > 127 ? 127 : value);
}

#define SATURATE_FIXED(value, bits) ((value) = (int32_t)saturate((value) >> (bits)))
#endif

#if USES_HELIUM
/* As `rescale` and `activate`, for the sums in q0 and q1, which already have their multipliers. They end in turns in
 * the eight lanes of q0. It overwrites q1, and `activation` is one of r0 to r7. */
#define FINISH_EIGHT(zero, activation)     \
    "vqmovnb.s32 q0, q0\n"                 \
    "vqmovnt.s32 q0, q1\n"                 \
    "vqadd.s16 q0, q0, " zero "\n"         \
    "vqmovnb.s16 q0, q0\n"                 \
    "cbz " activation ", 9f\n"             \
    "vmovlb.s8 q1, q0\n"                   \
    "vadd.i16 q1, q1, q7\n"                \
    "vldrb.u16 q0, [" activation ", q1]\n" \
    "9:\n"
/* What that needs first: the activation's table from its start, and 128 in each lane of q7. */
#define PREPARE_EIGHT(activation) \
    "vmov.i16 q7, #128\n"         \
    "cbz " activation ", 8f\n"    \
    "subs " activation ", #128\n" \
    "8:\n"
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

#if !USES_DSP
/* Adds the products of four values and four weights. */
IN_LINE int32_t add_products(int32_t sum, const int8_t *a, const int8_t *weights) {
    return sum + a[0] * WEIGHT(weights, 0) + a[1] * WEIGHT(weights, 1) + a[2] * WEIGHT(weights, 2) +
           a[3] * WEIGHT(weights, 3);
}
#endif

/* Sets at least one word of aligned scratch memory to four times a byte. */
IN_LINE void fill_words(int8_t *to, int32_t words, int8_t value) {
#if USES_HELIUM
    __asm__ volatile("vdup.8 q0, %2\n"
                     "dlstp.32 lr, %1\n"
                     "1: vstrw.32 q0, [%0], #16\n"
                     "letp lr, 1b\n"
                     : "+r"(to)
                     : "r"(words), "r"(value)
                     : "lr", "d0", "d1", "memory");
#else
    volatile uint32_t *at = (uint32_t *)(void *)to, *end = at + words;
    const uint32_t four = (uint8_t)value * 0x01010101u;
    do
        *at++ = four;
    while (at != end);
#endif
}
#endif
