/* Sets up the optimizer that the settings ask for. */
#pragma once

#include "encoding/sampler.h"
#include "run/settings.h"
#include "tlbo/optimizer.h"

/* The optimizer borrows the sampler. Seeds that are infeasible for this input and these limits are shrunk, if
 * `space.shrink_seeds` says so, or left out with a notice; `*seed_count` gets how many remain. */
Optimizer *start_optimizer(const Settings *settings, Sampler *sampler, const Notifier *notifier, size_t *seed_count,
                           Error *error);
