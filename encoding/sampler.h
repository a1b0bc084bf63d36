/* Draws feasible networks, in bounded time however rare they are. */
#pragma once

#include "base/random.h"
#include "encoding/space.h"

typedef struct {
    const Space *space;           /* borrowed */
    bool rare;                    /* too few random vectors are feasible to wait for one */
    double position[MOST_LAYERS]; /* the latest feasible vector */
} Sampler;

/* Looks for a first feasible network. If it finds none, the error names the limit and the least that it reached. */
bool sampler_start(Sampler *sampler, const Space *space, Error *error);
/* Uniform over the feasible vectors where they are common; else the end of a random walk among them. */
void sampler_draw(Sampler *sampler, Random *random, double *genes);
