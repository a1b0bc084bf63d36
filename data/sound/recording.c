#include "data/sound/recording.h"

#include <math.h>

#define FULL_SCALE 32768.0f
/* Floats that pass this are 16-bit values. Those that are so many times off the full scale have another unit. */
#define LEAST_16_BIT_PEAK 4096
#define OTHER_UNIT 256

double recording_choose_full_scale(const FloatRange *ranges, size_t count) {
    double peak = 0;
    size_t floats = 0, clipped = 0, whole = 0;
    for (const FloatRange *range = ranges; range < ranges + count; range++) {
        peak = fmax(peak, range->peak);
        floats += range->peak > 0;
        clipped += range->peak > 1;
        whole += range->peak > 0 && range->are_whole;
    }
    if (!floats || (peak <= 2 && 10 * clipped <= count && (peak * OTHER_UNIT >= 1 || 2 * floats < count)))
        return 1;
    return peak > 2 && peak <= FULL_SCALE && (whole == floats || peak > LEAST_16_BIT_PEAK) ? FULL_SCALE
                                                                                           : exp2(ceil(log2(peak)));
}

#ifdef NAS_HAS_LIBSNDFILE
#include "base/text.h"
#include "data/sound/header.h"
#include "data/sources/source.h"

#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_VALUES = 1 << 14, LAST_SAMPLES = 256, LEAST_OFFSET = 32, ALL_CHANNELS = -1, PIECE_SAMPLES = 1 << 19 };

typedef struct {
    SoundBytes content;
    sf_count_t at;
    SNDFILE *file;
    SF_INFO info;
    size_t piece; /* if not 0, a read ends after about so many samples, */
    bool goes_on; /* and tells that it did */
    sf_count_t done;
    int channel; /* that is read, or ALL_CHANNELS */
} SoundFile;

static sf_count_t length_of(void *context) {
    return (sf_count_t)((const SoundFile *)context)->content.size;
}

static sf_count_t position_of(void *context) {
    return ((const SoundFile *)context)->at;
}

static sf_count_t seek_to(sf_count_t offset, int whence, void *context) {
    SoundFile *sound = context;
    sf_count_t from = whence == SEEK_CUR ? sound->at : whence == SEEK_END ? length_of(sound) : 0;
    return offset < -from || offset > INT64_MAX - from ? -1 : (sound->at = from + offset);
}

static sf_count_t read_bytes(void *out, sf_count_t count, void *context) {
    SoundFile *sound = context;
    sf_count_t left = length_of(sound) - sound->at;
    if (left <= 0 || count <= 0)
        return 0;
    count = count < left ? count : left;
    memcpy(out, sound->content.bytes + sound->at, (size_t)count);
    sound->at += count;
    return count;
}

/* Close it whatever this returns. */
static bool sound_open(const Buffer *content, SoundFile *sound, Repairs *repairs, Error *error) {
    SF_VIRTUAL_IO access = {.get_filelen = length_of, .seek = seek_to, .read = read_bytes, .tell = position_of};
    *sound = (SoundFile){.channel = ALL_CHANNELS};
    if (!content->size)
        return fail(error, ERROR_INPUT, "the file is empty");
    if (!sound_header_check(content, &sound->content, repairs, error))
        return false;
        /* The cause of a failure to open is global. */
#pragma omp critical(sound_open)
    if (!(sound->file = sf_open_virtual(&access, SFM_READ, &sound->info, sound)))
        error_set(error, ERROR_INPUT, "it is damaged, or neither WAV, FLAC, Ogg, MP3 nor AIFF (%s)", sf_strerror(NULL));
    return sound->file != NULL;
}

static void sound_close(SoundFile *sound) {
    if (sound->file)
        sf_close(sound->file);
    buffer_free(&sound->content.mended);
}

bool recording_inspect(const Buffer *content, RecordingInfo *info, Error *error) {
    SoundFile sound;
    bool ok = sound_open(content, &sound, &(Repairs){0}, error);
    if (ok)
        *info = (RecordingInfo){.rate = sound.info.samplerate,
                                .seconds = (double)sound.info.frames / sound.info.samplerate};
    sound_close(&sound);
    return ok;
}

#ifdef NAS_HAS_LIBSOXR
#include <soxr.h>

