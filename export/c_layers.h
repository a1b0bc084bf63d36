/* The layers' part of a model's C file. */
#pragma once

#include "export/c_text.h"
#include "model/int8/inference.h"

/* Appends the kernels, their constants, the arena, and two names for the rest of the file to use:
 *
 *     LAYERS_INPUT                              an `int8_t *`, where the input goes: see `Chip.input`
 *     static void run_layers(float *outputs)    as `chip_run_layers`
 *
 * <stdint.h> has been included. */
void c_layers_write(const Int8Model *int8, CFile *file);
