static void avg_pool(const Operation *step, int8_t *arena) {
    const Channel *channel = step->channels;
    int8_t *out = arena + step->output;
    for (int32_t pixel = 0; pixel < step->out_height * step->out_width; pixel++) {
        int32_t corner =
            pixel / step->out_width * step->stride_h * step->in_width + pixel % step->out_width * step->stride_w;
        for (int32_t c = 0; c < step->out_channels; c++) {
            int32_t sum = 0;
            for (int32_t i = 0; i < step->kernel_h * step->kernel_w; i++) {
                int32_t at = corner + i / step->kernel_w * step->in_width + i % step->kernel_w;
                sum += arena[step->input + at * step->in_channels + c] - step->in_zero;
            }
            *out++ = saturate(step, (int64_t)sum * channel->multiplier, channel->shift);
        }
    }
}
