#include "data/sound/passages.h"

#include "data/sound/erasure.h"
#include "data/sound/lessons.h"
#include "data/sound/tracks.h"
#include "data/sound/windower.h"
#include "data/watch/normal.h"

#include <stdlib.h>

/* A normal file of more windows' lengths than the first is a recording. It is cut into about so many pieces, or into
 * more if they would be longer than the third. */
enum { LONGEST_CLIP = 20, FEWEST_PIECES = 20, LONGEST_PIECE = 40 };

const FileKind stream_kind = {.singular = "sound",
                              .plural = "sounds",
                              .extensions = sound_extensions,
                              .matches = is_sound,
                              .belongs = is_track,
                              .maps = true};

typedef struct {
    const SoundTarget *target;
    Buffer *frames;
} Keeping;

static bool keep_frames(void *context, const uint8_t *levels, int64_t start, int fresh, Error *error) {
    (void)start;
    const Keeping *keeping = context;
    const SoundFormat *format = &keeping->target->tables->format;
    size_t bands = (size_t)format->bands;
    buffer_add(keeping->frames, levels + (size_t)(sound_frames(format) - fresh) * bands, (size_t)fresh * bands);
    return keeping->frames->failed ? fail_memory(error) : progress_check(keeping->target->notifier, error);
}

bool stream_file_decode(void *context, size_t index, const Buffer *content, Error *error) {
    const SoundTarget *target = context;
    DecodedSound *sound = &target->sounds[index];
    Windowing windowing = {.tables = target->tables,
                           .pads = true,
                           .take = keep_frames,
                           .context = &(Keeping){target, &sound->spectrograms}};
    Recording facts;
    if (!windower_read(content, &windowing, &facts, error))
        return false;
    sound->samples = facts.count;
    sound->floats = facts.floats;
    sound->is_silent = facts.is_silent;
    sound->repairs = facts.repairs;
    return true;
}

typedef struct {
    const Labelling *labelling;
    const SoundFormat *format;
    Collection *collection;
    Streams *streams;
    const SoundTeacher *teacher;
    Buffer examples; /* a LabelledFile each, which borrows its label */
    /* The file in hand. */
    const LabelledFile *item;
    uint64_t start;
    size_t windows, heard; /* the second without those that end after it */
    size_t done;
} Cutting;

/* The file's next windows, up to `end`. Its example is the loudest. */
static void add_passage(Cutting *cutting, size_t end, const char *label, bool is_piece) {
    const SoundFormat *format = cutting->format;
    Streams *streams = cutting->streams;
    size_t first = cutting->done, heard = cutting->heard;
    if (end <= first)
        return;
    Passage passage = {.start = cutting->start + first * streams->stride,
                       .number = (int64_t)(first + 1) * format->hop - format->window,
                       .windows = (uint32_t)(end - first),
                       .padding = (uint32_t)(end > heard ? end - (heard > first ? heard : first) : 0),
                       .continues = first > 0,
                       .is_piece = is_piece,
                       .share = (double)(first + end) / 2 / (double)cutting->windows};
    const uint8_t *values = (const uint8_t *)streams->values.bytes;
    size_t loudest = teacher_loudest(cutting->teacher, &passage, values);
    LabelledFile example = *cutting->item;
    example.label = (char *)label;
    example.start = passage.number > 0 ? (size_t)passage.number : 0;
    buffer_add(&cutting->collection->values, values + passage.start + loudest * (size_t)format->bands,
               (size_t)shape_size(sound_shape(format)));
    buffer_add(&streams->passages, &passage, sizeof passage);
    buffer_add(&cutting->examples, &example, sizeof example);
    cutting->done = end;
}

static void add_pieces(Cutting *cutting, size_t end, const char *label) {
    size_t rest = (size_t)cutting->streams->rest,
           length = (size_t)fmin(fmax((double)cutting->windows / FEWEST_PIECES, 2 * (double)rest),
                                 (double)(LONGEST_PIECE * rest));
    while (cutting->done < end)
        add_passage(cutting, end - cutting->done < length + length / 2 ? end : cutting->done + length, label, true);
}

/* The number of the first window that ends after this moment. */
static size_t window_at(const Cutting *cutting, double seconds) {
    return (size_t)fmin(seconds * cutting->format->rate / cutting->format->hop, (double)cutting->windows);
}

