/* Brings four channels of the window at `corner` down to one value each. */
typedef void Reduce(const Operation *step, const int8_t *corner, int8_t *out);

IN_LINE void pool(const Operation *step, int8_t *arena, int32_t first, int32_t count, Reduce *reduce) {
    const int32_t depth = step->out_channels;
    int8_t *out = arena + (step->output + first * depth);
    for (int32_t x = 0, top = 0; count; count--, out += depth) {
        const int8_t *corner = arena + (step->input + (top * step->in_width + x * step->stride_w) * depth);
        int32_t c = 0;
        do
            reduce(step, corner + c, out + c);
        while ((c += 4) < depth);
        if (++x == step->out_width) {
            x = 0;
            top += step->stride_h;
        }
    }
}