static bool resample(Buffer *values, int from, int to, Error *error) {
    size_t count = values->size / sizeof(float), most = (size_t)ceil((double)count * to / from), made = 0;
    Buffer out = {0};
    if (!buffer_reserve(&out, most * sizeof(float)))
        return fail_memory(error);
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_error_t cause =
        soxr_oneshot(from, to, 1, values->bytes, count, NULL, out.bytes, most, &made, NULL, &quality, NULL);
    buffer_commit(&out, made * sizeof(float));
    buffer_free(values);
    *values = out;
    return !cause || fail(error, ERROR_INPUT, "it cannot be brought from %d Hz to %d Hz: %s", from, to, cause);
}

/* `*state` starts as NULL. After the last piece, it gives what the filter still holds. */
static bool resample_piece(void **state, Buffer *values, int from, int to, bool is_last, Error *error) {
    const size_t most_delay = 1 << 16;
    size_t count = values->size / sizeof(float), most = (size_t)ceil((double)(count + most_delay) * to / from),
           made = 0, rest = 0;
    Buffer out = {0};
    float *room = (float *)buffer_reserve(&out, most * sizeof(float));
    if (!room)
        return fail_memory(error);
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_error_t cause = NULL;
    *state = *state ? *state : soxr_create(from, to, 1, &cause, NULL, &quality, NULL);
    cause = cause ? cause : soxr_process(*state, buffer_text(values), count, NULL, room, most, &made);
    cause = cause || !is_last ? cause : soxr_process(*state, NULL, 0, NULL, room + made, most - made, &rest);
    buffer_commit(&out, (made + rest) * sizeof(float));
    buffer_free(values);
    *values = out;
    return !cause || fail(error, ERROR_INPUT, "it cannot be brought from %d Hz to %d Hz: %s", from, to, cause);
}

static void resampler_free(void *state) {
    soxr_delete(state);
}
#else
static bool resample(Buffer *values, int from, int to, Error *error) {
    (void)values;
    return fail(error, ERROR_INPUT, "it has %d Hz and not %d Hz, and this build was made without libsoxr", from, to);
}

static bool resample_piece(void **state, Buffer *values, int from, int to, bool is_last, Error *error) {
    (void)state, (void)is_last;
    return resample(values, from, to, error);
}

static void resampler_free(void *state) {
    (void)state;
}
#endif

/* Sums over a channel, from which its variance follows. */
typedef struct {
    double sum, squares;
} Level;

static void level_add(Level *level, const float *values, size_t count, size_t stride) {
    for (size_t i = 0; i < count * stride; i += stride) {
        level->sum += values[i];
        level->squares += (double)values[i] * values[i];
    }
}

static double variance_of(Level level, size_t count) {
    return (level.squares - level.sum * level.sum / (double)count) / (double)count;
}

