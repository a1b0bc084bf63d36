/* Holds the centres that a map gives against a picture's boxes. */
#pragma once

#include "heads/head.h"

#include <math.h>

/* It needs the integer types. */
#include "heads/centres.h"

/* As a logit. */
static inline float map_threshold(const Task *task) {
    return (float)log(task->alarm.threshold / (1 - (double)task->alarm.threshold));
}

void map_find_centres(const Task *task, const float *outputs, float threshold, void (*take)(void *, const Centre *),
                      void *context);

typedef struct {
    Centre centre;
    int box; /* that it has claimed, or -1 */
} Match;

/* The surest come first, so those past any threshold are a prefix, with the boxes that they would claim alone. */
typedef struct {
    size_t count;
    Match items[];
} Matches;

/* The centres past a threshold. Each claims the nearest free box of its class in which it lies. `boxes` may be NULL.
 * The caller frees the result, which is NULL without memory. */
Matches *matches_find(const Task *task, const float *outputs, float threshold, const BoxList *boxes);
/* How many of them pass this one. */
size_t matches_past(const Matches *matches, float threshold);

/* Thresholds are chosen within this distance of 0. */
enum { FURTHEST_THRESHOLD = 4 };

typedef struct {
    float logit;
    double f1, steady_f1; /* there, and around there; NaN for a class without objects */
} ClassThreshold;

/* One for each class, from predictions whose details are matches. The caller frees them; NULL without memory. */
ClassThreshold *thresholds_choose(Cases cases);
