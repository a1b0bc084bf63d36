#pragma once

#include <stddef.h>

/* Zeroed, aligned to a cache line, and followed by the slack that kernels may read. Release it with free(). */
float *floats_create(size_t count);
