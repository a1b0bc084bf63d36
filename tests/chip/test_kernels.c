/* The portable kernels, with their packing, fusing and arena, against each op's definition. */
#include "base/random.h"
#include "model/int8/host.h"
#include "model/int8/runtime/copy.h"
#include "model/int8/runtime/move.h"

#include "model/int8/runtime/listen.h"
#include "tests/chip/case_file.h"
#include "tests/chip/kernel_cases.h"
#include "tests/support/check.h"

typedef struct {
    const ChipStep *planned;
    const QuantizedStep *numbers;
    const int8_t *in, *other;
} PlainStep;

/* The sum of products, the sum or the largest value of a window, less the zero. */
static double window_value(const PlainStep *step, int y, int x, int c) {
    const Op *op = step->planned->op;
    Window w = op->window;
    int depth = op->kind == OP_CONV ? op->in.channels : 1;
    double result = op->kind == OP_MAX_POOL ? -INFINITY : 0;
    for (int k = 0, count = w.kernel_h * w.kernel_w * depth; k < count; k++) {
        int row = y * w.stride_h - w.pad_top + k / depth / w.kernel_w,
            column = x * w.stride_w - w.pad_left + k / depth % w.kernel_w;
        if (row < 0 || row >= op->in.height || column < 0 || column >= op->in.width)
            continue;
        int value = step->in[(row * op->in.width + column) * op->in.channels + (op->kind == OP_CONV ? k % depth : c)] -
                    step->numbers->in.zero;
        if (op->kind == OP_MAX_POOL)
            result = fmax(result, value);
        else
            result += value * (op->kind == OP_AVG_POOL ? 1 : step->numbers->weights[c * count + k]);
    }
    return result;
}

static double real_output(const PlainStep *step, int i) {
    const Op *op = step->planned->op;
    const QuantizedStep *n = step->numbers;
    int c = i % step->planned->out.channels, pixel = i / step->planned->out.channels;
    double sum = n->lines[c].offset;
    switch (op ? op->kind : OP_NORM) {
    case OP_CONV:
    case OP_DEPTHWISE:
        return (sum + window_value(step, pixel / op->out.width, pixel % op->out.width, c)) * n->lines[c].gain;
    case OP_DENSE:
        for (int64_t k = 0, count = shape_size(op->in); k < count; k++)
            sum += (step->in[k] - n->in.zero) * n->weights[c * count + k];
        return sum * n->lines[c].gain;
    case OP_NORM:
        return (step->in[i] - n->in.zero) * n->in.scale * n->lines[c].gain + n->lines[c].offset;
    case OP_ACTIVATION:
        return (n->weights[step->in[i] + 128] - n->out.zero) * n->out.scale;
    case OP_ADD:
        return (step->in[i] - n->in.zero) * n->in.scale + (step->other[i] - n->other.zero) * n->other.scale;
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        return window_value(step, pixel / op->out.width, pixel % op->out.width, c) * n->in.scale /
               (op->kind == OP_AVG_POOL ? op->window.kernel_h * op->window.kernel_w : 1);
    case OP_DROPOUT:
        break;
    }
    return NAN;
}

/* Halves round up; the small term keeps the errors of doubles from deciding that. */
static int8_t on_grid(double value, Grid grid) {
    return (int8_t)fmin(fmax(floor(value / grid.scale + 0.5 + 1e-10) + grid.zero, -128), 127);
}

static void check_case(const KernelCase *made) {
    const ChipPlan *plan = &made->chip.plan;
    float scores[16];
    int8_t *arena = kernel_case_run(made, scores), *tensors[MOST_CASE_STEPS] = {0};
    for (int s = 0; s < plan->step_count; s++) {
        const ChipStep *planned = &plan->steps[s];
        PlainStep step = {.planned = planned,
                          .numbers = &made->quantized.steps[s],
                          .in = s ? tensors[planned->input] : made->input,
                          .other = s ? tensors[planned->other] : made->input};
        int size = (int)shape_size(planned->op ? planned->op->out : planned->out);
        tensors[s] = zeroed((size_t)size, 1);
        for (int i = 0; i < size; i++) {
            double real = real_output(&step, i);
            tensors[s][i] = (int8_t)(planned->kernel == KERNEL_FLOATS ? step.in[i] : on_grid(real, step.numbers->out));
            if (s == plan->step_count - 2)
                require(arena[planned->offset + i] == tensors[s][i], "value %d is %d, not %d, in %s", i,
                        arena[planned->offset + i], tensors[s][i], made->text.bytes);
            if (planned->kernel == KERNEL_SCORES)
                assert_near(scores[i], real, 1e-6 * fabs(real));
        }
    }
    for (int s = 0; s < plan->step_count; s++)
        free(tensors[s]);
    free(arena);
}

