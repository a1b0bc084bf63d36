#include "data/sound/format.h"

#include <math.h>
#include <stdlib.h>

#include "data/sound/log_mel.h"

static bool check_range(const char *key, int value, int least, int most, Error *error) {
    return (value >= least && value <= most) ||
           fail(error, ERROR_INPUT, "%s is %d, and has to be from %d to %d", key, value, least, most);
}

SoundFormat sound_format_coarsen(const SoundFormat *fine, int step, int bands) {
    SoundFormat coarse = *fine;
    coarse.step = step;
    coarse.hop = sound_shared_hop(&coarse);
    coarse.bands = bands;
    coarse.merged_from = bands < fine->bands ? fine->bands : fine->merged_from;
    return coarse;
}

static int merged_peak(int fine_bands, int bands, int peak) {
    return (2 * peak * (fine_bands + 1) + bands + 1) / (2 * (bands + 1));
}

double sound_merged_position(int fine_bands, int bands, double position) {
    int peak = 0;
    while (peak < bands && merged_peak(fine_bands, bands, peak + 1) <= position)
        peak++;
    int below = merged_peak(fine_bands, bands, peak);
    return peak + (position - below) / (merged_peak(fine_bands, bands, peak + 1) - below);
}

bool sound_format_check(const SoundFormat *format, Error *error) {
    return check_range("data.rate", format->rate, LEAST_SOUND_RATE, MOST_SOUND_RATE, error) &&
           check_range("data.bands", format->bands, LEAST_SOUND_BANDS, MOST_SOUND_BANDS, error) &&
           (!format->merged_from ||
            check_range("merged_from", format->merged_from, format->bands, MOST_SOUND_BANDS, error)) &&
           check_range("a frame's length", format->frame, LEAST_SOUND_FRAME, MOST_SOUND_FRAME, error) &&
           (!(format->frame & (format->frame - 1)) ||
            fail(error, ERROR_INPUT, "a frame's length is %d, which is no power of two", format->frame)) &&
           check_range("data.step in samples", format->step, 1, format->frame, error) &&
           check_range("data.window in samples", format->window, format->frame, MOST_SOUND_WINDOW, error) &&
           check_range("data.hop in samples", format->hop, 1, INT32_MAX, error);
}

/* The last three only where they are not the usual ones. */
json_t *sound_format_to_json(const SoundFormat *format) {
    return json_pack("{si si si si si si so* so* so*}", "rate", format->rate, "window", format->window, "hop",
                     format->hop, "frame", format->frame, "step", format->step, "bands", format->bands, "longest_clip",
                     format->longest_clip > sound_longest_single(format) ? json_integer(format->longest_clip) : NULL,
                     "full_scale", format->full_scale != 1 ? json_real(format->full_scale) : NULL, "merged_from",
                     format->merged_from ? json_integer(format->merged_from) : NULL);
}

static int member(const json_t *object, const char *key) {
    int64_t value;
    return json_whole(json_object_get(object, key), 0, INT32_MAX, &value) ? (int)value : 0;
}

bool sound_format_from_json(const json_t *value, SoundFormat *format, Error *error) {
    *format = (SoundFormat){.rate = member(value, "rate"),
                            .window = member(value, "window"),
                            .hop = member(value, "hop"),
                            .frame = member(value, "frame"),
                            .step = member(value, "step"),
                            .bands = member(value, "bands"),
                            .merged_from = member(value, "merged_from"),
                            .longest_clip = member(value, "longest_clip"),
                            .full_scale =
                                json_get_number(value, "full_scale") > 0 ? json_get_number(value, "full_scale") : 1};
    return sound_format_check(format, error);
}

/* Up to a factor, which the positions do not depend on. */
static double mel_of(double hertz) {
    return log1p(hertz / 700);
}

static uint32_t pair_of(double first, double second) {
    return (uint16_t)lround(0x1p14 * first) | (uint32_t)(uint16_t)lround(0x1p14 * second) << 16;
}

static void add_factor(SoundTables *tables, double angle) {
    tables->factors[tables->factor_count++] = pair_of(cos(angle), sin(angle));
}

/* These are in the orders that LogMel describes. */
static void fill_window(SoundTables *tables) {
    int frame = tables->format.frame;
    for (int first = 0; first < frame / 4; first += 2) {
        uint32_t reversed = 0;
        for (int bit = 1; bit < frame; bit *= 2)
            reversed = 2 * reversed + (first & bit ? 8 : 0);
        tables->window[tables->window_count++] = reversed;
        for (int i = 0; i < 4; i++) {
            int sample = first + i % 2 + i / 2 * (frame / 4);
            double early = round(0x1p14 * pow(sin(M_PI * sample / frame), 2)) / 0x1p14;
            tables->window[tables->window_count++] = pair_of(early, 1 - early);
        }
    }
}

