#include "data/watch/streams.h"

#include "data/splits/partition.h"

#include <stdlib.h>

/* Of the events. There are two normal lessons for each. */
enum { LESSONS_OF_A_PASSAGE = 40, LESSONS_OF_A_WINDOW = 6, LEAST_LESSONS = 300, MOST_LESSONS = 10000 };
enum { MOST_LESSON_BYTES = 192 << 20 };
/* A trial validates on the start of the split only. So its streams are cut to about so many windows and shuffled, and
 * all events come within the first share. */
enum { SHUFFLED_WINDOWS = 400 };
#define SHARE_WITH_EVENTS 0.3

static const Passage *passages_of(const Collection *collection) {
    return (const Passage *)collection->streams->passages.bytes;
}

void streams_place(const Collection *collection, const DataOptions *options, Placement *placed) {
    const Dataset *examples = &collection->examples;
    double tested = examples->test_count ? 0 : TEST_SHARE,
           validated = examples->validation_count ? 0 : (1 - tested) * deal_validation_share(examples, options->split);
    for (size_t row = 0; !options->group && row < examples->count; row++) {
        const Passage *passage = &passages_of(collection)[row];
        if (passage->is_piece && collection_given_split(collection, row) == SPLIT_TRAIN)
            placed[row] = passage->share > 1 - tested               ? SPLIT_TEST
                          : passage->share > 1 - tested - validated ? SPLIT_VALIDATION
                                                                    : SPLIT_TRAIN;
    }
}

typedef struct {
    Derivation *derivation;
    const Streams *streams;
    const Passage *passages;
    const Placement *placed;
    size_t count;  /* of the passages */
    uint64_t base; /* of their starts, among the collection's values */
    Random random;
} Deriving;

static Derived window_of(const Deriving *deriving, uint32_t source, size_t window) {
    const Passage *passage = &deriving->passages[source];
    Derived derived = derivation_copy(deriving->derivation, source);
    int64_t number = passage->number + (int64_t)window * deriving->streams->hop;
    derived.start = deriving->base + passage->start + window * deriving->streams->stride;
    derived.number = number > 0 ? (size_t)number : 0;
    derived.marks = window + passage->padding >= passage->windows ? MARK_PADDING : 0;
    return derived;
}

/* Windows that a detector goes through in one go. */
typedef struct {
    uint32_t first, end; /* rows */
    bool has_event;
    double place; /* in its split */
} Run;

static int compare_places(const void *left, const void *right) {
    const Run *a = left, *b = right;
    return a->place != b->place ? (a->place > b->place) - (a->place < b->place) : a->first < b->first ? -1 : 1;
}

static void widen_events(Derivation *derivation, Run run, uint32_t tolerance) {
    float *targets = (float *)derivation->targets.bytes;
    uint8_t *marks = (uint8_t *)derivation->marks.bytes;
    for (uint32_t row = run.first, free_from = run.first; row < run.end; row++) {
        if (!(marks[row] & MARK_EVENT_START))
            continue;
        uint32_t first = row - free_from > tolerance ? row - tolerance : free_from, end = row + 1;
        while (end < run.end && targets[end] == targets[row] && !(marks[end] & MARK_EVENT_START))
            end++;
        for (uint32_t limit = end + tolerance; end < run.end && end < limit && !targets[end];)
            end++;
        marks[row] &= (uint8_t)~MARK_EVENT_START;
        marks[first] |= MARK_EVENT_START;
        for (uint32_t at = first; at < end; at++)
            targets[at] = targets[row];
        row = (free_from = end) - 1;
    }
}

