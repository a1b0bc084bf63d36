/* A Gaussian mixture, fitted as one dense layer whose outputs heads/distances.h turns into a score: twice the negative
 * logarithm of the likeliest component's density, up to a constant. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* More examples or features gain little for their time. */
enum { MOST_MIXTURE_EXAMPLES = 4000, MOST_MIXTURE_FEATURES = 256, MOST_COMPONENTS = 32 };

typedef struct {
    const float *features; /* [example][width], in a random order */
    size_t count, width;
    bool are_means; /* of many readings each, so that small differences count */
    uint64_t seed;
} MixtureData;

/* A component has an output for each feature, and one more. */
typedef struct {
    int components;
    float *weights, *bias; /* [component][width + 1][width], and [component][width + 1] */
} Mixture;

/* Of up to `most` components, on at least one example with finite features. Free it whatever this returns. */
bool mixture_fit(MixtureData data, int most, Mixture *mixture, Error *error);
void mixture_free(Mixture *mixture);
float mixture_score(const Mixture *mixture, size_t width, const float *features);
