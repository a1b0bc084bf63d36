#include "encoding/footprint.h"

/* Sizes on a Cortex-M4 with its FPU, from GCC 12: the larger of -Os and -O2. tests/chip checks them. */
enum { STEP_BYTES = 84, CHANNEL_BYTES = 12, FRAME_CODE_BYTES = 200, STACK_BYTES = 176 };
static const int code_bytes[KERNEL_COUNT] = {[KERNEL_FLOATS] = 150,   [KERNEL_CONV] = 440,     [KERNEL_DEPTHWISE] = 440,
                                             [KERNEL_AFFINE] = 220,   [KERNEL_LOOKUP] = 70,    [KERNEL_ADD] = 210,
                                             [KERNEL_MAX_POOL] = 190, [KERNEL_AVG_POOL] = 340, [KERNEL_SCORES] = 390};

/* The next op, if it is of this kind and alone reads the tensor that ends the step so far. */
static const Op *follower(const Op *ops, int op_count, int tensor, OpKind kind) {
    if (tensor == op_count || ops[tensor].kind != kind || ops[tensor].input != tensor)
        return NULL;
    for (int i = tensor + 1; i < op_count && i <= tensor + MOST_OPS_PER_LAYER; i++)
        if (ops[i].input == tensor || (ops[i].kind == OP_ADD && ops[i].other == tensor))
            return NULL;
    return &ops[tensor];
}

static ChipStep step_of(const Op *ops, int op_count, int index, bool complete) {
    static const Kernel kernels[] = {
        [OP_CONV] = KERNEL_CONV,         [OP_DEPTHWISE] = KERNEL_DEPTHWISE, [OP_DENSE] = KERNEL_CONV,
        [OP_NORM] = KERNEL_AFFINE,       [OP_ACTIVATION] = KERNEL_LOOKUP,   [OP_ADD] = KERNEL_ADD,
        [OP_MAX_POOL] = KERNEL_MAX_POOL, [OP_AVG_POOL] = KERNEL_AVG_POOL};
    const Op *op = &ops[index];
    ChipStep step = {
        .kernel = complete && index + 1 == op_count ? KERNEL_SCORES : kernels[op->kind], .op = op, .tensor = index + 1};
    bool linear = op->kind == OP_CONV || op->kind == OP_DEPTHWISE || op->kind == OP_DENSE;
    step.norm = op->kind == OP_NORM ? op : linear ? follower(ops, op_count, step.tensor, OP_NORM) : NULL;
    step.tensor += linear && step.norm;
    const Op *activation = follower(ops, op_count, step.tensor, OP_ACTIVATION);
    step.relu = (linear || step.norm || op->kind == OP_ADD) && activation && activation->activation == ACTIVATION_RELU;
    step.tensor += step.relu;
    step.weight_count = linear ? op->weights.count : op->kind == OP_ACTIVATION ? LOOKUP_BYTES : 0;
    step.channel_count = linear || step.norm ? op->out.channels : op->kind == OP_ADD ? 2 : op->kind == OP_AVG_POOL;
    return step;
}

static void list_steps(Shape input, bool float_input, const Op *ops, int op_count, bool complete, ChipPlan *plan) {
    int writers[MOST_OPS + 1] = {0};
    plan->steps[0] = (ChipStep){.kernel = float_input ? KERNEL_FLOATS : KERNEL_AFFINE, .channel_count = input.channels};
    plan->step_count = 1;
    for (int i = 0; i < op_count;) {
        if (ops[i].kind == OP_DROPOUT) {
            writers[i + 1] = writers[ops[i].input];
            i++;
            continue;
        }
        ChipStep step = step_of(ops, op_count, i, complete);
        step.input = writers[ops[i].input];
        step.other = ops[i].kind == OP_ADD ? writers[ops[i].other] : step.input;
        writers[i = step.tensor] = plan->step_count;
        plan->steps[plan->step_count++] = step;
    }
}

/* Holds a step's output, and those of later steps that work in place. */
typedef struct {
    int first, last; /* steps */
    int64_t bytes, offset;
} Block;

/* Blocks are placed largest first, each as low as those allow that live at the same time. Returns the arena's size. */
static int64_t place_blocks(Block *blocks, int count) {
    int64_t end = 0;
    for (int placed = 0; placed < count; placed++) {
        Block *block = NULL;
        for (Block *other = blocks; other < blocks + count; other++)
            block = other->offset < 0 && (!block || other->bytes > block->bytes) ? other : block;
        if (!block)
            break;
        int64_t offset = 0;
        for (int i = 0; i < count; i++) {
            const Block *other = &blocks[i];
            if (other->offset >= 0 && other->first <= block->last && block->first <= other->last &&
                other->offset < size_sum(offset, block->bytes) && offset < size_sum(other->offset, other->bytes)) {
                offset = size_sum(other->offset, other->bytes);
                i = -1;
            }
        }
        block->offset = offset;
        end = size_sum(offset, block->bytes) > end ? size_sum(offset, block->bytes) : end;
    }
    return end;
}

static void lay_out(Shape input, ChipPlan *plan) {
    Block blocks[MOST_OPS + 1];
    int last_read[MOST_OPS + 1], block_of[MOST_OPS + 1], count = 0;
    for (int i = 0; i < plan->step_count; i++)
        last_read[i] = last_read[plan->steps[i].input] = last_read[plan->steps[i].other] = i;
    for (int i = 0; i < plan->step_count; i++) {
        const ChipStep *step = &plan->steps[i];
        bool pointwise = step->kernel == KERNEL_AFFINE || step->kernel == KERNEL_LOOKUP || step->kernel == KERNEL_ADD;
        block_of[i] = i && pointwise && last_read[step->input] == i ? block_of[step->input] : count;
        if (block_of[i] == count)
            blocks[count++] =
                (Block){i, i, step->kernel == KERNEL_SCORES ? 0 : shape_size(i ? step->op->out : input), -1};
        blocks[block_of[i]].last = last_read[i];
    }
    plan->arena_bytes = place_blocks(blocks, count);
    for (int i = 0; i < plan->step_count; i++)
        plan->steps[i].offset = blocks[block_of[i]].offset;
}

static int64_t aligned(int64_t bytes) {
    return size_sum(bytes, 3) / 4 * 4;
}

void chip_plan(Shape input, bool float_input, const Op *ops, int op_count, bool complete, ChipPlan *plan) {
    float_input |= input.flat;
    list_steps(input, float_input, ops, op_count, complete, plan);
    lay_out(input, plan);
    int64_t flash = FRAME_CODE_BYTES;
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        plan->uses[kernel] = false;
    for (const ChipStep *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        flash = size_sum(flash, size_sum(aligned(step->weight_count),
                                         STEP_BYTES + CHANNEL_BYTES * step->channel_count +
                                             (plan->uses[step->kernel] ? 0 : code_bytes[step->kernel])));
        plan->uses[step->kernel] = true;
    }
    int64_t input_bytes = size_product(shape_size(input), float_input ? 4 : 1),
            score_bytes = complete ? 4 * (int64_t)ops[op_count - 1].out.channels : 0;
    plan->footprint = (Footprint){
        size_sum(size_sum(aligned(plan->arena_bytes), aligned(input_bytes)), score_bytes + STACK_BYTES), flash};
}
