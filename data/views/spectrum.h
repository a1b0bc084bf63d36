/* The log magnitude spectrum of one channel, in place. The same text runs in training, in prediction and on the chip.
 */

typedef struct {
    int32_t rows, length; /* the length is a power of two, at least 4 and at least the rows */
    const float *taper;   /* [rows]: the Hann window, over the root of the rows */
    const float *cosines; /* [length / 4 + 1]: of 2 pi i / length */
} Spectrum;

/* 60 dB below white noise with the channel's deviation. */
#define SPECTRUM_FLOOR 1e-6f

static void spectrum_reverse_bits(float *values, int32_t length) {
    for (int32_t i = 0, mirror = 0; i < length; i++) {
        if (i < mirror) {
            const float held = values[i];
            values[i] = values[mirror];
            values[mirror] = held;
        }
        int32_t bit = length >> 1;
        for (; mirror & bit; bit >>= 1)
            mirror ^= bit;
        mirror |= bit;
    }
}

/* Joins two Hartley transforms of `half` values each. `turn` is their step of angle in the table. */
static void spectrum_join(const Spectrum *spectrum, float *a, int32_t half, int32_t turn) {
    float *b = a + half;
    const float *cosine = spectrum->cosines, *sine = cosine + (spectrum->length >> 2);
    for (int32_t k = 0; k < half; k += (half + 1) >> 1) {
        const float held = a[k];
        a[k] = held + b[k];
        b[k] = held - b[k];
    }
    for (int32_t k = 1, mirror = half - 1; k < mirror; k++, mirror--) {
        cosine += turn;
        sine -= turn;
        const float turned = b[k] * *cosine + b[mirror] * *sine, other = b[k] * *sine - b[mirror] * *cosine;
        const float first = a[k], second = a[mirror];
        a[k] = first + turned;
        b[k] = first - turned;
        a[mirror] = second + other;
        b[mirror] = second - other;
    }
}

/* Half the natural logarithm, without the C library: the mantissa's is a short series. */
static float spectrum_level(float power) {
    union {
        float value;
        uint32_t bits;
    } number;
    number.value = power + SPECTRUM_FLOOR;
    const float exponent = (float)((int32_t)(number.bits >> 23) - 127);
    number.bits = (number.bits & 0x7fffffu) | 0x3f800000u;
    const float s = (number.value - 1) / (number.value + 1), square = s * s;
    return 0.34657359f * exponent + s * (1 + square * (1.0f / 3 + square * (0.2f + square * (1.0f / 7))));
}

/* `values` has room for the length, and holds centred rows, which `scale` standardizes. Frequency k, from 1 to half the
 * length, goes to values[k]. The zeros are written through `volatile`, or a compiler would call the C library. */
static void spectrum_take(const Spectrum *spectrum, float scale, float *values) {
    const int32_t length = spectrum->length;
    for (int32_t i = 0; i < spectrum->rows; i++)
        values[i] *= scale * spectrum->taper[i];
    for (int32_t i = spectrum->rows; i < length; i++)
        ((volatile float *)values)[i] = 0;
    spectrum_reverse_bits(values, length);
    for (int32_t half = 1, turn = length >> 1; turn; half *= 2, turn >>= 1)
        for (int32_t at = 0; at < length; at += 2 * half)
            spectrum_join(spectrum, values + at, half, turn);
    for (int32_t k = 1; k <= length >> 1; k++)
        values[k] = spectrum_level(0.5f * (values[k] * values[k] + values[length - k] * values[length - k]));
}
