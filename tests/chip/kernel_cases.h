/* Small int8 networks of random numbers, whose shapes lie around the kernels' tiles. */
#pragma once

#include "model/int8/chip.h"

enum { KERNEL_CASES = 480 };

/* Every factor is a binary fraction that the kernels hold exactly, so the right output is known to the bit. */
typedef struct {
    Buffer text; /* the architecture */
    Model model;
    Quantized quantized;
    Chip chip;
    int8_t *input;
} KernelCase;

KernelCase *kernel_case_create(int number);
/* One whose input is a row, and whose windows come a short hop apart. */
KernelCase *kernel_case_of_stream(int number);
void kernel_case_free(KernelCase *made);
/* Runs it in an arena that starts full of junk, and returns that for the caller to free. */
int8_t *kernel_case_run(const KernelCase *made, float *scores);
