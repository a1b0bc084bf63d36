/* Brings four channels of the window at `corner` down to one value each. */
typedef void Reduce(const Operation *step, const int8_t *corner, int8_t *out);

IN_LINE void pool(const Operation *step, int8_t *arena, const Portion *portion, Reduce *reduce) {
    const int32_t depth = step->out_channels;
    const int32_t row = (int32_t)((uint32_t)portion->first / (uint32_t)step->out_width), input = portion->input;
    int32_t x = portion->first - row * step->out_width, top = row * step->stride_h;
    int8_t *out = arena + portion->output;
    for (int32_t count = portion->count; count; count--, out += depth) {
        const int8_t *corner = arena + (input + (top * step->in_width + x * step->stride_w) * depth);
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
