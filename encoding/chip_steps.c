#include "encoding/chip_steps.h"

#define KERNEL_TYPE(member, ...) [member] = {__VA_ARGS__},
const KernelType kernel_parts[] = {EACH_PART(KERNEL_TYPE)}, kernel_types[] = {EACH_KERNEL(KERNEL_TYPE)};

enum {
    LARGEST_FUSED_WINDOW = 16,
    /* How far the scratch memory of tiles may go above the peak of the tensors. It holds a 3x3 window of 56 channels.
     */
    SCRATCH_ALLOWANCE_BYTES = 4608,
    /* The sums of a tile have 24 bits, for which longer windows would need coarser weights. */
    MOST_TILED_WORDS = 512,
    /* Helium stores a tile by offsets of 16 bits. */
    MOST_TILED_CHANNELS = 16384
};

/* The next op, if it is of this kind and alone reads the tensor that ends the step so far. */
static const Op *follower(const Op *ops, const int *last_readers, int tensor, OpKind kind) {
    return last_readers[tensor] == tensor && ops[tensor].kind == kind ? &ops[tensor] : NULL;
}

static bool is_plain_3x3(const Op *op) {
    Window w = op->window;
    return w.kernel_h == 3 && w.kernel_w == 3 && w.stride_h == 1 && w.stride_w == 1 && w.pad_top == 1 &&
           w.pad_left == 1 && w.pad_bottom == 1 && w.pad_right == 1 && op->in.height > 1 && op->in.width > 1;
}

static Kernel kernel_of(const Op *op) {
    switch (op->kind) {
    case OP_CONV:
        return KERNEL_CONV;
    case OP_DENSE:
        return KERNEL_DENSE;
    case OP_DEPTHWISE:
        return is_plain_3x3(op) ? KERNEL_DEPTHWISE_3X3 : KERNEL_DEPTHWISE;
    case OP_NORM:
        return KERNEL_AFFINE;
    case OP_ACTIVATION:
        return KERNEL_LOOKUP;
    case OP_ADD:
        return KERNEL_ADD;
    case OP_MAX_POOL:
        return KERNEL_MAX_POOL;
    case OP_AVG_POOL:
        return KERNEL_AVG_POOL;
    case OP_DROPOUT: /* takes no step */
        break;
    }
    __builtin_unreachable();
}

/* A norm folds into the weights before it, and a ReLU into the clamp that ends a kernel. */
static void fold_followers(const Op *ops, const int *last_readers, ChipStep *step) {
    bool product = op_type(step->op)->family == FAMILY_PRODUCT;
    step->norm = product                     ? follower(ops, last_readers, step->tensor, OP_NORM)
                 : step->op->kind == OP_NORM ? step->op
                                             : NULL;
    step->tensor += product && step->norm;
    const Op *activation = follower(ops, last_readers, step->tensor, OP_ACTIVATION);
    step->relu = (product || step->kernel == KERNEL_AFFINE || step->kernel == KERNEL_ADD) && activation &&
                 (activation->activation == ACTIVATION_RELU || activation->activation == ACTIVATION_RELU6);
    step->tensor += step->relu;
}

/* Field by field, since clearing the whole struct would take a tenth of the screen's time. */
static void start_step(ChipStep *step, Kernel kernel, int index, Shape out) {
    step->kernel = kernel;
    step->op = step->norm = NULL;
    step->relu = step->looks_up = step->partial = false;
    step->input = step->other = step->tensor = step->fused = step->turn_rows = step->held_rows = 0;
    step->runner = step->lead = step->last_read = index;
    step->out = out;
    step->pool_h = step->pool_w = 1;
}

static bool alone_reads(const ChipStep *steps, int count, int index) {
    return index + 1 < count && steps[index].last_read == index + 1 && steps[index + 1].input == index;
}

static bool can_be_fused(const ChipStep *step) {
    Window w = step->op->window;
    bool tiles = w.stride_h == w.kernel_h && w.stride_w == w.kernel_w &&
                 (int64_t)w.kernel_h * w.kernel_w <= LARGEST_FUSED_WINDOW;
    return chip_step_pixels(step) > PIECE_PIXELS &&
           (step->kernel == KERNEL_ADD ? step->other != step->input
                                       : op_type(step->op)->family == FAMILY_POOL && tiles);
}