static void add_passage(const Deriving *deriving, uint32_t source, bool starts_run, Run *run) {
    const float *targets = deriving->derivation->collection->examples.targets;
    bool starts_event =
        targets[source] && (starts_run || !deriving->streams->tolerance || targets[source - 1] != targets[source]);
    for (size_t window = 0; window < deriving->passages[source].windows; window++) {
        Derived derived = window_of(deriving, source, window);
        if (!window)
            derived.marks |= (starts_run ? MARK_STREAM_START : 0) | (starts_event ? MARK_EVENT_START : 0);
        run->end = derivation_add(deriving->derivation, derived) + 1;
    }
    run->has_event |= starts_event;
}

static bool add_scored(Deriving *deriving, SplitKind split, bool shuffles) {
    Derivation *derivation = deriving->derivation;
    const float *targets = derivation->collection->examples.targets;
    Run *runs = calloc(deriving->count + 1, sizeof *runs), *end = runs;
    for (uint32_t source = 0; runs && source < deriving->count; source++) {
        if (deriving->placed[source] != split)
            continue;
        bool starts_run =
            !deriving->passages[source].continues || deriving->placed[source - 1] != split ||
            (shuffles && end[-1].end - end[-1].first >= SHUFFLED_WINDOWS && !targets[source] && !targets[source - 1]);
        if (starts_run)
            *end++ = (Run){.first = (uint32_t)derivation->count};
        add_passage(deriving, source, starts_run, end - 1);
    }
    if (!runs || derivation->targets.failed || derivation->marks.failed) {
        free(runs);
        return false;
    }
    for (Run *run = runs; run < end; run++) {
        widen_events(derivation, *run, (uint32_t)deriving->streams->tolerance);
        run->place = shuffles ? random_uniform(&deriving->random) * (run->has_event ? SHARE_WITH_EVENTS : 1) : 0;
    }
    qsort(runs, (size_t)(end - runs), sizeof *runs, compare_places);
    for (const Run *run = runs; run < end; run++)
        for (uint32_t row = run->first; row < run->end; row++)
            derivation_put(derivation, split, row);
    free(runs);
    return true;
}

typedef struct {
    uint32_t source, window;
} Spot;

/* What the training split holds. */
typedef struct {
    Buffer events, normals; /* uint32_t: passages */
    Buffer spots;           /* each normal window */
} Material;

/* The last windows of a piece reach into the next. */
static size_t trained_windows(const Deriving *deriving, uint32_t source) {
    const Passage *passage = &deriving->passages[source];
    size_t rest = (size_t)deriving->streams->rest;
    bool borders = passage->is_piece && source + 1 < deriving->count && passage[1].continues &&
                   deriving->placed[source + 1] != SPLIT_TRAIN;
    return !borders ? passage->windows : passage->windows > rest ? passage->windows - rest : 1;
}

static bool gather(const Deriving *deriving, Material *material) {
    Derivation *derivation = deriving->derivation;
    Dataset *examples = &derivation->collection->examples;
    Split train = derivation->read->splits[SPLIT_TRAIN];
    examples->first_mined = derivation->count;
    for (size_t i = 0; i < train.count; i++) {
        uint32_t source = train.rows[i];
        buffer_add(examples->targets[source] ? &material->events : &material->normals, &source, sizeof source);
        for (uint32_t window = 0; !examples->targets[source] && window < trained_windows(deriving, source); window++) {
            buffer_add(&material->spots, &(Spot){source, window}, sizeof(Spot));
            derivation_add(derivation, window_of(deriving, source, window));
        }
    }
    examples->mined_count = derivation->count - examples->first_mined;
    return !material->events.failed && !material->normals.failed && !material->spots.failed;
}

static Spot any_spot(Deriving *deriving, const Material *material) {
    return ((const Spot *)material->spots.bytes)[random_below(&deriving->random, material->spots.size / sizeof(Spot))];
}

/* Every other normal lesson is drawn by passage, so that a few clips are not lost among hours. */
static Spot choose_spot(Deriving *deriving, const Material *material, size_t lesson) {
    if (lesson % 3 == 2)
        return any_spot(deriving, material);
    const Buffer *list = lesson % 3 ? &material->normals : &material->events;
    uint32_t source = ((const uint32_t *)list->bytes)[lesson / 3 % (list->size / sizeof(uint32_t))];
    return (Spot){source, (uint32_t)random_below(&deriving->random, trained_windows(deriving, source))};
}

