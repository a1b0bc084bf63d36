/* What this process may use, and where its own files are. */
#pragma once

#include "base/files.h"

#include <stdint.h>

/* The function is compiled twice, and the loader picks one for the processor. */
#if defined __x86_64__ && __has_attribute(target_clones)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

enum { MACHINE_MOST_CORES = 1024 };

/* Lists the cores of the affinity mask, no more than the cgroup or Slurm grants. Returns their count, at least 1. */
int machine_cores(int cores[MACHINE_MOST_CORES]);
int machine_core_count(void);
/* The same for the process that started our process group: an mpirun, before it bound its ranks to fewer. */
int machine_launcher_core_count(void);
/* The machine's memory, or what the cgroup or Slurm grants if that is less. */
int64_t machine_memory_bytes(void);
/* How many processes the kernel has killed for want of memory since it started. */
int64_t machine_memory_kills(void);
Path machine_name(void);
/* An environment variable's number; 0 if it is not set. */
int machine_variable(const char *name);
/* Finds a file of our libexec folder, relative to the program or library that holds this function. */
bool machine_find_helper(const char *name, Path *path, Error *error);
