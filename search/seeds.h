/* The networks that a search starts from. */
#pragma once

#include "encoding/space.h"
#include "run/settings.h"

/* Each of a run's smaller models has at most one part in this many of the MACs of the next. */
enum { MODEL_SIZE_STEP = 4 };

typedef struct {
    double *genes;
    size_t count;
    double largest_size; /* as the ranking counts it; 0 without seeds */
} Seeds;

/* Those of `space.seeds` that are feasible, if need be narrowed, and then narrower ones for the smaller of
 * `final.models`. The others are left out with a warning. On success the caller frees the genes. */
bool seeds_make(const Settings *settings, const Space *space, const Notifier *notifier, Seeds *seeds, Error *error);
/* The most that seeds_make gives. */
int64_t seeds_most(const Settings *settings);
