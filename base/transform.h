/* The front end's third stage, which a search may choose. data/views/transforming.h carries it out. */
#pragma once

#include "base/shape.h"

enum { MOST_SPECTRUM_ROWS = 16384, MOST_BINS = 64 };

/* Zeroed, it does nothing. */
typedef struct {
    bool centre;   /* each channel of a sequence loses its own mean */
    bool spectrum; /* and becomes its log magnitude spectrum, after the mean unless that is lost */
    int bins;      /* 0, or the ramps that each number among flat features becomes: at least 2 */
} Transform;

static inline bool transform_changes(Transform transform) {
    return transform.centre || transform.spectrum || transform.bins;
}

/* Zeros fill a channel up to a power of two. */
static inline int spectrum_length(int rows) {
    int length = 4;
    while (length < rows && length < MOST_SPECTRUM_ROWS)
        length *= 2;
    return length;
}

/* `numbers` counts the features that are not just flags. */
static inline Shape transform_shape(Transform transform, Shape features, int numbers) {
    if (transform.spectrum)
        features.width = spectrum_length(features.width) / 2 + !transform.centre;
    if (transform.bins) {
        int64_t channels = features.channels + (int64_t)numbers * (transform.bins - 1);
        features.channels = channels < INT32_MAX ? (int)channels : INT32_MAX;
    }
    return features;
}

/* The inverse of that, for a transform with bins. */
static inline int transform_numbers(Transform transform, Shape features, Shape input) {
    return transform.bins ? (input.channels - features.channels) / (transform.bins - 1) : 0;
}