/* Of one channel, or the mean of all. `levels` may be NULL, or has one for each channel. */
static bool read_mono(SoundFile *sound, size_t most, int chosen, Level *levels, Buffer *values, Error *error) {
    int channels = sound->info.channels;
    float block[BLOCK_VALUES];
    for (sf_count_t got; (got = sf_readf_float(sound->file, block, BLOCK_VALUES / channels)) > 0;) {
        for (int channel = 0; levels && channel < channels; channel++)
            level_add(&levels[channel], block + channel, (size_t)got, (size_t)channels);
        for (sf_count_t i = 0; channels > 1 && i < got; i++) {
            float sum = 0;
            for (int channel = 0; channel < channels; channel++)
                sum += block[i * channels + channel];
            block[i] = chosen == ALL_CHANNELS ? sum / (float)channels : block[i * channels + chosen];
        }
        for (sf_count_t i = 0; i < got; i++)
            if (!isfinite(block[i]))
                return fail(error, ERROR_INPUT, "sample %zu is no number", (size_t)(sound->done + i));
        buffer_add(values, block, (size_t)got * sizeof(float));
        if (values->failed)
            return fail_memory(error);
        sound->done += got;
        if ((sound->goes_on = sound->piece && values->size / sizeof(float) >= sound->piece))
            return true;
        if (values->size / sizeof(float) > most)
            return fail(error, ERROR_INPUT, "it is longer than the limit of %s; cut it into pieces",
                        label_seconds((double)most / sound->info.samplerate).text);
    }
    /* An MP3's length may be an estimate. */
    sf_count_t count = sound->done;
    sound->goes_on = false;
    bool is_exact = (sound->info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG && sound->info.frames != SF_COUNT_MAX;
    if (sf_error(sound->file) || (is_exact && count < sound->info.frames))
        return fail(error, ERROR_INPUT, "truncated or damaged after %s samples", label_count(count).text);
    return count || fail(error, ERROR_INPUT, "it holds no samples");
}

/* The mean of n channels that have nothing in common keeps 1/n of their variance. With far less they cancel. */
static int choose_channel(const Level *levels, int channels, const Buffer *mean) {
    size_t count = mean->size / sizeof(float);
    Level mixed = {0};
    level_add(&mixed, (const float *)mean->bytes, count, 1);
    double total = 0;
    int loudest = 0;
    for (int channel = 0; channel < channels; channel++) {
        total += variance_of(levels[channel], count);
        loudest = variance_of(levels[channel], count) > 1.1 * variance_of(levels[loudest], count) ? channel : loudest;
    }
    return 4.0 * channels * channels * variance_of(mixed, count) < total ? loudest : ALL_CHANNELS;
}

static bool read_channels(SoundFile *sound, size_t most, Buffer *values, Repairs *repairs, Error *error) {
    int channels = sound->info.channels;
    if (channels == 1)
        return read_mono(sound, most, 0, NULL, values, error);
    Level *levels = calloc((size_t)channels, sizeof *levels);
    bool ok = levels ? read_mono(sound, most, ALL_CHANNELS, levels, values, error) : fail_memory(error);
    int chosen = ok ? choose_channel(levels, channels, values) : ALL_CHANNELS;
    free(levels);
    if (chosen == ALL_CHANNELS)
        return ok;
    repairs->counts[REPAIR_SOUND_CHANNELS] = 1;
    buffer_free(values);
    sound->channel = chosen;
    sound->done = 0;
    return sf_seek(sound->file, 0, SEEK_SET) == 0 ? read_mono(sound, most, chosen, NULL, values, error)
                                                  : fail(error, ERROR_INPUT, "its channels cancel to silence");
}

/* The mean of the last samples, if it stands out of their noise, and the whole sound has it too. Else 0. */
static float offset_of(const float *values, size_t count, float gain) {
    size_t last = count < LAST_SAMPLES ? count : LAST_SAMPLES;
    Level end = {0}, whole = {0};
    level_add(&end, values + count - last, last, 1);
    double mean = end.sum / (double)last;
    if (fabs(mean) * gain < LEAST_OFFSET || 16 * mean * mean <= variance_of(end, last))
        return 0;
    level_add(&whole, values, count, 1);
    return whole.sum / (double)count / mean > 0.5 ? (float)mean : 0;
}

static void add_to_all(Buffer *values, float offset) {
    for (size_t i = 0; offset && i < values->size / sizeof(float); i++)
        ((float *)values->bytes)[i] += offset;
}

/* The filter takes zeros to lie beyond both ends, so an offset would ring there. */
static bool resample_around(Buffer *values, float offset, int from, int to, Error *error) {
    add_to_all(values, -offset);
    bool ok = resample(values, from, to, error);
    add_to_all(values, offset);
    return ok;
}

static FloatRange range_of(const SF_INFO *info, const float *values, size_t count) {
    int kind = info->format & SF_FORMAT_SUBMASK;
    FloatRange range = {.are_whole = true};
    for (size_t i = 0; (kind == SF_FORMAT_FLOAT || kind == SF_FORMAT_DOUBLE) && i < count; i++) {
        range.peak = fabsf(values[i]) > range.peak ? fabsf(values[i]) : range.peak;
        range.are_whole = range.are_whole && values[i] == rintf(values[i]);
    }
    return range;
}

/* Floats run to 1 or are 16-bit values, and a file that plainly follows the other habit is read by that. Any other
 * that is too loud is clipped, as a microphone's converter would do it. */
static float gain_of(FloatRange range, float full_scale) {
    if (!range.peak || (full_scale == FULL_SCALE && range.peak <= 1 && !range.are_whole))
        return FULL_SCALE;
    bool has_16_bits =
        range.peak > fmaxf(2 * full_scale, 2) && (range.are_whole || range.peak > OTHER_UNIT * full_scale);
    return FULL_SCALE / (has_16_bits ? fmaxf(range.peak, FULL_SCALE) : full_scale);
}

static int16_t to_16_bits(float value) {
    const float rounder = 0x1.8p23f; /* unlike lrintf(), this is no call, and works on vectors */
    float whole = value + rounder - rounder;
    whole = whole > INT16_MIN ? whole : INT16_MIN;
    return (int16_t)(whole < INT16_MAX ? whole : INT16_MAX);
}

static bool quantize(const Buffer *values, float offset, float scale, Recording *recording, Error *error) {
    size_t count = recording->count = values->size / sizeof(float);
    int16_t *samples = recording->samples = calloc(count + 1, sizeof(int16_t));
    if (!samples)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        samples[i] = to_16_bits(((const float *)values->bytes)[i] * scale);
    recording->offset = to_16_bits(offset * scale);
    recording->is_silent = !count || memcmp(samples, samples + 1, (count - 1) * sizeof *samples) == 0;
    return true;
}

/* Of a whole file's values. */
static bool convert(const SF_INFO *info, Buffer *values, int rate, double full_scale, Recording *recording,
                    Error *error) {
    recording->floats = range_of(info, (const float *)values->bytes, values->size / sizeof(float));
    float gain = gain_of(recording->floats, (float)full_scale),
          offset = offset_of((const float *)values->bytes, values->size / sizeof(float), gain);
    return (info->samplerate == rate || resample_around(values, offset, info->samplerate, rate, error)) &&
           quantize(values, offset, gain, recording, error);
}

bool recording_decode(const Buffer *content, int rate, double full_scale, Recording *recording, Error *error) {
    *recording = (Recording){0};
    SoundFile sound;
    Buffer values = {0};
    bool ok = sound_open(content, &sound, &recording->repairs, error) &&
              read_channels(&sound, (size_t)(MOST_RECORDING_SAMPLES * fmin((double)sound.info.samplerate / rate, 1)),
                            &values, &recording->repairs, error);
    sound_close(&sound);
    ok = ok && convert(&sound.info, &values, rate, full_scale, recording, error);
    buffer_free(&values);
    return ok;
}

typedef struct {
    const Buffer *content;
    SoundFile sound;
    int rate;
    double full_scale;
    SampleTaker *take;
    void *context;
    Buffer values; /* of the piece in hand */
} Streaming;

static bool stream_pieces(Streaming *streaming, Recording *facts, Error *error) {
    SoundFile *sound = &streaming->sound;
    Buffer *values = &streaming->values;
    void *resampler = NULL;
    facts->floats = range_of(&sound->info, (const float *)values->bytes, values->size / sizeof(float));
    float gain = gain_of(facts->floats, (float)streaming->full_scale);
    facts->is_silent = true;
    bool ok = true;
    for (bool is_last = false; ok && !is_last;) {
        Recording piece = {0};
        is_last = !sound->goes_on;
        ok = (sound->info.samplerate == streaming->rate ||
              resample_piece(&resampler, values, sound->info.samplerate, streaming->rate, is_last, error)) &&
             quantize(values, 0, gain, &piece, error) &&
             streaming->take(streaming->context, piece.samples, piece.count, error);
        facts->count += piece.count;
        facts->is_silent &= piece.is_silent;
        free(piece.samples);
        buffer_drop(values, values->size);
        source_forget(streaming->content, (size_t)sound->at);
        ok = ok && (is_last || read_mono(sound, SIZE_MAX, sound->channel, NULL, values, error));
    }
    resampler_free(resampler);
    return ok;
}

bool recording_stream(const Buffer *content, int rate, double full_scale, SampleTaker *take, void *context,
                      Recording *facts, Error *error) {
    Streaming streaming = {
        .content = content, .rate = rate, .full_scale = full_scale, .take = take, .context = context};
    SoundFile *sound = &streaming.sound;
    *facts = (Recording){0};
    bool ok = sound_open(content, sound, &facts->repairs, error);
    sound->piece = ok ? (size_t)ceil(PIECE_SAMPLES * fmin((double)sound->info.samplerate / rate, 1)) : 0;
    ok = ok && read_channels(sound, SIZE_MAX, &streaming.values, &facts->repairs, error);
    if (ok && sound->goes_on)
        ok = stream_pieces(&streaming, facts, error);
    else if (ok)
        ok = convert(&sound->info, &streaming.values, rate, full_scale, facts, error) &&
             take(context, facts->samples, facts->count, error);
    free(facts->samples);
    facts->samples = NULL;
    sound_close(sound);
    buffer_free(&streaming.values);
    return ok;
}
#else
bool recording_inspect(const Buffer *content, RecordingInfo *info, Error *error) {
    (void)content, (void)info;
    return fail(error, ERROR_INPUT, "a sound, and this build was made without libsndfile");
}

bool recording_decode(const Buffer *content, int rate, double full_scale, Recording *recording, Error *error) {
    (void)rate, (void)full_scale;
    *recording = (Recording){0};
    return recording_inspect(content, NULL, error);
}

bool recording_stream(const Buffer *content, int rate, double full_scale, SampleTaker *take, void *context,
                      Recording *facts, Error *error) {
    (void)take, (void)context;
    return recording_decode(content, rate, full_scale, facts, error);
}
#endif
