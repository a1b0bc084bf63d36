/* How an evaluation ended. */
#pragma once

#include <stdbool.h>

typedef enum {
    STATUS_TRAINED,
    STATUS_PRUNED,
    STATUS_INFEASIBLE,
    STATUS_DIVERGED,
    STATUS_TIMED_OUT,
    STATUS_OUT_OF_MEMORY,
    STATUS_CRASHED,
    STATUS_COUNT
} Status;

/* In that order, then NULL. */
extern const char *const status_names[];

static inline bool status_is_failure(Status status) {
    return status >= STATUS_DIVERGED;
}

/* The version of the worker protocol, which jobs carry. */
enum { WORKER_PROTOCOL = 1 };
/* The descriptor on which our own worker finds the shared data set. */
enum { WORKER_DATA_DESCRIPTOR = 4 };
