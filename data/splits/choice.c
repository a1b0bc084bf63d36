/* The choice among the manners of splitting. */
#include "base/hash.h"
#include "data/splits/latest.h"
#include "data/splits/partition.h"

#include <stdlib.h>
#include <string.h>

/* Folds of a series are made of such blocks. */
enum { BLOCKS_OF_TIME = 10, LEAST_WINDOWS_TO_CUT = 10 };

typedef struct {
    const Splitting *splitting;
    Partition *partition;
    Dataset examples; /* with the partition's groups */
    Placement *placed;
    Timeline timeline;
    Buffer how;
    bool uses_groups;
} Choice;

static bool is_ours(const Choice *choice, SplitKind split) {
    return split == SPLIT_TEST ? !choice->examples.test_count && !choice->splitting->options->test
                               : !choice->examples.validation_count;
}

static double share_of(const Choice *choice, SplitKind split) {
    return split == SPLIT_TEST ? TEST_SHARE
                               : deal_validation_share(&choice->examples, choice->splitting->options->split);
}

static bool deal(Choice *choice, const Placement *placed, Error *error) {
    size_t counts[SPLIT_COUNT] = {0};
    bool ok =
        deal_rows(&choice->examples, choice->splitting->options->split, placed, choice->partition->rows, counts, error);
    partition_cut(choice->partition, counts);
    return ok;
}

static void place_as_given(Choice *choice) {
    for (size_t row = 0; row < choice->examples.count; row++)
        choice->placed[row] = (Placement)collection_given_split(choice->splitting->collection, row);
}

/* A test that came with the data shows what the model is for. If it has the groups of training, so does validation. */
static bool test_has_other_groups(const Dataset *examples, const uint64_t *keys) {
    uint32_t *firsts = first_occurrences(keys, examples->count);
    size_t start = examples->count - examples->test_count, shared = 0;
    for (size_t row = start; firsts && row < examples->count; row++)
        shared += firsts[row] < start;
    free(firsts);
    return 2 * shared < examples->test_count;
}

static bool wants_groups(const Splitting *splitting) {
    const Groups *groups = &splitting->kinship->groups;
    return splitting->examples->test_count
               ? groups->evidence == GROUPS_PLAIN && test_has_other_groups(splitting->examples, groups->keys)
               : groups->evidence == GROUPS_PLAIN || (groups->evidence && !splitting->kinship->order.is_series);
}

/* Copies would tie all recordings together if they were many, and then the recordings alone count. */
static bool join_groups(Choice *choice, const uint64_t *readers, const uint64_t *found) {
    const Links *copies = &choice->splitting->kinship->copies;
    size_t count = choice->examples.count;
    Links links;
    bool ok = links_start(&links, count) && (!readers || links_join_keys(&links, readers)) &&
              (!found || links_join_keys(&links, found));
    size_t before = ok ? links_count(&links) : 0;
    if (ok)
        links_join_all(&links, copies);
    if (ok && (readers || found) && 3 * (count - links_count(&links)) < count - before) {
        links_free(&links);
        ok = links_start(&links, count) && links_join_keys(&links, found ? found : readers);
    }
    if (ok && (found || links_count(&links) > before)) {
        uint64_t *groups = choice->partition->groups = calloc(count, sizeof *groups);
        ok = groups != NULL;
        for (uint32_t row = 0; ok && row < count; row++)
            groups[row] = links_root(&links, row);
        choice->examples.groups = groups;
        choice->partition->is_own = true;
    }
    links_free(&links);
    return ok;
}

/* A group that is most of its class, such as a long recording among clips, would make a poor test and be missed in
 * training. It is not dealt. */
static bool keep_large_groups(Choice *choice) {
    const Dataset *examples = &choice->examples;
    size_t count = examples->count, classes = (size_t)examples->stratum_count;
    uint32_t *firsts = first_occurrences(examples->groups, count), *sizes = calloc(count + 2 * classes, sizeof *sizes);
    bool ok = firsts && sizes;
    uint32_t *class_sizes = ok ? sizes + count : NULL, *class_groups = ok ? class_sizes + classes : NULL;
    for (size_t row = 0; ok && row < count; row++) {
        sizes[firsts[row]] += examples->strata[row] == examples->strata[firsts[row]];
        class_sizes[examples->strata[row]]++;
        class_groups[examples->strata[row]] += firsts[row] == row;
    }
    for (size_t row = 0; ok && row < count; row++) {
        int32_t label = examples->strata[firsts[row]];
        bool large = class_groups[label] > BLOCKS_OF_TIME / 2 && 3 * sizes[firsts[row]] > class_sizes[label];
        choice->placed[row] = large ? SPLIT_TRAIN : UNPLACED;
        choice->partition->is_own |= large;
    }
    free(sizes);
    free(firsts);
    return ok;
}