TEST(every_kernel_gives_the_bits_of_its_definition) {
    unsigned kernels = 0, fused = 0, runners = 0, grouped = 0;
    for (int number = 0; number < KERNEL_CASES; number++) {
        KernelCase *made = kernel_case_create(number);
        check_case(made);
        const ChipPlan *plan = &made->chip.plan;
        kernels |= plan->kernels;
        for (const ChipStep *step = plan->steps; step < plan->steps + plan->step_count; step++) {
            fused |= (unsigned)(plan->steps + step->runner != step) << step->kernel;
            runners |= (unsigned)(step->fused && step->kernel != KERNEL_LOOKUP) << step->kernel;
            grouped |= (unsigned)(step->held_rows > 0) << step->kernel;
        }
        kernel_case_free(made);
    }
    assert_int_equal(kernels, (2u << KERNEL_SCORES) - 1);
    assert_int_equal(fused, 1u << KERNEL_LOOKUP | 1u << KERNEL_ADD | 1u << KERNEL_MAX_POOL | 1u << KERNEL_AVG_POOL);
    assert_int_equal(runners, 1u << KERNEL_CONV | 1u << KERNEL_NARROW_CONV | 1u << KERNEL_DEPTHWISE |
                                  1u << KERNEL_DEPTHWISE_3X3);
    assert_int_equal(grouped | 1u << KERNEL_ADD | 1u << KERNEL_NARROW_CONV, fused | runners);
}

TEST(the_hosts_kernels_give_the_same_bits) {
    for (int number = 0; number < KERNEL_CASES; number++) {
        Error error;
        KernelCase *made = kernel_case_create(number);
        chip_free(&made->chip);
        assert_ok(chip_pack(&made->chip, &made->quantized, host_layout(), &error));
        check_case(made);
        kernel_case_free(made);
    }
}

/* The stream moves on by a hop, or now and then by something else. The arena holds junk before each window. */
static void check_stream(const KernelCase *made, Random *random) {
    const ChipPlan *plan = &made->chip.plan;
    const ListeningPlan *planned = &plan->listening;
    Shape in = plan->steps->out;
    Listening listening = {in.width, in.channels, planned->least_hop, planned->most_hop, planned->count};
    KeptStep *kept = zeroed(MOST_KEPT_UNITS, sizeof *kept);
    for (const KeptUnit *unit = planned->units; unit < planned->units + planned->count; unit++)
        kept[unit - planned->units] =
            (KeptStep){unit->first, unit->end, unit->stride, unit->slots, (int32_t)unit->ages, (int32_t)unit->kept};
    size_t size = (size_t)shape_size(in);
    int8_t *lasting = zeroed((size_t)planned->lasting_bytes, 1), *arena = zeroed((size_t)plan->arena_bytes, 1);
    for (int window = 0; window < 24; window++) {
        int hop = !random_below(random, 12) ? (int)random_below(random, 20)
                  : window % 3              ? planned->least_hop
                                            : planned->most_hop;
        size_t moved = (size_t)hop * (size_t)in.channels;
        memmove(made->input, made->input + moved, size - moved);
        for (size_t i = size - moved; i < size; i++)
            made->input[i] = (int8_t)random_bits(random);
        memset(arena, window, (size_t)plan->arena_bytes);
        memcpy(arena + made->chip.input_offset, made->input, size);
        const Operation *first = made->chip.steps + (plan->steps->kernel == KERNEL_FLOATS),
                        *last = run_steps(listen_to(&listening, kept, first, arena, lasting), arena);
        int8_t *whole = kernel_case_run(made, (float[MOST_CASE_SCORES]){0});
        require(!memcmp(arena + last->input, whole + last->input,
                        (size_t)shape_size(plan->steps[plan->step_count - 2].out)),
                "window %d differs in %s", window, made->text.bytes);
        free(whole);
    }
    free(kept);
    free(lasting);
    free(arena);
}

TEST(a_stream_that_keeps_its_layers_gives_the_bits_of_whole_windows) {
    int listened = 0, with_slots = 0, passed_on = 0;
    Random random = random_start(1, "streams");
    for (int number = 0; number < 200; number++) {
        KernelCase *made = kernel_case_of_stream(number);
        const ListeningPlan *plan = &made->chip.plan.listening;
        if (plan->count)
            check_stream(made, &random);
        listened += plan->count > 0;
        for (int i = 0; i < plan->count; i++) {
            with_slots += plan->units[i].slots > 1;
            passed_on += plan->units[i].kept < 0;
        }
        kernel_case_free(made);
    }
    assert_true(listened > 150 && with_slots > 50 && passed_on > 50);
}

