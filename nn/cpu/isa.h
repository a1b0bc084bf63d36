#pragma once

#include "nn/cpu/kernels.h"

typedef enum { ISA_PLAIN, ISA_AVX2, ISA_AVX512 } IsaLevel;

typedef struct {
    IsaLevel level;
    const Kernels *kernels;
    bool bf16, intel;
} Isa;

/* The best that the processor has and NAS_ISA allows. */
bool isa_choose(Isa *isa, Error *error);

/* Makes this thread treat denormal floats as zero, since they are many times slower. Returns what to restore. */
unsigned denormals_flush(void);
void denormals_restore(unsigned state);
