#include "data/sound/sound_inputs.h"

#include "data/sound/sound_files.h"
#include "data/sound/windower.h"

#include <stdlib.h>

enum { FILES_AT_ONCE = 64 };
/* Longer recordings are not held whole. */
#define LONGEST_HELD_SECONDS 30.0

static void tell_oddities(const InputReader *reader, const char *place, const Repairs *repairs, bool is_silent) {
    repairs_tell_of(repairs, place, reader->notifier);
    if (is_silent)
        notify_warning(reader->notifier, WARNING_READING, "%s is silent, with all its samples alike", place);
}

typedef struct {
    InputReader *reader;
    const char *place;
    float *values;
    bool has_begun, was_refused;
} Listening;

static bool take_window(void *context, const uint8_t *levels, int64_t start, int fresh, Error *error) {
    (void)fresh;
    Listening *listening = context;
    InputReader *reader = listening->reader;
    for (int64_t i = 0, count = shape_size(reader->front_end->shape); i < count; i++)
        listening->values[i] = levels[i];
    Origin origin = {
        .file = listening->place, .row = -1, .start = start > 0 ? start : 0, .starts_stream = !listening->has_begun};
    listening->has_begun = true;
    listening->was_refused = !reader->take(reader->context, listening->values, origin, error);
    return !listening->was_refused;
}

/* A file that breaks on the way has had its answers up to there. */
static bool stream_file(Listening listening, Source *source, const SourceFile *file, const SoundTables *tables,
                        Error *error) {
    InputReader *reader = listening.reader;
    Windowing windowing = {.tables = tables, .pads = reader->listens, .take = take_window, .context = &listening};
    Buffer content = {0};
    Recording facts;
    bool ok = source_map(source, file, &content, error) &&
              (windower_read(&content, &windowing, &facts, error) ||
               (!listening.was_refused && fail_at(error, "%s", listening.place)));
    source_unmap(&content);
    if (ok)
        tell_oddities(reader, listening.place, &facts.repairs, facts.is_silent);
    if (ok || listening.was_refused || error->kind != ERROR_INPUT)
        return ok;
    notify(reader->notifier, "%s", error->message);
    reader->broken++;
    return true;
}

/* It leaves a long one empty. */
static bool decode_if_short(void *context, size_t index, const Buffer *content, Error *error) {
    const SoundFormat *format = &((const SoundTarget *)context)->tables->format;
    RecordingInfo info;
    return recording_inspect(content, &info, error) &&
           (info.seconds > fmax(LONGEST_HELD_SECONDS, 2.0 * format->longest_clip / format->rate) ||
            sound_file_decode(context, index, content, error));
}

static bool take_windows(Listening listening, const DecodedSound *sound, Error *error) {
    const FrontEnd *front_end = listening.reader->front_end;
    size_t bytes = (size_t)shape_size(front_end->shape);
    tell_oddities(listening.reader, listening.place, &sound->repairs, sound->is_silent);
    for (size_t window = 0; window < sound->spectrograms.size / bytes; window++)
        if (!take_window(&listening, (const uint8_t *)sound->spectrograms.bytes + window * bytes,
                         (int64_t)sound->first_start + (int64_t)window * front_end->sound.hop, 0, error))
            return false;
    return true;
}

typedef struct {
    SoundTables tables;
    const SourceFile *files[FILES_AT_ONCE];
    size_t count;
} Batch;

static bool read_batch(InputReader *reader, Source *source, Batch *batch, float *values, Error *error) {
    DecodedSound sounds[FILES_AT_ONCE] = {0};
    char *failures[FILES_AT_ONCE] = {0};
    Decoding decoding = {.files = batch->files,
                         .count = batch->count,
                         .decode = decode_if_short,
                         .context = &(SoundTarget){.tables = &batch->tables, .sounds = sounds},
                         .most_broken = batch->count,
                         .maps = true};
    bool ok = reader->listens || source_decode(source, &decoding, failures, error);
    for (size_t i = 0; i < batch->count; i++) {
        Path place = source_place(source, batch->files[i]);
        Listening listening = {.reader = reader, .place = place.text, .values = values};
        if (failures[i])
            notify(reader->notifier, "%s", failures[i]);
        else if (ok)
            ok = sounds[i].spectrograms.size ? take_windows(listening, &sounds[i], error)
                                             : stream_file(listening, source, batch->files[i], &batch->tables, error);
        reader->broken += failures[i] != NULL;
        free(failures[i]);
        buffer_free(&sounds[i].spectrograms);
    }
    batch->count = 0;
    return ok;
}

bool sound_read_inputs(InputReader *reader, Source *source, float *values, Error *error) {
    Batch batch = {0};
    size_t found = 0;
    bool ok = sound_tables_create(&reader->front_end->sound, &batch.tables, error);
    for (size_t i = 0; ok && i < source->count; i++) {
        if (source->kind != SOURCE_FILE && !is_sound(source, &source->files[i]))
            continue;
        batch.files[batch.count++] = &source->files[i];
        found++;
        ok = batch.count < FILES_AT_ONCE || read_batch(reader, source, &batch, values, error);
    }
    ok = ok && read_batch(reader, source, &batch, values, error);
    sound_tables_free(&batch.tables);
    return ok && (found || fail(error, ERROR_INPUT, "%s: no sounds here", source->path.text));
}
