#include "tlbo/surrogate.h"

#include "base/numbers.h"

#include <lapacke.h>
#undef I /* complex.h's */
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_POINTS = MOST_OBSERVED + MOST_PENDING };

/* How alike two genes are for being of one kind; their parts decide the rest. */
#define KIND_LIKENESS 0.3
#define LEARNING_RATE 0.15
/* Of the normal priors on the logs of the weights and of the noise. */
#define PRIOR_DEVIATION 1.0

/* Matrices are column-major with MOST_POINTS rows, and only their lower halves are used. */
struct Surrogate {
    size_t dimensions, terms, observed, count;
    const Point *const *points;
    double targets[MOST_OBSERVED], whitened[MOST_OBSERVED];
    double factor[MOST_POINTS * MOST_POINTS], kernel[MOST_POINTS * MOST_POINTS], crossed[MOST_POINTS * MOST_RATED];
    /* One for each term, and last for the noise. */
    double *weights, *slopes, *slope_squares, *differences;
    double storage[];
};

static double prior_weight(const Surrogate *surrogate, size_t term) {
    return term < surrogate->dimensions ? 0.7 / (double)surrogate->dimensions : term < surrogate->terms ? 0.1 : 0.02;
}

Surrogate *surrogate_create(size_t dimensions, Error *error) {
    size_t terms = dimensions + TRAIT_COUNT;
    Surrogate *surrogate = calloc(1, sizeof *surrogate + 4 * (terms + 1) * sizeof(double));
    if (!surrogate) {
        (void)fail_memory(error);
        return NULL;
    }
    surrogate->dimensions = dimensions;
    surrogate->terms = terms;
    surrogate->weights = surrogate->storage;
    surrogate->slopes = surrogate->weights + terms + 1;
    surrogate->slope_squares = surrogate->slopes + terms + 1;
    surrogate->differences = surrogate->slope_squares + terms + 1;
    for (size_t term = 0; term <= terms; term++)
        surrogate->weights[term] = prior_weight(surrogate, term);
    return surrogate;
}

void surrogate_free(Surrogate *surrogate) {
    free(surrogate);
}

static double gene_difference(const Gene *a, const Gene *b) {
    if (a->kind != b->kind)
        return 1;
    double sum = 0;
    for (int i = 0; i < a->part_count; i++) {
        double apart = fabs(a->parts[i].index - b->parts[i].index);
        apart = a->parts[i].ordered ? 1.5 * apart / (a->parts[i].count - 1) : apart;
        sum += apart < 1 ? apart : 1;
    }
    return sum > 0 ? (1 - KIND_LIKENESS) * sum / a->part_count : 0;
}

/* Leaves the terms in `differences`, and returns their weighted sum. */
static double distance(Surrogate *surrogate, const Point *a, const Point *b) {
    double *differences = surrogate->differences, sum = 0;
    for (size_t i = 0; i < surrogate->dimensions; i++)
        differences[i] = gene_difference(&a->genes[i], &b->genes[i]);
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        double apart = a->inspection.traits[i] - b->inspection.traits[i];
        differences[surrogate->dimensions + i] = apart * apart;
    }
    for (size_t term = 0; term < surrogate->terms; term++)
        sum += surrogate->weights[term] * differences[term];
    return sum;
}

/* Costs may have any scale and sign. A log keeps the bad ones from drowning the differences among the good, and what
 * was not measured counts as the worst that was. */
static bool set_targets(Surrogate *surrogate, const Score *scores) {
    double costs[MOST_OBSERVED], *targets = surrogate->targets, mean = 0, variance = 0;
    size_t measured = 0, count = surrogate->observed;
    for (size_t i = 0; i < count; i++)
        if (scores[i].measured)
            costs[measured++] = scores[i].cost;
    if (measured < 2)
        return false;
    numbers_sort(costs, measured);
    double least = costs[0], most = costs[measured - 1], median = costs[measured / 2];
    double spread = (median > least ? median : most) - least;
    for (size_t i = 0; i < count; i++) {
        targets[i] = log(2 + ((scores[i].measured ? scores[i].cost : most) - least) / spread);
        mean += targets[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        variance += (targets[i] - mean) * (targets[i] - mean) / (double)count;
    for (size_t i = 0; i < count; i++)
        targets[i] = (targets[i] - mean) / sqrt(variance);
    return variance > 0 && isfinite(variance);
}

/* Factors the kernel of the first `count` points, and whitens the targets. */
static bool factorize(Surrogate *surrogate, size_t count) {
    for (size_t j = 0; j < count; j++)
        for (size_t i = j; i < count; i++)
            surrogate->factor[j * MOST_POINTS + i] = surrogate->kernel[j * MOST_POINTS + i] =
                i == j ? 1 + surrogate->weights[surrogate->terms]
                       : exp(-distance(surrogate, surrogate->points[i], surrogate->points[j]));
    memcpy(surrogate->whitened, surrogate->targets, sizeof surrogate->whitened);
    return !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)count, surrogate->factor, MOST_POINTS) &&
           !LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'L', 'N', 'N', (int)surrogate->observed, 1, surrogate->factor,
                                MOST_POINTS, surrogate->whitened, MOST_OBSERVED);
}

