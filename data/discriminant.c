#include "data/discriminant.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Added to each variance, as a share of it. */
#define SHRINKAGE 0.02

typedef struct {
    double *means;  /* [class][feature] */
    double *factor; /* [feature][feature]: the covariance within the classes, and then L of L * L' */
    double *counts; /* [class] */
    double *row;
} Discriminant;

static void measure(const LabelledFeatures *set, bool half, Discriminant model) {
    size_t width = set->width;
    double count = 0;
    for (size_t i = 0; i < set->count; i++) {
        double *mean = model.means + (size_t)set->labels[i] * width,
               seen = model.counts[set->labels[i]] += set->halves[i] == half;
        for (size_t a = 0; set->halves[i] == half && a < width; a++)
            mean[a] += (set->features[i * width + a] - mean[a]) / seen;
        count += set->halves[i] == half;
    }
    for (size_t i = 0; i < set->count; i++)
        for (size_t a = 0; set->halves[i] == half && a < width; a++) {
            model.row[a] = set->features[i * width + a] - model.means[(size_t)set->labels[i] * width + a];
            for (size_t b = 0; b <= a; b++)
                model.factor[a * width + b] += model.row[a] / count * model.row[b];
        }
}

/* Cholesky's. */
static void factorize(double *matrix, size_t width) {
    for (size_t a = 0; a < width; a++) {
        matrix[a * width + a] = matrix[a * width + a] * (1 + SHRINKAGE) + 1;
        for (size_t b = 0; b <= a; b++) {
            double rest = matrix[a * width + b];
            for (size_t k = 0; k < b; k++)
                rest -= matrix[a * width + k] * matrix[b * width + k];
            matrix[a * width + b] = a == b ? sqrt(rest) : rest / matrix[b * width + b];
        }
    }
}

/* Solves L * y = x in place. Distances between such vectors are Mahalanobis's. */
static void whiten(const double *factor, size_t width, double *vector) {
    for (size_t a = 0; a < width; a++) {
        for (size_t b = 0; b < a; b++)
            vector[a] -= factor[a * width + b] * vector[b];
        vector[a] /= factor[a * width + a];
    }
}

static int nearest_class(const LabelledFeatures *set, Discriminant model, size_t example) {
    size_t width = set->width;
    for (size_t a = 0; a < width; a++)
        model.row[a] = set->features[example * width + a];
    whiten(model.factor, width, model.row);
    int best = -1;
    double least = INFINITY;
    for (int label = 0; label < set->classes; label++) {
        double distance = model.counts[label] ? 0 : INFINITY;
        for (size_t a = 0; a < width && distance < least; a++)
            distance += pow(model.row[a] - model.means[(size_t)label * width + a], 2);
        best = distance < least ? label : best;
        least = fmin(least, distance);
    }
    return best;
}

bool discriminant_count_wrong(const LabelledFeatures *set, double *wrong) {
    size_t width = set->width, classes = (size_t)set->classes, size = (classes + width + 1) * width + classes;
    double *room = malloc(size * sizeof *room);
    if (!room)
        return false;
    Discriminant model = {.means = room,
                          .factor = room + classes * width,
                          .row = room + (classes + width) * width,
                          .counts = room + size - classes};
    for (int half = 0; half < 2; half++) {
        memset(room, 0, size * sizeof *room);
        measure(set, half, model);
        factorize(model.factor, width);
        for (size_t label = 0; label < classes; label++)
            whiten(model.factor, width, model.means + label * width);
        for (size_t i = 0; i < set->count; i++)
            wrong[set->labels[i]] += set->halves[i] != half && nearest_class(set, model, i) != set->labels[i];
    }
    free(room);
    return true;
}
