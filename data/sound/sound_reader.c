/* Reads a data set of sound files. An example is the spectrogram of a window. */
#include "base/hash.h"
#include "data/pictures/picture_files.h"
#include "data/sound/erasure.h"
#include "data/sound/silence.h"
#include "data/sound/sizing.h"
#include "data/sound/sound_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The copies of all examples are about this many, and take at most this much memory unless there are only the fewest.
 */
enum { WANTED_COPIES = 100000, FEWEST_COPIES = 3, MOST_COPIES = 200, MOST_COPIED_BYTES = 192 << 20 };

/* Among clips, a file of so many windows is a recording. */
enum { LEAST_WINDOWS_OF_A_RECORDING = 3 };

#define SILENCE "silence"

typedef struct {
    Labelling labelling;
    SoundTables tables;
    bool are_clips, has_classes;
    size_t example_bytes;
    DecodedSound *sounds; /* by file */
    bool has_recordings;
    uint64_t line_end;       /* of the extents so far */
    DecodedSound background; /* frames of all its files */
    Buffer windows;          /* a LabelledFile for each example, which borrows its label */
} SoundSet;

/* Sounds may come with a plot of each, and pictures with a few sounds. */
static bool recognizes(const Source *source) {
    size_t sounds = 0, pictures = 0;
    for (size_t i = 0; i < source->count; i++) {
        sounds += is_sound(source, &source->files[i]);
        pictures += name_has_extension(source->files[i].name, picture_kind.extensions);
    }
    return 2 * sounds > pictures && labelled_recognizes(source, &sound_kind);
}

static bool choose_format(SoundSet *set, Error *error) {
    const DataOptions *options = set->labelling.options;
    SoundFormat format;
    if (options->height || options->channels)
        return fail(error, ERROR_INPUT,
                    "data.size and data.channels are for pictures; sound has data.window and data.bands");
    if (options->front_end && options->front_end->kind != FRONT_END_SOUND)
        return fail(error, ERROR_INPUT, "%s holds sounds, and the model was not trained on any",
                    set->labelling.source->path.text);
    if (options->front_end) {
        format = options->front_end->sound;
        set->are_clips = json_is_true(json_object_get(options->front_end->description, "clips"));
    } else if (!sizing_choose(&set->labelling, &format, &set->are_clips, error)) {
        return false;
    }
    if (set->are_clips && (!options->front_end || options->adapts || options->run.outputs))
        format.longest_clip = LEAST_WINDOWS_OF_A_RECORDING * format.window - 1;
    if (sound_shared_hop(&format) != format.hop)
        notify_warning(
            options->notifier, WARNING_USAGE,
            "data.hop is %d samples, and becomes %d, since windows so close lie whole steps apart (data.step). "
            "A duration is written as \"1s\"",
            format.hop, sound_shared_hop(&format));
    format.hop = sound_shared_hop(&format);
    notify(options->notifier,
           "data: sound at %d Hz (data.rate); an example is %s of %g s (data.window), as %d frames %g ms apart "
           "(data.step) "
           "of %d mel bands (data.bands)",
           format.rate, set->are_clips ? "a file, padded or cut to a window" : "each window",
           (double)format.window / format.rate, sound_frames(&format), 1e3 * format.step / format.rate, format.bands);
    set->example_bytes = (size_t)shape_size(sound_shape(&format));
    return sound_tables_create(&format, &set->tables, error);
}

/* As frames that follow each other: the windows are of one frame, and a step apart. */
static bool read_background(SoundSet *set, Error *error) {
    Source *source = set->labelling.source;
    SoundTables by_frame = set->tables;
    by_frame.format.window = by_frame.format.frame;
    by_frame.format.longest_clip = 0;
    by_frame.format.hop = by_frame.format.step;
    SoundTarget target = {.tables = &by_frame, .sounds = &set->background};
    for (const SourceFile *file = source->files; file < source->files + source->count; file++) {
        char *failure = NULL;
        Decoding decoding = {.files = &file, .count = 1, .decode = sound_file_decode, .context = &target};
        if (is_background_noise(source, file) && !source_decode(source, &decoding, &failure, error))
            return false;
        if (failure)
            notify_warning(set->labelling.notifier, WARNING_LEFT_OUT, "skipping the broken sound %s", failure);
        free(failure);
    }
    return true;
}

/* The splits take turns at the noise, so that each has some of every recording, and none hears another's. */
static NoiseFrames background_of(const SoundSet *set, SplitKind split, Buffer *storage) {
    static const SplitKind turns[] = {SPLIT_TRAIN, SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_TRAIN, SPLIT_TRAIN, SPLIT_TEST};
    size_t bands = (size_t)set->tables.format.bands, size = set->background.spectrograms.size,
           stretch = set->example_bytes;
    for (size_t at = 0; at < size; at += stretch)
        if (turns[at / stretch % COUNT_OF(turns)] == split || size < COUNT_OF(turns) * stretch)
            buffer_add(storage, set->background.spectrograms.bytes + at, size - at < stretch ? size - at : stretch);
    return (NoiseFrames){.levels = (const uint8_t *)storage->bytes, .frames = storage->size / bands};
}

