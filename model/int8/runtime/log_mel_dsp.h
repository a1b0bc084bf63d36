/* The slow parts of data/sound/log_mel.h with Arm's DSP instructions and the same bits, for frames of SOUND_FRAME
 * samples. That file says what each does. Those that take every register save them themselves, since a compiler may
 * refuse to give up its frame pointer. `rsb x, y, z, lsl #1` makes z - w of y = z + w. */
#if defined __GNUC__ && !defined __CC_ARM && defined __thumb2__ && defined __ARM_FEATURE_DSP && \
    (defined __ARM_FEATURE_UNALIGNED || defined __clang__) && !defined __ARM_BIG_ENDIAN && !defined MODEL_PORTABLE
#define LOG_MEL_DSP

/* clang-format off */
/* Two samples, from so many quarters of a frame further on. */
#define LOAD_SAMPLES(to, quarters)                     \
    ".if %c[frame] <= 2048\n"                          \
    "ldr " to ", [r0, #" quarters " * %c[frame] / 2]\n" \
    ".else\n"                                          \
    "add " to ", r0, #" quarters " * %c[frame] / 2\n"  \
    "ldr " to ", [" to "]\n"                           \
    ".endif\n"

static void log_mel_window(const uint32_t *window, const int16_t *samples, int32_t *work, int32_t frame) {
    register const void *r0 __asm__("r0") = samples;
    register const void *r1 __asm__("r1") = window;
    register void *r2 __asm__("r2") = work;
    register const void *r3 __asm__("r3") = samples + frame / 4;
    __asm__ volatile(
        "push {r2-r11, lr}\n"
        "1:\n"
        LOAD_SAMPLES("r5", "1") LOAD_SAMPLES("r6", "2") LOAD_SAMPLES("r7", "3")
        "ldr r4, [r0], #4\n"
        "pkhbt r3, r4, r6, lsl #16\n"
        "pkhtb r4, r6, r4, asr #16\n"
        "pkhbt r12, r5, r7, lsl #16\n"
        "pkhtb lr, r7, r5, asr #16\n"
        "ldm r1!, {r2, r5, r6, r10, r11}\n"
        "smusd r9, r3, r5\n"
        "smuad r7, r3, r5\n"
        "smuad r8, r4, r6\n"
        "smusd r5, r4, r6\n"
        "smlad r3, r12, r10, r7\n"
        "smlad r4, lr, r11, r8\n"
        "smlsd r10, r12, r10, r5\n"
        "rsb r6, r10, r5, lsl #1\n"
        "smlsd r5, lr, r11, r9\n"
        "rsb r7, r3, r7, lsl #1\n"
        "rsb r8, r4, r8, lsl #1\n"
        "rsb r9, r5, r9, lsl #1\n"
        "ldrd r11, r12, [sp]\n"
        "add r11, r2\n"
        "stm r11, {r3-r10}\n"
        "cmp r0, r12\n"
        "bne 1b\n"
        "pop {r2-r11, lr}\n"
        : "+r"(r0), "+r"(r1)
        : "r"(r2), "r"(r3), [frame] "i"(SOUND_FRAME)
        : "r12", "cc", "memory");
}

/* A load or store of two words: at an offset from r0; the same, moving r0 there; and at r0, moving it on afterwards. */
#define NEAR(bytes, near, far) ".if (" bytes ") * (" bytes ") <= 1020 * 1020\n" near "\n.else\n" far "\n.endif\n"
#define MOVE(bytes) "add r0, r0, #" bytes "\n"
#define BESIDE(access, bytes) NEAR(bytes, access ", [r0, #" bytes "]", MOVE(bytes) access ", [r0]\n sub r0, r0, #" bytes)
#define AFTER_MOVING(access, bytes) NEAR(bytes, access ", [r0, #" bytes "]!", MOVE(bytes) access ", [r0]")
#define THEN_MOVING(access, bytes) NEAR(bytes, access ", [r0], #" bytes, access ", [r0]\n" MOVE(bytes))

/* Each pass is assembled for its own span, in bytes. r0 is at a butterfly's third number, and its factors are in r2 to
 * r6. They serve the same point of each transform in turn, unless there is only one. */
