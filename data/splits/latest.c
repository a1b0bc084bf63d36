#include "data/splits/latest.h"

#include "data/splits/order.h"

#include <stdlib.h>

typedef struct {
    size_t all, latest;
} ClassShare;

/* Examples of one moment stay together, unless they are very many. */
static size_t first_of_latest(const Timeline *timeline, Split rows, double share) {
    size_t wanted = deal_held_out(rows.count, share), first = rows.count - wanted, at = first;
    while (wanted && at && timeline->times[rows.rows[at - 1]] == timeline->times[rows.rows[first]])
        at--;
    return at && first - at <= wanted ? at : first;
}

static bool suits_all_classes(const Timeline *timeline, Split rows, size_t first, ClassShare *classes) {
    size_t absent = 0;
    for (size_t i = 0; i < rows.count; i++) {
        ClassShare *class = &classes[timeline->examples->strata[rows.rows[i]]];
        class->all++;
        class->latest += i >= first;
    }
    for (const ClassShare *class = classes; class < classes + timeline->examples->stratum_count; class ++) {
        if (class->all > 2 && 4 * class->latest > 3 * class->all)
            return false;
        absent += class->latest ? 0 : class->all;
    }
    return timeline->is_strict || 4 * absent < rows.count;
}

static void take_from_each_class(const Timeline *timeline, Split rows, SplitKind split, double share,
                                 ClassShare *classes, Placement *placed) {
    for (ClassShare *class = classes; class < classes + timeline->examples->stratum_count; class ++)
        class->latest = split == SPLIT_TEST && class->all < 3 ? 0 : deal_held_out(class->all, share);
    for (size_t i = rows.count; i--;) {
        ClassShare *class = &classes[timeline->examples->strata[rows.rows[i]]];
        if (class->latest) {
            class->latest--;
            placed[rows.rows[i]] = (Placement)split;
        }
    }
}

bool latest_hold_out(const Timeline *timeline, SplitKind split, double share, const bool *classes, Placement *placed) {
    const Dataset *examples = timeline->examples;
    uint32_t *rows = calloc(examples->count + 1, sizeof *rows);
    ClassShare *shares = calloc((size_t)examples->stratum_count, sizeof *shares);
    Split train = {.rows = rows};
    bool ok = rows && shares;
    for (uint32_t row = 0; ok && row < examples->count; row++)
        if (placed[row] == SPLIT_TRAIN && (!classes || classes[examples->strata[row]]))
            rows[train.count++] = row;
    if (ok) {
        order_sort(rows, train.count, timeline->times);
        size_t first = first_of_latest(timeline, train, share);
        if ((suits_all_classes(timeline, train, first, shares) || !timeline->has_classes) && !classes)
            for (size_t i = first; i < train.count; i++)
                placed[rows[i]] = (Placement)split;
        else
            take_from_each_class(timeline, train, split, share, shares, placed);
        overlaps_leave_out(timeline->extents, examples->count, placed);
    }
    free(shares);
    free(rows);
    return ok;
}

/* How much room there is between an example and the nearest one before it, or after it, in each split. */
typedef struct {
    int64_t edges[SPLIT_COUNT];
    int direction;
} Sweep;

static Sweep sweep_start(int direction) {
    return (Sweep){.edges = {INT64_MIN / 2, INT64_MIN / 2, INT64_MIN / 2}, .direction = direction};
}

static int64_t sweep_room(const Sweep *sweep, Extent extent, int split) {
    return (sweep->direction > 0 ? (int64_t)extent.start : -(int64_t)extent.end) - sweep->edges[split];
}

static void sweep_pass(Sweep *sweep, Extent extent, Placement split) {
    if (split < SPLIT_COUNT)
        sweep->edges[split] = sweep->direction > 0 ? (int64_t)extent.end : -(int64_t)extent.start;
}

void overlaps_leave_out(const Extent *extents, size_t count, Placement *placed) {
    for (int direction = -1; extents && direction <= 1; direction += 2) {
        Sweep sweep = sweep_start(direction);
        for (size_t i = 0; i < count; i++) {
            size_t row = direction > 0 ? i : count - 1 - i;
            for (int later = placed[row] + 1; later < SPLIT_COUNT; later++)
                placed[row] = sweep_room(&sweep, extents[row], later) < 0 ? LEFT_OUT : placed[row];
            sweep_pass(&sweep, extents[row], placed[row]);
        }
    }
}

void overlaps_limit_leeways(const Extent *extents, size_t count, const Placement *placed, Leeway *leeways) {
    for (int direction = -1; direction <= 1; direction += 2) {
        Sweep sweep = sweep_start(direction);
        for (size_t i = 0; i < count; i++) {
            size_t row = direction > 0 ? i : count - 1 - i;
            uint32_t *leeway = direction > 0 ? &leeways[row].back : &leeways[row].ahead;
            for (int other = 0; other < SPLIT_COUNT; other++) {
                int64_t room = sweep_room(&sweep, extents[row], other);
                *leeway = other == placed[row] || room >= *leeway ? *leeway : room > 0 ? (uint32_t)room : 0;
            }
            sweep_pass(&sweep, extents[row], placed[row]);
        }
    }
}
