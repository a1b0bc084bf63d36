/* A norm that no weights take in: for each channel, (bias + value * multiplier) / 2^FRACTION_BITS. */
static void affine(const Operation *step, int8_t *arena, const Portion *portion) {
    const int32_t depth = step->out_channels, end = portion->count * depth, *table = step->table;
    const int8_t *in = arena + (portion->input + portion->first * depth);
    int8_t *out = arena + portion->output;
    for (int32_t c = 0; c < depth; c++, table += 2) {
        const int32_t bias = ENTRY(table, 0), multiplier = ENTRY(table, 1);
        int32_t i = c;
        do {
            int32_t value = bias + in[i] * multiplier;
            SATURATE_FIXED(value, FRACTION_BITS);
            out[i] = (int8_t)value;
        } while ((i += depth) < end);
    }
}
