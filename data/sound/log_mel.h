/* The front end of sound: 16-bit samples become a log-mel spectrogram of bytes, piece by piece and without a heap.
 * The same text runs in training, in prediction and on the chip. It is all in integers, so each gets the same bytes.
 * Its loops that copy or clear write through `volatile`, since a compiler would make them calls of the C library, which
 * a model does without.
 *
 * The transform has 32 bits, and its factors 14 after the point. So a product comes out at a quarter of its size, which
 * is what keeps a pass of radix 4 from growing. Firmware for a core with DSP instructions has the slow parts from
 * model/int8/runtime/log_mel_dsp.h, which defines LOG_MEL_DSP. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define LOG_MEL_FLASH PROGMEM
#define LOG_MEL_WORD(at) ((uint32_t)pgm_read_dword(at))
#define LOG_MEL_HALF(at) ((int16_t)pgm_read_word(at))
#else
#define LOG_MEL_FLASH
#define LOG_MEL_WORD(at) (*(at))
#define LOG_MEL_HALF(at) (*(at))
#endif

/* So that -Os is nearly as fast as -O2. */
#ifdef __GNUC__
#define LOG_MEL_INLINE static inline __attribute__((always_inline))
#else
#define LOG_MEL_INLINE static inline
#endif

/* A pair is two int16 in a word, the first in its low half. An angle's factor is the pair of its cosine and sine. */
typedef struct {
    int32_t frame, step; /* in samples: a frame is a power of two long, and at least as long as the step to the next */
    int32_t frames, bands;
    /* For each even sample i of the first quarter: the byte at which its transform of four points goes, and the pairs
     * of Hann's window at j and j + frame / 2, for j = i, i + 1, i + frame / 4 and i + frame / 4 + 1. */
    const uint32_t *window;
    /* If the frame is a power of four, the factors of 0 to 3 eighths of a turn. Then for each pass that joins
     * transforms of n points, and each k below n: the factors of 1, 2 and 3 times k / 4n of a turn, and two pairs with
     * their negated sines and with the count of such butterflies less one. Then for k from 1 to frame / 4, the factor
     * of k / frame and its negated sine. */
    const uint32_t *factors;
    /* For each of the bands + 1 spans between two peaks, a count of frequencies, and the share of each that goes to the
     * upper peak, in 15 bits. They begin with frequency 1. */
    const int16_t *shares;
} LogMel;

typedef struct {
    int16_t *samples;   /* [frame] */
    int32_t *work;      /* [frame]; holds nothing between two calls */
    uint8_t *features;  /* [frames][bands]: a ring, in which a frame past the last takes the place of the oldest */
    int32_t held, done; /* samples, and frames less any whole turns of the ring after the first */
} LogMelState;

typedef struct {
    int32_t re, im;
} LogMelComplex;

/* value * factor / 2^16, rounded down. */
LOG_MEL_INLINE int32_t log_mel_times(int32_t value, int16_t factor) {
#if UINTPTR_MAX > 0xffffffff
    return (int32_t)((int64_t)value * factor >> 16);
#else
    return (value >> 16) * factor + ((int32_t)(value & 0xffff) * factor >> 16);
#endif
}

/* Turns a number back by a factor's angle, at a quarter of its size. */
LOG_MEL_INLINE LogMelComplex log_mel_turn(int32_t re, int32_t im, uint32_t factor) {
    const int16_t cosine = (int16_t)(factor & 0xffff), sine = (int16_t)(factor >> 16);
    const LogMelComplex turned = {log_mel_times(re, cosine) + log_mel_times(im, sine),
                                  log_mel_times(im, cosine) + log_mel_times(re, (int16_t)-sine)};
    return turned;
}

/* The pass of radix 2 that a frame needs if it is a power of four. */
static void log_mel_join_two(const uint32_t *factors, int32_t *work, const int32_t *end) {
    for (int32_t k = 0; k < 4; k++) {
        const uint32_t factor = LOG_MEL_WORD(factors + k);
        for (int32_t *a = work + k + k, *last = a + (end - work - 16);; a += 16) {
            const LogMelComplex b = log_mel_turn(a[8], a[9], factor);
            const int32_t re = a[0] >> 1, im = a[1] >> 1;
            a[0] = re + 2 * b.re;
            a[1] = im + 2 * b.im;
            a[8] = re - 2 * b.re;
            a[9] = im - 2 * b.im;
            if (a == last)
                break;
        }
    }
}

