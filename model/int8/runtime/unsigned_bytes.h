/* Bytes from 0 to 255 become int8. The front end of a TFLite model has this without core.h. */
static void take_bytes(int8_t *out, const uint8_t *from, int32_t count) {
    const uint8_t *end = from + count;
#if defined USES_DSP && USES_DSP
    for (const uint8_t *words_end = from + (count & ~3); from != words_end; from += 4, out += 4)
        store_four(out, load_four(from) ^ 0x80808080u);
#endif
    while (from != end)
        *out++ = (int8_t)(*from++ - 128);
}
