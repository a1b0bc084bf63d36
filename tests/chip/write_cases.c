/* write_cases FILE DSP_FILE: writes the kernel cases for kernels_board.c in each layout, with this machine's results,
 * and prints a line of JSON on each. */
#include "encoding/latency.h"
#include "tests/chip/case_file.h"
#include "tests/chip/kernel_cases.h"
#include "tests/support/check.h"

#include <float.h>
#include <stdio.h>

static void add_words(Buffer *out, const void *bytes, int64_t size) {
    buffer_add(out, bytes, (size_t)size);
    buffer_add(out, "\0\0\0", (size_t)(-size & 3));
}

static void add_case(Buffer *out, const KernelCase *made, Layout layout) {
    Chip *chip = zeroed(1, sizeof *chip);
    assert_true(chip_pack(chip, &made->quantized, layout, &(Error){0}));
    const ChipPlan *plan = &chip->plan;
    const ChipStep *shown = &plan->steps[plan->step_count - 2];
    int first = plan->steps[0].kernel == KERNEL_FLOATS;
    CaseHeader header = {.steps = plan->step_count - first,
                         .arena_bytes = (int32_t)plan->arena_bytes,
                         .input_offset = (int32_t)made->chip.input_offset,
                         .input_bytes = (int32_t)shape_size(made->model.graph->input),
                         .result_bytes = (int32_t)shape_size(shown->out)};
    buffer_add(out, &header, sizeof header);
    for (int i = first; i < plan->step_count; i++) {
        const Operation *step = &chip->steps[i];
        StepSizes sizes = chip_step_sizes(&plan->steps[i]);
        StepHeader about = {.leads = step->lead != NULL,
                            .weight_bytes = (int32_t)sizes.weight_bytes,
                            .table_bytes = (int32_t)sizes.table_bytes};
        snprintf(about.kernel, sizeof about.kernel, "%s", kernel_types[plan->steps[i].kernel].name);
        buffer_add(out, &about, sizeof about);
        add_words(out, &step->input, STEP_NUMBER_BYTES);
        add_words(out, step->weights, sizes.weight_bytes);
        add_words(out, step->table, sizes.table_bytes);
    }
    float scores[MOST_CASE_SCORES];
    int8_t *arena = kernel_case_run(made, scores);
    add_words(out, made->input, header.input_bytes);
    add_words(out, made->chip.gains, made->model.graph->classes * (int64_t)sizeof *scores);
    add_words(out, arena + shown->offset, header.result_bytes);
    add_words(out, scores, made->model.graph->classes * (int64_t)sizeof *scores);
    free(arena);
    chip_free(chip);
    free(chip);
}

/* How much it has of each kind of work. */
static void print_work(const KernelCase *made, bool is_of_dsp) {
#define LOOP_NAME(member, ...) #member,
    static const char *const names[] = {EACH_LOOP(LOOP_NAME)};
    const ChipPlan *plan = &made->chip.plan;
    for (int kind = 0; kind < LOOP_KINDS; kind++) {
        Prices unit = {0};
        unit.of[LOOP_BLOCK] = is_of_dsp ? FLT_MIN : 0;
        unit.of[kind] = kind != LOOP_BLOCK || is_of_dsp ? 1.0f : 0.0f;
        double count = 0;
        for (int i = 0; i < plan->step_count; i++)
            count += step_price(plan->steps, i, &unit);
        printf("%s\"%s\": %.3f", kind ? ", " : "{", names[kind], count);
    }
    printf("}");
}

int main(int count, char **words) {
    Buffer out[] = {[LAYOUT_PLAIN] = {0}, [LAYOUT_DSP] = {0}};
    for (int number = 0; number < KERNEL_CASES; number++) {
        KernelCase *made = kernel_case_create(number);
        printf("{\"network\": \"%s\", \"work\": [", made->text.bytes);
        for (Layout layout = LAYOUT_PLAIN; layout <= LAYOUT_DSP; layout++) {
            add_case(out + layout, made, layout);
            print_work(made, layout == LAYOUT_DSP);
            fputs(layout == LAYOUT_DSP ? "]}\n" : ", ", stdout);
        }
        kernel_case_free(made);
    }
    bool ok = count == 1 + COUNT_OF(out);
    for (size_t i = 0; i < COUNT_OF(out); i++) {
        buffer_add(out + i, &(CaseHeader){0}, sizeof(CaseHeader));
        ok = ok && !out[i].failed && file_replace(words[1 + i], out[i].bytes, out[i].size, &(Error){0});
        buffer_free(out + i);
    }
    return !ok;
}
