/* The portable kernels, compiled for this machine. */
#include "model/int8/chip.h"

#include "encoding/bands.h"
#include "model/int8/host.h"
#include "model/int8/runtime/kernels.h"

#include <math.h>
#include <stdlib.h>

_Static_assert((int)FUSED_PIXELS == (int)PIECE_PIXELS, "the planner makes room for the pieces");
_Static_assert((int)GROUP_CHANNELS == (int)DEPTHWISE_CHANNELS, "and for the channels of a group");
_Static_assert((int)MOST_IN_GROUP == (int)MOST_GROUPED_UNITS, "its groups can be run");
_Static_assert(sizeof(KeptStep) == KEPT_UNIT_BYTES, "it counts the table of a stream");

/* NULL for the first step of floats and for the last step, which are not run from the list. */
static RunStep *function_of(Kernel kernel) {
    switch (kernel) {
    case KERNEL_CONV:
        return conv;
    case KERNEL_NARROW_CONV:
        return narrow_conv;
    case KERNEL_DENSE:
        return dense;
    case KERNEL_DEPTHWISE:
        return depthwise;
    case KERNEL_DEPTHWISE_3X3:
        return depthwise_3x3;
    case KERNEL_AFFINE:
        return affine;
    case KERNEL_LOOKUP:
        return lookup;
    case KERNEL_ADD:
        return add;
    case KERNEL_MAX_POOL:
        return max_pool;
    case KERNEL_AVG_POOL:
        return avg_pool;
    case KERNEL_FLOATS:
    case KERNEL_SCORES:
        break;
    }
    return NULL;
}

/* A fused pool sees its input as one row, in which the places of each window follow one another. */
static void fit_to_pieces(const ChipStep *runner, Operation *step) {
    step->in_height = step->kernel_h = 1;
    step->kernel_w = step->stride_w = runner->pool_h * runner->pool_w;
    step->in_width = step->out_pixels * step->stride_w;
    step->out_width = step->out_pixels;
}

static Operation geometry_of(const ChipStep *steps, int index) {
    const ChipStep *planned = &steps[index];
    Shape in = planned->op ? planned->op->in : planned->out;
    Window w = planned->op ? planned->op->window : window_of(1, 1, 1, 1);
    Operation step = {.run = function_of(planned->kernel),
                      .lead = planned->turn_rows && planned->lead == index ? bands : NULL,
                      .input = (int32_t)steps[planned->input].offset,
                      .other = (int32_t)steps[planned->other].offset,
                      .output = (int32_t)planned->offset,
                      .scratch = (int32_t)planned->scratch,
                      .in_height = in.height,
                      .in_width = in.width,
                      .in_channels = in.channels,
                      .out_pixels = (int32_t)chip_step_pixels(planned + planned->fused),
                      .out_width = planned->out.width,
                      .out_channels = planned->out.channels,
                      .kernel_h = w.kernel_h,
                      .kernel_w = w.kernel_w,
                      .stride_h = w.stride_h,
                      .stride_w = w.stride_w,
                      .pad_top = w.pad_top,
                      .pad_left = w.pad_left,
                      .words = (int32_t)chip_step_words(planned),
                      .fused = (int8_t)planned->fused,
                      .looks_up = (int8_t)planned->looks_up,
                      .band_rows = (int8_t)(planned->held_rows ? 0 : planned->turn_rows),
                      .pool_h = (int8_t)planned->pool_h,
                      .pool_w = (int8_t)planned->pool_w};
    if (planned->runner != index)
        fit_to_pieces(&steps[planned->runner], &step);
    return step;
}

bool chip_pack(Chip *chip, const Quantized *quantized, Layout layout, Error *error) {
    chip->plan = quantized->plan;
    if (layout == LAYOUT_HOST)
        host_plan(&chip->plan);
    for (int i = 0; i < chip->plan.step_count; i++) {
        chip->steps[i] = geometry_of(chip->plan.steps, i);
        const ChipStep *planned = &chip->plan.steps[i];
        if (!(layout == LAYOUT_HOST && host_runs(planned)
                  ? host_pack(planned, &quantized->steps[i], &chip->steps[i])
                  : pack_constants(planned, &quantized->steps[i], layout, &chip->steps[i])))
            return fail_memory(error);
    }
    int last = chip->plan.step_count - 1;
    chip->gains = calloc((size_t)chip->steps[last].out_channels, sizeof *chip->gains);
    if (!chip->gains)
        return fail_memory(error);
    for (int c = 0; c < chip->steps[last].out_channels; c++)
        chip->gains[c] = (float)fmin(quantized->steps[last].lines[c].gain, 1e28);
    chip->input_offset = chip->steps[0].input;
    chip->input = quantized->steps[0].in;
    return true;
}

void chip_free(Chip *chip) {
    for (int i = 0; i < chip->plan.step_count; i++) {
        free((void *)chip->steps[i].weights);
        free((void *)chip->steps[i].table);
    }
    free(chip->gains);
}

void chip_run_layers(const Chip *chip, int8_t *arena, float *outputs) {
    const Operation *step = chip->steps + (chip->plan.steps[0].kernel == KERNEL_FLOATS);
    step = run_steps(step, arena);
    for (ptrdiff_t cell = 0; cell < step->out_pixels; cell++)
        write_scores(step, arena + cell * step->in_channels, chip->gains, outputs + cell * step->out_channels);
}
