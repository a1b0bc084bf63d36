#include "export/c_layers.h"

static void add_constants(const Chip *chip, int index, Buffer *out) {
    const ChipStep *planned = &chip->plan.steps[index];
    const Operation *step = &chip->steps[index];
    StepSizes sizes = chip_step_sizes(planned);
    if (sizes.weight_bytes) {
        buffer_printf(out, "\nstatic const int8_t weights_%d[] WORD_ALIGNED = {", index);
        for (int64_t i = 0; i < sizes.weight_bytes; i++)
            buffer_printf(out, "%s%d,", i % 24 ? "" : "\n    ", step->weights[i]);
        buffer_add_text(out, "\n};\n");
    }
    /* The other half of the output layer's table is its gains. */
    int64_t count = sizes.table_bytes / (int64_t)sizeof(int32_t) / (planned->kernel == KERNEL_SCORES ? 2 : 1);
    if (count) {
        buffer_printf(out, "\nstatic const int32_t table_%d[] = {", index);
        for (int64_t i = 0; i < count; i++)
            buffer_printf(out, "%s%d,", i % 8 ? "" : "\n    ", step->table[i]);
        buffer_add_text(out, "\n};\n");
    }
}

/* By position, since C++ before 2020 cannot name the fields. */
static void add_step(const Chip *chip, int index, Buffer *out) {
    const ChipStep *planned = &chip->plan.steps[index];
    const Operation *s = &chip->steps[index];
    StepSizes sizes = chip_step_sizes(planned);
    const int32_t numbers[] = {s->input,       s->other,      s->output,    s->scratch,      s->in_height, s->in_width,
                               s->in_channels, s->out_pixels, s->out_width, s->out_channels, s->kernel_h,  s->kernel_w,
                               s->stride_h,    s->stride_w,   s->pad_top,   s->pad_left,     s->words,     s->in_zero,
                               s->out_zero,    s->fused,      s->pool_h,    s->pool_w,       s->shift};
    buffer_printf(out, "    {%s, %s, %s", s->run ? kernel_types[planned->kernel].name : "0",
                  sizes.weight_bytes ? path_format("weights_%d", index).text : "0",
                  sizes.table_bytes ? path_format("table_%d", index).text : "0");
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_printf(out, ", %d", numbers[i]);
    buffer_add_text(out, "},\n");
}

static void add_code(const KernelType *types, unsigned used, Buffer *out) {
    for (; used; used &= used - 1)
        c_add_runtime(out, types[__builtin_ctz(used)].name);
}

void c_layers_write(const Chip *chip, CFile *file) {
    Buffer *out = &file->out;
    const ChipPlan *plan = &chip->plan;
    int first = plan->steps[0].kernel == KERNEL_FLOATS; /* that step is the front end's */
    c_add_runtime(out, "core");
    add_code(kernel_parts, plan->parts, out);
    add_code(kernel_types, plan->kernels & ~(1u << KERNEL_FLOATS), out);
    for (int i = first; i < plan->step_count; i++)
        add_constants(chip, i, out);
    c_add_floats(file, "score_gains", chip->gains, plan->steps[plan->step_count - 1].out.channels);
    buffer_add_text(out, "\nstatic const Operation steps[] = {\n");
    for (int i = first; i < plan->step_count; i++)
        add_step(chip, i, out);
    long long bytes = plan->arena_bytes;
    buffer_printf(
        out,
        "};\n\nstatic union {\n    int8_t bytes[%lld];\n    int16_t halves[%lld];\n    uint32_t words[%lld];\n"
        "} memory;\n#define LAYERS_INPUT (memory.bytes + %lld)\n\n",
        bytes, bytes / 2, bytes / 4, (long long)chip->input_offset);
    buffer_add_text(out, "OUT_OF_LINE void run_layers(float *outputs) {\n"
                         "    write_scores(run_steps(steps, memory.bytes), memory.bytes, score_gains, outputs);\n"
                         "}\n");
}
