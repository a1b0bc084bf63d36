#include "encoding/latency.h"

#include "encoding/transform_cost.h"

#include <stdio.h>

const char *const core_names[] = {"cortex-m0plus", "cortex-m4", "cortex-m7", "cortex-m33", NULL};

#define M4_INSTRUCTIONS(member, a, b, c, d) [member] = (float)(a),
#define M4_CYCLES(member, a, b, c, d) [member] = (float)(b),
#define M0_INSTRUCTIONS(member, a, b, c, d) [member] = (float)(c),
#define M0_CYCLES(member, a, b, c, d) [member] = (float)(d),

/* The Cortex-M7 and M33 run the M4's code, and their manuals have no table of timings. The M33 is taken to be an M4.
 * The M7 issues two instructions at once, and is scaled by the ratio of their CoreMarks per MHz. */
#define M7_SPEED (5.01 / 3.40)

const Prices *instruction_prices(Core core) {
    static const Prices m4 = {{EACH_LOOP(M4_INSTRUCTIONS)}}, m0 = {{EACH_LOOP(M0_INSTRUCTIONS)}};
    return core == CORE_M0PLUS ? &m0 : &m4;
}

const Prices *cycle_prices(Core core) {
    static const Prices m4 = {{EACH_LOOP(M4_CYCLES)}}, m0 = {{EACH_LOOP(M0_CYCLES)}};
    return core == CORE_M0PLUS ? &m0 : &m4;
}

double processor_seconds(Processor processor, double cycles) {
    return cycles / (processor.mhz * 1e6 * (processor.core == CORE_M7 ? M7_SPEED : 1));
}

Label label_latency(double seconds) {
    Label label;
    double value = seconds < 1 ? 1e3 * seconds : seconds;
    snprintf(label.text, sizeof label.text, "%.*f %s",
             value < 0.1  ? 4
             : value < 1  ? 3
             : value < 10 ? 2
                          : value < 100,
             value, seconds < 1 ? "ms" : "s");
    return label;
}

void latency_describe(Buffer *out, double seconds, const char *core, double mhz) {
    buffer_printf(out, "%s on a %s at %s MHz (an estimate)", label_latency(seconds).text, core, label_number(mhz).text);
}

/* The places of a window along one axis. */
typedef struct {
    double count, inside; /* all of them, and those that touch no padding */
    double taps;          /* that lie within the input, over all places */
} Axis;

/* Takes off the places at one end, whose outermost overhangs by this much. */
static void clip_end(Axis *axis, int64_t overhang, int stride) {
    if (overhang <= 0)
        return;
    double places = (double)(stride == 1 ? overhang : (overhang - 1) / stride + 1);
    places = places < axis->count ? places : axis->count;
    axis->inside = axis->inside > places ? axis->inside - places : 0;
    axis->taps -= places * ((double)overhang - stride * (places - 1) / 2);
}

static Axis axis_of(int size, int count, int kernel, int stride, int pad) {
    Axis axis = {.count = count, .inside = count, .taps = (double)count * kernel};
    clip_end(&axis, pad, stride);
    clip_end(&axis, (int64_t)(count - 1) * stride + kernel - pad - size, stride);
    return axis;
}

typedef struct {
    Axis down, across;
    double count, padded;
} Places;

static Places places_of(const ChipStep *step) {
    const Op *op = step->op;
    Window w = op->window;
    Axis down = axis_of(op->in.height, step->out.height, w.kernel_h, w.stride_h, w.pad_top),
         across = axis_of(op->in.width, step->out.width, w.kernel_w, w.stride_w, w.pad_left);
    return (Places){.down = down,
                    .across = across,
                    .count = down.count * across.count,
                    .padded = down.count * across.count - down.inside * across.inside};
}

static double conv_price(const ChipStep *step, const float *price) {
    Places places = places_of(step);
    int depth = step->op->in.channels, width = step->op->window.kernel_w;
    int64_t pairs = (step->out.channels + 1) / TILE_CHANNELS;
    double words = (double)chip_step_words(step), tiles = (double)words_for(chip_step_pixels(step));
    /* Rows that the padding cuts take longer, unless the cuts fall between words. */
    double cut = (places.across.taps - places.across.inside * width) * depth;
    double row = places.across.count * price[LOOP_WIDENED_ROW] +
                 places.across.inside * (double)words_for((int64_t)width * depth) * price[LOOP_WIDENED_WORD] +
                 cut / 4 * price[depth % 4 ? LOOP_CUT_WORD : LOOP_WIDENED_WORD] +
                 (depth % 4 ? places.across.count - places.across.inside : 0) * price[LOOP_CUT_ROW];
    double stretches = step->pool_h == 1 ? places.down.count : places.count / step->pool_w;
    return stretches * price[LOOP_STRETCH] + places.count * price[LOOP_PLACE] + places.down.taps * row +
           places.padded * (price[LOOP_PADDED_PLACE] + words * price[LOOP_PADDED_WORD]) +
           tiles * (price[LOOP_TILE] + (double)pairs * (price[LOOP_TILE_PAIR] + words * price[LOOP_TILE_WORD]));
}

