#include "data/splits/walks.h"

#include "data/splits/order.h"

#include <math.h>
#include <stdlib.h>

/* Several series may take turns in a table, so an example's neighbour is up to so many rows away. */
enum { MOST_INTERLEAVED = 32, BLOCKS = 3, BLOCK_ROWS = 1024, LEAST_ROWS = 40, MOST_KEYS = 256 };
/* Distances are between ranks, as a share of that of any two examples. A walk of n steps has about 2 / sqrt(n) from one
 * to the next. Shellfish that were measured catch by catch, which make no series, have 0.3, and 0.9 after 16 steps. */
#define WALK_AT_1 0.25
#define WALK_AT_16 0.8
#define NOISY_WALK_AT_1 0.5
#define RESEMBLING_AT_1 0.7

/* One number of each sampled example. Blocks of successive examples are sampled. */
typedef struct {
    float ranks[BLOCKS * BLOCK_ROWS];
    size_t count, block;
    bool is_class; /* then two are equal or not */
    double far;    /* the mean distance of any two */
} Series;

static double difference(const Series *series, size_t a, size_t b) {
    return series->is_class ? (float)(series->ranks[a] != series->ranks[b])
                            : fabsf(series->ranks[a] - series->ranks[b]);
}

static void rank(const double *values, uint32_t *places, Series *series) {
    size_t count = series->count;
    for (uint32_t i = 0; i < count; i++)
        places[i] = i;
    order_sort(places, count, values);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && values[places[end]] == values[places[start]])
            end++;
        for (size_t i = start; i < end; i++)
            series->ranks[places[i]] = (float)(start + end);
    }
    Random random = random_start(0, "pairs");
    for (size_t i = 0; count && i < BLOCK_ROWS; i++)
        series->far += difference(series, i % count, random_below(&random, count)) / BLOCK_ROWS;
}

static double distance_at(const Series *series, size_t steps) {
    double sum = 0, pairs = 0;
    for (size_t start = 0; start < series->count; start += series->block)
        for (size_t i = start + steps; i < start + series->block; i++, pairs++)
            sum += difference(series, i, i - steps);
    return pairs && series->far ? sum / pairs / series->far : 1;
}

typedef struct {
    double rises, falls; /* as shares of the steps */
} Moves;

static Moves moves_of(const Series *series, size_t stride) {
    Moves moves = {0};
    for (size_t i = stride; i < series->count; i++) {
        moves.rises += (series->ranks[i] > series->ranks[i - stride]) / (double)series->count;
        moves.falls += (series->ranks[i] < series->ranks[i - stride]) / (double)series->count;
    }
    return moves;
}

/* Along a sorted column, whatever depends on it runs smoothly too. But its distance grows with the steps themselves,
 * or not at all. */
static bool is_walk(const Series *series, size_t stride, bool may_be_sorted) {
    Moves moves = moves_of(series, stride);
    double at_1 = distance_at(series, stride), at_4 = distance_at(series, 4 * stride),
           at_16 = distance_at(series, 16 * stride), of_short_walk = 3 / sqrt((double)series->count / (double)stride);
    if (series->is_class || moves.rises + moves.falls < 0.5 || fmin(moves.rises, moves.falls) < 0.02 ||
        at_1 > fmin(fmax(WALK_AT_1, of_short_walk), 0.4) || at_16 > fmax(WALK_AT_16, 4 * of_short_walk))
        return false;
    return may_be_sorted ? at_4 > 1.5 * at_1 && at_4 < 2.6 * at_1 && at_16 > 1.3 * at_4 && at_16 < 2.6 * at_4
                         : at_16 > 1.8 * at_1;
}

static bool is_noisy_walk(const Series *series, size_t stride) {
    double at_1 = distance_at(series, stride);
    return !series->is_class && at_1 < NOISY_WALK_AT_1 && distance_at(series, 16 * stride) < RESEMBLING_AT_1 &&
           distance_at(series, 64 * stride) > 1.2 * at_1;
}

