#if DSP_LAYOUT
#define ADD_TWO(pairs, first, second)         \
    "sxtb16 r3, " pairs "\n"                  \
    "sxtb16 " pairs ", " pairs ", ror #8\n"   \
    "smlad r3, r3, %4, %5\n"                  \
    "smlad " pairs ", " pairs ", %4, %5\n"    \
    "ssat r3, #8, r3, asr %6\n"               \
    "ssat " pairs ", #8, " pairs ", asr %6\n" \
    "strb " pairs ", " second "\n"            \
    "strb r3, " first "\n"

/* For a count that is a multiple of four, and a pair of multipliers in int16. */
IN_LINE void add_fours(const int8_t *a, const int8_t *b, int8_t *out, int32_t count, uint32_t times, int32_t bias) {
    register const void *r0 __asm__("r0") = a;
    register const void *r1 __asm__("r1") = b;
    register void *r2 __asm__("r2") = out;
    register int32_t r6 __asm__("r6") = count;
    register uint32_t r12 __asm__("r12") = times;
    register int32_t lr __asm__("lr") = bias;
    /* clang-format off */
    __asm__ volatile("1: ldr r3, [%0], #4\n"
                     "ldr r5, [%1], #4\n"
                     "pkhbt r4, r3, r5, lsl #16\n"
                     "pkhtb r5, r5, r3, asr #16\n"
                     ADD_TWO("r5", "[%2, #2]", "[%2, #3]")
                     ADD_TWO("r4", "[%2], #4", "[%2, #1]")
                     "subs %3, #4\n"
                     "bne 1b\n"
                     : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r6)
                     : "r"(r12), "r"(lr), "i"(FRACTION_BITS)
                     : "r3", "r4", "r5", "cc", "memory");
    /* clang-format on */
}
#endif

/* The table has a bias, and a multiplier for each of the two terms, with `shift` more bits than FRACTION_BITS. */
static void add(const Operation *step, int8_t *arena, const Portion *portion) {
    const int32_t bias = ENTRY(step->table, 0), times_a = ENTRY(step->table, 1), times_b = ENTRY(step->table, 2),
                  start = portion->first * step->out_channels, size = portion->count * step->out_channels;
    const int shift = (int)step->shift;
    const int8_t *a = arena + (portion->input + start), *b = arena + (step->other + start);
    int8_t *out = arena + portion->output;
#if USES_HELIUM
    __asm__ volatile("dlstp.32 lr, %3\n"
                     "1: vldrb.s32 q0, [%0], #4\n"
                     "vmul.i32 q0, q0, %5\n"
                     "vldrb.s32 q1, [%1], #4\n"
                     "vmla.s32 q0, q1, %6\n"
                     "vadd.i32 q0, q0, %4\n"
                     "vshl.s32 q0, %7\n"
                     "vqmovnb.s32 q0, q0\n"
                     "vqmovnb.s16 q0, q0\n"
                     "vstrb.32 q0, [%2], #4\n"
                     "letp lr, 1b\n"
                     : "+&l"(a), "+&l"(b), "+&l"(out)
                     : "r"(size), "r"(bias), "r"(times_a), "r"(times_b), "r"(-FRACTION_BITS - shift)
                     : "lr", "d0", "d1", "d2", "d3", "memory");
#else
    int32_t i = 0;
#if USES_DSP
    if (size >= 4 && !((times_a | times_b) >> 15 | shift))
        add_fours(a, b, out, i = size & ~3, (uint32_t)(times_a | times_b << 16), bias);
#endif
    for (; i < size; i++) {
        int32_t sum = (bias + a[i] * times_a + b[i] * times_b) >> shift;
        SATURATE_FIXED(sum, FRACTION_BITS);
        out[i] = (int8_t)sum;
    }
#endif
}
