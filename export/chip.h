/* A model in int8, with the very kernels that its C file gets. */
#pragma once

#include "encoding/footprint.h"
#include "export/runtime/core.h"
#include "nn/model.h"

/* Starts zeroed. Its steps own their weights and channels. */
typedef struct {
    const Model *model; /* borrowed */
    ChipPlan plan;
    Operation steps[MOST_OPS + 1];
} Chip;

/* `ranges` has one for each tensor. Free the chip whatever this returns. */
bool chip_quantize(Chip *chip, const Model *model, const Range *ranges, Error *error);
void chip_free(Chip *chip);

/* Does what the exported function does, on bytes or floats as the model takes them. */
int chip_predict(const Chip *chip, const void *input, int8_t *arena, float *scores);
/* On the test split, or else on the validation split. */
bool chip_accuracies(const Chip *chip, const Dataset *data, double *before, double *after, Error *error);
