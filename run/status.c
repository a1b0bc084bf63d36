#include "run/status.h"

#include <stddef.h>

const char *const status_names[] = {"trained",   "pruned",        "infeasible", "diverged",
                                    "timed_out", "out_of_memory", "crashed",    NULL};
