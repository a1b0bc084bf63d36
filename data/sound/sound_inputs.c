#include "data/sound/sound_inputs.h"

#include "data/sound/sound_files.h"

#include <stdlib.h>

enum { FILES_AT_ONCE = 64 };

static bool take_windows(InputReader *reader, const char *place, const DecodedSound *sound, float *values,
                         Error *error) {
    const Buffer *spectrograms = &sound->spectrograms;
    size_t bytes = (size_t)shape_size(reader->front_end->shape), count = spectrograms->size / bytes;
    repairs_tell_of(&sound->repairs, place, reader->notifier);
    if (sound->is_silent)
        notify_warning(reader->notifier, WARNING_READING, "%s is silent, with all its samples alike", place);
    for (size_t window = 0; window < count; window++) {
        for (size_t i = 0; i < bytes; i++)
            values[i] = (uint8_t)spectrograms->bytes[window * bytes + i];
        Origin origin = {.file = place,
                         .row = -1,
                         .start = (int64_t)sound->first_start + (int64_t)window * reader->front_end->sound.hop};
        if (!reader->take(reader->context, values, origin, error))
            return false;
    }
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
                         .decode = sound_file_decode,
                         .context = &(SoundTarget){.tables = &batch->tables, .sounds = sounds},
                         .most_broken = batch->count};
    bool ok = source_decode(source, &decoding, failures, error);
    for (size_t i = 0; i < batch->count; i++) {
        if (failures[i])
            notify(reader->notifier, "%s", failures[i]);
        else if (ok)
            ok = take_windows(reader, source_place(source, batch->files[i]).text, &sounds[i], values, error);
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
