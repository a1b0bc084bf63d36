/* The output layer. Its table holds the biases alone, and `gains` turn its sums into floats. */
static void write_scores(const Operation *step, const int8_t *arena, const float *gains, float *scores) {
    for (int32_t channel = 0, sums[4]; channel < step->out_channels;) {
        const int32_t count = dot(step, arena + step->input, channel, sums);
        for (int32_t i = 0; i < count; i++, channel++)
            scores[channel] = (float)(sums[i] + ENTRY(step->table, channel)) * gains[channel];
    }
}