static void fill_factors(SoundTables *tables) {
    int frame = tables->format.frame, points = __builtin_ctz((unsigned)frame) % 2 ? 4 : 8;
    for (int k = 0; points == 8 && k < 4; k++)
        add_factor(tables, M_PI * k / 4);
    for (; points < frame / 2; points *= 4)
        for (int k = 0; k < points; k++) {
            double angle = M_PI * k / (2 * points);
            for (int times = 1; times <= 3; times++)
                add_factor(tables, times * angle);
            tables->factors[tables->factor_count++] = pair_of(-sin(angle), -sin(2 * angle));
            tables->factors[tables->factor_count++] = pair_of(-sin(3 * angle), 0) | (uint32_t)(frame / 8 / points - 1)
                                                                                        << 16;
        }
    for (int k = 1; k <= frame / 4; k++) {
        add_factor(tables, 2 * M_PI * k / frame);
        tables->factors[tables->factor_count++] = pair_of(-sin(2 * M_PI * k / frame), 0);
    }
}

static void fill_shares(SoundTables *tables) {
    for (int below = 0, bin = 1; below <= tables->format.bands; below++) {
        int16_t *count = &tables->shares[tables->share_count++];
        for (; bin < tables->format.frame / 2 && (int)tables->positions[bin] == below; bin++, ++*count)
            tables->shares[tables->share_count++] =
                (int16_t)fmin(round(0x1p15 * (tables->positions[bin] - (float)below)), INT16_MAX);
    }
}

bool sound_tables_create(const SoundFormat *format, SoundTables *tables, Error *error) {
    int frame = format->frame;
    *tables = (SoundTables){.format = *format,
                            .positions = calloc((size_t)frame / 2, sizeof(float)),
                            .window = calloc((size_t)frame, sizeof(uint32_t)),
                            .factors = calloc(2 * (size_t)frame, sizeof(uint32_t)),
                            .shares = calloc((size_t)frame / 2 + (size_t)format->bands, sizeof(int16_t))};
    if (!tables->positions || !tables->window || !tables->factors || !tables->shares)
        return fail_memory(error);
    /* The bands start above the first bin, which is as far as the Hann window spreads a microphone's offset. */
    double bin_hertz = (double)format->rate / frame, lowest = mel_of(bin_hertz), highest = mel_of(format->rate / 2.0);
    int even_bands = format->merged_from ? format->merged_from : format->bands;
    for (int bin = 1; bin < frame / 2; bin++) {
        double position = (even_bands + 1) * (mel_of(bin * bin_hertz) - lowest) / (highest - lowest);
        tables->positions[bin] =
            (float)(format->merged_from ? sound_merged_position(even_bands, format->bands, position) : position);
    }
    fill_window(tables);
    fill_factors(tables);
    fill_shares(tables);
    return true;
}

void sound_tables_free(SoundTables *tables) {
    free(tables->window);
    free(tables->factors);
    free(tables->shares);
    free(tables->positions);
    *tables = (SoundTables){0};
}

float sound_mel_weight(const SoundTables *tables, int bin, int band) {
    return fmaxf(1 - fabsf(tables->positions[bin] - (float)(band + 1)), 0);
}

bool sound_spectrogram(const SoundTables *tables, const int16_t *samples, size_t count, uint8_t *features,
                       Error *error) {
    const SoundFormat *format = &tables->format;
    LogMel mel = {.frame = format->frame,
                  .step = format->step,
                  .frames = sound_frames(format),
                  .bands = format->bands,
                  .window = tables->window,
                  .factors = tables->factors,
                  .shares = tables->shares};
    LogMelState state = {.samples = calloc((size_t)mel.frame, sizeof(int16_t)),
                         .work = calloc((size_t)mel.frame, sizeof(int32_t)),
                         .features = features};
    bool ok = (state.samples && state.work) || fail_memory(error);
    if (ok) {
        log_mel_start(&state);
        log_mel_feed(&mel, &state, samples, count < (size_t)format->window ? (int32_t)count : format->window);
        log_mel_finish(&mel, &state);
    }
    free(state.samples);
    free(state.work);
    return ok;
}
