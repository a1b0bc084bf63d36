/* Decodes and checks a batch of candidates, on all cores. */
#pragma once

#include "encoding/space.h"

typedef struct {
    Verdict verdict;
    uint64_t hash; /* of a feasible one; see candidate_hash */
} Screened;

Screened screen_candidate(const Architecture *architecture, const json_t *choices, Limits limits);
/* `genes` holds `count` vectors of finite numbers. */
void screen(const Space *space, const double *genes, size_t count, Screened *results);
