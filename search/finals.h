/* Trains the finalists, picks the winner by validation, tests it once, and writes its files. */
#pragma once

#include "search/search.h"

/* Needs a trained trial. Returns what it wrote to result.json. */
json_t *finals_run(const Search *search, Error *error);
