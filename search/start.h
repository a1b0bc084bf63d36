/* Sets up the optimizer that the settings ask for. */
#pragma once

#include "encoding/sampler.h"
#include "search/seeds.h"
#include "tlbo/optimizer.h"

/* The optimizer borrows the sampler, and copies the seeds. */
Optimizer *start_optimizer(const Settings *settings, Sampler *sampler, const Seeds *seeds, Error *error);