static size_t find_stride(const Series *all, size_t count) {
    size_t best = 1;
    double least = INFINITY;
    for (size_t stride = 1; stride <= MOST_INTERLEAVED && stride * LEAST_ROWS <= all->count; stride++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += distance_at(&all[i], stride);
        if (sum < 0.7 * least) {
            least = sum;
            best = stride;
        }
    }
    return best;
}

/* A number that only rises or falls, or a category whose rows stand together. */
static bool is_sorted_by(const Dataset *examples, const uint32_t *rows, size_t count, size_t feature) {
    size_t rises = 0, falls = 0, ones = 0;
    for (size_t i = 1; i < count; i++) {
        double value = dataset_number(examples, dataset_start(examples, rows[i]) + feature),
               before = dataset_number(examples, dataset_start(examples, rows[i - 1]) + feature);
        rises += value > before;
        falls += value < before;
        ones += value == 1;
        if (rises && falls && rises + falls > 2)
            return false;
    }
    return examples->unscaled && examples->unscaled[feature] ? ones >= 3 && rises + falls : !rises != !falls;
}

static bool may_be_sorted(const Dataset *examples, const uint32_t *rows, const Series *labels) {
    for (size_t i = 0; examples->shape.flat && i < (size_t)examples->shape.channels && i < MOST_KEYS; i++)
        if (is_sorted_by(examples, rows, labels->count, i))
            return true;
    Moves moves = moves_of(labels, 1);
    return !labels->is_class && (!moves.rises || !moves.falls);
}

typedef struct {
    uint32_t rows[BLOCKS * BLOCK_ROWS], places[BLOCKS * BLOCK_ROWS];
    float sketches[BLOCKS * BLOCK_ROWS][MOST_SKETCHED];
    double values[BLOCKS * BLOCK_ROWS];
    Series series[MOST_SKETCHED + 1]; /* the last is of the labels */
} Sample;

static void take_sample(const Sketcher *sketcher, const double *label_values, Split rows, Sample *sample) {
    bool whole = rows.count <= COUNT_OF(sample->rows);
    size_t count = whole ? rows.count : COUNT_OF(sample->rows), block = whole ? count : BLOCK_ROWS;
    for (size_t i = 0; i < count; i++) {
        sample->rows[i] = rows.rows[i / block * (rows.count - block) / (BLOCKS - 1) + i % block];
        sketch_of(sketcher, sample->rows[i], sample->sketches[i]);
    }
    for (size_t index = 0; index <= sketcher->size; index++) {
        Series *series = &sample->series[index];
        series->count = count;
        series->block = block;
        series->is_class = index == sketcher->size && !label_values;
        for (size_t i = 0; i < count; i++)
            sample->values[i] = index < sketcher->size ? sample->sketches[i][index]
                                : label_values         ? label_values[sample->rows[i]]
                                                       : sketcher->examples->strata[sample->rows[i]];
        rank(sample->values, sample->places, series);
    }
}

bool walks_judge(const Sketcher *sketcher, const double *label_values, Split rows, bool by_clock,
                 WalkVerdict *verdict) {
    *verdict = (WalkVerdict){0};
    if (rows.count < LEAST_ROWS)
        return true;
    Sample *sample = calloc(1, sizeof *sample);
    if (!sample)
        return false;
    take_sample(sketcher, label_values, rows, sample);
    const Series *labels = &sample->series[sketcher->size];
    size_t stride = find_stride(sample->series, sketcher->size + 1), walking = 0;
    bool sorted = !by_clock && may_be_sorted(sketcher->examples, sample->rows, labels);
    for (size_t i = 0; i < sketcher->size; i++)
        walking += is_walk(&sample->series[i], stride, sorted);
    verdict->labels_resemble = distance_at(labels, stride) < RESEMBLING_AT_1 - 2 / sqrt((double)labels->count);
    verdict->walks = is_walk(labels, stride, sorted) || (!sorted && is_noisy_walk(labels, stride)) ||
                     (walking && (verdict->labels_resemble || 2 * walking >= sketcher->size));
    free(sample);
    return true;
}