/* An event has the windows that hold any of it, up to the middle of the next one's own. */
static void add_stretches(Cutting *cutting, const Track *track) {
    const LabelledStretch *stretch = (const LabelledStretch *)track->stretches.bytes,
                          *end = stretch + track->stretches.size / sizeof *stretch;
    double window_seconds = (double)cutting->format->window / cutting->format->rate;
    bool is_long = cutting->windows > (size_t)LONGEST_CLIP * (size_t)cutting->streams->rest;
    for (; stretch < end; stretch++) {
        if (label_is_normal(stretch->label, cutting->labelling->options))
            continue;
        double until =
            fmin(stretch->end + window_seconds, stretch + 1 < end ? (stretch[1].start + stretch[1].end) / 2 : INFINITY);
        if (is_long)
            add_pieces(cutting, window_at(cutting, stretch->start), NO_LABEL);
        else
            add_passage(cutting, window_at(cutting, stretch->start), NO_LABEL, false);
        add_passage(cutting, window_at(cutting, until), stretch->label, is_long);
    }
}

static bool add_file(Cutting *cutting, DecodedSound *sound, Track *track, Error *error) {
    const SoundFormat *format = cutting->format;
    const Labelling *labelling = cutting->labelling;
    Streams *streams = cutting->streams;
    cutting->start = streams->values.size;
    cutting->windows = (sound->spectrograms.size - (size_t)shape_size(sound_shape(format))) / streams->stride + 1;
    cutting->heard = (sound->samples + (size_t)format->hop / 2) / (size_t)format->hop;
    cutting->done = 0;
    buffer_add(&streams->values, sound->spectrograms.bytes, sound->spectrograms.size);
    buffer_free(&sound->spectrograms);
    if (streams->values.failed)
        return fail_memory(error);
    if (!track_read(labelling->source, cutting->item->file, (double)sound->samples / format->rate, track, error))
        return false;
    add_stretches(cutting, track);
    const char *label = track->stretches.size ? NO_LABEL : cutting->item->label;
    bool is_long = cutting->windows > (size_t)LONGEST_CLIP * (size_t)streams->rest;
    if (is_long && label_is_normal(label, labelling->options))
        add_pieces(cutting, cutting->windows, label);
    else if (is_long)
        notify_warning(labelling->notifier, WARNING_LABELS,
                       "%s is %s long, and counts as one event, where it is loudest. Cut it into clips, or list its "
                       "events in a .txt file of its name",
                       cutting->item->file->name, label_seconds((double)sound->samples / format->rate).text);
    add_passage(cutting, cutting->windows, label, false);
    return true;
}

typedef struct {
    SoundTeacher teacher;
    const Notifier *notifier;
} State;

/* The teacher places the events itself. */
static void avoid_erasure(Collection *collection, Split train) {
    const State *state = collection->state;
    SoundAugmenter *augmenter = state->teacher.augmenter;
    sound_augmenter_choose(augmenter, sound_augmenter_changes(augmenter) & ~(unsigned)CHANGE_PLACE);
    erasure_avoid_in(collection, train, augmenter, state->notifier);
}

static void release(void *state) {
    teacher_free(&((State *)state)->teacher);
    free(state);
}

static bool start(const Labelling *labelling, const SoundTables *tables, Collection *collection, Error *error) {
    const SoundFormat *format = &tables->format;
    State *state = collection->state = calloc(1, sizeof *state);
    if (!state)
        return fail_memory(error);
    state->notifier = labelling->notifier;
    collection->release = release;
    collection->finish = avoid_erasure;
    if (!(collection->streams = malloc(sizeof(Streams))))
        return fail_memory(error);
    *collection->streams = (Streams){.stride = (size_t)(format->hop / format->step) * (size_t)format->bands,
                                     .hop = format->hop,
                                     .hop_seconds = (double)format->hop / format->rate,
                                     .rest = (format->window + format->hop - 1) / format->hop,
                                     .teach = teacher_teach,
                                     .context = &state->teacher};
    return teacher_start(&state->teacher, tables, error);
}

bool passages_collect(const Labelling *labelling, const SoundTables *tables, DecodedSound *sounds,
                      Collection *collection, Error *error) {
    const LabelledFiles *files = labelling->files;
    Track *tracks = calloc(files->count, sizeof *tracks);
    bool ok = tracks ? start(labelling, tables, collection, error) : fail_memory(error);
    Cutting cutting = {.labelling = labelling,
                       .format = &tables->format,
                       .collection = collection,
                       .streams = collection->streams,
                       .teacher = ok ? collection->streams->context : NULL};
    for (size_t i = 0; ok && i < files->count; i++)
        if ((cutting.item = &files->items[i])->label)
            ok = add_file(&cutting, &sounds[i], &tracks[i], error);
    LabelledFiles examples = *files;
    examples.items = (LabelledFile *)cutting.examples.bytes;
    examples.count = cutting.examples.size / sizeof(LabelledFile);
    examples.unit = "from sample";
    ok = ok && (cutting.examples.failed ? fail_memory(error) : labelled_collect(&examples, collection, error));
    for (size_t i = 0; tracks && i < files->count; i++)
        track_free(&tracks[i]);
    free(tracks);
    buffer_free(&cutting.examples);
    return ok;
}
