#include "tests/nn/cases.h"
#include "tests/nn/reference.h"
#include "tests/support/check.h"

#define NUDGE 1e-6

static double slope_at(Reference *reference, const Case *drawn, int64_t index) {
    double value = reference->values[index];
    reference->values[index] = value + NUDGE;
    double above = reference_loss(reference, drawn->rows, (Step){.key = 7});
    reference->values[index] = value - NUDGE;
    double below = reference_loss(reference, drawn->rows, (Step){.key = 7});
    reference->values[index] = value;
    return (above - below) / (2 * NUDGE);
}

static int check_slopes(const Case *drawn, Random *random) {
    Reference *reference = (Reference *)case_open(drawn, &reference_backend);
    int checked = 0;
    for (const Op *op = drawn->graph->ops; op < drawn->graph->ops + drawn->graph->op_count; op++) {
        Span spans[] = {op->weights, op->weights, op->bias};
        for (size_t i = 0; i < COUNT_OF(spans) && spans[i].count; i++) {
            int64_t index = spans[i].offset + (int64_t)random_below(random, (uint64_t)spans[i].count);
            reference_loss(reference, drawn->rows, (Step){.key = 7});
            double gradient = reference->gradients[index];
            if (reference->margin < 20 * NUDGE)
                continue;
            double slope = slope_at(reference, drawn, index);
            require(fabs(slope - gradient) < 1e-7 + 1e-4 * fabs(slope), "gradient %g, slope %g in %s", gradient, slope,
                    drawn->description.bytes);
            checked++;
        }
    }
    case_close(&reference->base);
    return checked;
}

TEST(gradients_match_finite_differences) {
    for (const Family *family = families; family < families + FAMILY_COUNT; family++) {
        Random random = random_start(1, family->name);
        int checked = 0;
        for (int i = 0; i < 8; i++) {
            Case drawn;
            case_draw(&drawn, family, &random, 40000);
            checked += check_slopes(&drawn, &random);
            case_free(&drawn);
        }
        require(checked >= 20, "only %d slopes of the %s family were checked", checked, family->name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gradients_match_finite_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
