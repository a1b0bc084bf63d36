/* An activation, from a table of its 256 values. It takes four at a time, for which every tensor has room. */
static void lookup(const Operation *step, int8_t *arena, int32_t first, int32_t count) {
    const int32_t size = count * step->out_channels;
    const int8_t *values = step->weights + 128, *in = arena + step->input, *end = in + size;
    int8_t *out = arena + step->output;
    (void)first;
    do {
        out[0] = values[in[0]];
        out[1] = values[in[1]];
        out[2] = values[in[2]];
        out[3] = values[in[3]];
        out += 4;
    } while ((in += 4) < end);
}
