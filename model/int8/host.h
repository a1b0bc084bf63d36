/* Runs many examples through an int8 model on this machine. Nothing is fused, and the products have AVX2 kernels; the
 * other steps and all bits are the chip's. */
#pragma once

#include "model/int8/packing.h"

/* LAYOUT_HOST, or LAYOUT_PLAIN on a processor without AVX2. */
Layout host_layout(void);
/* Gives each step a whole tensor of its own in the arena. */
void host_plan(ChipPlan *plan);
bool host_runs(const ChipStep *planned);
/* As `pack_constants`, for a step that the host runs. It also sets the step's kernel. */
bool host_pack(const ChipStep *planned, const QuantizedStep *numbers, Operation *step);
