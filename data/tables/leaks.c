/* With the rows sorted by such a column, neighbours hardly ever differ in their label. */
#include "data/tables/leaks.h"

#include "base/hash.h"

#include <stdlib.h>

enum { SAMPLED_ROWS = 2048, MOST_WARNINGS = 3, LEAST_CHANGES_BY_CHANCE = 20 };
/* Changes of the label, as a share of those by chance. Two classes that lie five deviations apart have twice this. */
#define LEAK_SHARE 0.01
/* A column that rises with the rows should tell nothing at all, and the labels may come in many runs. */
#define LEAK_SHARE_OF_ORDER 0.25

typedef struct {
    double value;
    uint32_t place; /* in the split */
    int32_t label;
} Sample;

static int compare_samples(const void *left, const void *right) {
    const Sample *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value) - (a->value < b->value)
                                : (a->place > b->place) - (a->place < b->place);
}

/* What the labels alone say. */
typedef struct {
    double differing; /* the chance that two have different labels */
    double classes;
} Chance;

static Chance chance_of(const int32_t *labels, Split train, Sample *samples) {
    for (size_t i = 0; i < train.count; i++)
        samples[i] = (Sample){.value = labels[train.rows[i]], .place = (uint32_t)i};
    qsort(samples, train.count, sizeof *samples, compare_samples);
    Chance chance = {.differing = 1};
    for (size_t start = 0, end = 0; start < train.count; start = end, chance.classes++) {
        while (end < train.count && samples[end].value == samples[start].value)
            end++;
        chance.differing -= pow((double)(end - start) / (double)train.count, 2);
    }
    return chance;
}

static bool follows_rows(const Sample *sorted, Split train) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < train.count; i++)
        if (sorted[i].value != sorted[i - 1].value)
            ++*(train.rows[sorted[i].place] > train.rows[sorted[i - 1].place] ? &rises : &falls);
    return 2 * (rises + falls) > train.count && 50 * (rises < falls ? rises : falls) < train.count;
}

static bool is_rare(double changes, double pairs, Chance chance, double share) {
    double by_chance = pairs * chance.differing;
    return by_chance >= fmax(LEAST_CHANGES_BY_CHANCE, 4 * chance.classes) && changes <= share * by_chance;
}

/* The rest of the warning, or NULL. */
static const char *find_leak(const Column *column, const Sample *sorted, Split train, Chance chance) {
    double changes = 0, ties = 0, changes_in_ties = 0, pairs = (double)train.count - 1;
    for (size_t i = 1; i < train.count; i++) {
        bool change = sorted[i].label != sorted[i - 1].label, tie = sorted[i].value == sorted[i - 1].value;
        changes += change;
        ties += tie;
        changes_in_ties += tie && change;
    }
    changes -= chance.classes - 1;
    if (column->numbers && follows_rows(sorted, train) && is_rare(changes, pairs, chance, LEAK_SHARE_OF_ORDER))
        return "since it follows the order of the rows, and the labels come in runs";
    if ((2 * ties > pairs && is_rare(changes_in_ties, ties, chance, LEAK_SHARE)) ||
        (column->numbers && is_rare(changes, pairs, chance, LEAK_SHARE)))
        return "since its value alone all but settles it";
    return NULL;
}

void leaks_warn(TableRows rows, const Column *columns, size_t count, const int32_t *labels, Split train,
                const Notifier *notifier) {
    Sample samples[SAMPLED_ROWS];
    train.count = train.count < SAMPLED_ROWS ? train.count : SAMPLED_ROWS;
    Chance chance = chance_of(labels, train, samples);
    size_t warnings = 0;
    for (const Column *column = columns; column < columns + count && warnings < MOST_WARNINGS; column++) {
        if (!column_is_feature(column))
            continue;
        for (size_t i = 0; i < train.count; i++) {
            uint32_t row = train.rows[i];
            double value = column->numbers ? column->numbers[row]
                                           : (double)hash_text(0, table_cell(rows.rows[row], column->position));
            samples[i] = (Sample){.value = isnan(value) ? INFINITY : value, .place = (uint32_t)i, .label = labels[row]};
        }
        qsort(samples, train.count, sizeof *samples, compare_samples);
        const char *cause = find_leak(column, samples, train, chance);
        warnings += cause != NULL;
        if (cause)
            notify_warning(notifier, WARNING_LEAK,
                           "column \"%s\" gives the label away, %s. Unless it will do so for new data too, leave it "
                           "out with data.ignore",
                           column->name, cause);
    }
}
