/* Runs the cases of cases.bin on an emulated core. For each it prints how many bytes differ from the host's results, or
 * were written outside the arena. */
#include "start.h"

#include "model/int8/runtime/core.h"
#include "model/int8/runtime/kernels.h"

#include "case_file.h"

#include <string.h>

#if DSP_LAYOUT
#define CASES "dsp_cases.bin"
#else
#define CASES "cases.bin"
#endif
__asm__(".section .rodata\n.p2align 2\ncases: .incbin \"" CASES "\"\n.previous");
extern const int8_t cases[];

enum { MOST_ARENA_BYTES = 32768, GUARD_BYTES = 64, JUNK = 0x81 };

#define KERNEL(name) \
    { #name, name }
static const struct {
    const char *name;
    RunStep *run;
} kernels[] = {KERNEL(conv),   KERNEL(narrow_conv), KERNEL(dense), KERNEL(depthwise), KERNEL(depthwise_3x3),
               KERNEL(affine), KERNEL(lookup),      KERNEL(add),   KERNEL(max_pool),  KERNEL(avg_pool)};

static const void *take(const int8_t **at, int32_t bytes) {
    const void *taken = *at;
    *at += (bytes + 3) & ~3;
    return taken;
}

static void take_step(const int8_t **at, Operation *step) {
    const StepHeader *header = take(at, sizeof *header);
    step->run = 0;
    step->lead = header->leads ? bands : 0;
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(header->kernel, kernels[i].name) == 0)
            step->run = kernels[i].run;
    memcpy((char *)step + offsetof(Operation, input), take(at, STEP_NUMBER_BYTES), STEP_NUMBER_BYTES);
    step->weights = take(at, header->weight_bytes);
    step->table = take(at, header->table_bytes);
}

static uint32_t differences(const int8_t *a, const int8_t *b, int32_t count) {
    uint32_t found = 0;
    for (int32_t i = 0; i < count; i++)
        found += a[i] != b[i];
    return found;
}

/* bench/chip.py finds the cases in a trace by this name. */
__attribute__((noipa)) static void run_layers(const Operation *steps, int8_t *arena, const float *gains,
                                              float *scores) {
    write_scores(run_steps(steps, arena), arena, gains, scores);
}

__attribute__((noinline)) static void run(void) {
    static uint32_t memory[(GUARD_BYTES + MOST_ARENA_BYTES + GUARD_BYTES) / 4];
    static Operation steps[MOST_CASE_STEPS];
    int8_t *before = (int8_t *)memory, *arena = before + GUARD_BYTES;
    const int8_t *at = cases;
    for (const CaseHeader *header; (header = take(&at, sizeof *header))->steps;) {
        if (header->arena_bytes > MOST_ARENA_BYTES)
            fault();
        for (int32_t i = 0; i < header->steps; i++)
            take_step(&at, &steps[i]);
        const Operation *last = &steps[header->steps - 1];
        float scores[MOST_CASE_SCORES];
        int32_t score_bytes = last->out_channels * (int32_t)sizeof *scores;
        memset(before, JUNK, (size_t)header->arena_bytes + 2 * GUARD_BYTES);
        memcpy(arena + header->input_offset, take(&at, header->input_bytes), (size_t)header->input_bytes);
        run_layers(steps, arena, take(&at, score_bytes), scores);
        uint32_t wrong = differences(arena + last->input, take(&at, header->result_bytes), header->result_bytes);
        wrong += differences((const int8_t *)scores, take(&at, score_bytes), score_bytes);
        for (int32_t i = 0; i < GUARD_BYTES; i++)
            wrong += (uint8_t)before[i] != JUNK || (uint8_t)arena[header->arena_bytes + i] != JUNK;
        print(wrong);
    }
}
