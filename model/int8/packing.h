/* Lays a step's weights out in the order in which its kernel reads them, and turns its real factors into integers. */
#pragma once

#include "model/int8/quantize.h"
#include "model/int8/runtime/core.h"

/* The second is for builds with DSP_LAYOUT. Sizes are the same in both. */
typedef enum { LAYOUT_PLAIN, LAYOUT_DSP } Layout;

static inline bool layouts_differ(Kernel kernel) {
    return kernel == KERNEL_CONV || kernel == KERNEL_DEPTHWISE_3X3;
}

/* Sets the step's `weights` and `table`, which the caller frees, its zeros and its shift. False if memory ran out. */
bool pack_constants(const ChipStep *planned, const QuantizedStep *numbers, Layout layout, Operation *step);
