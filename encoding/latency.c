#include "encoding/latency.h"

#include "encoding/transform_cost.h"

#include <stdio.h>

const char *const core_names[] = {"cortex-m0plus", "cortex-m4", "cortex-m7", "cortex-m33",
                                  "cortex-m55",    "rv32imc",   NULL};

#define COLUMN_0(member, a, ...) [member] = (float)(a),
#define COLUMN_1(member, a, ...) COLUMN_0(member, __VA_ARGS__)
#define COLUMN_2(member, a, ...) COLUMN_1(member, __VA_ARGS__)
#define COLUMN_3(member, a, ...) COLUMN_2(member, __VA_ARGS__)
#define COLUMN_4(member, a, ...) COLUMN_3(member, __VA_ARGS__)
#define COLUMN_5(member, a, ...) COLUMN_4(member, __VA_ARGS__)
#define COLUMN_6(member, a, ...) COLUMN_5(member, __VA_ARGS__)
#define COLUMN_7(member, a, ...) COLUMN_6(member, __VA_ARGS__, 0)

typedef struct {
    Prices instructions, cycles;
} CorePrices;

/* The Cortex-M7 and M33 run the M4's code, and their manuals have no table of timings. The M33 is taken to be an M4.
 * The M7 issues two instructions at once, and is scaled by the ratio of their CoreMarks per MHz. */
#define M7_SPEED (5.01 / 3.40)

static const CorePrices *prices_of(Core core) {
    static const CorePrices m4 = {{{EACH_LOOP(COLUMN_0)}, true}, {{EACH_LOOP(COLUMN_1)}, true}},
                            m0 = {{{EACH_LOOP(COLUMN_2)}, false}, {{EACH_LOOP(COLUMN_3)}, false}},
                            m55 = {{{EACH_LOOP(COLUMN_4)}, true}, {{EACH_LOOP(COLUMN_5)}, true}},
                            rv32 = {{{EACH_LOOP(COLUMN_6)}, false}, {{EACH_LOOP(COLUMN_7)}, false}};
    switch (core) {
    case CORE_M0PLUS:
        return &m0;
    case CORE_M4:
    case CORE_M7:
    case CORE_M33:
        break;
    case CORE_M55:
        return &m55;
    case CORE_RV32:
        return &rv32;
    }
    return &m4;
}

const Prices *instruction_prices(Core core) {
    return &prices_of(core)->instructions;
}

