#include "data/splits/deal.h"

#include "base/hash.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { FEW_EXAMPLES = 1400 };

typedef struct {
    Placement split;
    uint32_t row;
    uint64_t group;
    double position; /* within its class and split, from 0 to 1 */
} Place;

typedef struct {
    size_t size, wanted[SPLIT_COUNT], got[LEFT_OUT + 1], seen[LEFT_OUT + 1];
} ClassCount;

static int compare_places(const void *left, const void *right) {
    const Place *a = left, *b = right;
    if (a->split != b->split)
        return a->split < b->split ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

size_t deal_held_out(size_t count, double share) {
    return count < 2 ? 0 : (size_t)fmin(fmax(round(share * (double)count), 1), (double)count - 1);
}

double deal_validation_share(const Dataset *examples, SplitOptions options) {
    return options.validation >= 0                                 ? options.validation
           : examples->count - examples->test_count < FEW_EXAMPLES ? 0.2
                                                                   : 0.1;
}

static void set_quota(ClassCount *count, const Dataset *examples, double validation_share) {
    size_t test = !examples->test_count && count->size > 2 ? deal_held_out(count->size, TEST_SHARE) : 0;
    count->wanted[SPLIT_TEST] = test;
    count->wanted[SPLIT_VALIDATION] =
        examples->validation_count ? 0 : deal_held_out(count->size - test, validation_share);
}

static int compare_groups(const void *left, const void *right) {
    const Place *a = left, *b = right;
    return a->group != b->group ? (a->group < b->group ? -1 : 1)
                                : (a->position > b->position) - (a->position < b->position);
}

/* A group is held out if most of it is still wanted there, and it leaves each of its classes something to train on. */
static void place_group(const Dataset *examples, Place *group, size_t size, ClassCount *classes) {
    for (int split = SPLIT_TEST; split >= SPLIT_TRAIN; split--) {
        size_t wanted = 0;
        bool spared = true;
        for (size_t i = 0; i < size; i++) {
            ClassCount *count = &classes[examples->strata[group[i].row]];
            size_t before = count->got[split]++;
            /* A class that has none there yet takes a group of any size. */
            count->seen[split] = count->seen[split] || (!before && count->wanted[split]);
            wanted += before < count->wanted[split] || count->seen[split];
            spared &= count->got[SPLIT_TEST] + count->got[SPLIT_VALIDATION] < count->size;
            group[i].split = (Placement)split;
        }
        bool stays = split == SPLIT_TRAIN || (spared && 2 * wanted > size);
        for (size_t i = 0; i < size; i++) {
            classes[examples->strata[group[i].row]].seen[split] = 0;
            classes[examples->strata[group[i].row]].got[split] -= !stays;
        }
        if (stays)
            return;
    }
}

/* The examples of a group are all placed, or none. */
static void place_pool(const Dataset *examples, uint64_t seed, const Placement *placed, Split shuffled, Place *places,
                       ClassCount *classes) {
    const uint32_t *rows = shuffled.rows;
    size_t pool = shuffled.count;
    for (size_t i = 0; i < pool; i++)
        places[i] = (Place){.split = placed ? placed[rows[i]] : UNPLACED,
                            .row = rows[i],
                            .group = examples->groups ? hash_mix(seed, examples->groups[rows[i]]) : i,
                            .position = (double)i};
    if (examples->groups)
        qsort(places, pool, sizeof *places, compare_groups);
    for (size_t start = 0, end = 0; start < pool; start = end) {
        while (end < pool && places[end].group == places[start].group)
            end++;
        if (places[start].split == UNPLACED)
            place_group(examples, places + start, end - start, classes);
        else
            for (size_t i = start; i < end; i++)
                classes[examples->strata[places[i].row]].got[places[i].split]++;
    }
    /* Back to the shuffled order, so that a prefix of a split draws on all of its groups. */
    if (examples->groups)
        qsort(places, pool, sizeof *places, compare_places);
}

static void place_all(const Dataset *examples, SplitOptions options, const Placement *placed, uint32_t *rows,
                      Place *places, ClassCount *classes) {
    size_t tested_from = examples->count - examples->test_count, pool = tested_from - examples->validation_count;
    for (uint32_t row = 0; row < tested_from; row++) {
        rows[row] = row;
        ClassCount *count = &classes[examples->strata[row]];
        count->size += row < pool && (!placed || placed[row] == UNPLACED);
    }
    for (int i = 0; i < examples->stratum_count; i++)
        set_quota(&classes[i], examples, deal_validation_share(examples, options));
    Random random = random_start(options.seed, "split");
    random_shuffle(&random, rows, pool);
    random_shuffle(&random, rows + pool, examples->validation_count);
    place_pool(examples, options.seed, placed, (Split){.rows = rows, .count = pool}, places, classes);
    for (size_t i = pool; i < examples->count; i++) {
        places[i] = i < tested_from ? (Place){.split = SPLIT_VALIDATION, .row = rows[i]}
                                    : (Place){.split = SPLIT_TEST, .row = (uint32_t)i};
        classes[examples->strata[places[i].row]].got[places[i].split]++;
    }
    for (Place *place = places; place < places + examples->count; place++) {
        ClassCount *count = &classes[examples->strata[place->row]];
        place->position = place->split == SPLIT_TEST
                              ? 0
                              : ((double)count->seen[place->split]++ + 0.5) / (double)count->got[place->split];
    }
    qsort(places, examples->count, sizeof *places, compare_places);
}

bool deal_rows(const Dataset *examples, SplitOptions options, const Placement *placed, uint32_t *rows,
               size_t counts[SPLIT_COUNT], Error *error) {
    Place *places = calloc(examples->count, sizeof *places);
    ClassCount *classes = calloc((size_t)examples->stratum_count, sizeof *classes);
    bool ok = (places && classes) || fail_memory(error);
    if (ok) {
        place_all(examples, options, placed, rows, places, classes);
        for (size_t i = 0; i < examples->count && places[i].split != LEFT_OUT; i++) {
            rows[i] = places[i].row;
            counts[places[i].split]++;
        }
        ok = counts[SPLIT_VALIDATION] ||
             fail(error, ERROR_INPUT,
                  examples->groups ? "too few groups (data.group): none can be spared to validate"
                  : placed         ? "too few examples: none can be spared to validate"
                                   : "too few examples: no class has two, so none can validate");
        ok = ok && (counts[SPLIT_TRAIN] || fail(error, ERROR_INPUT, "too few examples: none is left to train on"));
    }
    free(places);
    free(classes);
    return ok;
}
