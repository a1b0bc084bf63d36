#pragma once

#include "encoding/sampler.h"
#include "oracle/oracle.h"

/* Prints the settings, the most trainings, and estimates of memory and time from a few networks timed here. */
bool dry_run(const Oracle *oracle, Sampler *sampler, Error *error);
