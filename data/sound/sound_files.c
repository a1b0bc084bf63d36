#include "data/sound/sound_files.h"

#include <stdlib.h>
#include <string.h>

#include "data/sound/loudest.h"

/* With those that libsndfile cannot read, so that they are named and not passed over. */
const char *const sound_extensions[] = {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3",
                                        ".aif", ".aiff", ".aifc", ".au",  ".caf", ".w64",  ".rf64",
                                        ".sph", ".m4a",  ".aac",  ".wma", NULL};

bool is_sound(const Source *source, const SourceFile *file) {
    (void)source;
    return name_has_extension(file->name, sound_extensions);
}

bool is_background_noise(const Source *source, const SourceFile *file) {
    static const char *const folders[] = {"background_noise", "background-noise", "background noise"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *found = strcasestr(file->name, folders[i]);
        if (found && found < name_base(file->name))
            return is_sound(source, file);
    }
    return false;
}

static bool is_example(const Source *source, const SourceFile *file) {
    return is_sound(source, file) && !is_background_noise(source, file);
}

const FileKind sound_kind = {.singular = "sound",
                             .plural = "sounds",
                             .extensions = sound_extensions,
                             .matches = is_example,
                             .belongs = is_background_noise,
                             .maps = true};

/* Windows that lie whole steps apart are cut from one long spectrogram. */
static bool share_frames(const SoundTables *tables, const Recording *recording, size_t count, uint8_t *features,
                         Error *error) {
    SoundTables whole = *tables;
    whole.format.window += (int)(count - 1) * whole.format.hop;
    size_t bytes = (size_t)shape_size(sound_shape(&tables->format)),
           apart = (size_t)(whole.format.hop / whole.format.step) * (size_t)whole.format.bands;
    uint8_t *levels = malloc((size_t)shape_size(sound_shape(&whole.format)));
    bool ok =
        levels ? sound_spectrogram(&whole, recording->samples, recording->count, levels, error) : fail_memory(error);
    for (size_t i = 0; ok && i < count; i++)
        memcpy(features + i * bytes, levels + i * apart, bytes);
    free(levels);
    return ok;
}

static bool add_windows(const SoundTarget *target, const Recording *recording, DecodedSound *out, Error *error) {
    const SoundFormat *format = &target->tables->format;
    bool is_clip = recording->count <= (size_t)format->longest_clip;
    size_t count = is_clip ? 1 : sound_window_count(format, recording->count),
           bytes = (size_t)shape_size(sound_shape(format)),
           start =
               is_clip ? (size_t)model_loudest_start(recording->samples, (int32_t)recording->count, format->window) : 0;
    if (!is_clip && count * bytes > most_data_bytes())
        return fail(error, ERROR_INPUT, "its %s windows take more than a third of the memory; set a longer data.hop",
                    label_count((int64_t)count).text);
    out->first_start = start;
    uint8_t *features = (uint8_t *)buffer_reserve(&out->spectrograms, count * bytes);
    bool shares =
        count > 1 && format->hop < format->window && format->hop % format->step == 0 && count * bytes < INT32_MAX;
    bool ok =
        features ? !shares || share_frames(target->tables, recording, count, features, error) : fail_memory(error);
    for (size_t i = 0; ok && !shares && i < count; i++, start += (size_t)format->hop)
        ok = progress_check(target->notifier, error) &&
             sound_spectrogram(target->tables, recording->samples + start, recording->count - start,
                               features + i * bytes, error);
    if (ok)
        buffer_commit(&out->spectrograms, count * bytes);
    return ok;
}

/* A constant reaches no band, but a step from it to the zeros that follow a short clip would reach all. */
static bool fill_up(Recording *recording, size_t window, Error *error) {
    if (!recording->offset || recording->count >= window)
        return true;
    int16_t *samples = realloc(recording->samples, window * sizeof *samples);
    if (!samples)
        return fail_memory(error);
    for (recording->samples = samples; recording->count < window;)
        samples[recording->count++] = recording->offset;
    recording->repairs.counts[REPAIR_SOUND_OFFSET] = 1;
    return true;
}

bool sound_file_decode(void *context, size_t index, const Buffer *content, Error *error) {
    const SoundTarget *target = context;
    const SoundFormat *format = &target->tables->format;
    DecodedSound *sound = &target->sounds[index];
    Recording recording;
    bool ok = recording_decode(content, format->rate, format->full_scale, &recording, error) &&
              fill_up(&recording, (size_t)format->window, error) && add_windows(target, &recording, sound, error);
    sound->samples = recording.count;
    sound->floats = ok ? recording.floats : (FloatRange){0};
    sound->is_silent = ok && recording.is_silent;
    sound->repairs = ok ? recording.repairs : (Repairs){0};
    free(recording.samples);
    return ok;
}