#ifndef LOG_MEL_DSP
/* The sum and the difference of a sample and the one half a frame later, in the window. */
LOG_MEL_INLINE LogMelComplex log_mel_fold(const int16_t *samples, int32_t half, const uint32_t *window) {
    const uint32_t pair = LOG_MEL_WORD(window);
    const int32_t early = (int32_t)samples[0] * (int16_t)(pair & 0xffff),
                  late = (int32_t)samples[half] * (int16_t)(pair >> 16);
    const LogMelComplex folded = {early + late, early - late};
    return folded;
}

/* Applies the window, and takes each two samples for a complex number. Those go to their places in bit-reversed order,
 * as transforms of four points. */
static void log_mel_window(const uint32_t *window, const int16_t *samples, int32_t *work, int32_t frame) {
    const int32_t half = frame / 2, quarter = half / 2;
    for (const int16_t *end = samples + quarter; samples != end; samples += 2, window += 5) {
        const LogMelComplex a = log_mel_fold(samples, half, window + 1),
                            b = log_mel_fold(samples + 1, half, window + 2),
                            c = log_mel_fold(samples + quarter, half, window + 3),
                            d = log_mel_fold(samples + quarter + 1, half, window + 4);
        int32_t *to = work + LOG_MEL_WORD(window) / 4;
        to[0] = a.re + c.re;
        to[1] = b.re + d.re;
        to[2] = a.im + d.im;
        to[3] = b.im - c.im;
        to[4] = a.re - c.re;
        to[5] = b.re - d.re;
        to[6] = a.im - d.im;
        to[7] = b.im + c.im;
    }
}

/* A pass of radix 4, which joins transforms of `span` numbers each, half of them real and half imaginary. */
static void log_mel_join_four(const uint32_t *factors, int32_t *work, const int32_t *end, int32_t span) {
    for (; work != end; work += (int32_t)(3 * span)) {
        const uint32_t *factor = factors;
        for (const int32_t *last = work + span; work != last; work += 2, factor += 5) {
            int32_t *second = work + span, *third = second + span, *fourth = third + span;
            const LogMelComplex c = log_mel_turn(third[0], third[1], LOG_MEL_WORD(factor)),
                                b = log_mel_turn(second[0], second[1], LOG_MEL_WORD(factor + 1)),
                                d = log_mel_turn(fourth[0], fourth[1], LOG_MEL_WORD(factor + 2));
            const int32_t re = work[0] >> 2, im = work[1] >> 2;
            work[0] = re + b.re + (c.re + d.re);
            work[1] = im + b.im + (c.im + d.im);
            second[0] = re - b.re + (c.im - d.im);
            second[1] = im - b.im - (c.re - d.re);
            third[0] = re + b.re - (c.re + d.re);
            third[1] = im + b.im - (c.im + d.im);
            fourth[0] = re - b.re - (c.im - d.im);
            fourth[1] = im - b.im + (c.re - d.re);
        }
    }
}

/* Returns the factors that are left. */
static const uint32_t *log_mel_join(const uint32_t *factors, int32_t *work, int32_t frame) {
    for (int32_t span = frame & 0x55555555 ? 16 : 8; span < frame; factors += (int32_t)(span / 2 * 5), span *= 4)
        log_mel_join_four(factors, work, work + frame, span);
    return factors;
}

/* Each two mirrored entries of the complex transform become two frequencies of the real one. Only their sizes count. */
static void log_mel_split(const uint32_t *factors, int32_t *low, int32_t *high) {
    for (; low <= high; low += 2, high -= 2, factors += 2) {
        const LogMelComplex odd = log_mel_turn(low[1] + high[1], high[0] - low[0], LOG_MEL_WORD(factors));
        const int32_t re = low[0] + high[0], im = low[1] - high[1];
        low[0] = odd.re + (re >> 2);
        low[1] = odd.im + (im >> 2);
        high[0] = odd.re - (re >> 2);
        high[1] = odd.im - (im >> 2);
    }
}

/* 20 log10(power), rounded, by the series that `log_mel_frame` has. */
static uint8_t log_mel_level(uint64_t power, const int32_t *series) {
    uint32_t high = (uint32_t)(power >> 32), low = (uint32_t)power;
    int32_t zeros = 0, level = series[4];
    if (!high) {
        high = low;
        zeros = 32;
    }
    int32_t shift = 0;
    for (int32_t half = 16; half; half >>= 1)
        shift += high << shift >> (32 - half) ? 0 : half;
    const int16_t fraction = (int16_t)((high << shift | (zeros ? 0 : low >> 1 >> (31 - shift))) >> 16 & 0x7fff);
    for (int i = 3; i >= 0; i--)
        level = series[i] + log_mel_times(level, fraction);
    level = (level - (zeros + shift) * series[5]) >> 16;
    return (uint8_t)(level < 0 ? 0 : level > 255 ? 255 : level);
}

