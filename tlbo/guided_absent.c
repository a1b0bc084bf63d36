/* Stands in for guided.c in a build without LAPACKE. */
#include "tlbo/optimizer.h"

Optimizer *guided_create(const Problem *problem, Error *error) {
    (void)problem;
    error_set(error, ERROR_INPUT,
              "search.optimizer is guided, and this build was made without LAPACKE: choose tlbo or random");
    return NULL;
}