/* Marks the classes that could spare examples for the split and have none there. Returns their share of all. */
static double find_lacking(const Choice *choice, SplitKind split, size_t (*counts)[SPLIT_COUNT + 1], bool *lacking) {
    const Dataset *examples = &choice->examples;
    size_t total = 0;
    memset(counts, 0, (size_t)examples->stratum_count * sizeof *counts);
    for (size_t row = 0; row < examples->count; row++)
        counts[examples->strata[row]][choice->placed[row]]++;
    size_t trained = 0;
    for (int i = 0; i < examples->stratum_count; i++) {
        lacking[i] = !counts[i][split] && counts[i][SPLIT_TRAIN] >= LEAST_WINDOWS_TO_CUT;
        total += counts[i][split] ? 0 : counts[i][SPLIT_TRAIN];
        trained += counts[i][SPLIT_TRAIN];
    }
    return (double)total / (double)(trained ? trained : 1);
}

/* Recordings that cannot be spared give their latest windows. Groups that were only found can be given up for
 * validation, which is not reported as a test is. Returns whether all went well, and `*cut` whether it took any. */
static bool fill_lacking(Choice *choice, bool *cut) {
    size_t classes = (size_t)choice->examples.stratum_count;
    size_t(*counts)[SPLIT_COUNT + 1] = calloc(classes, sizeof *counts);
    bool *lacking = calloc(classes, sizeof *lacking), ok = counts && lacking;
    for (SplitKind split = SPLIT_TEST; ok && split > SPLIT_TRAIN; split--) {
        bool windows = choice->timeline.extents, most = find_lacking(choice, split, counts, lacking) > 2.0 / 3,
             some = windows && choice->splitting->has_classes && memchr(lacking, true, classes);
        if (!is_ours(choice, split) || !(some || (most && (windows || split == SPLIT_VALIDATION))))
            continue;
        ok = latest_hold_out(&choice->timeline, split, share_of(choice, split), most ? NULL : lacking, choice->placed);
        *cut = true;
        if (most && split == SPLIT_TEST)
            choice->partition->manner = SPLIT_BY_TIME;
    }
    free(lacking);
    free(counts);
    return ok;
}

/* The parts of a group that was cut are groups now. */
static bool part_groups(Choice *choice, bool in_blocks) {
    size_t count = choice->examples.count;
    uint64_t *groups = calloc(count + 1, sizeof *groups);
    uint32_t *rows = calloc(count + 1, sizeof *rows);
    bool ok = groups && rows;
    for (uint32_t row = 0; ok && row < count; row++)
        rows[row] = row;
    if (ok && in_blocks)
        order_sort(rows, count, choice->timeline.times);
    for (size_t i = 0; ok && i < count; i++)
        groups[rows[i]] =
            hash_mix(in_blocks ? i * BLOCKS_OF_TIME / count : choice->examples.groups[i], choice->placed[rows[i]]);
    free(rows);
    free(choice->partition->groups);
    choice->partition->groups = groups;
    choice->examples.groups = NULL;
    choice->partition->is_own = true;
    return ok;
}

static void tell_groups(Choice *choice, bool cut) {
    const Splitting *splitting = choice->splitting;
    size_t copies = links_count(&splitting->kinship->copies);
    if (choice->partition->manner == SPLIT_BY_TIME)
        buffer_add_text(&choice->how, "by time, since no whole recording can be spared");
    else if (splitting->options->group)
        buffer_add_text(&choice->how, "by the groups of data.group");
    else if (choice->uses_groups)
        buffer_printf(&choice->how, "by %s groups that %s", label_count((int64_t)splitting->kinship->groups.count).text,
                      splitting->kinship->groups.source.text);
    else if (splitting->examples->groups)
        buffer_printf(&choice->how, "by recording%s", cut ? ", and by time where none can be spared" : "");
    else
        buffer_add_text(&choice->how, "at random");
    if (copies && choice->partition->is_own)
        buffer_printf(&choice->how, ", and copies (%s) stay with their originals", label_count((int64_t)copies).text);
    else if (choice->partition->manner == SPLIT_AT_RANDOM && splitting->options->rule == SPLIT_RULE_AUTO)
        buffer_add_text(&choice->how, ", since neither copies, groups nor an order in time speak against it");
}

static bool split_by_groups(Choice *choice, Error *error) {
    const Splitting *splitting = choice->splitting;
    choice->uses_groups = wants_groups(splitting);
    choice->partition->manner = choice->uses_groups ? SPLIT_BY_GROUPS : choice->partition->manner;
    if (!join_groups(choice, splitting->examples->groups, choice->uses_groups ? splitting->kinship->groups.keys : NULL))
        return fail_memory(error);
    bool cut = false, ok;
    if (!choice->examples.groups || splitting->options->group) {
        ok = (!choice->partition->is_own && choice->partition->splits[SPLIT_TRAIN].count) || deal(choice, NULL, error);
    } else {
        if (!keep_large_groups(choice))
            return fail_memory(error);
        ok = deal(choice, choice->placed, error);
        free(choice->placed);
        if (error->kind == ERROR_MEMORY ||
            !(choice->placed = partition_placements(choice->partition, choice->examples.count)) ||
            !fill_lacking(choice, &cut) || (cut && !part_groups(choice, false)))
            return fail_memory(error);
        ok = cut ? deal(choice, choice->placed, error) : ok;
    }
    tell_groups(choice, cut);
    return ok;
}

