/* With centred features X and targets Y, the weights are X' (X X' + p)^-1 Y, or equally (X' X + p)^-1 X' Y. The first
 * form, the dual, suits few examples. One eigendecomposition E L E' of the smaller square matrix serves every penalty
 * p. Left out, an example's error is its residual over 1 - its leverage. */
#include "baselines/ridge.h"

#include "base/clock.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

/* From 0.1 to a million. Below that, the rounding of the floats decides. */
enum { PENALTIES = 15, LEAST_JUDGED = 2000 };
#define LEAST_PENALTY 0.1
/* The worth of a constant feature, against all others together, that is as good as an intercept with no penalty. */
#define INTERCEPT_WORTH 100.0

/* Matrices are row-major. */
typedef struct {
    const float *features;
    int count, width, outputs;
    bool dual;
    int rank;                                /* the size of the square matrix */
    int judged;                              /* the first examples, whose errors choose the penalty: in the dual, all */
    float *targets;                          /* centred */
    float *means;                            /* of the features, and then of the targets */
    float *floats;                           /* room for what goes to and from the products in floats */
    double *vectors;                         /* E': rank x rank */
    double *values;                          /* L */
    double *projected;                       /* E' Y, or E' X' Y: rank x outputs */
    double *components;                      /* rank x judged: E' again, or E' X' */
    double *shrunk, *residuals, *remainders; /* room for rank x outputs, judged x outputs, and judged */
} Problem;

static void find_means(const float *rows, int count, int width, float *means) {
    for (int i = 0; i < count; i++)
        cblas_saxpy(width, 1 / (float)count, rows + (size_t)i * (size_t)width, 1, means, 1);
}

/* Centres the products afterwards, so that the features stay as they are. */
static void fill_square(Problem *p) {
    size_t rank = (size_t)p->rank;
    double *square = p->vectors, *row_means = p->values, mean = 0, trace = 0;
    cblas_ssyrk(CblasRowMajor, CblasUpper, p->dual ? CblasNoTrans : CblasTrans, p->rank, p->dual ? p->width : p->count,
                1, p->features, p->width, 0, p->floats, p->rank);
    for (size_t i = 0; i < rank; i++)
        for (size_t j = i; j < rank; j++)
            square[i * rank + j] = square[j * rank + i] = p->floats[i * rank + j];
    for (size_t i = 0; p->dual && i < rank; i++) {
        for (size_t j = 0; j < rank; j++)
            row_means[i] += square[i * rank + j] / (double)rank;
        mean += row_means[i] / (double)rank;
        trace += square[i * rank + i];
    }
    double constant = mean + INTERCEPT_WORTH * (trace / (double)rank + 1);
    for (size_t i = 0; i < rank; i++)
        for (size_t j = 0; j < rank; j++)
            square[i * rank + j] +=
                p->dual ? constant - row_means[i] - row_means[j] : -(double)p->count * p->means[i] * p->means[j];
}

static void project_targets(Problem *p) {
    if (!p->dual)
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, p->width, p->outputs, p->count, 1, p->features, p->width,
                    p->targets, p->outputs, 0, p->floats, p->outputs);
    for (size_t i = 0; i < (size_t)p->rank * (size_t)p->outputs; i++)
        p->shrunk[i] = (p->dual ? p->targets : p->floats)[i];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, p->rank, p->outputs, p->rank, 1, p->vectors, p->rank,
                p->shrunk, p->outputs, 0, p->projected, p->outputs);
}

static bool project_examples(Problem *p) {
    size_t width = (size_t)p->width, size = (size_t)p->judged * width;
    double *centred = calloc(size + 1, sizeof *centred);
    if (!centred)
        return false;
    for (size_t i = 0; i < size; i++)
        centred[i] = p->features[i] - p->means[i % width];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, p->rank, p->judged, p->width, 1, p->vectors, p->rank, centred,
                p->width, 0, p->components, p->judged);
    free(centred);
    return true;
}

/* (L + p)^-1 times the projected targets. */
static void shrink(Problem *p, double penalty) {
    for (size_t k = 0, at = 0; k < (size_t)p->rank; k++)
        for (int output = 0; output < p->outputs; output++, at++)
            p->shrunk[at] = p->projected[at] / (fmax(p->values[k], 0) + penalty);
}

/* In the dual, both the residuals and what remains of the leverages come divided by the penalty. */
static double left_out_error(Problem *p, double penalty) {
    size_t judged = (size_t)p->judged, outputs = (size_t)p->outputs;
    double sign = p->dual ? 1 : -1, sum = 0;
    shrink(p, penalty);
    for (size_t i = 0; i < judged * outputs; i++)
        p->residuals[i] = p->dual ? 0 : p->targets[i];
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, p->judged, p->outputs, p->rank, sign, p->components, p->judged,
                p->shrunk, p->outputs, 1, p->residuals, p->outputs);
    for (size_t i = 0; i < judged; i++)
        p->remainders[i] = p->dual ? 0 : 1 - 1.0 / p->count;
    for (size_t k = 0; k < (size_t)p->rank; k++) {
        const double *component = p->components + k * judged, factor = sign / (fmax(p->values[k], 0) + penalty);
        for (size_t i = 0; i < judged; i++)
            p->remainders[i] += factor * component[i] * component[i];
    }
    for (size_t i = 0; i < judged; i++)
        sum += pow(cblas_dnrm2(p->outputs, p->residuals + i * outputs, 1) / p->remainders[i], 2);
    return sum;
}