static void fuse(ChipStep *steps, int count, int runner) {
    steps[runner].looks_up = alone_reads(steps, count, runner) && steps[runner + 1].kernel == KERNEL_LOOKUP;
    int last = runner + steps[runner].looks_up;
    bool follows =
        steps[runner].kernel == KERNEL_CONV && alone_reads(steps, count, last) && can_be_fused(&steps[last + 1]);
    last += follows;
    for (ChipStep *step = steps + runner; step <= steps + last; step++) {
        step->runner = step->lead = runner;
        step->fused = (int)(steps + last - step);
        if (!follows || !step->fused)
            continue;
        step->pool_h = steps[last].op->window.kernel_h;
        step->pool_w = steps[last].op->window.kernel_w;
        step->out.height = steps[last].out.height * step->pool_h;
        step->out.width = steps[last].out.width * step->pool_w;
    }
}

/* The bytes of the tensors that live while a step runs, if nothing worked in place. */
static int64_t live_bytes(const ChipStep *steps, int runner) {
    int64_t bytes = 0;
    for (int i = 0; i <= runner + steps[runner].fused; i++)
        if (steps[i].last_read >= runner && !steps[i].fused)
            bytes = size_sum(bytes, shape_size(steps[i].out));
    return bytes;
}

static int64_t peak_bytes(const ChipStep *steps, int count) {
    int64_t peak = 0;
    for (int i = 1; i < count; i += 1 + steps[i].fused) {
        int64_t bytes = op_type(steps[i].op)->in_place ? 0 : live_bytes(steps, i);
        peak = bytes > peak ? bytes : peak;
    }
    return peak;
}

/* A convolution goes pixel by pixel where tiles cannot hold it, where it has too few for one, or where tiles would cost
 * too much RAM. */
static void narrow_convolutions(ChipStep *steps, int count) {
    int64_t peak = -1;
    for (int i = 1; i < count; i++) {
        if (steps[i].kernel != KERNEL_CONV)
            continue;
        int64_t excess = chip_step_sizes(&steps[i]).scratch_bytes - SCRATCH_ALLOWANCE_BYTES;
        if (excess > 0 && peak < 0)
            peak = peak_bytes(steps, count);
        if (chip_step_pixels(&steps[i]) < TILE_PIXELS || chip_step_words(&steps[i]) > MOST_TILED_WORDS ||
            steps[i].out.channels > MOST_TILED_CHANNELS || (excess > 0 && excess > peak - live_bytes(steps, i)))
            steps[i].kernel = KERNEL_NARROW_CONV;
    }
}

int chip_steps_list(Shape input, bool float_input, const Op *ops, int op_count, bool complete, ChipStep *steps) {
    int writers[MOST_OPS + 1], last_readers[MOST_OPS + 1], count = 1;
    writers[0] = 0;
    for (int i = 0; i < op_count; i++) {
        last_readers[ops[i].input] = last_readers[op_type(&ops[i])->inputs == 2 ? ops[i].other : ops[i].input] = i;
        last_readers[i + 1] = -1;
    }
    start_step(steps, float_input ? KERNEL_FLOATS : KERNEL_AFFINE, 0, input);
    for (int i = 0; i < op_count;) {
        const Op *op = &ops[i++];
        if (op->kind == OP_DROPOUT) {
            writers[i] = writers[op->input];
            continue;
        }
        ChipStep *step = &steps[count];
        start_step(step, complete && i == op_count ? KERNEL_SCORES : kernel_of(op), count, op->out);
        step->op = op;
        step->input = writers[op->input];
        step->other = op_type(op)->inputs == 2 ? writers[op->other] : step->input;
        step->tensor = i;
        steps[step->input].last_read = steps[step->other].last_read = count;
        fold_followers(ops, last_readers, step);
        i = step->tensor;
        writers[i] = count++;
    }
    for (int i = 1; i < count; i++)
        if (steps[i].kernel == KERNEL_CONV || chip_step_is_depthwise(&steps[i]))
            fuse(steps, count, i);
    for (int i = 0; i < count; i++)
        steps[i].last_read = steps[steps[i].last_read].runner;
    narrow_convolutions(steps, count);
    return count;
}

