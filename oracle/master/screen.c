#include "oracle/master/screen.h"

/* Below this, waking the other threads takes longer than the work. */
enum { LEAST_PARALLEL_COUNT = 512 };

Screened screen_candidate(const Architecture *architecture, const json_t *choices, Limits limits) {
    Verdict verdict = architecture_check(architecture, limits, NULL);
    return (Screened){verdict, verdict.fault ? 0 : candidate_hash(architecture_hash(architecture), choices)};
}

void screen(const Space *space, const double *genes, size_t count, Screened *results) {
#pragma omp parallel for schedule(static) if (count >= LEAST_PARALLEL_COUNT)
    for (size_t i = 0; i < count; i++) {
        Architecture architecture;
        const double *vector = genes + i * (size_t)space->genes;
        json_auto_t *choices = space_choices(space, vector);
        space_decode(space, vector, &architecture);
        results[i] = screen_candidate(&architecture, choices, space->limits);
    }
}
