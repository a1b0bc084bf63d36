#include "data/splits/follow.h"

#include "base/hash.h"
#include "data/splits/latest.h"

#include <stdlib.h>
#include <string.h>

/* Examples that were trained on and are gone may be among the new ones, in another form. This share of all may be. */
#define MOST_MISSING_SHARE 0.02

bool follow_exactly(const SplitRecord *record, size_t count, Partition *partition, Error *error) {
    size_t recorded, counts[SPLIT_COUNT] = {0};
    const RecordedExample *examples = split_record_examples(record, &recorded);
    if ((size_t)json_get_integer(record->facts, "examples") != count || recorded > count)
        return true;
    bool same = true;
    for (size_t i = 0; i < recorded; i++) {
        if (examples[i].row >= count)
            return fail(error, ERROR_INPUT, "the run's splits.bin is damaged");
        same &= partition->rows[i] == examples[i].row;
        partition->rows[i] = examples[i].row;
        counts[examples[i].split]++;
    }
    partition_cut(partition, counts);
    partition->is_own = json_is_true(json_object_get(record->facts, "own_split"));
    partition->is_new_to_earlier_weights &= same;
    partition->line = same ? partition->line : path_format("split as when the run began");
    return true;
}

/* The record's examples by one of their keys. */
typedef struct {
    uint64_t key;
    Placement split;
    uint32_t index;
} Entry;

typedef struct {
    Entry *entries;
    size_t count;
} Index;

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : b->split - a->split;
}

typedef enum { BY_VALUES, BY_ORIGIN, BY_FILE } KeyKind;

static bool index_make(const SplitRecord *record, KeyKind kind, Index *index) {
    size_t count;
    const RecordedExample *examples = split_record_examples(record, &count);
    *index = (Index){.entries = calloc(count + 1, sizeof(Entry))};
    for (uint32_t i = 0; index->entries && i < count; i++) {
        const RecordedExample *example = &examples[i];
        uint64_t key = kind == BY_VALUES ? example->values
                       : kind == BY_FILE ? example->file
                                         : hash_mix(example->file, example->number);
        if (kind == BY_VALUES ? example->values : example->file)
            index->entries[index->count++] = (Entry){.key = key, .split = example->split, .index = i};
    }
    if (index->entries)
        qsort(index->entries, index->count, sizeof(Entry), compare_entries);
    return index->entries != NULL;
}

