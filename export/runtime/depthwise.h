static void depthwise(const Operation *step, int8_t *arena) {
    const Channel *channels = step->channels;
    const int32_t depth = step->in_channels, zero = step->in_zero;
    int8_t *out = arena + step->output;
    for (int32_t pixel = 0; pixel < step->out_height * step->out_width; pixel++) {
        int32_t top = pixel / step->out_width * step->stride_h - step->pad_top;
        int32_t left = pixel % step->out_width * step->stride_w - step->pad_left;
        int32_t first = left < 0 ? -left : 0;
        int32_t count = (left + step->kernel_w > step->in_width ? step->in_width - left : step->kernel_w) - first;
        for (int32_t c = 0; c < step->out_channels; c++) {
            int32_t sum = channels[c].bias;
            for (int32_t y = top < 0 ? -top : 0; y < step->kernel_h && top + y < step->in_height; y++) {
                int32_t at = step->input + ((top + y) * step->in_width + left + first) * depth;
                int32_t tap = (c * step->kernel_h + y) * step->kernel_w + first;
                for (int32_t i = 0; i < count; i++)
                    sum += (arena[at + i * depth + c] - zero) * step->weights[tap + i];
            }
            *out++ = saturate(step, (int64_t)sum * channels[c].multiplier, channels[c].shift);
        }
    }
}
