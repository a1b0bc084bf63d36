/* Where the loudest `window` samples of a longer clip begin. Training and nas-predict hear those. */
static inline int32_t model_loudest_start(const int16_t *samples, int32_t count, int32_t window) {
    int64_t energy = 0, most = 0;
    int32_t start = 0;
    for (int32_t i = 0; i < count - window; i++) {
        const int32_t leaving = samples[i], entering = samples[i + window];
        energy += entering * entering - leaving * leaving;
        if (energy > most) {
            most = energy;
            start = i + 1;
        }
    }
    return start;
}
