/* Lays a step's weights out in the order in which its kernel reads them, and turns its real factors into integers. */
#pragma once

#include "model/int8/quantize.h"
#include "model/int8/runtime/core.h"

/* Sets the step's `weights` and `table`, which the caller frees, its zeros and its shift. False if memory ran out. */
bool pack_constants(const ChipStep *planned, const QuantizedStep *numbers, Operation *step);