/* The examples of a named group, and copies, have the time of the first. */
static bool share_times(const Choice *choice, double *times) {
    const Splitting *splitting = choice->splitting;
    Links links;
    bool ok = links_start(&links, choice->examples.count) &&
              (!splitting->options->group || links_join_keys(&links, splitting->examples->groups));
    if (ok && !choice->timeline.extents)
        links_join_all(&links, &splitting->kinship->copies);
    for (uint32_t row = 0; ok && row < choice->examples.count; row++)
        times[row] = choice->timeline.times[links_root(&links, row)];
    links_free(&links);
    return ok;
}

static bool split_by_time(Choice *choice, Error *error) {
    const Splitting *splitting = choice->splitting;
    const Order *order = &splitting->kinship->order;
    double *times = calloc(choice->examples.count + 1, sizeof *times);
    bool ok = times && share_times(choice, times);
    choice->timeline.times = times;
    place_as_given(choice);
    for (SplitKind split = SPLIT_TEST; ok && split > SPLIT_TRAIN; split--)
        ok = !is_ours(choice, split) ||
             latest_hold_out(&choice->timeline, split, share_of(choice, split), NULL, choice->placed);
    ok = ok && part_groups(choice, true);
    free(times);
    choice->partition->manner = SPLIT_BY_TIME;
    buffer_add_text(&choice->how, "by time");
    if (order->by_clock)
        buffer_printf(&choice->how, " in column \"%s\"", splitting->collection->clock_name);
    else if (!splitting->collection->extents.size)
        buffer_printf(&choice->how, ", taken from the order of the %s", choice->examples.are_files ? "names" : "rows");
    if (splitting->options->rule == SPLIT_RULE_AUTO)
        buffer_printf(&choice->how, ", since each example %s its neighbours",
                      order->extents ? "overlaps" : "resembles");
    return ok ? deal(choice, choice->placed, error) : fail_memory(error);
}

static bool split(Choice *choice, Error *error) {
    const Splitting *splitting = choice->splitting;
    const DataOptions *options = splitting->options;
    const Order *order = &splitting->kinship->order;
    /* Each log may show conditions that are normal, and that no other has. */
    bool needs_all_logs = data_options_watch(options) == WATCH_NORMALITY && splitting->collection->leeways.size;
    bool is_series = !options->group &&
                     (needs_all_logs || (order->is_series && !order->test_lies_within && !wants_groups(splitting)));
    if (options->test || options->rule == SPLIT_RULE_RANDOM ||
        !(is_ours(choice, SPLIT_TEST) || is_ours(choice, SPLIT_VALIDATION))) {
        tell_groups(choice, false);
        return choice->partition->splits[SPLIT_TRAIN].count ||
               partition_deal(splitting->examples, options, choice->partition, error);
    }
    return options->rule == SPLIT_RULE_TIME || is_series ? split_by_time(choice, error)
                                                         : split_by_groups(choice, error);
}

static Path line_of(const Choice *choice) {
    const char *how = buffer_text(&choice->how), *hint = "(data.split, data.group)",
               *test = choice->splitting->options->test ? "is that of data.test" : "came with the data";
    if (is_ours(choice, SPLIT_TEST))
        return is_ours(choice, SPLIT_VALIDATION)
                   ? path_format("split %s %s", how, hint)
                   : path_format("the validation split came with the data, and the test is split off %s %s", how, hint);
    return is_ours(choice, SPLIT_VALIDATION)
               ? path_format("the test split %s, and validation is split off %s %s", test, how, hint)
               : path_format("the validation split came with the data, and the test split %s", test);
}

bool partition_choose(const Splitting *splitting, Partition *partition, bool *uses_groups, Error *error) {
    const Dataset *examples = splitting->examples;
    const Extent *extents = (const Extent *)splitting->collection->extents.bytes;
    Choice choice = {.splitting = splitting,
                     .partition = partition,
                     .examples = *examples,
                     .placed = malloc(examples->count + 1),
                     .timeline = {.examples = examples,
                                  .times = splitting->kinship->order.times,
                                  .extents = extents ? extents : splitting->kinship->order.extents,
                                  .has_classes = splitting->has_classes,
                                  .is_strict = splitting->options->rule == SPLIT_RULE_TIME}};
    partition->manner = examples->groups ? SPLIT_BY_GROUPS : SPLIT_AT_RANDOM;
    partition->rows = partition->rows ? partition->rows : calloc(examples->count + 1, sizeof *partition->rows);
    error->kind = ERROR_NONE;
    bool ok = choice.placed && partition->rows ? split(&choice, error) : fail_memory(error);
    if (ok && !partition->groups && examples->groups)
        ok = (partition->groups = malloc(examples->count * sizeof(uint64_t)))
                 ? memcpy(partition->groups, examples->groups, examples->count * sizeof(uint64_t)) != NULL
                 : fail_memory(error);
    partition->line = line_of(&choice);
    *uses_groups = choice.uses_groups;
    buffer_free(&choice.how);
    free(choice.placed);
    return ok;
}
