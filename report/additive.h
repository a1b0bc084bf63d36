/* A Bayesian model of values as a sum of terms, of which most may be nothing: value = mean + terms + noise. The values
 * are logs, so that the priors can know what is small. The noise has heavy tails, so one odd value proves little. */
#pragma once

#include "base/random.h"

#include <stdbool.h>

enum { MOST_CASES = 400 };

/* For case i it adds coefficients[levels[i]] * x[i]. A factor has an x of 1, and a slope has one level. */
typedef struct {
    double chance; /* that it is there at all, before any evidence */
    size_t level_count;
    uint16_t levels[MOST_CASES];
    double x[MOST_CASES];
    double coefficients[MOST_CASES + 1]; /* of the latest draw */
} Term;

typedef struct {
    size_t count;
    double values[MOST_CASES];
    double doubts[MOST_CASES]; /* the variance of a value that is itself a guess; else 0 */
    Term *terms;
    size_t term_count;
} Additive;

/* Calls `visit` for each of many draws of the coefficients from their posterior. The same model gives the same draws.
 * It needs a case or more. */
void additive_sample(Additive *model, void (*visit)(void *context), void *context);