static bool add_lesson(Deriving *deriving, const Material *material, size_t number) {
    Derivation *derivation = deriving->derivation;
    const Streams *streams = deriving->streams;
    Spot spot = choose_spot(deriving, material, number), behind = any_spot(deriving, material);
    Derived derived = derivation_move(derivation, spot.source, &deriving->random);
    if (streams->teach) {
        uint8_t *window = derivation_add_values(derivation, &derived.start);
        if (!window)
            return false;
        const uint8_t *values = derivation->collection->examples.values;
        Lesson lesson = {.passage = &deriving->passages[spot.source],
                         .values = values + deriving->base,
                         .window = spot.window,
                         .is_event = derived.target > 0,
                         .background = values + window_of(deriving, behind.source, behind.window).start};
        streams->teach(streams->context, &lesson, &deriving->random, window);
    }
    derivation_put(derivation, SPLIT_TRAIN, derivation_add(derivation, derived));
    return true;
}

static bool add_lessons(Deriving *deriving, const DataOptions *options, Error *error) {
    Material material = {0};
    bool ok = gather(deriving, &material) || fail_memory(error);
    ok = ok && ((material.events.size && material.spots.size) ||
                fail(error, ERROR_INPUT, "too few examples: no %s is left to train on",
                     material.events.size ? "normal one" : "event"));
    size_t events = material.events.size / sizeof(uint32_t);
    double each = deriving->streams->tolerance ? LESSONS_OF_A_WINDOW : LESSONS_OF_A_PASSAGE,
           bytes = (double)shape_size(deriving->derivation->collection->examples.shape),
           most = deriving->streams->teach ? fmin(MOST_LESSONS, MOST_LESSON_BYTES / bytes / 3) : MOST_LESSONS;
    size_t lessons = 3 * (size_t)fmax(fmin(fmax(each * (double)events, LEAST_LESSONS), most), (double)events);
    for (size_t i = 0; ok && i < lessons; i++)
        ok = progress_check(options->notifier, error) && (add_lesson(deriving, &material, i) || fail_memory(error));
    buffer_free(&material.events);
    buffer_free(&material.normals);
    buffer_free(&material.spots);
    return ok;
}

bool streams_derive(Derivation *derivation, const DataOptions *options, Error *error) {
    Collection *collection = derivation->collection;
    Dataset *examples = &collection->examples;
    Streams *streams = collection->streams;
    Placement *placed = partition_placements(derivation->read, examples->count);
    Deriving deriving = {.derivation = derivation,
                         .streams = streams,
                         .passages = passages_of(collection),
                         .placed = placed,
                         .count = examples->count,
                         .base = streams->values.size ? examples->value_count : 0,
                         .random = random_start(options->split.seed, "streams")};
    buffer_add(&collection->values, buffer_text(&streams->values), streams->values.size);
    examples->values = collection->values.bytes;
    examples->value_count += streams->values.size;
    bool ok = placed && !collection->values.failed && !streams->values.failed && !streams->passages.failed;
    buffer_free(&streams->values);
    ok = ok && (options->is_unsplit
                    ? add_scored(&deriving, SPLIT_TRAIN, false)
                    : add_scored(&deriving, SPLIT_VALIDATION, true) && add_scored(&deriving, SPLIT_TEST, false));
    ok = ok ? options->is_unsplit || add_lessons(&deriving, options, error) : fail_memory(error);
    free(placed);
    return ok && derivation_finish(derivation, true, error);
}

void streams_free(Streams *streams) {
    if (!streams)
        return;
    buffer_free(&streams->passages);
    buffer_free(&streams->values);
    free(streams);
}
