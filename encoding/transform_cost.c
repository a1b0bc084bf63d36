#include "encoding/transform_cost.h"

/* Measured as the kernels' code is. */
enum {
    NUMBERS_CODE_BYTES = 460,
    CENTRE_CODE_BYTES = 200,
    SPECTRUM_CODE_BYTES = 700,
    RAMPS_CODE_BYTES = 200,
    WINDOW_CODE_BYTES = 400,
    DOUBLES_CODE_BYTES = 2400,
};
enum { STACK_BYTES = 40, DOUBLES_STACK_BYTES = 40, WINDOW_STATE_BYTES = 8 };
/* Of the tables' rows: for a channel of the features, beside its origin and unit, and for one of the network's. */
enum { FEATURE_BYTES = 20, INPUT_CHANNEL_BYTES = 12 };

/* A loop's price: in readings of a float input, and in butterflies and logarithms of floats, which are so many of
 * those. Fitted to QEMU's counts for compressed channels, which cost the most. */
typedef struct {
    double inputs, butterflies, bands;
} Passes;

static const Passes reading = {.inputs = 0.25, .butterflies = 1.1}, quantizing = {.inputs = 1},
                    centring = {.inputs = 0.2}, starting_a_channel = {.inputs = 2}, flat_ramp = {.inputs = 0.35},
                    rising_ramp = {.butterflies = 1}, tapering_and_ordering = {.inputs = 1},
                    butterfly_of_four = {.inputs = 0.4, .butterflies = 1.1}, logarithm = {.bands = 1.3};

static double price_of(Passes passes, const Prices *prices) {
    double butterfly = prices->has_fpu ? 0.41 : 1.28, band = prices->has_fpu ? 1.2 : 2.25;
    return (passes.inputs + passes.butterflies * butterfly + passes.bands * band) * prices->of[LOOP_FLOAT_INPUT];
}

/* RAM is the window in floats, and room for one of its channels. Flash has the taper and a quarter of a cosine, or the
 * knots. */
Footprint transform_footprint(Shape input, InputForm form) {
    Transform transform = form.transform;
    Shape features = form.features;
    int64_t number_bytes = form.doubles ? 8 : 4, rows = features.width, length = spectrum_length(features.width);
    int64_t held = size_product(shape_size(features), form.streamed ? 4 : number_bytes),
            room = transform.spectrum ? 4 * length
                   : transform.centre ? 4 * rows
                                      : 0;
    int64_t code = NUMBERS_CODE_BYTES + (form.doubles ? DOUBLES_CODE_BYTES : 0) +
                   (form.streamed ? WINDOW_CODE_BYTES * (1 + form.doubles) : 0) +
                   (transform.bins ? RAMPS_CODE_BYTES : CENTRE_CODE_BYTES) +
                   (transform.spectrum ? SPECTRUM_CODE_BYTES : 0);
    int64_t tables = (FEATURE_BYTES + 2 * number_bytes) * features.channels +
                     (int64_t)INPUT_CHANNEL_BYTES * input.channels +
                     (transform.spectrum ? 4 * (rows + length / 4 + 1) : 0) +
                     4 * (int64_t)transform_numbers(transform, features, input) * (transform.bins + 1);
    return (Footprint){.ram_bytes = size_sum(held, room + STACK_BYTES + (form.streamed ? WINDOW_STATE_BYTES : 0) +
                                                       (form.doubles ? DOUBLES_STACK_BYTES : 0)),
                       .flash_bytes = code + tables};
}

static double spectrum_price(Shape input, int rows, const Prices *prices) {
    unsigned length = (unsigned)spectrum_length(rows);
    double padded = (double)length * input.channels;
    return padded * price_of(tapering_and_ordering, prices) +
           padded / 4 * __builtin_ctz(length) * price_of(butterfly_of_four, prices) +
           (double)shape_size(input) * price_of(logarithm, prices);
}

double transform_price(Shape input, InputForm form, const Prices *prices) {
    Transform transform = form.transform;
    double features = (double)shape_size(form.features),
           for_doubles = form.doubles ? prices->of[LOOP_DOUBLE_INPUT] - prices->of[LOOP_FLOAT_INPUT] : 0;
    double total = prices->of[LOOP_PREDICT] + features * (price_of(reading, prices) + for_doubles) +
                   (double)shape_size(input) * price_of(quantizing, prices);
    if (transform.bins)
        return total + input.channels * price_of(flat_ramp, prices) + features * price_of(rising_ramp, prices);
    return total + features * price_of(centring, prices) + input.channels * price_of(starting_a_channel, prices) +
           (transform.spectrum ? spectrum_price(input, form.features.width, prices) : 0);
}
