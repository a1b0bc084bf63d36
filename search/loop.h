/* The search proper: proposes, promotes, and tells the results, until a limit is reached. */
#pragma once

#include "search/scheduler.h"
#include "search/search.h"

bool loop_run(const Search *search, Sampler *sampler, Ending *ending, Error *error);
