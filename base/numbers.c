#include "base/numbers.h"

#include <stdlib.h>

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void numbers_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
}
