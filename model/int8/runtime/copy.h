/* From the first byte to the last, so `to` may lie before `from` in one tensor. The stores are volatile, since a
 * compiler would make these loops calls of the C library. */
IN_LINE void copy_bytes(int8_t *to, const int8_t *from, int32_t count) {
#if USES_HELIUM
    __asm__ volatile("wlstp.8 lr, %2, 2f\n"
                     "1: vldrb.8 q0, [%1], #16\n"
                     "vstrb.8 q0, [%0], #16\n"
                     "letp lr, 1b\n"
                     "2:\n"
                     : "+r"(to), "+r"(from)
                     : "r"(count)
                     : "lr", "d0", "d1", "memory");
#else
    const int8_t *end = from + count;
#if USES_DSP
    for (const int8_t *words_end = from + (count & ~3); from != words_end; from += 4, to += 4)
        store_four(to, load_four(from));
#endif
    while (from != end)
        *(volatile int8_t *)to++ = *from++;
#endif
}
