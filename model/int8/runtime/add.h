/* The table has a bias, and a multiplier for each of the two terms. */
static void add(const Operation *step, int8_t *arena, int32_t first, int32_t count) {
    const int32_t bias = step->table[0], times_a = step->table[1], times_b = step->table[2],
                  start = first * step->out_channels, size = count * step->out_channels;
    const int8_t *a = arena + step->input, *b = arena + step->other + start, *end = a + size;
    int8_t *out = arena + step->output + start;
    do
        *out++ = saturate((bias + *a++ * times_a + *b++ * times_b) >> FRACTION_BITS);
    while (a != end);
}
