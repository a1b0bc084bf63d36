/* Brings a channel's numbers, of any size and with any outliers, to floats that fp32 and int8 can both work with. */
#pragma once

#include "base/json.h"
#include "data/dataset.h"

#include <math.h>

/* In double precision: z = (clamp(x, least, most) - origin) / unit, and then z / (1 + |z|) if it is compressed.
 * Ordinary numbers have origin 0 and unit 1. */
typedef struct {
    double least, most, origin, unit;
    bool compressed; /* far values would leave the others too few steps of int8 */
} Scaling;

#define NO_SCALING ((Scaling){.least = -INFINITY, .most = INFINITY, .unit = 1})

static inline float scaling_apply(const Scaling *scaling, double x) {
    double z = ((x < scaling->least  ? scaling->least
                 : x > scaling->most ? scaling->most
                                     : x) -
                scaling->origin) /
               scaling->unit;
    return (float)(scaling->compressed ? z / (1 + fabs(z)) : z);
}

/* A number in the user's units that gives `value`. */
double scaling_restore(const Scaling *scaling, float value);
/* Whether the user's numbers would lose their differences as floats. */
bool scaling_needs_double(const Scaling *scaling);

/* One for each channel of float or double examples, from the training rows. A regression's flat features also go by
 * their `targets`. NULL if memory runs out. */
Scaling *scalings_fit(const Dataset *examples, Split train);
/* Replaces the examples' `values` by floats, in place. */
void scalings_apply(const Scaling *scalings, const Dataset *examples, void *values);

json_t *scaling_to_json(const Scaling *scaling);
/* Null is NO_SCALING. */
bool scaling_from_json(const json_t *value, Scaling *scaling);
