/* A few numbers for each example, by which to tell whether two are alike: some of its features, or the means of the
 * cells of a grid. */
#pragma once

#include "data/dataset.h"

enum { MOST_SKETCHED = 32 };

typedef struct {
    const Dataset *examples;
    size_t size;
    size_t features[MOST_SKETCHED]; /* of flat examples */
    double origins[MOST_SKETCHED], units[MOST_SKETCHED];
    size_t continuous; /* how many of the numbers hardly repeat */
} Sketcher;

void sketcher_start(Sketcher *sketcher, const Dataset *examples);
/* Fills MOST_SKETCHED numbers, each with a spread of about 1, and zeros past `size`. */
void sketch_of(const Sketcher *sketcher, size_t row, float *sketch);

static inline float sketch_squared_distance(const float *a, const float *b) {
    enum { LANES = 8 };
    float sums[LANES] = {0}, sum = 0;
    for (int i = 0; i < MOST_SKETCHED; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += (a[i + lane] - b[i + lane]) * (a[i + lane] - b[i + lane]);
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

float sketcher_squared_distance(const Sketcher *sketcher, size_t a, size_t b);
