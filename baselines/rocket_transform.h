/* The features of MiniRocket (Dempster, Schmidt and Webb, 2021). A kernel has nine taps, three of weight 2 and six of
 * weight -1. Each of the 84 such kernels runs over a series at several dilations, and a feature is the share of its
 * outputs that lie above a bias. */
#pragma once

#include "data/front_end.h"

enum { ROCKET_KERNELS = 84, ROCKET_TAPS = 9, ROCKET_MOST_DILATIONS = 32 };

/* One kernel at one dilation. Its output is the sum over a few channels. */
typedef struct {
    int taps[3]; /* those of weight 2, from -4 to 4 */
    int channel_count, channels[ROCKET_TAPS];
    size_t dilation;
    size_t margin; /* the outputs at either end that do not count: none, or those that reach past the series */
    size_t first_feature, feature_count;
} Filter;

typedef struct {
    const Dataset *data;
    FrontEnd front_end;
    size_t width;    /* the number of features */
    Filter *filters; /* by dilation, and then by kernel */
    size_t filter_count;
    float *biases; /* for each feature */
    /* Room for one example: for each channel a row amid zeros and a row of sums; and one filter's outputs. */
    size_t stride;
    float *rows, *sums, *outputs;
} Rocket;

/* With biases of 0. Free it whatever this returns. */
bool rocket_create(Rocket *rocket, const Dataset *data, size_t features_per_kernel, uint64_t seed, Error *error);
void rocket_free(Rocket *rocket);
/* A filter's biases are quantiles of its outputs on one of these examples. It takes about as long as transforming
 * ROCKET_FIT_EXAMPLES. */
void rocket_fit(Rocket *rocket, Split examples, uint64_t seed);
enum { ROCKET_FIT_EXAMPLES = 40 };
/* Writes `width` features of a row of the data set. */
void rocket_transform(Rocket *rocket, uint32_t row, float *features);
