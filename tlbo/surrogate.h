/* A Gaussian process over points, which predicts their costs.
 *
 * The kernel is exp(-sum of weight * difference), with a term for each gene and each trait. The weights and the noise
 * climb the likelihood a little with every fit. */
#pragma once

#include "tlbo/optimizer.h"

enum { MOST_OBSERVED = 128, MOST_PENDING = 64, MOST_RATED = 256 };

typedef struct Surrogate Surrogate;

Surrogate *surrogate_create(size_t dimensions, Error *error);
void surrogate_free(Surrogate *surrogate);

/* `points` holds the `observed` ones, which have `scores`, and then the `pending` ones, which are taken to turn out
 * as predicted. They are borrowed until the next fit. False if the results tell nothing yet. */
bool surrogate_fit(Surrogate *surrogate, const Point *const *points, const Score *scores, size_t observed,
                   size_t pending, int learning_steps);
/* The predicted mean less one deviation, on a scale of its own: lower is more promising. */
void surrogate_rate(Surrogate *surrogate, const Point *points, size_t count, double *ratings);
