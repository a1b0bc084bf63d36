IN_LINE void largest_of_window(const Operation *step, const int8_t *corner, int8_t *out) {
    const int32_t depth = step->out_channels, span = step->kernel_w * depth;
    int32_t row = 0, rows = step->kernel_h;
#if USES_DSP
    uint32_t largest = 0x80808080, spare;
#else
    int32_t a = -128, b = -128, c = -128, d = -128;
#endif
    do {
        const int8_t *at = corner + row, *end = at + span;
        do {
#if USES_DSP
            __asm__("ssub8 %1, %0, %2\n sel %0, %0, %2" : "+r"(largest), "=&r"(spare) : "r"(load_four(at)) : "cc");
#else
            a = at[0] > a ? at[0] : a;
            b = at[1] > b ? at[1] : b;
            c = at[2] > c ? at[2] : c;
            d = at[3] > d ? at[3] : d;
#endif
        } while ((at += depth) != end);
        row += step->in_width * depth;
    } while (--rows);
#if USES_DSP
    store_four(out, largest);
#else
    out[0] = (int8_t)a;
    out[1] = (int8_t)b;
    out[2] = (int8_t)c;
    out[3] = (int8_t)d;
#endif
}

static void max_pool(const Operation *step, int8_t *arena, const Portion *portion) {
    pool(step, arena, portion, largest_of_window);
}
