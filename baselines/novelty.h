/* The classic models of anomalies: a Gaussian mixture, and the distance to the nearest normal examples. */
#pragma once

#include "data/dataset.h"
#include "run/baseline.h"

/* The fields of a "baseline" event, for BASELINE_MIXTURE or BASELINE_KNN. */
json_t *novelty_baseline(BaselineKind kind, const Dataset *data, uint64_t seed, double deadline, Error *error);