/* The most likely variance of the process. */
static double signal_variance(const Surrogate *surrogate) {
    double sum = 0;
    for (size_t i = 0; i < surrogate->observed; i++)
        sum += surrogate->whitened[i] * surrogate->whitened[i];
    return sum / (double)surrogate->observed;
}

/* The log likelihood's slope is half the sum of (a a' / variance - inverse) * the kernel's slope, with a = inverse * y.
 */
static void find_slopes(Surrogate *surrogate) {
    size_t count = surrogate->observed, terms = surrogate->terms;
    double variance = signal_variance(surrogate), *a = surrogate->whitened, *inverse = surrogate->factor;
    LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'L', 'T', 'N', (int)count, 1, inverse, MOST_POINTS, a, MOST_OBSERVED);
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', (int)count, inverse, MOST_POINTS);
    memset(surrogate->slopes, 0, (terms + 1) * sizeof(double));
    for (size_t j = 0; j < count; j++) {
        surrogate->slopes[terms] += (a[j] * a[j] / variance - inverse[j * MOST_POINTS + j]) / 2;
        for (size_t i = j + 1; i < count; i++) {
            double pull =
                (a[i] * a[j] / variance - inverse[j * MOST_POINTS + i]) * surrogate->kernel[j * MOST_POINTS + i];
            distance(surrogate, surrogate->points[i], surrogate->points[j]);
            for (size_t term = 0; term < terms; term++)
                surrogate->slopes[term] -= pull * surrogate->differences[term];
        }
    }
}

static void learn(Surrogate *surrogate) {
    if (!factorize(surrogate, surrogate->observed))
        return;
    find_slopes(surrogate);
    for (size_t term = 0; term <= surrogate->terms; term++) {
        double *weight = &surrogate->weights[term], *square = &surrogate->slope_squares[term];
        double slope = *weight * surrogate->slopes[term] -
                       log(*weight / prior_weight(surrogate, term)) / (PRIOR_DEVIATION * PRIOR_DEVIATION);
        *square = fmax(0.9 * *square, slope * slope);
        *weight = fmin(fmax(*weight * exp(LEARNING_RATE * slope / sqrt(*square + 0.1)), 1e-4), 10);
    }
}

bool surrogate_fit(Surrogate *surrogate, const Point *const *points, const Score *scores, size_t observed,
                   size_t pending, int learning_steps) {
    surrogate->points = points;
    surrogate->observed = observed;
    surrogate->count = observed + pending;
    if (!set_targets(surrogate, scores))
        return false;
    for (int step = 0; step < learning_steps; step++)
        learn(surrogate);
    return factorize(surrogate, surrogate->count);
}

void surrogate_rate(Surrogate *surrogate, const Point *points, size_t count, double *ratings) {
    for (size_t j = 0; j < count; j++)
        for (size_t i = 0; i < surrogate->count; i++)
            surrogate->crossed[j * MOST_POINTS + i] = exp(-distance(surrogate, &points[j], surrogate->points[i]));
    LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'L', 'N', 'N', (int)surrogate->count, (int)count, surrogate->factor,
                        MOST_POINTS, surrogate->crossed, MOST_POINTS);
    double variance = signal_variance(surrogate);
    for (size_t j = 0; j < count; j++) {
        const double *column = surrogate->crossed + j * MOST_POINTS;
        double mean = 0, unexplained = 1;
        for (size_t i = 0; i < surrogate->observed; i++)
            mean += column[i] * surrogate->whitened[i];
        for (size_t i = 0; i < surrogate->count; i++)
            unexplained -= column[i] * column[i];
        ratings[j] = mean - sqrt(variance * fmax(unexplained, 0));
    }
}