static const uint32_t *log_mel_join(const uint32_t *factors, int32_t *work, int32_t frame) {
    register void *r0 __asm__("r0") = work;
    register const uint32_t *r1 __asm__("r1") = factors;
    (void)frame;
    __asm__ volatile(
        "push {r0, r4-r11, lr}\n"
        "sub sp, #8\n"
        ".set .Lspan, %c[first]\n"
        ".rept 6\n"
        ".if .Lspan < 4 * %c[frame]\n"
        "ldr r0, [sp, #8]\n"
        "add r0, r0, #2 * .Lspan\n"
        "add r2, r0, #.Lspan\n"
        "str r2, [sp]\n"
        "1:\n"
        "ldm r1!, {r2-r6}\n"
        "str r1, [sp, #4]\n"
        "2:\n"
        "ldrd r7, r12, [r0]\n"
        "smulwb r8, r7, r2\n"
        "smlawt r8, r12, r2, r8\n"
        "smulwb r9, r12, r2\n"
        "smlawb r9, r7, r5, r9\n" /* r8, r9: the third, turned */
        BESIDE("ldrd r7, r12", ".Lspan")
        "smlawb r10, r7, r4, r8\n"
        "smlawt r10, r12, r4, r10\n"
        "smlawb r11, r12, r4, r9\n"
        "smlawb r11, r7, r6, r11\n" /* r10, r11: plus the fourth */
        "rsb r8, r10, r8, lsl #1\n"
        "rsb r9, r11, r9, lsl #1\n" /* r8, r9: less the fourth */
        AFTER_MOVING("ldrd r7, lr", "-.Lspan")
        "smulwb r12, r7, r3\n"
        "smlawt r12, lr, r3, r12\n"
        "smulwb lr, lr, r3\n"
        "smlawt r7, r7, r5, lr\n" /* r12, r7: the second */
        BESIDE("ldrd r1, lr", "-.Lspan")
        "add r1, r12, r1, asr #2\n"
        "add lr, r7, lr, asr #2\n"
        "sub r12, r1, r12, lsl #1\n"
        "sub r7, lr, r7, lsl #1\n"
        "add r1, r10\n"
        "add lr, r11\n"
        BESIDE("strd r1, lr", "-.Lspan")
        "sub r10, r1, r10, lsl #1\n"
        "sub r11, lr, r11, lsl #1\n"
        "add r1, r12, r9\n"
        "sub lr, r7, r8\n"
        "sub r12, r9\n"
        "add r7, r8\n"
        THEN_MOVING("strd r1, lr", ".Lspan")
        THEN_MOVING("strd r10, r11", ".Lspan")
        ".if .Lspan < %c[frame]\n"
        THEN_MOVING("strd r12, r7", "3 * .Lspan")
        "subs r6, r6, #65536\n"
        "bpl 2b\n"
        "sub r0, r0, #4 * %c[frame]\n"
        "adds r0, #8\n"
        ".else\n"
        NEAR(".Lspan", "strd r12, r7, [r0], #8 - .Lspan", "strd r12, r7, [r0], #8\n sub r0, r0, #.Lspan")
        ".endif\n"
        "ldrd r2, r1, [sp]\n"
        "cmp r0, r2\n"
        "bne 1b\n"
        ".endif\n"
        ".set .Lspan, 4 * .Lspan\n"
        ".endr\n"
        "add sp, #12\n"
        "pop {r4-r11, lr}\n"
        : "+r"(r0), "+r"(r1)
        : [frame] "i"(SOUND_FRAME), [first] "i"(SOUND_FRAME & 0x55555555 ? 64 : 32)
        : "r2", "r3", "r12", "cc", "memory");
    return r1;
}

static void log_mel_split(const uint32_t *factors, int32_t *low, int32_t *high) {
    __asm__ volatile(
        "1:\n"
        ".rept 4\n"
        "ldrd r3, r4, [%1]\n"
        "ldrd r5, r6, [%2]\n"
        "ldrd r12, lr, [%0], #8\n"
        "add r8, r3, r5\n"
        "sub r5, r5, r3\n"
        "sub r3, r4, r6\n"
        "add r4, r6\n"
        "smulwb r6, r4, r12\n"
        "smlawt r6, r5, r12, r6\n"
        "smulwb r5, r5, r12\n"
        "smlawb r5, r4, lr, r5\n"
        "add r4, r6, r8, asr #2\n"
        "add r12, r5, r3, asr #2\n"
        "strd r4, r12, [%1], #8\n"
        "sub r6, r6, r8, asr #2\n"
        "sub r5, r5, r3, asr #2\n"
        "strd r6, r5, [%2], #-8\n"
        ".endr\n"
        "cmp %1, %2\n"
        "bls 1b\n"
        : "+r"(factors), "+r"(low), "+r"(high)
        :
        : "r3", "r4", "r5", "r6", "r8", "r12", "lr", "cc", "memory");
}

