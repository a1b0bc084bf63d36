/* The settings under `data`. data/options.h has what they mean to a reader. */
#pragma once

#include "heads/task.h"
#include "run/rule.h"

typedef struct {
    double validation;
    int64_t limit, validation_limit, folds, seed, channels, rate, bands, copies;
    HeadKind task;
    const char *group, *layout, *split;
    json_t *label, *test, *window, *hop, *step, *size, *ignore, *categorical;
} DataSettings;

extern const Rule data_rules[];
