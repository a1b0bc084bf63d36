/* e^x for x <= 0, as the 64th power of a short series. */
static float exponential(float x) {
    float y = x < -30 ? -30.0f / 64 : x / 64, power = 1 + y * (1 + y * (0.5f + y * (1.0f / 6 + y * (1.0f / 24))));
    for (int i = 0; i < 6; i++)
        power *= power;
    return power;
}

static int write_scores(const Operation *step, const int8_t *arena, float *scores) {
    const FloatChannel *channels = step->channels;
    const int8_t *weights = step->weights;
    int best = 0;
    for (int c = 0; c < step->out_channels; c++) {
        int32_t sum = channels[c].bias;
        for (int32_t i = 0; i < step->in_channels; i++)
            sum += (arena[step->input + i] - step->in_zero) * *weights++;
        scores[c] = (float)sum * channels[c].gain;
        best = scores[c] > scores[best] ? c : best;
    }
    float top = scores[best], total = 0;
    for (int c = 0; c < step->out_channels; c++) {
        scores[c] = exponential(scores[c] - top);
        total += scores[c];
    }
    for (int c = 0; c < step->out_channels; c++)
        scores[c] /= total;
    return best;
}
