#include "data/labels/targets.h"

#include "base/numbers.h"
#include "data/labels/far.h"

#include <stdlib.h>

enum { MOST_RANGES = 10, LEAST_PER_RANGE = 50, SAMPLED_VALUES = 4096 };

/* Of the training labels that are numbers. Where all are, they come in the order of their values. */
typedef struct {
    double distinct, words, singles, examples;
    double least, most;
    bool fractions;
    double first_count, last_count, most_count, ups_and_downs;
} Histogram;

static Histogram histogram_of(const Collection *collection, const Tally *tally) {
    Histogram found = {.least = INFINITY, .most = -INFINITY};
    for (const LabelCount *label = tally->labels; label < tally->labels + tally->count; label++) {
        double value, count = (double)label->counts[SPLIT_TRAIN];
        if (!count || !collection_read_value(collection, label->name, &value)) {
            found.words += count > 0;
            continue;
        }
        /* A code for "unknown" says nothing of the others. */
        if (!found.distinct && value < 0 && label_is_usual_code(value))
            continue;
        found.first_count = found.distinct++ ? found.first_count : count;
        found.singles += count == 1;
        found.examples += count;
        found.least = fmin(found.least, value);
        found.most = fmax(found.most, value);
        found.fractions |= value != floor(value);
        found.ups_and_downs += fabs(count - found.last_count);
        found.last_count = count;
        found.most_count = fmax(found.most_count, count);
    }
    return found;
}

/* Classes have many examples each, and the numbers that stand for them leave no holes and follow no curve. */
static bool looks_measured(Histogram labels, const char *name) {
    static const char *const of_counts[] = {"count", "counts",   "cnt", "num", "n",
                                            "total", "quantity", "qty", "age", NULL};
    static const char *const of_classes[] = {"class", "category", "type", "digit", "id", "code", "species", NULL};
    bool holes = labels.most - labels.least + 1 > labels.distinct;
    bool hardly_repeat = labels.distinct > 10 && 3 * labels.distinct > 2 * labels.examples;
    bool scattered = labels.distinct > 50 && 5 * labels.singles > labels.distinct;
    bool one_hill = labels.distinct >= 15 && 5 * fmax(labels.first_count, labels.last_count) < labels.most_count &&
                    labels.ups_and_downs < 3 * labels.most_count;
    /* Counts may be most often 0, and thin out to a few stragglers. */
    bool thins_out = labels.distinct >= 10 && labels.least >= 0 && 20 * labels.last_count < labels.most_count &&
                     labels.last_count <= 5 && labels.ups_and_downs < 3 * labels.most_count + labels.distinct;
    bool counts = (thins_out || (labels.distinct > 5 && text_count_words(name, of_counts))) &&
                  !text_count_words(name, of_classes);
    if (10 * labels.words > labels.distinct)
        return false;
    return labels.fractions ? hardly_repeat || labels.distinct > 20
                            : one_hill || counts || (holes && (hardly_repeat || scattered));
}

HeadKind targets_choose_head(const Collection *collection, const Tally *tally, const Notifier *notifier) {
    Histogram labels = collection->numeric_labels ? histogram_of(collection, tally) : (Histogram){0};
    bool measured = looks_measured(labels, collection->label_name.text);
    if (measured)
        notify(notifier, "data: the labels look like measurements, so this is a regression (data.task)");
    else if (labels.distinct > 2 && !labels.words)
        notify(notifier,
               "data: the labels are numbers, and are taken for classes; data.task=regression predicts them as values");
    return measured ? HEAD_REGRESSION : HEAD_CLASSIFICATION;
}

static int assign_ranges(const double *values, size_t count, size_t pool, int32_t *labels) {
    double sample[SAMPLED_VALUES], edges[MOST_RANGES];
    size_t sampled = pool < SAMPLED_VALUES ? pool : SAMPLED_VALUES;
    for (size_t i = 0; i < sampled; i++)
        sample[i] = values[i * pool / sampled];
    numbers_sort(sample, sampled);
    int ranges = (int)fmin(fmax(floor((double)pool / LEAST_PER_RANGE), 1), MOST_RANGES);
    for (int range = 1; range < ranges; range++)
        edges[range] = sample[(size_t)range * sampled / (size_t)ranges];
    for (size_t i = 0; i < count; i++)
        for (labels[i] = 0; labels[i] + 1 < ranges && values[i] >= edges[labels[i] + 1];)
            labels[i]++;
    return ranges;
}

bool targets_read(Collection *collection, const Tally *tally, double *values, int *ranges, Error *error) {
    int32_t *labels = (int32_t *)collection->labels.bytes;
    size_t count = collection_count(collection);
    for (size_t i = 0; i < count; i++) {
        const char *name = tally->labels[labels[i]].name;
        if (!collection_read_value(collection, name, &values[i]))
            return fail(
                error, ERROR_INPUT, "%s: the label \"%.60s\" is no number, and this is a regression (data.task)",
                (*collection->word_place.text ? collection->word_place : path_format("example %zu", i)).text, name);
    }
    *ranges = assign_ranges(values, count, tally->totals[SPLIT_TRAIN], labels);
    return tally->totals[SPLIT_TRAIN] || fail(error, ERROR_INPUT, "there are no training examples with a label");
}