/* The `index`th of its file's `count`. */
static void add_window(SoundSet *set, LabelledFile window, size_t index, size_t count, Collection *collection) {
    const SoundFormat *format = &set->tables.format;
    window.start = index * (size_t)format->hop;
    buffer_add(&set->windows, &window, sizeof window);
    if (!set->has_recordings)
        return;
    Extent extent = {.start = set->line_end + window.start,
                     .end = set->line_end + window.start + (uint64_t)format->window};
    buffer_add(&collection->extents, &extent, sizeof extent);
    buffer_add(&collection->times, &(double){((double)index + 0.5) / (double)count}, sizeof(double));
    set->line_end = index + 1 == count ? extent.end : set->line_end;
}

static bool add_silence(SoundSet *set, SplitKind split, size_t count, Collection *collection, Error *error) {
    Buffer storage = {0};
    NoiseFrames noise = background_of(set, split, &storage);
    Random random = random_start(split, SILENCE);
    uint8_t *features = (uint8_t *)buffer_reserve(&collection->values, count * set->example_bytes);
    bool ok = (features && !storage.failed) || fail_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        sound_make_silence(&set->tables.format, noise, &random, features + i * set->example_bytes);
        buffer_commit(&collection->values, set->example_bytes);
        LabelledFile window = {.split = split, .label = SILENCE, .group = random_bits(&random)};
        add_window(set, window, 0, 1, collection);
    }
    buffer_free(&storage);
    return ok;
}

/* A split has as much silence as its classes have examples on average. The windows of a recording stay together. */
static bool add_split(SoundSet *set, SplitKind split, Collection *collection, Error *error) {
    const LabelledFiles *files = set->labelling.files;
    size_t examples = 0, classes = 0;
    const char *label = NULL;
    for (size_t i = 0; i < files->count; i++) {
        LabelledFile window = files->items[i];
        if (window.split != split || !window.label)
            continue;
        classes += !label || strcmp(label, window.label) != 0;
        label = window.label;
        window.group = files->has_groups ? window.group : hash_text(0, window.file->name);
        Buffer *spectrograms = &set->sounds[i].spectrograms;
        for (size_t at = 0, count = spectrograms->size / set->example_bytes; at < count; at++, examples++)
            add_window(set, window, at, count, collection);
        buffer_add(&collection->values, spectrograms->bytes, spectrograms->size);
        buffer_free(spectrograms);
    }
    bool has_silence = examples && set->background.spectrograms.size && set->has_classes;
    return !has_silence || add_silence(set, split, (examples + classes - 1) / classes, collection, error);
}

static bool collect(SoundSet *set, Collection *collection, Error *error) {
    const LabelledFiles *files = set->labelling.files;
    size_t bytes = 0;
    set->has_recordings = !set->are_clips;
    for (size_t i = 0; i < files->count; i++) {
        bytes += set->sounds[i].spectrograms.size;
        set->has_recordings |= set->sounds[i].spectrograms.size > set->example_bytes;
    }
    if (!collection_check_size(collection, bytes / set->example_bytes, error))
        return fail_at(error, "%s needs a longer data.hop or data.step", set->labelling.source->path.text);
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        if (!add_split(set, split, collection, error))
            return false;
    LabelledFiles windows = *files;
    windows.items = (LabelledFile *)set->windows.bytes;
    windows.count = set->windows.size / sizeof(LabelledFile);
    windows.has_groups |= set->has_recordings;
    return set->windows.failed ? fail_memory(error) : labelled_collect(&windows, collection, error);
}

typedef struct {
    SoundAugmenter *augmenter;
    const Notifier *notifier;
} Copying;

static void avoid_erasure(Collection *collection, Split train) {
    const Copying *copying = collection->state;
    Spectrograms examples = {.shape = collection->examples.shape,
                             .levels = (const uint8_t *)collection->values.bytes,
                             .labels = (const int32_t *)collection->labels.bytes,
                             .train = train};
    erasure_avoid(copying->augmenter, &examples, copying->notifier);
}

static void release(void *copying) {
    sound_augmenter_free(((Copying *)copying)->augmenter);
    free(copying);
}

