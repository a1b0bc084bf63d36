/* The table has one bias and one multiplier for all channels. */
IN_LINE void mean_of_window(const Operation *step, const int8_t *corner, int8_t *out) {
    const int32_t depth = step->out_channels, span = step->kernel_w * depth;
    int32_t row = 0, rows = step->kernel_h, a = ENTRY(step->table, 0), b = a, c = a, d = a;
    do {
        const int8_t *at = corner + row, *end = at + span;
        do {
            a += at[0];
            b += at[1];
            c += at[2];
            d += at[3];
        } while ((at += depth) != end);
        row += step->in_width * depth;
    } while (--rows);
    const int32_t times = (int32_t)1 << step->shift, multiplier = ENTRY(step->table, 1), zero = (int32_t)step->out_zero;
    out[0] = rescale(a * times, multiplier, zero);
    out[1] = rescale(b * times, multiplier, zero);
    out[2] = rescale(c * times, multiplier, zero);
    out[3] = rescale(d * times, multiplier, zero);
}

static void avg_pool(const Operation *step, int8_t *arena, const Portion *portion) {
    pool(step, arena, portion, mean_of_window);
}
