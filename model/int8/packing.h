/* Lays a step's weights out in the order in which its kernel reads them, and turns its real factors into integers. */
#pragma once

#include "model/int8/quantize.h"
#include "model/int8/runtime/core.h"

/* The second is for builds with DSP_LAYOUT, and has the sizes of the first. For the third, see host.h. */
typedef enum { LAYOUT_PLAIN, LAYOUT_DSP, LAYOUT_HOST } Layout;

typedef struct {
    int32_t bias, multiplier;
} ChannelNumbers;

/* Of an output channel of a product, which has `count` weights. */
ChannelNumbers channel_numbers(const QuantizedStep *numbers, int64_t channel, int64_t count);

static inline bool layouts_differ(Kernel kernel) {
    return kernel == KERNEL_CONV || kernel == KERNEL_DEPTHWISE_3X3;
}

/* Sets the step's `weights` and `table`, which the caller frees, its zeros and its shift. False if memory ran out. */
bool pack_constants(const ChipStep *planned, const QuantizedStep *numbers, Layout layout, Operation *step);