/* The first with this key, which is of the latest split, or else where it would be. */
static Entry *index_find(const Index *index, uint64_t key) {
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (index->entries[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return index->entries + low;
}

static bool index_has(const Index *index, const Entry *entry, uint64_t key) {
    return entry < index->entries + index->count && entry->key == key;
}

typedef struct {
    const Splitting *splitting;
    const Dataset *examples;
    const SplitRecord *record;
    Placement *known;  /* by example: its earlier split, or UNPLACED */
    Placement *placed; /* by example */
    bool *found;       /* by the record's example */
    bool resumes;
} Following;

static size_t count_missing(const Following *following) {
    size_t count, missing = 0;
    const RecordedExample *examples = split_record_examples(following->record, &count);
    for (size_t i = 0; i < count; i++)
        missing += !following->found[i] && examples[i].split == SPLIT_TRAIN;
    return missing;
}

/* Each earlier example serves one, since a table may have many equal rows. Those of a later split choose first. */
static bool match_values(Following *following, const Index *index, const Partition *partition) {
    const Dataset *examples = following->examples;
    uint32_t *served = calloc(index->count + 1, sizeof *served);
    for (int split = SPLIT_TEST; served && split >= SPLIT_TRAIN; split--)
        for (uint32_t row = 0; row < examples->count && partition->splits[split].count; row++) {
            if (following->placed[row] != split)
                continue;
            uint64_t key = split_record_hash(dataset_hash(examples, dataset_start(examples, row)));
            const Entry *first = index_find(index, key), *entry = first + served[first - index->entries];
            if (!index_has(index, entry, key))
                continue;
            served[first - index->entries]++;
            following->known[row] = entry->split;
            following->found[entry->index] = true;
        }
    bool ok = served != NULL;
    free(served);
    return ok;
}

/* In a log that was trimmed, the earlier windows lie between today's. */
static void match_moved(Following *following, const Index *index) {
    const Dataset *examples = following->examples;
    size_t step = (size_t)examples->shape.channels;
    for (size_t row = 0; examples->starts && row < examples->count; row++) {
        Leeway leeway = following->splitting->collection->augmentation.leeways[row];
        size_t first = examples->starts[row] - leeway.back * step, last = examples->starts[row] + leeway.ahead * step;
        for (size_t start = following->known[row] == UNPLACED ? first : last + 1; start <= last; start += step) {
            uint64_t key = split_record_hash(dataset_hash(examples, start));
            const Entry *entry = index_find(index, key);
            if (!index_has(index, entry, key))
                continue;
            following->known[row] = entry->split < following->known[row] ? entry->split : following->known[row];
            following->found[entry->index] = true;
        }
    }
}

/* A table's lines shift when it is edited, so they tell an example only to a run that resumes. A file whose windows
 * all had one split tells theirs. */
static void match_origins(Following *following, const Index *origins, const Index *files) {
    const Dataset *examples = following->examples;
    bool has_windows = following->splitting->collection->extents.size;
    for (size_t row = 0; (examples->are_files || following->resumes) && row < examples->count; row++) {
        if (following->known[row] != UNPLACED)
            continue;
        uint64_t file = split_record_file(dataset_file(examples, row)),
                 key = has_windows ? file : hash_mix(file, examples->origins ? examples->origins[row].number : row + 1);
        const Index *index = has_windows ? files : origins;
        const Entry *first = index_find(index, key), *end = index_find(index, key + 1);
        if (first == end || (!has_windows && following->found[first->index]))
            continue;
        following->known[row] = end[-1].split;
        for (const Entry *entry = end; entry-- > first && (entry == end - 1 || !following->found[entry->index]);)
            following->found[entry->index] = true;
    }
}

static bool match(Following *following, const Partition *partition) {
    Index values = {0}, origins = {0}, files = {0};
    bool ok = index_make(following->record, BY_VALUES, &values) && match_values(following, &values, partition);
    size_t count;
    split_record_examples(following->record, &count);
    if (ok && memchr(following->found, false, count)) {
        if (count_missing(following) || following->resumes)
            match_moved(following, &values);
        ok = index_make(following->record, BY_ORIGIN, &origins) && index_make(following->record, BY_FILE, &files);
        if (ok)
            match_origins(following, &origins, &files);
    }
    free(values.entries);
    free(origins.entries);
    free(files.entries);
    return ok;
}

/* For each example, the earliest split that any of its group was known in. */
static Placement *splits_of_groups(const Following *following, const uint64_t *groups) {
    size_t count = following->examples->count;
    uint32_t *firsts = groups ? first_occurrences(groups, count) : NULL;
    Placement *splits = firsts || !groups ? malloc(count + 1) : NULL;
    if (splits)
        memcpy(splits, following->known, count);
    for (size_t row = 0; splits && firsts && row < count; row++)
        splits[firsts[row]] = splits[row] < splits[firsts[row]] ? splits[row] : splits[firsts[row]];
    for (size_t row = 0; splits && firsts && row < count; row++)
        splits[row] = splits[firsts[row]];
    free(firsts);
    return splits;
}

static size_t count_of(const Placement *placements, size_t count, Placement wanted) {
    size_t found = 0;
    for (size_t row = 0; row < count; row++)
        found += placements[row] == wanted;
    return found;
}

/* Its models are kept, so nothing tests that is not known to have done so. */
static void place_for_resume(Following *following, const Placement *of_group) {
    size_t count = following->examples->count;
    bool knows_validation = count_of(following->known, count, SPLIT_VALIDATION) > 0;
    for (size_t row = 0; following->record->examples.size && row < count; row++) {
        Placement *placed = &following->placed[row], known = following->known[row];
        if (*placed != LEFT_OUT)
            *placed = known != UNPLACED                                  ? known
                      : of_group[row] != UNPLACED                        ? of_group[row]
                      : *placed == SPLIT_VALIDATION && !knows_validation ? SPLIT_VALIDATION
                                                                         : SPLIT_TRAIN;
    }
}

/* Returns why the earlier split cannot be kept, or NULL. An example of a split that we made gives way to its group. */
static const char *place_for_new_run(Following *following, const Placement *of_group, const Partition *partition) {
    const Dataset *examples = following->examples;
    bool named = following->splitting->options->test;
    size_t kept[UNPLACED + 1] = {0}, lost[UNPLACED + 1] = {0};
    for (size_t row = 0; row < examples->count; row++)
        (of_group[row] == following->known[row] ? kept : lost)[following->known[row]]++;
    if (partition->manner == SPLIT_BY_TIME)
        return "the latest examples test";
    if (!named && !examples->test_count && lost[SPLIT_TEST] > kept[SPLIT_TEST])
        return "its test examples had copies or their groups in training";
    bool groups_decide = !examples->test_count && kept[SPLIT_VALIDATION] >= lost[SPLIT_VALIDATION];
    for (size_t row = 0; row < examples->count; row++) {
        Placement *placed = &following->placed[row], known = following->known[row],
                  earlier = known == UNPLACED || groups_decide ? of_group[row] : known;
        if (earlier != UNPLACED && *placed != LEFT_OUT && !(named && *placed == SPLIT_TEST))
            *placed = named && earlier == SPLIT_TEST ? SPLIT_TRAIN : earlier;
    }
    return NULL;
}

/* Why the earlier weights may have seen a held-out example, or NULL. */
static const char *doubt_weights(const Following *following, const Placement *of_group, bool was_kept) {
    size_t count = following->examples->count, unknown = 0;
    for (size_t row = 0; row < count; row++) {
        Placement placed = following->placed[row];
        if (placed != SPLIT_VALIDATION && placed != SPLIT_TEST)
            continue;
        bool stayed = was_kept && following->known[row] == placed;
        if (following->known[row] == SPLIT_TRAIN || (!stayed && of_group[row] == SPLIT_TRAIN))
            return "they were trained on examples that are held out now";
        unknown += of_group[row] == UNPLACED;
    }
    return unknown && (double)count_missing(following) > MOST_MISSING_SHARE * (double)count
               ? "examples that they were trained on are gone, and may be among the new ones in another form"
               : NULL;
}

static void follow_for_new_run(Following *following, const Placement *of_group, Partition *partition) {
    const DataOptions *options = following->splitting->options;
    size_t count = following->examples->count, unknown = count_of(following->known, count, UNPLACED);
    const char *refusal = place_for_new_run(following, of_group, partition);
    /* Blocks of time are no groups. */
    const char *doubt =
        doubt_weights(following, partition->manner == SPLIT_BY_TIME ? following->known : of_group, !refusal);
    notify(options->notifier, "data: %s examples are known from the earlier run%s, and %s are new",
           label_count((int64_t)(count - unknown)).text, refusal ? "" : " and keep their splits",
           label_count((int64_t)unknown).text);
    if (refusal)
        notify(options->notifier, "data: the earlier run's split is not kept, since %s", refusal);
    if (doubt)
        notify_warning(options->notifier, WARNING_STORED_WORK, "the earlier run's weights are not used, since %s",
                       doubt);
    partition->is_new_to_earlier_weights = !doubt;
}

bool follow_record(const Splitting *splitting, Partition *partition, Error *error) {
    const Dataset *examples = splitting->examples;
    const DataOptions *options = splitting->options;
    size_t recorded;
    split_record_examples(options->earlier, &recorded);
    Following following = {.splitting = splitting,
                           .examples = examples,
                           .record = options->earlier,
                           .known = malloc(examples->count + 1),
                           .placed = partition_placements(partition, examples->count),
                           .found = calloc(recorded + 1, sizeof(bool)),
                           .resumes = !options->adapts};
    bool ok = following.known && following.placed && following.found;
    if (ok)
        memset(following.known, UNPLACED, examples->count);
    Placement *of_group = ok && match(&following, partition) ? splits_of_groups(&following, partition->groups) : NULL;
    if (of_group && following.resumes) {
        place_for_resume(&following, of_group);
        partition->line = recorded ? path_format("split as when the run began") : partition->line;
    } else if (of_group) {
        follow_for_new_run(&following, of_group, partition);
    }
    if (of_group)
        overlaps_leave_out((const Extent *)splitting->collection->extents.bytes, examples->count, following.placed);
    partition->is_own = true;
    ok = of_group ? partition_move(partition, following.placed, error) || fail_at(error, "with the earlier splits")
                  : fail_memory(error);
    free(of_group);
    free(following.known);
    free(following.placed);
    free(following.found);
    return ok;
}
