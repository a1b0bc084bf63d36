/* Makes one pixel of the output from a vector of int8. */
OUT_OF_LINE void multiply_vector(const Operation *step, const int8_t *vector, int8_t *out) {
    const int32_t *table = step->table, zero = (int32_t)step->out_zero;
    for (int32_t channel = 0, sums[4]; channel < step->out_channels;) {
        const int32_t count = dot(step, vector, channel, sums);
        for (int32_t i = 0; i < count; i++, table += 2)
            *out++ = rescale(sums[i] + table[0], table[1], zero);
        channel += count;
    }
}
