#include "data/splits/order.h"

#include "base/numbers.h"
#include "data/splits/walks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED = 32, MOST_SEARCHED = 200000, MOST_STEP_OF_A_LOG = 60 };

static int compare_times(const void *left, const void *right, void *context) {
    const double *times = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return times[a] != times[b] ? (times[a] > times[b]) - (times[a] < times[b]) : (a > b) - (a < b);
}

void order_sort(uint32_t *rows, size_t count, const double *times) {
    qsort_r(rows, count, sizeof *rows, compare_times, (void *)times);
}

static int compare_names(const void *left, const void *right, void *context) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strverscmp(name_base(dataset_file(context, a)), name_base(dataset_file(context, b)));
    return order ? order : (a > b) - (a < b);
}

static int compare_classes(const void *left, const void *right, void *context) {
    const Dataset *examples = context;
    int32_t a = examples->strata[*(const uint32_t *)left], b = examples->strata[*(const uint32_t *)right];
    return a != b ? (a > b) - (a < b) : compare_names(left, right, context);
}

static void list_rows(uint32_t *rows, size_t count) {
    for (uint32_t row = 0; row < count; row++)
        rows[row] = row;
}

/* Several series may stand one after another, so the clock may jump back now and then. */
static bool rows_follow_clock(const double *times, size_t count) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < count; i++) {
        rises += times[i] > times[i - 1];
        falls += times[i] < times[i - 1];
    }
    return 10 * (rises < falls ? rises : falls) < rises + falls;
}

static bool has_a_time_for_each_class(const Dataset *examples, Split by_time) {
    size_t changes = 0;
    for (size_t i = 1; i < by_time.count; i++)
        changes += examples->strata[by_time.rows[i]] != examples->strata[by_time.rows[i - 1]];
    return changes < (size_t)examples->stratum_count && by_time.count > 10 * (size_t)examples->stratum_count;
}

static bool judge_by_clock(const double *clock, const Sketcher *sketcher, const double *label_values, Split rows,
                           Order *order) {
    WalkVerdict of_rows, of_times;
    bool in_order = rows_follow_clock(clock, rows.count);
    if (!walks_judge(sketcher, label_values, rows, in_order, &of_rows))
        return false;
    order_sort((uint32_t *)rows.rows, rows.count, clock);
    if (!walks_judge(sketcher, label_values, rows, in_order, &of_times))
        return false;
    order->clock_tells_class = !label_values && has_a_time_for_each_class(sketcher->examples, rows);
    /* Where each class was recorded by itself, a clock that ticks in small steps is a log's. */
    bool is_log = clock[rows.rows[rows.count - 1]] - clock[rows.rows[0]] < MOST_STEP_OF_A_LOG * (double)rows.count;
    order->is_series = of_rows.walks || of_times.walks ||
                       (in_order && of_times.labels_resemble && (is_log || !order->clock_tells_class));
    order->by_clock = in_order || of_times.walks || !of_rows.walks;
    if (order->by_clock)
        memcpy(order->times, clock, sketcher->examples->count * sizeof *clock);
    return true;
}

static bool ends_as_next_begins(const Dataset *examples, size_t row, size_t hop) {
    size_t size = value_size(examples->type), step = (size_t)examples->shape.channels * size,
           bytes = example_bytes(examples->shape, examples->type) - hop * step;
    const char *next = (const char *)examples->values + dataset_start(examples, row + 1) * size;
    return memcmp(next - bytes, next, bytes) == 0 && memcmp(next, next + step, bytes - step) != 0;
}

/* Windows that were cut before they came to us, each so many steps after the last; or 0. */
static size_t find_hop(const Dataset *examples) {
    size_t width = (size_t)examples->shape.width;
    for (size_t hop = 1; examples->shape.height == 1 && examples->count > SAMPLED && hop + 4 <= width; hop++) {
        size_t found = 0;
        for (size_t i = 0; i < SAMPLED; i++)
            found += ends_as_next_begins(examples, i * (examples->count - 1) / SAMPLED, hop);
        if (2 * found > SAMPLED)
            return hop;
    }
    return 0;
}

