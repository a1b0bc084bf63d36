/* result.json, as nas-run and nas-train write it. */
#pragma once

#include "encoding/feasibility.h"

typedef struct {
    double cost, validation_accuracy; /* the accuracy is NaN if unknown */
    const json_t *test;               /* with "test_accuracy", "balanced_accuracy" and "confusion"; or NULL */
    const Architecture *architecture;
    Limits limits;
    const char *class_names; /* each ending with NUL; or NULL */
    int64_t epochs, trials;
    double seconds, utilization;
} Result;

json_t *result_to_json(const Result *result);