int64_t chip_step_words(const ChipStep *step) {
    const Op *op = step->op;
    if (!op || op_type(op)->family != FAMILY_PRODUCT)
        return 0;
    int64_t values = op->kind == OP_DENSE ? shape_size(op->in) : (int64_t)op->window.kernel_h * op->window.kernel_w;
    return op->kind == OP_DEPTHWISE ? values
                                    : words_for(op->kind == OP_CONV ? size_product(values, op->in.channels) : values);
}

/* Kernels take up to eight channels at a time, tiles four pixels and 3x3 windows two, whether or not that many are
 * left. */
static int64_t output_bytes(const ChipStep *step) {
    int64_t pixels = step->held_rows ? (int64_t)step->held_rows * step->out.width : chip_step_pixels(step);
    if (chip_step_follower(step))
        pixels = (int64_t)PIECE_PIXELS * step->pool_h * step->pool_w;
    else if (step->kernel == KERNEL_CONV)
        pixels = step->partial && (step->out.height == 1 || step->out.width % TILE_PIXELS)
                     ? pixels + TILE_PIXELS - 1
                     : words_for(pixels) * TILE_PIXELS;
    else if (step->kernel == KERNEL_DEPTHWISE_3X3)
        pixels += step->out.width % 2;
    int64_t bytes = size_product(pixels, step->out.channels);
    return size_product(words_for(size_sum(bytes, -step->out.channels & (DEPTHWISE_CHANNELS - 1))), 4);
}

/* The zeros and the list of taps; with the DSP instructions also a word for each pixel, and the widened taps and
 * weights. For 3x3 windows those need only their strip. */
static int64_t depthwise_scratch_bytes(const ChipStep *step, int64_t channels) {
    Window w = step->op->window;
    int64_t pixels = chip_step_stretch(step), taps = size_product((pixels - 1) * w.stride_w + w.kernel_w, w.kernel_h),
            listed = size_sum(channels, size_product(taps, 4));
    if (step->kernel == KERNEL_DEPTHWISE)
        return size_sum(size_sum(listed, 4 * pixels + 44), size_product(size_sum(taps, chip_step_words(step)), 8));
    int64_t strip = ((int64_t)step->out.width + 3) / 2 * 48;
    return strip > listed ? strip : listed;
}

StepSizes chip_step_sizes(const ChipStep *step) {
    StepSizes sizes = {.output_bytes = step->kernel == KERNEL_SCORES ? 0 : output_bytes(step)};
    int64_t words = chip_step_words(step), row_bytes = size_product(words, 4), channels = step->out.channels;
    switch (step->kernel) {
    case KERNEL_CONV:
        /* Four columns of int16 and a copy; or, with Helium, of whole vectors, by which it reads the weights too. */
        channels += channels % TILE_CHANNELS;
        sizes.scratch_bytes =
            words == 1 ? TILE_PIXELS * INT64_C(16) : size_product(row_bytes, TILE_PIXELS * sizeof(int16_t) + 1);
        sizes.weight_bytes = (-words & 3) * 4 * TILE_CHANNELS;
        break;
    case KERNEL_NARROW_CONV:
        sizes.scratch_bytes = row_bytes;
        break;
    case KERNEL_DEPTHWISE:
    case KERNEL_DEPTHWISE_3X3:
        channels += -channels & (DEPTHWISE_CHANNELS - 1);
        sizes.scratch_bytes = depthwise_scratch_bytes(step, channels);
        row_bytes = words;
        break;
    case KERNEL_DENSE:
    case KERNEL_AFFINE:
    case KERNEL_SCORES:
        break;
    case KERNEL_LOOKUP:
        sizes.weight_bytes = LOOKUP_BYTES;
        return sizes;
    case KERNEL_ADD:
        sizes.table_bytes = 3 * sizeof(int32_t);
        return sizes;
    case KERNEL_AVG_POOL:
        channels = 1;
        break;
    case KERNEL_FLOATS:
    case KERNEL_MAX_POOL:
        return sizes;
    }
    sizes.weight_bytes = size_sum(sizes.weight_bytes, size_product(row_bytes, channels));
    sizes.table_bytes = channels * 2 * (int64_t)sizeof(int32_t);
    return sizes;
}
