/* An activation, from a table of its 256 values. It takes four at a time, for which every tensor has room. */
static void lookup(const Operation *step, int8_t *arena, const Portion *portion) {
    const int32_t start = portion->input + portion->first * step->out_channels,
                  size = portion->count * step->out_channels;
    const int8_t *values = step->weights + 128, *in = arena + start, *end = in + size;
    int8_t *out = arena + portion->output;
    do {
        out[0] = WEIGHT(values, in[0]);
        out[1] = WEIGHT(values, in[1]);
        out[2] = WEIGHT(values, in[2]);
        out[3] = WEIGHT(values, in[3]);
        out += 4;
    } while ((in += 4) < end);
}
