/* Takes a channel's own mean off it, and returns that. The sum is around the first value, which keeps it exact. */
static float centre_channel(float *values, int32_t count) {
    const float first = values[0];
    float sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += values[i] - first;
    const float rest = sum / (float)count;
    for (int32_t i = 0; i < count; i++)
        values[i] = values[i] - first - rest;
    return first + rest;
}
