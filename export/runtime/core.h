/* A tensor holds int8 values, channels last, that stand for (value - zero) * scale. */

/* Brings a sum to the output's scale: (sum + bias) * multiplier / 2^shift. */
typedef struct {
    int32_t bias, multiplier, shift;
} Channel;

/* The same where floats come in or go out: (value + offset) * gain. */
typedef struct {
    float offset, gain;
    int32_t bias;
} FloatChannel;

typedef struct Operation Operation;
struct Operation {
    void (*run)(const Operation *step, int8_t *arena);
    const int8_t *weights;
    const void *channels;
    int32_t input, other, output; /* offsets in the arena */
    int32_t in_height, in_width, in_channels, out_height, out_width, out_channels;
    int32_t kernel_h, kernel_w, stride_h, stride_w, pad_top, pad_left;
    int32_t in_zero, out_zero, least;
};

static inline int8_t saturate(const Operation *step, int64_t scaled, int32_t shift) {
    int64_t value = ((scaled + ((int64_t)1 << (shift - 1))) >> shift) + step->out_zero;
    return (int8_t)(value < step->least ? step->least : value > 127 ? 127 : value);
}
