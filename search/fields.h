/* Shows an optimizer the fields inside a space's genes. Each takes a Sampler as its context. */
#pragma once

#include "tlbo/point.h"

void fields_split(void *sampler, double gene, Gene *fields);
double fields_join(void *sampler, const Gene *fields);
Inspection fields_inspect(void *sampler, const double *genes);
