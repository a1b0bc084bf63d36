#include "model/int8/packing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With a steeper norm, neighbouring inputs already lie the whole range of the output apart. */
#define STEEPEST_NORM 255.0

static int32_t whole(double value, double bound) {
    return (int32_t)fmin(fmax(round(value), -bound), bound);
}

static int32_t multiplier_of(double factor) {
    return whole(factor * 0x1p32, INT32_MAX);
}

/* Where the files of model/int8/runtime expect weight `k` of an output channel. */
static int64_t weight_place(const ChipStep *planned, Layout layout, int64_t words, int64_t channel, int64_t k) {
    static const int in_strip[] = {0, 1, 4, 2, 3, 6, 5, 7, 8};
    const Op *op = planned->op;
    if (planned->kernel == KERNEL_CONV)
        return (((op->out.channels - 1) / 2 - channel / 2) * words + k / 4) * 8 + channel % 2 * 4 + k % 4;
    if (planned->kernel == KERNEL_DEPTHWISE_3X3 && layout == LAYOUT_DSP)
        return channel * words + in_strip[k];
    if (chip_step_is_depthwise(planned)) {
        int64_t tap = k % op->window.kernel_w * op->window.kernel_h + k / op->window.kernel_w;
        return (channel / DEPTHWISE_CHANNELS * words + tap) * DEPTHWISE_CHANNELS + channel % DEPTHWISE_CHANNELS;
    }
    bool in_fours = channel < op->out.channels - op->out.channels % 4;
    return in_fours ? channel / 4 * 16 * words + k / 4 * 16 + channel % 4 * 4 + k % 4 : channel * 4 * words + k;
}

static void set_channel(const ChipStep *planned, int64_t channel, int32_t bias, int32_t multiplier, int32_t *table) {
    if (planned->kernel == KERNEL_SCORES) {
        table[channel] = bias;
        return;
    }
    int64_t size = planned->kernel == KERNEL_CONV    ? TILE_CHANNELS
                   : chip_step_is_depthwise(planned) ? DEPTHWISE_CHANNELS
                                                     : 1;
    int64_t group =
        planned->kernel == KERNEL_CONV ? (planned->out.channels - 1) / size - channel / size : channel / size;
    table[2 * size * group + channel % size] = bias;
    table[2 * size * group + channel % size + size] = multiplier;
}

/* Brings a convolution to the form of conv_dsp.h. The sums wrap, and so may the biases. */
static void fold_pairs(int64_t pairs, int64_t words, int8_t *weights, int32_t *table) {
    for (int32_t *biases = table; biases < table + 4 * pairs; biases += 4) {
        int64_t folded[TILE_CHANNELS] = {256 * (int64_t)biases[0], 256 * (int64_t)biases[1]};
        for (int64_t i = 0; i < 4 * words; i++, weights += 2) {
            int8_t v = weights[0], w = weights[1];
            folded[i / 2 % 2] -= 32768 * v + 255 * w;
            weights[0] = w;
            weights[1] = (int8_t)(v - (w < 0));
        }
        for (int i = 0; i < TILE_CHANNELS; i++)
            biases[i] = (int32_t)(uint32_t)folded[i];
    }
}

/* The input's zero goes into the bias, so the kernels multiply the bytes as they are, and pad with that zero. */
ChannelNumbers channel_numbers(const QuantizedStep *numbers, int64_t channel, int64_t count) {
    double total = 0;
    for (int64_t k = 0; k < count; k++)
        total += numbers->weights[channel * count + k];
    Affine line = numbers->lines[channel];
    return (ChannelNumbers){whole(round(line.offset) - numbers->in.zero * total, 2 * LARGEST_SUM),
                            multiplier_of(line.gain / numbers->out.scale)};
}

static void pack_product(const ChipStep *planned, const QuantizedStep *numbers, Layout layout, int8_t *weights,
                         int32_t *table) {
    int64_t count = planned->op->weights.count / planned->out.channels, words = chip_step_words(planned);
    for (int64_t c = 0; c < planned->out.channels; c++) {
        for (int64_t k = 0; k < count; k++)
            weights[weight_place(planned, layout, words, c, k)] = numbers->weights[c * count + k];
        ChannelNumbers channel = channel_numbers(numbers, c, count);
        set_channel(planned, c, channel.bias, channel.multiplier, table);
    }
    if (planned->kernel == KERNEL_CONV && layout == LAYOUT_DSP)
        fold_pairs((planned->out.channels + 1) / TILE_CHANNELS, words, weights, table);
}

