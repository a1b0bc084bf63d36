/* Shows an optimizer the fields inside a space's genes. Each takes a Sampler as its context. */
#pragma once

#include "tlbo/point.h"

#include <stddef.h>

void fields_split(void *sampler, size_t at, double gene, Gene *fields);
double fields_join(void *sampler, size_t at, const Gene *fields);
Inspection fields_inspect(void *sampler, const double *genes);
