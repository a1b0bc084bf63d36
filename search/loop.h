/* The search proper: proposes, promotes, and tells the results, until a limit is reached. */
#pragma once

#include "search/search.h"

typedef enum { END_NOT_YET, END_TRIALS, END_CYCLES, END_TIME, END_NOTHING_NEW } Ending;

bool loop_run(const Search *search, Sampler *sampler, Ending *ending, Error *error);
