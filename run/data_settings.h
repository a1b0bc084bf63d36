/* The settings under `data`. data/options.h has what they mean to a reader. */
#pragma once

#include "base/view.h"
#include "heads/task.h"
#include "run/rule.h"

typedef struct {
    double validation;
    int64_t limit, validation_limit, folds, seed, channels, rate, bands, copies, bins;
    bool centre, spectrum;
    double sound[SOUND_CHANGES]; /* the strengths of its changes */
    HeadKind task;
    const char *group, *layout, *split;
    json_t *label, *test, *window, *hop, *step, *size, *ignore, *categorical, *normal;
} DataSettings;

extern const Rule data_rules[];

/* Checks a value that `space.choices` lists for one of `view_keys`. */
bool data_check_choice(const char *key, json_t *value, Error *error);
