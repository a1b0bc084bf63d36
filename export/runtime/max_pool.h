static void max_pool(const Operation *step, int8_t *arena) {
    int8_t *out = arena + step->output;
    for (int32_t pixel = 0; pixel < step->out_height * step->out_width; pixel++) {
        int32_t corner =
            pixel / step->out_width * step->stride_h * step->in_width + pixel % step->out_width * step->stride_w;
        for (int32_t c = 0; c < step->out_channels; c++) {
            int8_t largest = -128;
            for (int32_t i = 0; i < step->kernel_h * step->kernel_w; i++) {
                int32_t at = corner + i / step->kernel_w * step->in_width + i % step->kernel_w;
                int8_t value = arena[step->input + at * step->in_channels + c];
                largest = (int8_t)(value > largest ? value : largest);
            }
            *out++ = largest;
        }
    }
}