static bool plan_copies(const SoundSet *set, Collection *collection, Error *error) {
    const DataOptions *options = set->labelling.options;
    double count = (double)collection_count(collection), bytes = count * (double)set->example_bytes;
    double wanted = fmin(fmax(fmin(WANTED_COPIES / count, MOST_COPIED_BYTES / bytes), FEWEST_COPIES), MOST_COPIES);
    /* Windows that close are copies enough of one another. */
    wanted = bytes > MOST_COPIED_BYTES && set->tables.format.hop < set->tables.format.window / 8 ? 0 : wanted;
    if (!collection_plan_copies(collection, options, wanted, set->example_bytes, error))
        return false;
    int copies = collection->augmentation.copies;
    if (!copies)
        return true;
    Copying *copying = collection->state = calloc(1, sizeof *copying);
    if (!copying)
        return fail_memory(error);
    Buffer storage = {0};
    *copying = (Copying){.augmenter = sound_augmenter_create(&set->tables, background_of(set, SPLIT_TRAIN, &storage),
                                                             !set->has_classes, error),
                         .notifier = options->notifier};
    collection->finish = avoid_erasure;
    collection->release = release;
    collection->augmentation = (Augmentation){.copies = copies, .make = sound_augment, .context = copying->augmenter};
    collection->augmentation.context_bytes = copying->augmenter ? sound_augmenter_bytes(copying->augmenter) : 0;
    buffer_free(&storage);
    notify(options->notifier, "data: training draws on %d changed copies of each example (data.copies)%s", copies,
           set->background.spectrograms.size ? ", with the background noise mixed in" : "");
    return copying->augmenter != NULL;
}

static void free_sounds(SoundSet *set, size_t count) {
    for (size_t i = 0; set->sounds && i < count; i++)
        buffer_free(&set->sounds[i].spectrograms);
}

/* Only all files together tell the unit of floats. Nearly all sets have the one that is tried first. */
static bool decode_all(SoundSet *set, Error *error) {
    const DataOptions *options = set->labelling.options;
    size_t count = set->labelling.files->count;
    SoundTarget target = {.tables = &set->tables, .notifier = options->notifier, .sounds = set->sounds};
    FloatRange *ranges = calloc(count, sizeof *ranges);
    bool ok = ranges ? labelled_decode(&set->labelling, sound_file_decode, &target, error) : fail_memory(error);
    for (size_t i = 0; ok && i < count; i++)
        ranges[i] = set->sounds[i].floats;
    double full_scale = ok ? recording_choose_full_scale(ranges, count) : 1, *in_use = &set->tables.format.full_scale;
    free(ranges);
    if (!ok || full_scale == *in_use || (options->front_end && (!options->adapts || full_scale < *in_use)))
        return ok;
    *in_use = full_scale;
    notify(options->notifier, "data: in all files of floats, %g is full scale", full_scale);
    free_sounds(set, count);
    Labelling again = set->labelling;
    again.notifier = &(Notifier){.interrupted = options->notifier->interrupted};
    return labelled_decode(&again, sound_file_decode, &target, error);
}

static bool check_sounds(const SoundSet *set, Error *error) {
    const LabelledFiles *files = set->labelling.files;
    RepairTally tally = {0};
    for (size_t i = 0; i < files->count; i++)
        repairs_count(&tally, &set->sounds[i].repairs, files->items[i].file->name);
    repairs_tell(&tally, set->labelling.notifier);
    return silence_leave_out(&set->labelling, set->sounds, error);
}

/* A model takes a file for a clip if it is no longer than those of its training. */
static json_t *describe(const SoundSet *set) {
    SoundFormat format = set->tables.format;
    size_t longest = (size_t)sound_longest_single(&format);
    for (size_t i = 0; i < set->labelling.files->count; i++)
        if (set->sounds[i].samples > longest && set->sounds[i].samples <= (size_t)format.longest_clip)
            longest = set->sounds[i].samples;
    format.longest_clip = set->are_clips ? (int)longest : 0;
    return json_pack("{so sb}", "sound", sound_format_to_json(&format), "clips", set->are_clips);
}

static bool read_files(SoundSet *set, Collection *collection, Error *error) {
    size_t count = set->labelling.files->count;
    collection->examples.shape = sound_shape(&set->tables.format);
    set->sounds = calloc(count, sizeof *set->sounds);
    bool ok = set->sounds
                  ? decode_all(set, error) && check_sounds(set, error) && labelled_group(&set->labelling, error) &&
                        read_background(set, error) && collect(set, collection, error)
                  : fail_memory(error);
    collection->recipe = ok ? describe(set) : NULL;
    free_sounds(set, count);
    free(set->sounds);
    return ok;
}

static bool read_sounds(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    LabelledFiles files = {0};
    SoundSet set = {
        .labelling = {
            .source = source, .kind = &sound_kind, .options = options, .notifier = options->notifier, .files = &files}};
    bool ok = labelled_find(&set.labelling, error);
    set.has_classes = ok && !labelled_are_values(&set.labelling);
    ok =
        ok && choose_format(&set, error) && read_files(&set, collection, error) && plan_copies(&set, collection, error);
    labelled_free(&files);
    sound_tables_free(&set.tables);
    buffer_free(&set.background.spectrograms);
    buffer_free(&set.windows);
    return ok;
}

const Reader sound_reader = {.name = "sound", .recognizes = recognizes, .read = read_sounds};
