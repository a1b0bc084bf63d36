/* A model in int8, with the very kernels that its C file gets. */
#pragma once

#include "model/int8/packing.h"

/* Starts zeroed. Its steps own their weights and tables. */
typedef struct {
    ChipPlan plan;
    /* The front end leaves the input here, channels last: bytes less 128, or standardized floats on this grid. */
    int64_t input_offset;
    Grid input;
    Operation steps[MOST_OPS + 1];
    float *gains; /* of the output layer's sums */
} Chip;

/* Brings the numbers into the kernels' form. LAYOUT_DSP does not run on this machine. Free the chip whatever this
 * returns. */
bool chip_pack(Chip *chip, const Quantized *quantized, Layout layout, Error *error);
void chip_free(Chip *chip);

/* From the input at `input_offset` in the arena to the output layer's values, as floats. The arena is aligned as
 * malloc() aligns. */
void chip_run_layers(const Chip *chip, int8_t *arena, float *outputs);