/* A frequency's power is shared between the two bands whose peaks lie around it. Each band starts from `one`, which is
 * more than the rounding of the shares can take away. */
static void log_mel_gather(const int32_t *values, const int16_t *shares, uint32_t one, const int32_t *series,
                           uint8_t *levels, int32_t bands) {
    int64_t upper = 0;
    for (int32_t band = -1; band < bands; band++) {
        int64_t total = one + upper;
        upper = 0;
        for (int32_t count = LOG_MEL_HALF(shares++); count; count--, values += 2) {
            const int16_t share = LOG_MEL_HALF(shares++);
            total += (int64_t)values[0] * values[0] + (int64_t)values[1] * values[1];
            upper += (int64_t)values[0] * log_mel_times(values[0], share) +
                     (int64_t)values[1] * log_mel_times(values[1], share);
        }
        upper += upper;
        if (band >= 0)
            levels[band] = log_mel_level((uint64_t)(total - upper), series);
    }
}
#endif

/* A level is 20 log10(1 + energy): steps of half a decibel. An energy of 1 comes out as a power of 2^32 / frame. */
static void log_mel_frame(const LogMel *mel, const int16_t *samples, int32_t *work, uint8_t *levels) {
    /* With 16 bits after the point: a polynomial in half the mantissa's fraction, which gives the level of a power with
     * no leading zeros to 0.001; and then the levels in an octave. */
    int32_t series[6];
    series[5] = 394566;
    series[4] = -504518;
    series[3] = 994656;
    series[2] = -1061474;
    series[1] = 1134115;
    series[0] = 32812 + 32 * series[5];
    uint32_t one = (uint32_t)1 << 31;
    for (int32_t rest = mel->frame; rest > 2; rest >>= 1, one >>= 1)
        series[0] += series[5];
    const uint32_t *factors = mel->factors;
    log_mel_window(mel->window, samples, work, mel->frame);
    if (mel->frame & 0x55555555) {
        log_mel_join_two(factors, work, work + mel->frame);
        factors += 4;
    }
    log_mel_split(log_mel_join(factors, work, mel->frame), work + 2, work + mel->frame - 2);
    log_mel_gather(work + 2, mel->shares, one, series, levels, mel->bands);
}

/* From the first sample to the last, so `to` may lie before `from` in the same array. */
static void log_mel_copy(volatile int16_t *to, const int16_t *from, int32_t count) {
    const int16_t *end = from + count;
#ifdef LOG_MEL_DSP
    const int32_t copied = log_mel_copy_most(to, from, count);
    to += copied;
    from += copied;
#endif
    while (from != end)
        *to++ = *from++;
}

/* Turns the held samples into the next frame, and keeps those that the one after it shares. */
static void log_mel_advance(const LogMel *mel, LogMelState *state, int is_silent) {
    const int32_t bands = mel->bands, place = state->done - (state->done < mel->frames ? 0 : mel->frames);
    uint8_t *out = state->features + (int32_t)(place * bands);
    state->done = place + 1 == mel->frames ? mel->frames : state->done + 1;
    for (int32_t band = 0; is_silent && band < bands; band++)
        ((volatile uint8_t *)out)[band] = 0;
    if (!is_silent)
        log_mel_frame(mel, state->samples, state->work, out);
    state->held = mel->frame - mel->step;
    log_mel_copy(state->samples, state->samples + mel->step, state->held);
}

static void log_mel_start(LogMelState *state) {
    state->held = state->done = 0;
}

/* Takes a piece of any size. */
static void log_mel_feed(const LogMel *mel, LogMelState *state, const int16_t *samples, int32_t count) {
    while (count > 0) {
        int32_t taken = mel->frame - state->held < count ? mel->frame - state->held : count;
        log_mel_copy(state->samples + state->held, samples, taken);
        samples += taken;
        count -= taken;
        state->held += taken;
        if (state->held == mel->frame)
            log_mel_advance(mel, state, 0);
    }
}

/* Fills up a short clip with zeros. Returns the place of the oldest frame, which is 0 unless the clip was too long. */
static int32_t log_mel_finish(const LogMel *mel, LogMelState *state) {
    for (int32_t left = state->held; state->done < mel->frames; left -= mel->step) {
        for (int32_t i = state->held; i < mel->frame; i++)
            ((volatile int16_t *)state->samples)[i] = 0;
        log_mel_advance(mel, state, left <= 0);
    }
    return state->done - mel->frames;
}
