#include "data/split.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

#define TEST_SHARE 0.1

typedef struct {
    SplitKind split;
    uint32_t row;
    double position; /* within its class and split, from 0 to 1 */
} Place;

typedef struct {
    size_t size, seen;
} ClassCount;

static int compare_places(const void *left, const void *right) {
    const Place *a = left, *b = right;
    if (a->split != b->split)
        return a->split < b->split ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

/* At least one where the class can spare it, and never its last. */
static size_t held_out(size_t size, double share) {
    return size < 2 ? 0 : (size_t)fmin(fmax(round(share * (double)size), 1), (double)size - 1);
}

static Place place_in_class(uint32_t row, ClassCount *count, double test_share, double validation_share) {
    size_t test = test_share > 0 && count->size > 2 ? held_out(count->size, test_share) : 0;
    size_t validation = held_out(count->size - test, validation_share), index = count->seen++;
    if (index < test)
        return (Place){SPLIT_TEST, row, 0};
    if (index < test + validation)
        return (Place){SPLIT_VALIDATION, row, ((double)(index - test) + 0.5) / (double)validation};
    return (Place){SPLIT_TRAIN, row,
                   ((double)(index - test - validation) + 0.5) / (double)(count->size - test - validation)};
}

bool split_rows(const Examples *examples, SplitOptions options, uint32_t *rows, size_t counts[SPLIT_COUNT],
                Error *error) {
    size_t pool = examples->count - examples->test_count;
    Place *places = calloc(examples->count, sizeof *places);
    ClassCount *classes = calloc((size_t)examples->classes, sizeof *classes);
    bool ok = (places && classes) || fail_memory(error);
    if (ok) {
        for (uint32_t row = 0; row < pool; row++) {
            rows[row] = row;
            classes[examples->labels[row]].size++;
        }
        Random random = random_start(options.seed, "split");
        random_shuffle(&random, rows, pool);
        for (uint32_t i = 0; i < examples->count; i++)
            places[i] = i >= pool ? (Place){SPLIT_TEST, i, 0}
                                  : place_in_class(rows[i], &classes[examples->labels[rows[i]]],
                                                   examples->test_count ? 0 : TEST_SHARE, options.validation);
        qsort(places, examples->count, sizeof *places, compare_places);
        for (size_t i = 0; i < examples->count; i++) {
            rows[i] = places[i].row;
            counts[places[i].split]++;
        }
        ok = counts[SPLIT_VALIDATION] ||
             fail(error, ERROR_INPUT, "too few examples: no class has two, so none can validate");
    }
    free(places);
    free(classes);
    return ok;
}