/* The total is in r8 and r9, and half of the upper band's share in r10 and r11. */
#define ADD_POWER(value, multiply)          \
    "smlal r8, r9, " value ", " value "\n"  \
    multiply " lr, " value ", r7\n"         \
    "smlal r10, r11, " value ", lr\n"

static void log_mel_gather(const int32_t *values, const int16_t *shares, uint32_t one, const int32_t *series,
                           uint8_t *levels, int32_t bands) {
    register const void *r0 __asm__("r0") = values;
    register const void *r1 __asm__("r1") = shares;
    register const void *r2 __asm__("r2") = series;
    register uint32_t r3 __asm__("r3") = one;
    register uint8_t *r12 __asm__("r12") = levels;
    register const void *r4 __asm__("r4") = levels + bands;
    __asm__ volatile(
        "push {r3-r12, lr}\n"
        "push {r3, r4, r12}\n"
        "ldm r2, {r4-r9}\n"
        "push {r4-r9}\n" /* the stack: the series, one, the end of the levels, their start */
        "mov r8, r3\n"
        "movs r9, #0\n"
        "sub r12, r12, #1\n"
        "1:\n"
        "ldrh r2, [r1], #2\n"
        "mov r10, #0\n"
        "mov r11, #0\n"
        "lsrs r2, #1\n"
        "bcc 2f\n"
        "ldrd r3, r4, [r0], #8\n"
        "ldrh r7, [r1], #2\n"
        ADD_POWER("r3", "smulwb") ADD_POWER("r4", "smulwb")
        "2:\n"
        "beq 4f\n"
        "3:\n"
        "ldm r0!, {r3-r6}\n"
        "ldr r7, [r1], #4\n"
        ADD_POWER("r3", "smulwb") ADD_POWER("r4", "smulwb") ADD_POWER("r5", "smulwt") ADD_POWER("r6", "smulwt")
        "subs r2, #1\n"
        "bne 3b\n"
        "4:\n"
        "adds r10, r10, r10\n"
        "adc r11, r11, r11\n"
        "subs r8, r8, r10\n"
        "sbc r9, r9, r11\n"
        "clz r2, r9\n"
        "rsb r3, r2, #32\n"
        "lsl r9, r9, r2\n"
        "lsr r3, r8, r3\n"
        "orr r9, r9, r3\n"
        "clz r3, r9\n"
        "lsl r9, r9, r3\n"
        "add r8, r2, r3\n"
        "ubfx r9, r9, #16, #15\n"
        "ldm sp, {r2-r7, lr}\n"
        "smlawb r5, r6, r9, r5\n"
        "smlawb r4, r5, r9, r4\n"
        "smlawb r3, r4, r9, r3\n"
        "smlawb r2, r3, r9, r2\n"
        "mls r2, r8, r7, r2\n"
        "usat r2, #8, r2, asr #16\n"
        "adds r8, r10, lr\n"
        "adc r9, r11, #0\n"
        "ldrd r3, r4, [sp, #28]\n"
        "cmp r12, r4\n"
        "it hs\n"
        "strbhs r2, [r12]\n"
        "add r12, r12, #1\n"
        "cmp r12, r3\n"
        "bne 1b\n"
        "add sp, #36\n"
        "pop {r3-r12, lr}\n"
        : "+r"(r0), "+r"(r1), "+r"(r2)
        : "r"(r3), "r"(r4), "r"(r12)
        : "cc", "memory");
}

/* Returns how many samples it copied. */
static inline int32_t log_mel_copy_most(volatile int16_t *to, const int16_t *from, int32_t count) {
    const int32_t odd = (int32_t)((uintptr_t)to >> 1 & 1), most = (count - odd) & ~15;
    if (most <= 0)
        return 0;
    if (odd)
        *to++ = *from++;
    __asm__ volatile(
        "tst %1, #2\n"
        "bne 2f\n"
        "1:\n"
        ".rept 2\n ldm %1!, {r3-r6}\n stm %0!, {r3-r6}\n .endr\n"
        "cmp %1, %2\n"
        "bne 1b\n"
        "b 3f\n"
        "2:\n"
        "ldr r4, [%1, #4]\n ldr r5, [%1, #8]\n ldr r6, [%1, #12]\n ldr r3, [%1], #16\n"
        "stm %0!, {r3-r6}\n"
        "cmp %1, %2\n"
        "bne 2b\n"
        "3:\n"
        : "+&r"(to), "+&r"(from)
        : "r"(from + most)
        : "r3", "r4", "r5", "r6", "cc", "memory");
    return odd + most;
}
/* clang-format on */
#endif
