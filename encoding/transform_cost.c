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

/* In passes of loops whose prices are known. */
#define READING_A_NUMBER 1.0
#define QUANTIZING 1.0
#define CENTRING 0.5
#define A_RAMP 1.0
#define TAPERING 0.5
#define A_BUTTERFLY 1.6
#define A_LOGARITHM 1.3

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

double transform_price(Shape input, InputForm form, const Prices *prices) {
    const float *price = prices->of;
    Transform transform = form.transform;
    double features = (double)shape_size(form.features), outputs = (double)shape_size(input);
    double total = price[LOOP_PREDICT] +
                   (READING_A_NUMBER * features + QUANTIZING * outputs) * price[LOOP_FLOAT_INPUT] +
                   (form.doubles ? features * (price[LOOP_DOUBLE_INPUT] - price[LOOP_FLOAT_INPUT]) : 0);
    if (transform.bins)
        return total + A_RAMP * transform_numbers(transform, form.features, input) * transform.bins * price[LOOP_BAND];
    total += CENTRING * features * price[LOOP_FLOAT_INPUT];
    if (!transform.spectrum)
        return total;
    /* A butterfly is of four numbers here. */
    unsigned length = (unsigned)spectrum_length(form.features.width);
    double padded = (double)length * input.channels, butterflies = padded / 4 * __builtin_ctz(length);
    return total + TAPERING * padded * price[LOOP_FLOAT_INPUT] + A_BUTTERFLY * butterflies * price[LOOP_BUTTERFLY] +
           A_LOGARITHM * outputs * price[LOOP_BAND];
}
