/* The networks that a search starts from. */
#pragma once

#include "encoding/space.h"
#include "run/settings.h"

/* Each of a run's smaller models has at most one part in this many of the MACs of the next. */
enum { MODEL_SIZE_STEP = 4 };

enum { SAFE_TRIAL = 1 };

typedef struct {
    double *genes;
    size_t count;
    double largest_size; /* as the ranking counts it; 0 without seeds */
} Seeds;

/* Those of `space.seeds` that are feasible, if need be shrunk as `space.shrink_seeds` allows, and then narrower ones
 * for the smaller of `final.models`. The others are left out with a notice. On success the caller frees the genes. */
bool seeds_make(const Settings *settings, const Space *space, const Notifier *notifier, Seeds *seeds, Error *error);
/* The most that seeds_make gives. */
int64_t seeds_most(const Settings *settings);
/* Whether the first trial is a design that the search may only give up for one that is shown to be better. */
bool seeds_have_safe_design(const Settings *settings);