static double vector_price(const ChipStep *step, KernelLoop output, const float *price) {
    int fours = step->out.channels / 4, rest = step->out.channels % 4;
    return (double)(fours + rest) * price[LOOP_DOT] + (double)step->out.channels * price[output] +
           (double)chip_step_words(step) *
               ((double)fours * price[LOOP_DOT_FOUR_WORDS] + (double)rest * price[LOOP_DOT_WORD]);
}

/* Filling four words of padding counts as copying one. */
static double narrow_conv_price(const ChipStep *step, const float *price) {
    Places places = places_of(step);
    double words = places.down.taps * places.across.taps * step->op->in.channels / 4 +
                   places.padded * (double)chip_step_words(step) / 4;
    return places.count * (price[LOOP_COPIED_PLACE] + vector_price(step, LOOP_DOT_OUTPUT, price)) +
           places.down.taps * places.across.count * price[LOOP_COPIED_ROW] + words * price[LOOP_COPIED_WORD];
}

static double depthwise_price(const ChipStep *step, const float *price) {
    Places places = places_of(step);
    double taps = (double)chip_step_words(step), groups = (double)words_for(step->out.channels);
    double lists = places.padded + (places.across.inside == places.across.count ? 1
                                    : places.across.inside > 0                  ? places.down.inside
                                                                                : 0);
    double stretches = places.padded + (places.across.inside > 0 ? places.down.inside : 0);
    return stretches * price[LOOP_DEPTHWISE_STRETCH] +
           places.count * (price[LOOP_DEPTHWISE_PIXEL] +
                           groups * (price[LOOP_DEPTHWISE_GROUP] + taps * price[LOOP_DEPTHWISE_TAP])) +
           lists * (price[LOOP_LIST] + (double)step->op->window.kernel_h * price[LOOP_LISTED_ROW] +
                    taps * price[LOOP_LISTED_TAP]);
}

static double pool_price(const ChipStep *step, bool fused, KernelLoop group, KernelLoop tap, const float *price) {
    Window w = step->op->window;
    double window = price[group] + (double)(fused ? 1 : w.kernel_h) * price[LOOP_POOL_ROW] +
                    (double)w.kernel_h * w.kernel_w * price[tap];
    return (double)chip_step_pixels(step) * (price[LOOP_POOL_PIXEL] + (double)words_for(step->out.channels) * window);
}

double step_price(const ChipStep *steps, int index, const Prices *prices) {
    const ChipStep *step = &steps[index];
    const float *price = prices->of;
    bool fused = step->runner != index;
    double calls = price[LOOP_CALL] * (double)(fused ? words_for(chip_step_pixels(step + step->fused)) : 1),
           values = (double)shape_size(step->out);
    switch (step->kernel) {
    case KERNEL_CONV:
        return calls + conv_price(step, price);
    case KERNEL_NARROW_CONV:
        return calls + narrow_conv_price(step, price);
    case KERNEL_DENSE:
        return calls + vector_price(step, LOOP_DOT_OUTPUT, price);
    case KERNEL_SCORES:
        return calls + vector_price(step, LOOP_SCORE, price);
    case KERNEL_DEPTHWISE:
        return calls + depthwise_price(step, price);
    case KERNEL_AFFINE:
        return calls + (double)step->out.channels * price[LOOP_AFFINE_CHANNEL] + values * price[LOOP_AFFINE_VALUE];
    case KERNEL_LOOKUP:
        return calls + values * price[LOOP_LOOKUP_VALUE];
    case KERNEL_ADD:
        return calls + values * price[LOOP_ADD_VALUE];
    case KERNEL_MAX_POOL:
        return calls + pool_price(step, fused, LOOP_MAX_GROUP, LOOP_MAX_TAP, price);
    case KERNEL_AVG_POOL:
        return calls + pool_price(step, fused, LOOP_MEAN_GROUP, LOOP_MEAN_TAP, price);
    case KERNEL_FLOATS:
        break;
    }
    return 0;
}

double front_end_price(Shape input, InputForm form, const Prices *prices) {
    const float *price = prices->of;
    double size = (double)shape_size(input), samples = (double)input.width * (double)form.frame;
    if (transform_changes(form.transform))
        return transform_price(input, form, prices);
    if (!form.frame)
        return price[LOOP_PREDICT] + size * price[form.doubles  ? LOOP_DOUBLE_INPUT
                                                  : form.floats ? LOOP_FLOAT_INPUT
                                                                : LOOP_BYTE_INPUT];
    /* The transform is of half as many complex numbers, and its first pass goes with the window. */
    double butterflies = samples / 4 * (61 - __builtin_clzll((unsigned long long)form.frame));
    return price[LOOP_PREDICT] + samples * price[LOOP_FRAME_SAMPLE] + butterflies * price[LOOP_BUTTERFLY] +
           size * price[LOOP_BAND];
}
