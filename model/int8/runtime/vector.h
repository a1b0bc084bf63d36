/* Makes one pixel of the output from a vector of int8. */
OUT_OF_LINE void multiply_vector(const Operation *step, const int8_t *vector, int8_t *out) {
    const int32_t *table = step->table, zero = (int32_t)step->out_zero;
    const int8_t *activation = activation_of(step);
    for (int32_t channel = 0, sums[4]; channel < step->out_channels;) {
        const int32_t count = dot(step, vector, channel, sums);
        for (int32_t i = 0; i < count; i++, table += 2)
            *out++ = activate(activation, rescale(sums[i] + ENTRY(table, 0), ENTRY(table, 1), zero));
        channel += count;
    }
}
