/* A norm that no weights take in: for each channel, (bias + value * multiplier) / 2^FRACTION_BITS. */
static void affine(const Operation *step, int8_t *arena, int32_t first, int32_t count) {
    const int32_t depth = step->out_channels, end = count * depth, *table = step->table;
    const int8_t *in = arena + step->input;
    int8_t *out = arena + step->output;
    (void)first;
    for (int32_t c = 0; c < depth; c++, table += 2) {
        const int32_t bias = table[0], multiplier = table[1];
        int32_t i = c;
        do
            out[i] = saturate((bias + in[i] * multiplier) >> FRACTION_BITS);
        while ((i += depth) < end);
    }
}
