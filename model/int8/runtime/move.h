/* As `copy_bytes`, for hundreds of bytes. */
OUT_OF_LINE void move_bytes(int8_t *to, const int8_t *from, int32_t count) {
#if DSP_LAYOUT
    if (count >= 32 && !(((uintptr_t)to | (uintptr_t)from) & 3))
        __asm__ volatile("subs %2, #32\n"
                         "1: ldm %1!, {r3-r6}\n"
                         "stm %0!, {r3-r6}\n"
                         "ldm %1!, {r3-r6}\n"
                         "stm %0!, {r3-r6}\n"
                         "subs %2, #32\n"
                         "bpl 1b\n"
                         "adds %2, #32\n"
                         : "+r"(to), "+r"(from), "+r"(count)
                         :
                         : "r3", "r4", "r5", "r6", "cc", "memory");
#endif
    copy_bytes(to, from, count);
}
