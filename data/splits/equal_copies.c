#include "base/hash.h"
#include "base/numbers.h"
#include "data/splits/copies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED_ROWS = 2048 };
/* A row is a copy if chance would give it fewer twins than this, and such rows repeat so many times as often. */
#define MOST_CHANCE_TWINS 0.1
#define LEAST_EXCESS 3

static size_t count_below(const double *sorted, size_t count, double value, bool or_equal) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted[middle] < value || (or_equal && sorted[middle] == value))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    uint32_t row, equals; /* itself among them */
    double twins;         /* that it would have if the features were drawn one by one */
} Repeat;

/* Of the flags that a column has become, the first that is set tells all. Arrays do not say which those are, so a value
 * that most rows have does not count either. */
static void weigh_feature(const Dataset *examples, size_t feature, Repeat *repeats, size_t count) {
    const bool *flags = examples->unscaled;
    double sample[SAMPLED_ROWS];
    size_t size = examples->count < SAMPLED_ROWS ? examples->count : SAMPLED_ROWS;
    for (size_t i = 0; i < size; i++)
        sample[i] = dataset_number(examples, dataset_start(examples, i * examples->count / size) + feature);
    numbers_sort(sample, size);
    double distinct = 1, sampled = (double)size / (double)examples->count;
    for (size_t i = 1; i < size; i++)
        distinct += sample[i] != sample[i - 1];
    for (Repeat *repeat = repeats; repeat < repeats + count; repeat++) {
        size_t at = dataset_start(examples, repeat->row) + feature;
        double value = dataset_number(examples, at);
        if (flags && flags[feature] &&
            (value != 1 || (feature && flags[feature - 1] && dataset_number(examples, at - 1) == 1)))
            continue;
        size_t equal = count_below(sample, size, value, true) - count_below(sample, size, value, false);
        /* Its copies do not make a value common, but none is much rarer than the feature has values. */
        if (5 * equal < 3 * size)
            repeat->twins *= fmax(((double)equal - sampled * repeat->equals) / (double)size,
                                  fmin(0.5 / distinct, fmax((double)equal, 1) / (double)size));
    }
}

/* Links the repeats that are beyond chance, and returns the others. */
static size_t link_sure(Repeat *repeats, size_t count, const uint32_t *firsts, double most_twins, Links *links) {
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (repeats[i].twins < most_twins)
            links_join(links, repeats[i].row, firsts[repeats[i].row]);
        else
            repeats[left++] = repeats[i];
    return left;
}

static void link_unlikely(const Dataset *examples, const uint32_t *firsts, Repeat *repeats, size_t count,
                          Links *links) {
    double rows = (double)examples->count, twins = 0, unlikely = 0;
    for (size_t feature = 0; count && feature < (size_t)shape_size(examples->shape); feature++) {
        weigh_feature(examples, feature, repeats, count);
        count = link_sure(repeats, count, firsts, 1 / rows / LEAST_EXCESS, links);
    }
    for (size_t i = 0; i < count; i++)
        if (repeats[i].twins < MOST_CHANCE_TWINS) {
            twins += repeats[i].twins;
            unlikely++;
        }
    if (unlikely && unlikely > LEAST_EXCESS * rows * twins / unlikely / 2)
        link_sure(repeats, count, firsts, MOST_CHANCE_TWINS, links);
}

/* Silence, or a sensor at rest, is the same wherever it was recorded. */
static bool is_blank(const Dataset *examples, size_t row) {
    size_t start = dataset_start(examples, row), channels = (size_t)examples->shape.channels;
    for (size_t at = start + channels; at < start + (size_t)shape_size(examples->shape); at++)
        if (dataset_number(examples, at) != dataset_number(examples, at - channels))
            return false;
    return !examples->shape.flat;
}

bool copies_link_equal(const Dataset *examples, Links *links) {
    uint64_t *hashes = calloc(examples->count + 1, sizeof *hashes);
    if (!hashes)
        return false;
#pragma omp parallel for schedule(static) if (dataset_is_large(examples))
    for (size_t row = 0; row < examples->count; row++)
        hashes[row] = dataset_hash(examples, dataset_start(examples, row));
    uint32_t *firsts = first_occurrences(hashes, examples->count);
    Buffer repeats = {0};
    uint64_t *counts = memset(hashes, 0, examples->count * sizeof *hashes);
    for (uint32_t row = 0; firsts && row < examples->count; row++)
        counts[firsts[row]]++;
    for (uint32_t row = 0; firsts && row < examples->count; row++)
        if (firsts[row] != row && !is_blank(examples, row))
            buffer_add(&repeats,
                       &(Repeat){.row = row, .equals = (uint32_t)counts[firsts[row]], .twins = (double)examples->count},
                       sizeof(Repeat));
    bool ok = firsts && !repeats.failed;
    if (ok)
        link_unlikely(examples, firsts, (Repeat *)repeats.bytes, repeats.size / sizeof(Repeat), links);
    buffer_free(&repeats);
    free(firsts);
    free(hashes);
    return ok;
}
