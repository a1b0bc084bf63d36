/* A long tail, as of prices, thins out step by step, and stays. Far labels lie beyond a gap that is several times as
 * wide as all the other labels' range. */
#include "data/labels/far.h"

#include "base/numbers.h"
#include "data/origins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_VALUES = 10, EXAMPLES_PER_FAR_VALUE = 200, LEAST_FAR_VALUES = 3, MOST_NAMED = 5 };
/* In ranges of the others. One that is written with nines alone needs less, and may be more common. */
#define GAP 5.0
#define GAP_OF_NINES 1.0
#define MOST_SHARE 0.05
#define MOST_SHARE_OF_NINES 0.5

typedef struct {
    double value;
    size_t before; /* how many labels are lower */
} Level;

static bool is_all_nines(double value) {
    Path digits = path_format("%.12g", fabs(value));
    return strspn(digits.text, "9.") == strlen(digits.text) && fabs(value) >= 99;
}

bool label_is_usual_code(double value) {
    return is_all_nines(value) || (value < 0 && fmod(value, 100) == 0);
}

/* Whether the levels from `first` up to `end` lie far from the one `next` to them. */
static bool are_far(const Level *levels, size_t first, size_t end, size_t next, double range, size_t count) {
    double nearest = levels[next < first ? first : end - 1].value, gap = fabs(nearest - levels[next].value),
           share = (double)(levels[end].before - levels[first].before) / (double)count;
    return (gap > GAP * range && share <= MOST_SHARE) ||
           (gap > GAP_OF_NINES * range && share <= MOST_SHARE_OF_NINES && is_all_nines(nearest));
}

/* A code for "unknown" is one whole number that recurs, beyond a gap. Where the others are amounts, which are never
 * negative, one such as -1 or -200 needs only a gap that is wide beside the steps between the nearest of them. 0 is
 * too often a true value. */
static bool is_code(const Level *levels, size_t at, size_t next, size_t far_end, size_t count) {
    size_t rows = levels[at + 1].before - levels[at].before;
    double value = levels[at].value, gap = fabs(value - levels[next].value),
           range = fabs(levels[far_end].value - levels[next].value);
    if (!value || value != floor(value) || rows < LEAST_FAR_VALUES || (double)rows < MOST_SHARE / 10 * (double)count)
        return false;
    bool is_usual = value == -1 || label_is_usual_code(value);
    if ((at < next ? far_end - at : at - far_end) <= FEW_VALUES)
        return label_is_usual_code(value) && gap > GAP * range;
    if (is_usual && value < 0 && levels[next].value >= 0 && at < next)
        return gap > GAP_OF_NINES * range || gap > levels[next + FEW_VALUES - 1].value - levels[next].value;
    return (is_usual && value != -1 && gap > GAP_OF_NINES * range) || (gap > GAP * range && 2 * rows <= count);
}

/* Takes codes off both ends of the levels from `*low` up to `*end`. */
static void pass_codes(const Level *levels, size_t *low, size_t *end, size_t count) {
    for (int codes = 0; codes < LEAST_FAR_VALUES && (*end - *low) > LEAST_FAR_VALUES; codes++)
        if (is_code(levels, *low, *low + 1, *end - 1, count))
            ++*low;
        else if (is_code(levels, *end - 1, *end - 2, *low, count))
            --*end;
}

/* Tries each number of far values at either end, since one at each hides the other. The most that are far count. */
static Reach reach_of(const Level *levels, size_t distinct, size_t count) {
    size_t most = LEAST_FAR_VALUES + (size_t)fmin((double)count / EXAMPLES_PER_FAR_VALUE, 200), best = 0;
    Reach reach = {.least = -INFINITY, .most = INFINITY};
    for (size_t low = 0; low <= most; low++)
        for (size_t high = 0; low + high <= most && low + high + FEW_VALUES < distinct; high++) {
            size_t last = distinct - 1 - high;
            double range = levels[last].value - levels[low].value;
            if (low + high > best && (!low || are_far(levels, 0, low, low, range, count)) &&
                (!high || are_far(levels, last + 1, distinct, last, range, count))) {
                best = low + high;
                reach = (Reach){.least = levels[low].value, .most = levels[last].value};
            }
        }
    return reach;
}

bool far_labels_find(const double *values, size_t count, Reach *reach) {
    double *sorted = malloc((count + 1) * sizeof *sorted);
    Level *levels = sorted ? calloc(count + 1, sizeof *levels) : NULL;
    bool ok = levels != NULL;
    if (ok) {
        memcpy(sorted, values, count * sizeof *sorted);
        numbers_sort(sorted, count);
        size_t distinct = 0;
        for (size_t i = 0; i < count; i++)
            if (!i || sorted[i] != sorted[i - 1])
                levels[distinct++] = (Level){.value = sorted[i], .before = i};
        levels[distinct].before = count;
        size_t low = 0, end = distinct;
        pass_codes(levels, &low, &end, count);
        *reach = reach_of(levels + low, end - low, levels[end].before - levels[low].before);
        if (end - low < distinct && isinf(reach->least))
            *reach = (Reach){.least = levels[low].value, .most = levels[end - 1].value};
    }
    free(levels);
    free(sorted);
    return ok;
}

size_t far_labels_tell(const Dataset *examples, const double *values, Reach reach, const Notifier *notifier) {
    Buffer named = {0};
    size_t count = 0;
    for (size_t row = 0; row < examples->count; row++)
        if (label_is_far(reach, values[row]) && count++ < MOST_NAMED)
            buffer_printf(&named, "%s%.15g (%s)", named.size ? ", " : "", values[row],
                          origin_describe(examples->origins, examples->origin_texts, row).text);
    if (count)
        notify_warning(notifier, WARNING_LABELS,
                       "%s examples are left out, since their labels lie far from all others, which run from %.7g to "
                       "%.7g: %s%s",
                       label_count((int64_t)count).text, reach.least, reach.most, buffer_text(&named),
                       count > MOST_NAMED ? " and more" : "");
    buffer_free(&named);
    return count;
}
