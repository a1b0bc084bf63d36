static void read_floats(const Operation *step, int8_t *arena, const float *values) {
    const FloatChannel *channels = step->channels;
    int8_t *out = arena + step->output;
    for (int32_t pixel = step->out_height * step->out_width; pixel > 0; pixel--)
        for (int32_t c = 0; c < step->out_channels; c++) {
            float value = (*values++ + channels[c].offset) * channels[c].gain;
            int32_t whole = !(value > -300) ? -300 : value > 300 ? 300 : (int32_t)(value + 300.5f) - 300;
            whole += step->out_zero;
            *out++ = (int8_t)(whole < -128 ? -128 : whole > 127 ? 127 : whole);
        }
}
