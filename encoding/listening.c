#include "encoding/listening.h"

enum { LEAST_HOPS_IN_WINDOW = 4, MOST_SLOTS = 8 };
/* A tensor is kept if that saves a fifth of its pixels, and at least a tile. */
enum { LEAST_SAVED_PARTS = 5 };

static int greatest_divisor(int a, int b) {
    while (b) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* What is left of a tensor's pixels that see no padding, after a window. */
static KeptUnit through(KeptUnit in, const Op *op) {
    Window w = op->window;
    int64_t last_start = (int64_t)in.end + w.pad_left - w.kernel_w, stride = (int64_t)in.stride * w.stride_w;
    if (last_start < 0 || stride > INT16_MAX)
        return (KeptUnit){.stride = 1};
    return (KeptUnit){.first = (int)(((int64_t)in.first + w.pad_left + w.stride_w - 1) / w.stride_w),
                      .end = (int)(last_start / w.stride_w + 1),
                      .stride = (int)stride};
}

/* Of the tensor that a step wrote, which is the input or that of a kept unit. */
static KeptUnit written_by(const ChipStep *steps, const ListeningPlan *plan, int writer) {
    for (int i = 0; i < plan->count; i++)
        if (plan->units[i].runner == steps[writer].runner)
            return plan->units[i];
    return (KeptUnit){.end = steps->out.width, .stride = 1};
}

/* Its range is empty if the unit does not move along with the input. */
static KeptUnit unit_of(const ChipStep *steps, const ListeningPlan *plan, int runner) {
    KeptUnit unit = written_by(steps, plan, steps[runner].input);
    for (const ChipStep *step = steps + runner; step <= steps + runner + steps[runner].fused; step++) {
        unit = step->op ? through(unit, step->op) : unit;
        KeptUnit other = step->kernel == KERNEL_ADD ? written_by(steps, plan, step->other) : unit;
        unit.first = other.first > unit.first ? other.first : unit.first;
        unit.end = other.stride != unit.stride || step->out.flat ? 0 : other.end < unit.end ? other.end : unit.end;
    }
    unit.runner = runner;
    unit.slots = unit.stride / (plan->least_hop == plan->most_hop ? greatest_divisor(unit.stride, plan->most_hop) : 1);
    return unit;
}

int listening_shared_pixels(const ListeningPlan *plan, const KeptUnit *unit) {
    return unit->end - unit->first - (int)((int64_t)plan->most_hop * unit->slots / unit->stride);
}

/* Whether the next unit alone reads this one's output, and only the pixels that both work out. */
static bool passes_on(const ChipStep *steps, const KeptUnit *unit, const KeptUnit *next) {
    const ChipStep *reader = steps + next->runner;
    return reader[-1].last_read == next->runner && reader->op->window.kernel_w == 1 && reader->pool_w == 1 &&
           next->first == unit->first && next->end == unit->end && next->stride == unit->stride;
}

static void lay_out(const ChipStep *steps, ListeningPlan *plan) {
    int64_t bytes = 4 + 4 * words_for(shape_size(steps->out));
    plan->copied_bytes = shape_size(steps->out);
    for (KeptUnit *unit = plan->units, *end = unit + plan->count; unit < end; unit++) {
        unit->ages = bytes;
        bytes = size_sum(bytes, 4 * (int64_t)unit->slots);
        unit->kept = unit + 1 < end && passes_on(steps, unit, unit + 1) ? -1 : bytes;
        int64_t slot = unit->kept < 0 ? 0 : (int64_t)(unit->end - unit->first) * steps[unit->runner].out.channels;
        bytes = size_sum(bytes, size_product(words_for(size_product(slot, unit->slots)), 4));
        plan->copied_bytes = size_sum(plan->copied_bytes, slot);
    }
    plan->lasting_bytes = bytes;
}

void listening_choose(ChipStep *steps, int count, InputForm form, ListeningPlan *plan) {
    int64_t step = form.step ? form.step : 1, most_hop = form.hop / step + (form.hop % step != 0);
    plan->count = 0;
    plan->lasting_bytes = plan->copied_bytes = 0;
    /* A transform changes all of a window whenever that moves. */
    if (!most_hop || transform_changes(form.transform) || steps->out.height != 1 ||
        most_hop > (steps->out.width + INT64_C(1)) / LEAST_HOPS_IN_WINDOW)
        return;
    plan->least_hop = form.hop < step ? 1 : (int)(form.hop / step);
    plan->most_hop = (int)most_hop;
    for (int i = steps->kernel == KERNEL_FLOATS; i < count && plan->count < MOST_KEPT_UNITS; i += 1 + steps[i].fused) {
        KeptUnit unit = unit_of(steps, plan, i);
        if (unit.slots > MOST_SLOTS)
            break;
        int shared = listening_shared_pixels(plan, &unit);
        if (shared < TILE_PIXELS || shared < steps[i + steps[i].fused].out.width / LEAST_SAVED_PARTS)
            break;
        plan->units[plan->count++] = unit;
        steps[i].partial = true;
    }
    /* Scaling the input is too little to keep anything for. */
    if (plan->count == 1 && !plan->units->runner) {
        plan->count = 0;
        steps->partial = false;
    }
    if (plan->count)
        lay_out(steps, plan);
}