static bool find_overlaps(const Dataset *examples, Order *order) {
    size_t hop = find_hop(examples), width = (size_t)examples->shape.width;
    if (!hop)
        return true;
    order->is_series = true;
    order->extents = calloc(examples->count, sizeof *order->extents);
    for (size_t row = 0, start = 0; order->extents && row < examples->count; row++) {
        order->extents[row] = (Extent){.start = start, .end = start + width};
        start += row + 1 < examples->count && ends_as_next_begins(examples, row, hop) ? hop : width;
    }
    return order->extents != NULL;
}

/* Without a clock it goes by whether the test examples lie as near to training examples as those do to their next. */
static bool test_lies_within(const Sketcher *sketcher, Split train, const Order *order) {
    const Dataset *examples = sketcher->examples;
    double last = order->times[train.rows[train.count - 1]], nearest[SAMPLED], steps[SAMPLED];
    float tested[SAMPLED][MOST_SKETCHED], trained[MOST_SKETCHED];
    size_t earlier = 0;
    for (size_t i = 0; i < SAMPLED; i++) {
        size_t row = examples->count - 1 - i * examples->test_count / SAMPLED, at = i * (train.count - 1) / SAMPLED;
        earlier += order->times[row] < last && order->times[row] > order->times[train.rows[0]];
        sketch_of(sketcher, row, tested[i]);
        steps[i] = sketcher_squared_distance(sketcher, train.rows[at], train.rows[at + 1]);
        nearest[i] = INFINITY;
    }
    if (order->by_clock)
        return 2 * earlier > SAMPLED;
    for (size_t at = 0; at < train.count && at < MOST_SEARCHED; at++) {
        sketch_of(sketcher, train.rows[at], trained);
        for (size_t i = 0; i < SAMPLED; i++)
            nearest[i] = fmin(nearest[i], sketch_squared_distance(tested[i], trained));
    }
    numbers_sort(nearest, SAMPLED);
    numbers_sort(steps, SAMPLED);
    return sketcher->size > 2 && nearest[SAMPLED * 3 / 4] <= steps[SAMPLED * 3 / 4];
}

static bool judge(const Collection *collection, const Sketcher *sketcher, const double *label_values, uint32_t *rows,
                  Order *order) {
    const Dataset *examples = sketcher->examples;
    Split train = {.rows = rows, .count = examples->count - examples->test_count - examples->validation_count};
    WalkVerdict verdict = {0};
    list_rows(rows, train.count);
    if (examples->are_files)
        qsort_r(rows, train.count, sizeof *rows, label_values ? compare_names : compare_classes, (void *)examples);
    bool ok = collection->times.size
                  ? judge_by_clock((const double *)collection->times.bytes, sketcher, label_values, train, order)
                  : walks_judge(sketcher, label_values, train, false, &verdict);
    order->is_series |= verdict.walks;
    ok = ok && find_overlaps(examples, order);
    order->test_lies_within =
        ok && order->is_series && examples->test_count && test_lies_within(sketcher, train, order);
    return ok;
}

bool order_find(const Collection *collection, const Sketcher *sketcher, const double *label_values, Order *order) {
    const Dataset *examples = sketcher->examples;
    uint32_t *rows = calloc(examples->count + 1, sizeof *rows);
    order->times = calloc(examples->count + 1, sizeof *order->times);
    bool ok = rows && order->times;
    if (ok && collection->extents.size) {
        memcpy(order->times, collection->times.bytes, collection->times.size);
    } else if (ok) {
        list_rows(rows, examples->count);
        if (examples->are_files)
            qsort_r(rows, examples->count, sizeof *rows, compare_names, (void *)examples);
        for (size_t i = 0; i < examples->count; i++)
            order->times[rows[i]] = (double)i;
        ok = judge(collection, sketcher, label_values, rows, order);
    }
    free(rows);
    return ok;
}

void order_free(Order *order) {
    free(order->times);
    free(order->extents);
    *order = (Order){0};
}
