#pragma once

#include <stddef.h>

/* Ascending. None may be NaN. */
void numbers_sort(double *values, size_t count);
