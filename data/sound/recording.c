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

#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_VALUES = 1 << 14, LOG_BYTES = 4096 };

typedef struct {
    const Buffer *content;
    sf_count_t at;
    SNDFILE *file;
    SF_INFO info;
} SoundFile;

static sf_count_t length_of(void *context) {
    return (sf_count_t)((const SoundFile *)context)->content->size;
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
    memcpy(out, sound->content->bytes + sound->at, (size_t)count);
    sound->at += count;
    return count;
}

/* libsndfile reads what there is of a truncated file, and only its log tells. A program that wrote to a pipe could not
 * know the length, and put about the largest in the header. */
static bool check_whole(const SoundFile *sound, Error *error) {
    enum { UNKNOWN_LENGTH = 0x7f000000 };
    static const char *const labels[] = {"\ndata : ", "SSND : ", "Data Size   : "};
    char log[LOG_BYTES] = "";
    sf_command(sound->file, SFC_GET_LOG_INFO, log, sizeof log);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        char *at = strstr(log, labels[i]);
        long long promised = at ? strtoll(at + strlen(labels[i]), &at, 10) : 0;
        long long found = at && strncmp(at, " (should be ", 12) == 0 ? strtoll(at + 12, NULL, 10) : promised;
        if (found + 1 < promised && promised < UNKNOWN_LENGTH)
            return fail(error, ERROR_INPUT, "truncated: the header promises %s bytes of sound, but %s follow",
                        label_count(promised).text, label_count(found).text);
    }
    return true;
}

/* Close it whatever this returns. */
static bool sound_open(const Buffer *content, SoundFile *sound, Error *error) {
    SF_VIRTUAL_IO access = {.get_filelen = length_of, .seek = seek_to, .read = read_bytes, .tell = position_of};
    *sound = (SoundFile){.content = content};
    if (!content->size)
        return fail(error, ERROR_INPUT, "the file is empty");
        /* The cause of a failure to open is global. */
#pragma omp critical(sound_open)
    if (!(sound->file = sf_open_virtual(&access, SFM_READ, &sound->info, sound)))
        error_set(error, ERROR_INPUT, "it is damaged, or neither WAV, FLAC, Ogg, MP3 nor AIFF (%s)", sf_strerror(NULL));
    return sound->file && check_whole(sound, error);
}

static void sound_close(SoundFile *sound) {
    if (sound->file)
        sf_close(sound->file);
}

bool recording_inspect(const Buffer *content, RecordingInfo *info, Error *error) {
    SoundFile sound;
    bool ok = sound_open(content, &sound, error);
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
#else
static bool resample(Buffer *values, int from, int to, Error *error) {
    (void)values;
    return fail(error, ERROR_INPUT, "it has %d Hz and not %d Hz, and this build was made without libsoxr", from, to);
}
#endif

static bool read_mono(SoundFile *sound, size_t most, Buffer *values, Error *error) {
    int channels = sound->info.channels;
    float block[BLOCK_VALUES];
    for (sf_count_t got; (got = sf_readf_float(sound->file, block, BLOCK_VALUES / channels)) > 0;) {
        for (sf_count_t i = 0; i < got; i++) {
            float sum = 0;
            for (int channel = 0; channel < channels; channel++)
                sum += block[i * channels + channel];
            if (!isfinite(block[i] = sum / (float)channels))
                return fail(error, ERROR_INPUT, "sample %zu is no number", values->size / sizeof(float) + (size_t)i);
        }
        buffer_add(values, block, (size_t)got * sizeof(float));
        if (values->failed)
            return fail_memory(error);
        if (values->size / sizeof(float) > most)
            return fail(error, ERROR_INPUT, "it is longer than the limit of %s; cut it into pieces",
                        label_seconds((double)most / sound->info.samplerate).text);
    }
    /* An MP3's length may be an estimate. */
    sf_count_t count = (sf_count_t)(values->size / sizeof(float));
    bool is_exact = (sound->info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG && sound->info.frames != SF_COUNT_MAX;
    if (sf_error(sound->file) || (is_exact && count < sound->info.frames))
        return fail(error, ERROR_INPUT, "truncated or damaged after %s samples", label_count(count).text);
    return count || fail(error, ERROR_INPUT, "it holds no samples");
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

static bool quantize(const Buffer *values, float scale, Recording *recording, Error *error) {
    recording->count = values->size / sizeof(float);
    if (!(recording->samples = calloc(recording->count + 1, sizeof(int16_t))))
        return fail_memory(error);
    for (size_t i = 0; i < recording->count; i++) {
        float value = ((const float *)values->bytes)[i] * scale;
        recording->samples[i] = (int16_t)lrintf(value > INT16_MAX ? INT16_MAX : value >= INT16_MIN ? value : INT16_MIN);
    }
    return true;
}

bool recording_decode(const Buffer *content, int rate, double full_scale, Recording *recording, Error *error) {
    *recording = (Recording){0};
    SoundFile sound;
    Buffer values = {0};
    bool ok = sound_open(content, &sound, error) &&
              read_mono(&sound, (size_t)(MOST_RECORDING_SAMPLES * fmin((double)sound.info.samplerate / rate, 1)),
                        &values, error);
    sound_close(&sound);
    recording->floats = range_of(&sound.info, (const float *)values.bytes, values.size / sizeof(float));
    ok = ok && (sound.info.samplerate == rate || resample(&values, sound.info.samplerate, rate, error)) &&
         quantize(&values, gain_of(recording->floats, (float)full_scale), recording, error);
    buffer_free(&values);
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
#endif
