#include "encoding/ends.h"

#include "encoding/transform_cost.h"

/* Measured as the kernels' code is. Doubles bring the compiler's routines for them. */
enum {
    BYTES_CODE_BYTES = 100,
    FLOATS_CODE_BYTES = 310,
    DOUBLES_CODE_BYTES = 2000,
    WINDOW_CODE_BYTES = 400,
    SOUND_CODE_BYTES = 2430,
    SOFTMAX_CODE_BYTES = 270,
    VALUE_CODE_BYTES = 48,
    ROUNDING_CODE_BYTES = 136,
    CENTRES_CODE_BYTES = 1100
};
/* Of the counters and pointers that a stream keeps. */
enum { WINDOW_STATE_BYTES = 8, SOUND_STATE_BYTES = 24 };
/* What the transform, and the routines for doubles, add to the stack of the smallest model. */
enum { SOUND_STACK_BYTES = 96, DOUBLES_STACK_BYTES = 40, CENTRES_STACK_BYTES = 160 };
enum { INPUT_CHANNEL_BYTES = 12 };

static int64_t aligned(int64_t bytes) {
    return size_sum(bytes, 3) / 4 * 4;
}

/* RAM is a frame's samples, the room to transform them, and the spectrogram. Flash has the window, the transform's
 * factors, and the share of each frequency. */
static Footprint sound_footprint(Shape spectrogram, int64_t frame) {
    int64_t work = 6 * frame;
    return (Footprint){.ram_bytes =
                           size_sum(aligned(shape_size(spectrogram)), work + SOUND_STATE_BYTES + SOUND_STACK_BYTES),
                       .flash_bytes = SOUND_CODE_BYTES + frame * 53 / 6 + 2 * (int64_t)spectrogram.channels};
}

/* A stream keeps its window in int8. Each channel has an origin and a unit. */
static Footprint numbers_footprint(Shape input, InputForm form) {
    int64_t number_bytes = form.doubles ? 8 : 4, size = shape_size(input);
    int64_t code = FLOATS_CODE_BYTES + (form.doubles ? DOUBLES_CODE_BYTES : 0) +
                   (form.streamed ? WINDOW_CODE_BYTES * (1 + form.doubles) : 0);
    int64_t held = form.streamed ? size_sum(aligned(size), WINDOW_STATE_BYTES) : size_product(size, number_bytes);
    return (Footprint){.ram_bytes = size_sum(held, form.doubles ? DOUBLES_STACK_BYTES : 0),
                       .flash_bytes = code + (INPUT_CHANNEL_BYTES + 2 * number_bytes) * input.channels};
}

Footprint ends_footprint(Shape input, InputForm form, int outputs) {
    Footprint front_end = form.frame                          ? sound_footprint(input, form.frame)
                          : transform_changes(form.transform) ? transform_footprint(input, form)
                          : form.floats
                              ? numbers_footprint(input, form)
                              : (Footprint){.ram_bytes = aligned(shape_size(input)), .flash_bytes = BYTES_CODE_BYTES};
    if (form.gives_map)
        front_end = (Footprint){.ram_bytes = size_sum(front_end.ram_bytes, 8 * (int64_t)outputs + CENTRES_STACK_BYTES),
                                .flash_bytes = front_end.flash_bytes + CENTRES_CODE_BYTES};
    return (Footprint){
        .ram_bytes = size_sum(front_end.ram_bytes, 4 * (int64_t)outputs),
        .flash_bytes =
            front_end.flash_bytes + (form.rounds_outputs ? ROUNDING_CODE_BYTES : 0) +
            (form.gives_values && outputs > 1 ? VALUE_CODE_BYTES + 2 * (int64_t)sizeof(float) * outputs : 0) +
            (outputs && !form.gives_values ? SOFTMAX_CODE_BYTES : VALUE_CODE_BYTES)};
}
