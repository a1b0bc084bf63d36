/* A convolution one pixel at a time, as a dense layer on a copy of the window. It needs an eighth of the scratch memory
 * that tiles do. */
IN_LINE void gather_narrow(const Operation *step, const Windows *windows, int32_t top, int32_t left, int32_t column) {
    Patch patch = patch_at(step, windows, top, left);
    const int32_t row_values = windows->row_values, line = windows->line;
    int8_t *to = windows->scratch;
    (void)column;
    if (!lies_within(windows, top, left))
        fill_words(to, step->words, step->in_zero);
    to += patch.first_row * row_values + patch.first;
    do {
        int32_t i = 0;
#if USES_DSP
        for (; i < patch.count - 3; i += 4)
            *(FourBytes *)(to + i) = *(const FourBytes *)(patch.from + i);
#endif
        for (; i < patch.count; i++)
            to[i] = patch.from[i];
        patch.from += line;
        to += row_values;
    } while (--patch.rows);
}

static void narrow_conv(const Operation *step, int8_t *arena, int32_t first, int32_t count) {
    (void)first;
    slide(step, arena, count, 1, gather_narrow, multiply_vector);
}