const Prices *cycle_prices(Core core) {
    return &prices_of(core)->cycles;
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

/* Whether these are the prices of the DSP's kernels, whose loops differ the most from the others'. */
static bool are_of_dsp(const float *price) {
    return price[LOOP_BLOCK] > 0;
}

/* How often a unit is called. */
static int turns_of(const ChipStep *runner) {
    return runner->turn_rows ? (runner[runner->fused].out.height - 1) / runner->turn_rows + 1 : 1;
}

/* Of copying so many windows, of which all that touch the padding are a part. */
static double copy_price(const ChipStep *step, Places places, double windows, const float *price) {
    double depth = step->op->in.channels, inside = windows - places.padded, height = step->op->window.kernel_h,
           row_values = step->op->window.kernel_w * depth;
    double left_out = (places.count - windows) * height, rows = places.down.taps * places.across.count - left_out,
           values = places.down.taps * places.across.taps * depth - left_out * row_values,
           odd_bytes = inside * height * (double)((int64_t)row_values % 4) +
                       (step->op->in.channels % 4 ? 1.5 * (rows - inside * height) : 0);
    return windows * price[LOOP_COPIED_PLACE] + rows * price[LOOP_COPIED_ROW] + values / 4 * price[LOOP_COPIED_WORD] +
           odd_bytes * price[LOOP_COPIED_BYTE] +
           places.padded * (price[LOOP_PADDED_PLACE] + (double)chip_step_words(step) * price[LOOP_PADDED_WORD]);
}

/* The runs of so many places along an axis that touch no padding, if they are counted from its start. */
static double inside_runs(Axis axis, int pad, int stride, int length) {
    int64_t first = pad ? (pad - 1) / stride + 1 : 0,
            runs = (first + (int64_t)axis.inside) / length - (first + length - 1) / length;
    return runs > 0 ? (double)runs : 0;
}

/* The tiles whose four windows lie in a row or a square, and touch no padding. */
static double inside_tiles(const ChipStep *step, Places places) {
    Window w = step->op->window;
    if (step->pool_h == 2 && step->pool_w == 2)
        return inside_runs(places.down, w.pad_top, w.stride_h, 2) *
               inside_runs(places.across, w.pad_left, w.stride_w, 2);
    if ((step->pool_h > 1 && step->pool_w != TILE_PIXELS) || places.across.inside < TILE_PIXELS)
        return 0;
    return places.down.inside * (step->out.width % TILE_PIXELS && step->out.height > 1
                                     ? (places.across.inside - (TILE_PIXELS - 1)) / TILE_PIXELS
                                     : inside_runs(places.across, w.pad_left, w.stride_w, TILE_PIXELS));
}

/* The DSP's kernels read four windows at once if they can, or else one in place if they can. The others copy all. */
static double gather_price(const ChipStep *step, Places places, double words, const float *price) {
    Window w = step->op->window;
    bool in_place = w.kernel_h == 1 || (int64_t)w.kernel_w * step->op->in.channels % 4 == 0;
    double fours = are_of_dsp(price) ? inside_tiles(step, places) : 0, rest = places.count - TILE_PIXELS * fours,
           copied = in_place && are_of_dsp(price) ? places.padded : rest, singles = rest - copied;
    return copy_price(step, places, copied, price) +
           copied * (price[LOOP_WIDENED_COPY] + words * price[LOOP_WIDENED_COPY_WORD]) +
           singles * (price[LOOP_WIDENED_PLACE] + (double)w.kernel_h * price[LOOP_WIDENED_ROW] +
                      words * price[LOOP_WIDENED_WORD]) +
           fours * (price[LOOP_WIDENED_TILE] +
                    (w.kernel_h - 1.0) * price[in_place ? LOOP_WIDENED_TILE_ROW : LOOP_WIDENED_ODD_ROW] +
                    words * price[LOOP_WIDENED_TILE_WORD]);
}

static double stretches_price(const ChipStep *step, Places places, const float *price) {
    return turns_of(step) * (double)price[LOOP_SLIDE] +
           (step->pool_h == 1 ? places.down.count : places.count / step->pool_w) * price[LOOP_STRETCH];
}

/* A call's last tile may have one pixel, which the DSP's kernels take alone. The portable ones take each pixel so. */
static double conv_price(const ChipStep *step, const float *price) {
    Places places = places_of(step);
    int64_t words = chip_step_words(step), pairs = (step->out.channels + 1) / TILE_CHANNELS, rounds = (words - 1) / 8,
            in_call =
                step->turn_rows ? (int64_t)step->turn_rows * step->pool_h * step->out.width : chip_step_pixels(step);
    double calls = step->turn_rows ? places.count / (double)in_call : 1, lone = in_call % TILE_PIXELS == 1 ? calls : 0,
           tiles = calls * (double)words_for(in_call), full = tiles - lone;
    double pair = full * (price[LOOP_TILE_PAIR] + (double)words * price[LOOP_TILE_WORD] +
                          (double)rounds * price[LOOP_TILE_ROUND]) +
                  lone * (price[LOOP_LONE_PAIR] + (double)words * price[LOOP_LONE_WORD]) +
                  tiles * (double)words_for(words) * price[LOOP_TILE_VECTOR] +
                  places.count * (price[LOOP_PIXEL_PAIR] + (double)words * price[LOOP_PIXEL_WORD]);
    return stretches_price(step, places, price) + gather_price(step, places, (double)words, price) +
           tiles * price[LOOP_TILE] + (double)pairs * pair;
}

static double vector_price(const ChipStep *step, KernelLoop output, const float *price) {
    int fours = step->out.channels / 4, rest = step->out.channels % 4;
    return (double)(fours + rest) * price[LOOP_DOT] + (double)step->out.channels * price[output] +
           (double)chip_step_words(step) *
               ((double)fours * price[LOOP_DOT_FOUR_WORDS] + (double)rest * price[LOOP_DOT_WORD]);
}

static double narrow_conv_price(const ChipStep *step, const float *price) {
    Places places = places_of(step);
    return stretches_price(step, places, price) + copy_price(step, places, places.count, price) +
           places.count * (price[LOOP_NARROW_PLACE] + vector_price(step, LOOP_DOT_OUTPUT, price));
}

/* A stretch lists its taps. The DSP's kernels then take four channels in one or two sweeps, and Helium takes eight. */
static double depthwise_price(const ChipStep *step, const float *price) {
    Window w = step->op->window;
    int64_t taps = chip_step_words(step), pairs = (taps + 1) / 2, rounds = pairs / 8,
            in_row = (step->out.width - 1) / chip_step_stretch(step) + 1;
    double stretches = (double)in_row * step->out.height, pixels = (double)chip_step_pixels(step),
           fours = (double)words_for(step->out.channels),
           eights = (double)words_for(((int64_t)step->out.channels + 1) / 2),
           listed = ((pixels - stretches) * w.stride_w + stretches * w.kernel_w) * w.kernel_h,
           sweeps = stretches * (w.stride_w & w.kernel_h & 1 && step->out.width > 1 ? 2 : 1);
    return turns_of(step) * (price[LOOP_DEPTHWISE] + eights * price[LOOP_ZEROS]) +
           stretches * (price[LOOP_LIST] + (double)w.kernel_h * price[LOOP_LISTED_ROW]) +
           listed * price[LOOP_LISTED_TAP] +
           pixels * price[step->out.channels % 4 ? LOOP_ODD_DEPTHWISE_PIXEL : LOOP_DEPTHWISE_PIXEL] +
           fours * (stretches * price[LOOP_STRETCH_FOUR] + listed * price[LOOP_WIDENED_TAP] +
                    sweeps * (price[LOOP_SWEEP] + (double)pairs * price[LOOP_SWEEP_PAIR]) +
                    pixels * (price[LOOP_FOUR] + (double)taps * price[LOOP_FOUR_TAP] +
                              (double)pairs * price[LOOP_FOUR_PAIR] + (double)rounds * price[LOOP_FOUR_ROUND])) +
           eights * (stretches * price[LOOP_STRETCH_EIGHT] +
                     pixels * (price[LOOP_EIGHT] + (double)taps * price[LOOP_EIGHT_TAP]));
}

static double depthwise_3x3_price(const ChipStep *step, const float *price) {
    if (!are_of_dsp(price))
        return depthwise_price(step, price);
    int blocks = (step->out.width - 1) / 2 + 1;
    double rows = step->out.height, strip = price[LOOP_STRIP] + (double)blocks * price[LOOP_BLOCK] +
                                            (step->out.width % 2 ? price[LOOP_LONE_COLUMN] : 0);
    return turns_of(step) * (double)price[LOOP_STRIPS] + rows * price[LOOP_STRIP_ROW] +
           (double)words_for(step->out.channels) * (rows * strip + 2.0 * blocks * price[LOOP_PADDED_BLOCK]);
}

/* Of a unit's turns in a group, and of moving up the rows that it holds. */
static double band_price(const ChipStep *runner, const float *price) {
    Shape out = runner[runner->fused].out;
    double moved = runner->held_rows > runner->turn_rows
                       ? (double)(runner->held_rows - runner->turn_rows) * out.width * out.channels
                       : 0;
    return turns_of(runner) * (double)price[LOOP_TURN] +
           (turns_of(runner) - 1) * moved *
               price[(int64_t)out.width * out.channels % 4 ? LOOP_MOVED_ODD_BYTE : LOOP_MOVED_BYTE];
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
    double values = (double)shape_size(step->out),
           calls = fused             ? (double)words_for(chip_step_pixels(step)) * price[LOOP_PIECE]
                   : step->turn_rows ? band_price(step, price)
                                     : price[LOOP_CALL];
    switch (step->kernel) {
    case KERNEL_CONV:
        return calls + conv_price(step, price);
    case KERNEL_NARROW_CONV:
        return calls + narrow_conv_price(step, price);
    case KERNEL_DENSE:
        return calls + vector_price(step, LOOP_DOT_OUTPUT, price);
    case KERNEL_SCORES:
        return (double)chip_step_pixels(step) * (calls + vector_price(step, LOOP_SCORE, price));
    case KERNEL_DEPTHWISE:
        return calls + depthwise_price(step, price);
    case KERNEL_DEPTHWISE_3X3:
        return calls + depthwise_3x3_price(step, price);
    case KERNEL_AFFINE:
        return calls + (double)step->out.channels * price[LOOP_AFFINE_CHANNEL] + values * price[LOOP_AFFINE_VALUE];
    case KERNEL_LOOKUP:
        return fused ? values * price[LOOP_FUSED_LOOKUP_VALUE] : calls + values * price[LOOP_LOOKUP_VALUE];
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

double keeping_price(const ListeningPlan *listening, const Prices *prices) {
    return listening->count * (double)prices->of[LOOP_TURN] +
           (double)listening->copied_bytes * prices->of[LOOP_MOVED_BYTE];
}

double listening_saving(const ChipStep *steps, const ListeningPlan *listening, const Prices *prices) {
    double saving = -keeping_price(listening, prices); /* what was kept is copied back */
    for (const KeptUnit *unit = listening->units; unit < listening->units + listening->count; unit++) {
        int tail = unit->runner + steps[unit->runner].fused;
        /* Both ends are rounded up to tiles. */
        double share = (listening_shared_pixels(listening, unit) - TILE_PIXELS / 2.0) / steps[tail].out.width;
        for (int i = unit->runner; i <= tail; i++)
            saving += share * step_price(steps, i, prices);
    }
    return saving;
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
    /* The transform is of half as many complex numbers, and its first pass goes with the window. The
     * others go in twos, which may leave one alone. */
    double butterflies = samples / 4 * (61 - __builtin_clzll((unsigned long long)form.frame));
    return price[LOOP_PREDICT] + samples * price[LOOP_FRAME_SAMPLE] + butterflies * price[LOOP_BUTTERFLY] +
           (__builtin_ctzll((unsigned long long)form.frame) % 2 ? 0 : samples * price[LOOP_LONE_PASS]) +
           size * price[LOOP_BAND];
}
