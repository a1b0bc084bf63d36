static void lookup(const Operation *step, int8_t *arena) {
    for (int32_t i = 0; i < step->out_height * step->out_width * step->out_channels; i++)
        arena[step->output + i] = step->weights[arena[step->input + i] + 128];
}
