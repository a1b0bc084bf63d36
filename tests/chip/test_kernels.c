/* The portable kernels, with their packing, fusing and arena, against each op's definition. */
#include "model/int8/packing.h"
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
    int8_t *arena = kernel_case_run(made, scores), *tensors[16] = {0};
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
    unsigned kernels = 0, fused = 0, runners = 0;
    for (int number = 0; number < KERNEL_CASES; number++) {
        KernelCase *made = kernel_case_create(number);
        check_case(made);
        const ChipPlan *plan = &made->chip.plan;
        kernels |= plan->kernels;
        for (int i = 0; i < plan->step_count; i++)
            if (plan->steps[i].runner != i) {
                fused |= 1u << plan->steps[i].kernel;
                runners |= 1u << plan->steps[plan->steps[i].runner].kernel;
            }
        kernel_case_free(made);
    }
    assert_int_equal(kernels, (2u << KERNEL_SCORES) - 1);
    assert_int_equal(fused, 1u << KERNEL_LOOKUP | 1u << KERNEL_ADD | 1u << KERNEL_MAX_POOL | 1u << KERNEL_AVG_POOL);
    assert_int_equal(runners, 1u << KERNEL_CONV | 1u << KERNEL_NARROW_CONV);
}

/* A channel that was constant in training has a huge gain, and must still give its shift. */
TEST(a_steep_norm_keeps_its_crossing) {
    for (int sign = -1; sign <= 1; sign += 2) {
        Affine line = {.gain = sign * 1e6, .offset = -sign * 1e6 * 17 + 5};
        Operation step;
        assert_true(pack_constants(&(ChipStep){.kernel = KERNEL_AFFINE, .out = flat_shape(1)},
                                   &(QuantizedStep){.in = {.scale = 1}, .out = {.scale = 1}, .lines = &line}, &step));
        for (int x = -128; x < 128; x++)
            assert_int_equal(saturate((step.table[0] + x * step.table[1]) >> FRACTION_BITS),
                             on_grid(x * line.gain + line.offset, (Grid){.scale = 1}));
        free((void *)step.weights);
        free((void *)step.table);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_gives_the_bits_of_its_definition),
                                       cmocka_unit_test(a_steep_norm_keeps_its_crossing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
