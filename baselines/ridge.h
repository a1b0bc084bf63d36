/* Ridge regression with an intercept, whose penalty is the one with the least leave-one-out error. */
#pragma once

#include "base/error.h"

#include <stddef.h>

typedef struct {
    size_t width, outputs;
    float *weights; /* the caller's: a row of `outputs` for each feature, and then one for the intercept */
    double penalty;
} Ridge;

/* The features have to be about standardized. `targets` has a row of `outputs` for each example. */
bool ridge_fit(Ridge *ridge, const float *features, const float *targets, size_t count, Error *error);
/* Writes a row of `outputs` for each example. */
void ridge_apply(const Ridge *ridge, const float *features, size_t count, float *scores);

/* Times a small product of matrices, for the seconds that a multiplication and an addition take. */
double ridge_time_product(void);
/* About as many of those as a fit takes. */
double ridge_work(double count, double width, double outputs);
