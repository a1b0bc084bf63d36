static void affine(const Operation *step, int8_t *arena) {
    const Channel *channels = step->channels;
    for (int32_t i = 0; i < step->out_height * step->out_width * step->out_channels; i++) {
        const Channel *channel = &channels[i % step->out_channels];
        int32_t sum = (arena[step->input + i] - step->in_zero) * 256 + channel->bias;
        arena[step->output + i] = saturate(step, (int64_t)sum * channel->multiplier, channel->shift);
    }
}
