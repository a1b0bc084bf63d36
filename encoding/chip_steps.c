#include "encoding/chip_steps.h"

#define KERNEL_TYPE(member, ...) [member] = {__VA_ARGS__},
const KernelType kernel_parts[] = {EACH_PART(KERNEL_TYPE)}, kernel_types[] = {EACH_KERNEL(KERNEL_TYPE)};

enum {
    LARGEST_FUSED_WINDOW = 16,
    /* How far the scratch memory of tiles may go above the peak of the tensors. It holds a 3x3 window of 56 channels.
     */
    SCRATCH_ALLOWANCE_BYTES = 4096
};

/* The next op, if it is of this kind and alone reads the tensor that ends the step so far. */
static const Op *follower(const Op *ops, const int *last_readers, int tensor, OpKind kind) {
    return last_readers[tensor] == tensor && ops[tensor].kind == kind ? &ops[tensor] : NULL;
}

static Kernel kernel_of(const Op *op) {
    switch (op->kind) {
    case OP_CONV:
        return KERNEL_CONV;
    case OP_DENSE:
        return KERNEL_DENSE;
    case OP_DEPTHWISE:
        return KERNEL_DEPTHWISE;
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
    step->relu = false;
    step->input = step->other = step->tensor = step->fused = 0;
    step->runner = step->last_read = index;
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
    int last = runner + 1;
    if (!alone_reads(steps, count, runner))
        return;
    last += steps[last].kernel == KERNEL_LOOKUP && alone_reads(steps, count, last);
    if (!can_be_fused(&steps[last]))
        return;
    steps[last].runner = runner;
    for (ChipStep *step = steps + runner; step < steps + last; step++) {
        step->runner = runner;
        step->fused = (int)(steps + last - step);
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

/* A convolution goes pixel by pixel where it has too few for a tile, or where tiles would cost too much RAM. */
static void narrow_convolutions(ChipStep *steps, int count) {
    int64_t peak = -1;
    for (int i = 1; i < count; i++) {
        if (steps[i].kernel != KERNEL_CONV)
            continue;
        int64_t excess = chip_step_sizes(&steps[i]).scratch_bytes - SCRATCH_ALLOWANCE_BYTES;
        if (excess > 0 && peak < 0)
            peak = peak_bytes(steps, count);
        if (chip_step_pixels(&steps[i]) < TILE_PIXELS || (excess > 0 && excess > peak - live_bytes(steps, i)))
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
        if (steps[i].kernel == KERNEL_CONV)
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
    if (step->kernel == KERNEL_CONV)
        return size_product(op->window.kernel_h, words_for((int64_t)op->window.kernel_w * op->in.channels));
    int64_t values = op->weights.count / op->out.channels;
    return step->kernel == KERNEL_DEPTHWISE ? values : words_for(values);
}

/* Kernels take four channels at a time, and tiles four pixels, whether or not that many are left. */
static int64_t output_bytes(const ChipStep *step) {
    int64_t pixels = step->fused                   ? (int64_t)PIECE_PIXELS * step->pool_h * step->pool_w
                     : step->kernel == KERNEL_CONV ? words_for(chip_step_pixels(step)) * TILE_PIXELS
                                                   : chip_step_pixels(step);
    int64_t bytes = size_product(pixels, step->out.channels);
    return size_product(words_for(size_sum(bytes, step->out.channels % 4 ? 3 : 0)), 4);
}

StepSizes chip_step_sizes(const ChipStep *step) {
    StepSizes sizes = {.output_bytes = step->kernel == KERNEL_SCORES ? 0 : output_bytes(step)};
    int64_t row_bytes = size_product(chip_step_words(step), 4), channels = step->out.channels;
    switch (step->kernel) {
    case KERNEL_CONV:
        channels += channels % TILE_CHANNELS;
        sizes.scratch_bytes = size_product(row_bytes, TILE_PIXELS * sizeof(int16_t));
        break;
    case KERNEL_NARROW_CONV:
        sizes.scratch_bytes = row_bytes;
        break;
    case KERNEL_DEPTHWISE:
        channels = 4 * words_for(channels);
        sizes.scratch_bytes = size_sum(row_bytes, channels);
        row_bytes /= 4;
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
    sizes.weight_bytes = size_product(row_bytes, channels);
    sizes.table_bytes = channels * 2 * (int64_t)sizeof(int32_t);
    return sizes;
}
