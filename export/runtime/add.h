/* There is a channel for each of the two terms, and they share their shift. */
static void add(const Operation *step, int8_t *arena) {
    const Channel *terms = step->channels;
    for (int32_t i = 0; i < step->out_height * step->out_width * step->out_channels; i++) {
        int64_t sum = (int64_t)(arena[step->input + i] + terms[0].bias) * terms[0].multiplier +
                      (int64_t)(arena[step->other + i] + terms[1].bias) * terms[1].multiplier;
        arena[step->output + i] = saturate(step, sum, terms[0].shift);
    }
}
