#include "api/handles.h"
#include "tlbo/optimizer.h"

#include <math.h>

/* A nas_tlbo is an Optimizer under another name. */

nas_tlbo *nas_tlbo_create(size_t dimensions, double lower, double upper, size_t population, uint64_t seed,
                          nas_error *out) {
    Error error;
    Problem problem = {
        .dimensions = dimensions, .lower = lower, .upper = upper, .seed = seed, .population = population, .cycles = -1};
    Optimizer *optimizer = tlbo_create(&problem, &error);
    api_return(optimizer, &error, out);
    return (nas_tlbo *)optimizer;
}

void nas_tlbo_destroy(nas_tlbo *tlbo) {
    Optimizer *optimizer = (Optimizer *)tlbo;
    if (optimizer)
        optimizer->destroy(optimizer);
}

int nas_tlbo_ask(nas_tlbo *tlbo, double *genes, uint64_t *ticket) {
    Optimizer *optimizer = (Optimizer *)tlbo;
    return optimizer->ask(optimizer, genes, ticket) == ASK_READY;
}

int nas_tlbo_tell(nas_tlbo *tlbo, uint64_t ticket, double cost) {
    Optimizer *optimizer = (Optimizer *)tlbo;
    return optimizer->tell(optimizer, ticket, (Score){.cost = isfinite(cost) ? cost : INFINITY, .measured = true}) ? 0
                                                                                                                   : -1;
}