/* The worst input makes no sum of a tile pass 24 bits, however long its window and however large its bias. */
TEST(the_sums_of_tiles_have_room) {
    json_auto_t *document =
        json_of("{'input':[4,4,56],'classes':2,'layers':[{'type':'conv','filters':2,'kernel':3,'padding':'same'}]}");
    Architecture architecture;
    Error error;
    assert_ok(architecture_from_json(document, &architecture, &error));
    float zeros[56] = {0};
    Model model = {.graph = architecture_lower(&architecture, &error), .front_end = {.mean = zeros, .scale = zeros}};
    const Op *op = model.graph->ops;
    model.values = zeroed(graph_value_count(model.graph), sizeof(float));
    for (int64_t i = 0; i < op->weights.count; i++)
        model.values[op->weights.offset + i] = 1;
    model.values[op->bias.offset + 1] = -1e5f;
    Quantized *quantized = zeroed(1, sizeof *quantized);
    assert_ok(quantize(quantized, &model, (Range[]){{0, 1}, {-9, 9}, {-9, 9}}, NULL, &error));
    assert_int_equal(quantized->plan.steps[1].kernel, KERNEL_CONV);
    const QuantizedStep *step = &quantized->steps[1];
    double most = step->lines[0].offset + 255.0 * 3 * 3 * 56 * step->weights[0];
    assert_true(most > 0x1p22 && most < 0x1p23);
    assert_true(step->lines[1].offset < -0x1p22 && step->lines[1].offset > -0x1p23);
    quantized_free(quantized);
    free(quantized);
    free(model.values);
    free(model.graph);
}

/* A channel that was constant in training has a huge gain, and must still give its shift. */
TEST(a_steep_norm_keeps_its_crossing) {
    for (int sign = -1; sign <= 1; sign += 2) {
        Affine line = {.gain = sign * 1e6, .offset = -sign * 1e6 * 17 + 5};
        Operation step;
        assert_true(pack_constants(&(ChipStep){.kernel = KERNEL_AFFINE, .out = flat_shape(1)},
                                   &(QuantizedStep){.in = {.scale = 1}, .out = {.scale = 1}, .lines = &line},
                                   LAYOUT_PLAIN, &step));
        for (int x = -128; x < 128; x++)
            assert_int_equal(saturate((step.table[0] + x * step.table[1]) >> FRACTION_BITS),
                             on_grid(x * line.gain + line.offset, (Grid){.scale = 1}));
        free((void *)step.weights);
        free((void *)step.table);
    }
}

/* The scales are like those of a ResNet. */
TEST(an_int8_files_add_and_mean_round_as_tensorflow_does) {
    QuantizedStep numbers = {
        .in = {0.0394, -128}, .other = {0.1042, 4}, .out = {0.0509453, -128}, .rounds_as_tflite = true};
    Operation step;
    assert_true(pack_constants(&(ChipStep){.kernel = KERNEL_ADD, .out = flat_shape(1)}, &numbers, LAYOUT_PLAIN, &step));
    int missed = 0;
    for (int a = -128; a < 128; a++)
        for (int b = -128; b < 128; b++)
            missed +=
                saturate((step.table[0] + a * step.table[1] + b * step.table[2]) >> (FRACTION_BITS + step.shift)) !=
                on_grid((a + 128) * numbers.in.scale + (b - 4) * numbers.other.scale, numbers.out);
    assert_in_range(missed, 0, 8);
    free((void *)step.weights);
    free((void *)step.table);

    numbers.out = numbers.in;
    Op pool = {.kind = OP_AVG_POOL, .window = {.kernel_h = 8, .kernel_w = 8}};
    assert_true(pack_constants(&(ChipStep){.kernel = KERNEL_AVG_POOL, .op = &pool, .out = flat_shape(1)}, &numbers,
                               LAYOUT_PLAIN, &step));
    for (int sum = -128 * 64; sum < 0; sum++)
        assert_int_equal(rescale((sum + step.table[0]) * (1 << step.shift), step.table[1], step.out_zero),
                         (sum - 32) / 64);
    free((void *)step.weights);
    free((void *)step.table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_gives_the_bits_of_its_definition),
                                       cmocka_unit_test(the_hosts_kernels_give_the_same_bits),
                                       cmocka_unit_test(a_stream_that_keeps_its_layers_gives_the_bits_of_whole_windows),
                                       cmocka_unit_test(the_sums_of_tiles_have_room),
                                       cmocka_unit_test(a_steep_norm_keeps_its_crossing),
                                       cmocka_unit_test(an_int8_files_add_and_mean_round_as_tensorflow_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
