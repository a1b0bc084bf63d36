#include "encoding/footprint.h"

#include "encoding/arena.h"
#include "encoding/bands.h"

/* Measured as the kernels' code is. */
enum { STEP_BYTES = 92, CALLERS_STACK_BYTES = 96 };

/* What another core needs beyond that at most: longer kernels, and the compiler's routines for floats, division and
 * doubles. */
typedef struct {
    int code_bytes, doubles_code_bytes, stack_bytes;
} Surplus;

static Surplus surplus_of(Core core) {
    switch (core) {
    case CORE_M0PLUS:
        return (Surplus){.code_bytes = 6144, .doubles_code_bytes = 2048, .stack_bytes = 160};
    case CORE_M55:
        return (Surplus){.code_bytes = 512, .stack_bytes = 64};
    case CORE_RV32:
        return (Surplus){.code_bytes = 6656, .doubles_code_bytes = 4096, .stack_bytes = 160};
    case CORE_M4:
    case CORE_M7:
    case CORE_M33:
        break;
    }
    return (Surplus){0};
}

_Static_assert(2 * (MOST_OPS + 1) <= MOST_ARENA_BLOCKS, "a step has up to two blocks");

/* The step whose block this one overwrites, or -1. A fused add may take that of its second term. */
static int overwritten(const ChipStep *steps, int index) {
    const ChipStep *step = &steps[index];
    if (!step->op || !op_type(step->op)->in_place)
        return -1;
    if (step->runner == index || step->kernel == KERNEL_LOOKUP)
        return steps[step->input].last_read == step->runner ? step->input : -1;
    return bands_add_in_place(steps, step->lead, step->runner) ? step->other : -1;
}

/* Returns the bytes of the steps' constants. The steps of a group run in turns, so all their blocks live as long as the
 * group, and they share their scratch memory. */
static int64_t lay_out(ChipPlan *plan) {
    ArenaBlock blocks[2 * (MOST_OPS + 1)];
    int outputs[MOST_OPS + 1], scratches[MOST_OPS + 1], count = 0;
    int64_t constant_bytes = 0;
    for (int i = 0; i < plan->step_count; i++) {
        const ChipStep *step = &plan->steps[i];
        StepSizes sizes = chip_step_sizes(step);
        int taken = overwritten(plan->steps, i);
        outputs[i] = scratches[i] = taken < 0 ? count : outputs[taken];
        if (taken < 0)
            blocks[count++] = (ArenaBlock){.first = step->lead, .bytes = sizes.output_bytes};
        blocks[outputs[i]].last = plan->steps[step->last_read].lead;
        if (sizes.scratch_bytes && step->lead == i)
            blocks[scratches[i] = count++] = (ArenaBlock){.first = i, .last = i};
        if (sizes.scratch_bytes && blocks[scratches[step->lead]].bytes < sizes.scratch_bytes)
            blocks[scratches[step->lead]].bytes = sizes.scratch_bytes;
        constant_bytes = size_sum(constant_bytes, size_sum(sizes.weight_bytes, sizes.table_bytes));
    }
    plan->arena_bytes = arena_place(blocks, count);
    for (int i = 0; i < plan->step_count; i++) {
        plan->steps[i].offset = blocks[outputs[i]].offset;
        plan->steps[i].scratch = blocks[scratches[plan->steps[i].lead]].offset;
    }
    return constant_bytes;
}

static int64_t code_bytes(const KernelType *types, unsigned used) {
    int64_t bytes = 0;
    for (; used; used &= used - 1)
        bytes += types[__builtin_ctz(used)].code_bytes;
    return bytes;
}

void chip_plan_steps(Shape input, InputForm form, const Op *ops, int op_count, bool complete, ChipPlan *plan) {
    plan->form = form;
    plan->form.floats |= input.flat;
    plan->form.gives_map = complete && ops[op_count - 1].kind == OP_CONV;
    plan->step_count = chip_steps_list(input, plan->form.floats, ops, op_count, complete, plan->steps);
    bands_choose(plan->steps, plan->step_count);
    listening_choose(plan->steps, plan->step_count, form, &plan->listening);
}

void chip_plan_memory(ChipPlan *plan) {
    const ChipStep *first = plan->steps, *last = first + plan->step_count - 1;
    int64_t flash = size_sum(lay_out(plan), (int64_t)STEP_BYTES * (plan->step_count - plan->form.floats));
    int stack = 0;
    plan->kernels = plan->parts = 0;
    for (const ChipStep *step = first; step <= last; step++) {
        plan->kernels |= 1u << step->kernel;
        const KernelType *type = &kernel_types[step->kernel];
        unsigned caller = step->turn_rows ? PART_BANDS : PART_LISTEN;
        plan->parts |= type->parts | (step->partial ? 1 << PART_COPY | 1 << PART_MOVE | 1u << caller : 0);
        int bytes = type->stack_bytes + (step->partial ? kernel_parts[caller].stack_bytes : 0);
        stack = bytes > stack ? bytes : stack;
    }
    flash = size_sum(flash, code_bytes(kernel_types, plan->kernels) + code_bytes(kernel_parts, plan->parts));
    flash = size_sum(flash, (int64_t)KEPT_UNIT_BYTES * plan->listening.count);
    Footprint ends = ends_footprint(first->out, plan->form, last->kernel == KERNEL_SCORES ? last->out.channels : 0);
    plan->footprint = (Footprint){.ram_bytes = size_sum(size_sum(plan->arena_bytes, plan->listening.lasting_bytes),
                                                        size_sum(ends.ram_bytes, CALLERS_STACK_BYTES + stack)),
                                  .flash_bytes = size_sum(flash, ends.flash_bytes)};
}

void chip_plan(Shape input, InputForm form, const Op *ops, int op_count, bool complete, ChipPlan *plan) {
    chip_plan_steps(input, form, ops, op_count, complete, plan);
    chip_plan_memory(plan);
}

Footprint footprint_on(const ChipPlan *plan, Core core) {
    Surplus surplus = surplus_of(core);
    int64_t code = surplus.code_bytes + (plan->form.doubles ? surplus.doubles_code_bytes : 0);
    return (Footprint){.ram_bytes = size_sum(plan->footprint.ram_bytes, surplus.stack_bytes),
                       .flash_bytes = size_sum(plan->footprint.flash_bytes, code)};
}
