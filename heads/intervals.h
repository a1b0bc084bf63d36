/* Where a score would lie 19 times in 20, if its examples are independent. Each is a list of two numbers, or null
 * without examples. */
#pragma once

#include "base/json.h"

/* Wilson's, for `part` of `whole`. */
json_t *interval_of_share(double part, double whole);
/* Poisson's, for so many occurrences in a time, as a rate. */
json_t *interval_of_rate(double count, double time);
/* Of a score with a normal error, which cannot pass `least` and `most`. */
json_t *interval_around(double score, double deviation, double least, double most);