static int32_t fixed(double value) {
    return whole(ldexp(value, FRACTION_BITS), 0x1p30);
}

/* A line that is too steep for the kernel is turned about the input whose output is nearest to zero. */
static void pack_affine(Affine line, Grid in, Grid out, int32_t *table) {
    double slope = line.gain * in.scale / out.scale, offset = line.offset / out.scale + out.zero - slope * in.zero;
    if (fabs(slope) > STEEPEST_NORM) {
        double pivot = fmin(fmax(round(-offset / slope), -128), 127), gentler = copysign(STEEPEST_NORM, slope);
        offset += (slope - gentler) * pivot;
        slope = gentler;
    }
    table[0] = fixed(offset + 0.5);
    table[1] = whole(ldexp(slope, FRACTION_BITS), ldexp(STEEPEST_NORM, FRACTION_BITS));
}

/* One rounding that falls the other way changes many in the layers after it. So an int8 file's add gets the 21 bits
 * that TensorFlow gives the larger multiplier. That is too many for the DSP's pairs, which our own models keep. */
static int8_t pack_add(const QuantizedStep *numbers, int32_t *table) {
    enum { TFLITE_BITS = 20, MOST_SHIFT = 8 };
    double a = numbers->in.scale / numbers->out.scale, b = numbers->other.scale / numbers->out.scale;
    int8_t shift = 0;
    while (numbers->rounds_as_tflite && shift < MOST_SHIFT &&
           ldexp(fmax(a, b), FRACTION_BITS + shift) < 1 << TFLITE_BITS)
        shift++;
    table[1] = fixed(ldexp(a, shift));
    table[2] = fixed(ldexp(b, shift));
    table[0] =
        fixed(ldexp(numbers->out.zero + 0.5, shift)) - numbers->in.zero * table[1] - numbers->other.zero * table[2];
    return shift;
}

/* A multiplier is under a half, so the sums are shifted up as far as that takes and 32 bits allow. TensorFlow
 * rounds halves away from the byte 0, which after a ReLU is nearly always down; the next smaller multiplier does that.
 */
static int8_t pack_mean(Window window, const QuantizedStep *numbers, int32_t *table) {
    Grid in = numbers->in, out = numbers->out;
    double area = (double)window.kernel_h * window.kernel_w, factor = in.scale / out.scale / area;
    int8_t shift = 0;
    while (ldexp(factor, -shift) >= 0.5 && ldexp(255 * area, shift) < 0x1p30)
        shift++;
    table[0] = whole(-in.zero * area, 0x1p30);
    table[1] = multiplier_of(ldexp(factor, -shift)) - (numbers->rounds_as_tflite && in.zero == INT8_MIN);
    return shift;
}

bool pack_constants(const ChipStep *planned, const QuantizedStep *numbers, Layout layout, Operation *step) {
    StepSizes sizes = chip_step_sizes(planned);
    int8_t *weights = calloc((size_t)sizes.weight_bytes + 1, 1);
    int32_t *table = calloc((size_t)sizes.table_bytes + sizeof *table, 1);
    step->weights = weights;
    step->table = table;
    step->in_zero = (int8_t)numbers->in.zero;
    step->out_zero = (int8_t)numbers->out.zero;
    if (!weights || !table)
        return false;
    switch (planned->kernel) {
    case KERNEL_CONV:
    case KERNEL_NARROW_CONV:
    case KERNEL_DENSE:
    case KERNEL_DEPTHWISE:
    case KERNEL_DEPTHWISE_3X3:
    case KERNEL_SCORES:
        pack_product(planned, numbers, layout, weights, table);
        break;
    case KERNEL_AFFINE:
        for (int64_t c = 0; c < planned->out.channels; c++)
            pack_affine(numbers->lines[c], numbers->in, numbers->out, table + 2 * c);
        break;
    case KERNEL_LOOKUP:
        memcpy(weights, numbers->weights, LOOKUP_BYTES);
        break;
    case KERNEL_ADD:
        step->shift = pack_add(numbers, table);
        break;
    case KERNEL_AVG_POOL:
        step->shift = pack_mean(planned->op->window, numbers, table);
        break;
    case KERNEL_FLOATS:
    case KERNEL_MAX_POOL:
        break;
    }
    return true;
}
