#include "export/c_layers.h"

#include <stdlib.h>

static void add_arrays(const Chip *chip, int index, Buffer *out) {
    const ChipStep *planned = &chip->plan.steps[index];
    const Operation *step = &chip->steps[index];
    StepSizes sizes = chip_step_sizes(planned);
    if (sizes.weight_bytes) {
        buffer_printf(out, "\nstatic const int8_t weights_%d[] WORD_ALIGNED IN_FLASH = {", index);
        for (int64_t i = 0; i < sizes.weight_bytes; i++)
            buffer_printf(out, "%s%d,", i % 24 ? "" : "\n    ", step->weights[i]);
        buffer_add_text(out, "\n};\n");
    }
    /* The other half of the output layer's table is its gains. */
    int64_t count = sizes.table_bytes / (int64_t)sizeof(int32_t) / (planned->kernel == KERNEL_SCORES ? 2 : 1);
    if (count) {
        buffer_printf(out, "\nstatic const int32_t table_%d[] IN_FLASH = {", index);
        for (int64_t i = 0; i < count; i++)
            buffer_printf(out, "%s%d,", i % 8 ? "" : "\n    ", step->table[i]);
        buffer_add_text(out, "\n};\n");
    }
}

static void add_constants(const Int8Model *int8, int first, Buffer *out) {
    Chip *dsp = calloc(1, sizeof *dsp);
    out->failed |= !dsp || !chip_pack(dsp, &int8->quantized, LAYOUT_DSP, &(Error){0});
    for (int i = first; !out->failed && i < int8->chip.plan.step_count; i++) {
        bool twice = layouts_differ(int8->chip.plan.steps[i].kernel);
        if (twice) {
            buffer_add_text(out, "\n#if DSP_LAYOUT");
            add_arrays(dsp, i, out);
            buffer_add_text(out, "#else");
        }
        add_arrays(&int8->chip, i, out);
        buffer_add_text(out, twice ? "#endif\n" : "");
    }
    if (dsp)
        chip_free(dsp);
    free(dsp);
}

/* By position, since C++ before 2020 cannot name the fields. */
static void add_step(const Chip *chip, int index, Buffer *out) {
    const ChipStep *planned = &chip->plan.steps[index];
    const Operation *s = &chip->steps[index];
    StepSizes sizes = chip_step_sizes(planned);
    const int32_t numbers[] = {s->input,    s->other,       s->output,     s->scratch,   s->in_height,
                               s->in_width, s->in_channels, s->out_pixels, s->out_width, s->out_channels,
                               s->kernel_h, s->kernel_w,    s->stride_h,   s->stride_w,  s->pad_top,
                               s->pad_left, s->words,       s->in_zero,    s->out_zero,  s->fused,
                               s->looks_up, s->pool_h,      s->pool_w,     s->band_rows, s->shift};
    buffer_printf(out, "    {%s, %s, %s, %s", s->run ? kernel_types[planned->kernel].name : "0",
                  s->lead ? kernel_parts[PART_BANDS].name : "0",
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

static void add_memory(const char *name, long long bytes, Buffer *out) {
    buffer_printf(out, "\nstatic union {\n    int8_t bytes[%lld];\n    uint32_t words[%lld];\n} %s;\n", bytes,
                  bytes / 4, name);
}

static void add_listening(const ChipPlan *plan, Buffer *out) {
    const ListeningPlan *listening = &plan->listening;
    buffer_printf(
        out, "\nstatic const Listening listening = {%d, %d, %d, %d, %d};\nstatic const KeptStep kept_steps[] = {\n",
        plan->steps->out.width, plan->steps->out.channels, listening->least_hop, listening->most_hop, listening->count);
    for (const KeptUnit *unit = listening->units; unit < listening->units + listening->count; unit++)
        buffer_printf(out, "    {%d, %d, %d, %d, %lld, %lld},\n", unit->first, unit->end, unit->stride, unit->slots,
                      (long long)unit->ages, (long long)unit->kept);
    buffer_add_text(out, "};\n");
    add_memory("lasting", listening->lasting_bytes, out);
}

void c_layers_write(const Int8Model *int8, CFile *file) {
    const Chip *chip = &int8->chip;
    Buffer *out = &file->out;
    const ChipPlan *plan = &chip->plan;
    int first = plan->steps[0].kernel == KERNEL_FLOATS; /* that step is the front end's */
    c_add_runtime(out, "core");
    add_code(kernel_parts, plan->parts, out);
    add_code(kernel_types, plan->kernels & ~(1u << KERNEL_FLOATS), out);
    if (plan->footprint.flash_bytes > UINT16_MAX)
        buffer_add_text(out, "\n#ifdef __AVR__\n#error \"An AVR reads its constants from the first 64 KiB of flash, "
                             "and this model has more\"\n#endif\n");
    add_constants(int8, first, out);
    c_add_floats(file, "score_gains", chip->gains, plan->steps[plan->step_count - 1].out.channels);
    buffer_add_text(out, "\nstatic const Operation steps[] = {\n");
    for (int i = first; i < plan->step_count; i++)
        add_step(chip, i, out);
    buffer_add_text(out, "};\n");
    add_memory("memory", plan->arena_bytes, out);
    buffer_printf(out, "#define LAYERS_INPUT (memory.bytes + %lld)\n", (long long)chip->input_offset);
    if (plan->listening.count)
        add_listening(plan, out);
    buffer_printf(out,
                  "\nOUT_OF_LINE void run_layers(float *outputs) {\n    const Operation *rest = %s;\n"
                  "    write_scores(run_steps(rest, memory.bytes), memory.bytes, score_gains, outputs);\n"
                  "}\n",
                  plan->listening.count ? "listen_to(&listening, kept_steps, steps, memory.bytes, lasting.bytes)"
                                        : "steps");
}