static double best_penalty(Problem *p) {
    double best = LEAST_PENALTY, least = INFINITY;
    for (int step = 0; step < PENALTIES; step++) {
        double penalty = LEAST_PENALTY * pow(10, step / 2.0), error = left_out_error(p, penalty);
        best = error < least ? penalty : best;
        least = fmin(error, least);
    }
    return best;
}

static void find_weights(Problem *p, Ridge *ridge) {
    float *intercept = ridge->weights + ridge->width * ridge->outputs;
    shrink(p, ridge->penalty);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, p->rank, p->outputs, p->rank, 1, p->vectors, p->rank,
                p->shrunk, p->outputs, 0, p->residuals, p->outputs);
    for (size_t i = 0; i < (size_t)p->rank * ridge->outputs; i++)
        (p->dual ? p->floats : ridge->weights)[i] = (float)p->residuals[i];
    if (p->dual)
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, p->width, p->outputs, p->count, 1, p->features, p->width,
                    p->floats, p->outputs, 0, ridge->weights, p->outputs);
    cblas_scopy(p->outputs, p->means + p->width, 1, intercept, 1);
    cblas_sgemv(CblasRowMajor, CblasTrans, p->width, p->outputs, -1, ridge->weights, p->outputs, p->means, 1, 1,
                intercept, 1);
}

static bool solve(Problem *p, const float *targets, Ridge *ridge, Error *error) {
    find_means(p->features, p->count, p->width, p->means);
    find_means(targets, p->count, p->outputs, p->means + p->width);
    for (size_t i = 0; i < (size_t)p->count * ridge->outputs; i++)
        p->targets[i] = targets[i] - p->means[ridge->width + i % ridge->outputs];
    fill_square(p);
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', p->rank, p->vectors, p->rank, p->values) != 0)
        return fail(error, ERROR_FAILED, "the ridge regression could not be solved");
    project_targets(p);
    if (!p->dual && !project_examples(p))
        return fail_memory(error);
    ridge->penalty = best_penalty(p);
    find_weights(p, ridge);
    return true;
}

static double judged_count(double count, double width) {
    return fmin(count, fmax(width, LEAST_JUDGED));
}

bool ridge_fit(Ridge *ridge, const float *features, const float *targets, size_t count, Error *error) {
    bool dual = count <= ridge->width;
    size_t outputs = ridge->outputs, rank = dual ? count : ridge->width,
           judged = (size_t)judged_count((double)count, (double)ridge->width);
    float *floats = calloc((count + 1) * outputs + ridge->width + rank * (rank + outputs), sizeof *floats);
    double *doubles =
        calloc(rank * (rank + 1 + 2 * outputs + (dual ? 0 : judged)) + judged * (outputs + 1), sizeof *doubles);
    bool ok = (floats && doubles) || fail_memory(error);
    if (ok) {
        Problem p = {.features = features,
                     .count = (int)count,
                     .width = (int)ridge->width,
                     .outputs = (int)outputs,
                     .dual = dual,
                     .rank = (int)rank,
                     .judged = (int)judged,
                     .targets = floats,
                     .vectors = doubles};
        p.means = p.targets + count * outputs;
        p.floats = p.means + ridge->width + outputs;
        p.values = p.vectors + rank * rank;
        p.projected = p.values + rank;
        p.shrunk = p.projected + rank * outputs;
        p.residuals = p.shrunk + rank * outputs;
        p.remainders = p.residuals + judged * outputs;
        p.components = dual ? p.vectors : p.remainders + judged;
        ok = solve(&p, targets, ridge, error);
    }
    free(floats);
    free(doubles);
    return ok;
}

void ridge_apply(const Ridge *ridge, const float *features, size_t count, float *scores) {
    int width = (int)ridge->width, outputs = (int)ridge->outputs;
    for (size_t i = 0; i < count; i++)
        cblas_scopy(outputs, ridge->weights + ridge->width * ridge->outputs, 1, scores + i * ridge->outputs, 1);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, outputs, width, 1, features, width,
                ridge->weights, outputs, 1, scores, outputs);
}

/* The best of a few tries, since the first wakes the library and any may be interrupted. */
double ridge_time_product(void) {
    enum { SIDE = 192, TRIES = 3 };
    size_t size = (size_t)SIDE * SIDE;
    float *room = calloc(2 * size, sizeof *room);
    double least = INFINITY;
    for (int i = 0; room && i < TRIES; i++) {
        double began = clock_seconds();
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, 1, room, SIDE, room, SIDE, 0,
                    room + size, SIDE);
        least = fmin(least, clock_seconds() - began);
    }
    free(room);
    return least / (double)(size * SIDE);
}

/* Doubles count twice. The eigenvectors' factor is measured; half of their work waits for memory. */
double ridge_work(double count, double width, double outputs) {
    double rank = fmin(count, width), judged = judged_count(count, width);
    return count * width * (0.6 * rank + outputs + 50) + 10 * pow(rank, 3) +
           2 * judged * rank * (PENALTIES * (outputs + 10) + (count > width ? rank : 0));
}
