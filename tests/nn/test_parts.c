/* The CPU takes a large batch in parts, and infers on a plan of its own. */
#include "nn/cpu/cpu.h"
#include "nn/cpu/plan.h"
#include "tests/nn/cases.h"
#include "tests/support/check.h"

enum { BATCH = 32 };

#define LARGE(last)                                                                                                    \
    "{'input': [64, 64, 2], 'classes': 3, 'layers': [{'type': 'conv', 'filters': 16, 'activation': 'tanh'}, {'type': " \
    "'inverted', 'filters': 16, 'kernel': 3, 'activation': 'tanh'}, {'type': 'conv', 'filters': 8, 'kernel': 3, "      \
    "'activation': 'tanh'}, {'type': 'global_avg_pool'}" last "]}"

static int part_of(const char *network, int batch) {
    Error error;
    Plan plan;
    Graph *graph = graph_of(network);
    assert_ok(plan_create(graph, PURPOSE_TRAIN_LEAN, batch, 1, &plan, &error));
    int part = plan.part;
    plan_free(&plan);
    free(graph);
    return part;
}

TEST(only_a_large_batch_with_enough_values_for_its_norms_is_cut) {
    assert_true(part_of(LARGE(""), BATCH) < BATCH);
    assert_int_equal(part_of(LARGE(""), 31), 31);
    assert_int_equal(part_of(LARGE(", {'type': 'dense', 'units': 4}, {'type': 'batch_norm'}"), BATCH), BATCH);
    assert_int_equal(part_of("{'input': [8, 8, 2], 'classes': 3, 'layers': [{'type': 'batch_norm'}]}", BATCH), BATCH);
}

/* Adds `share` of the gradient of one step on these rows, and returns that of its loss. */
static double add_gradient(Case *drawn, int first, int batch, double share, double *sums) {
    Error error;
    double loss;
    drawn->options.batch = batch;
    Network *network = case_open(drawn, &cpu_backend);
    float *gradients = zeroed((size_t)drawn->graph->parameters, sizeof *gradients);
    Step step = step_at(0.01, 0, 0, 1);
    assert_ok(cpu_backend.train(network, drawn->rows + first, &step, 1, &loss, &error) &&
              cpu_backend.read_gradients(network, gradients, &error));
    for (int64_t i = 0; i < drawn->graph->parameters; i++)
        sums[i] += share * gradients[i];
    free(gradients);
    case_close(network);
    return share * loss;
}

TEST(the_gradient_is_the_mean_of_those_of_the_parts) {
    int part = part_of(LARGE(""), BATCH);
    for (int threads = 1; threads <= 2; threads++) {
        Random random = random_start(1, "parts");
        Case drawn;
        case_of_graph(&drawn, graph_of(LARGE("")), BATCH, &random);
        drawn.options.augmentation = (JitterRange){0};
        drawn.options.threads = threads;
        size_t count = (size_t)drawn.graph->parameters;
        double *whole = zeroed(2 * count, sizeof *whole), *mean = whole + count, scale = 0;
        double loss = add_gradient(&drawn, 0, BATCH, 1, whole), mean_loss = 0;
        for (int first = 0; first < BATCH; first += part)
            mean_loss += add_gradient(&drawn, first, part, (double)part / BATCH, mean);
        require(fabs(loss / mean_loss - 1) < 1e-5, "the loss is %g, not %g", loss, mean_loss);
        for (size_t i = 0; i < count; i++)
            scale = fmax(scale, fabs(mean[i]));
        for (size_t i = 0; i < count; i++)
            require(fabs(whole[i] - mean[i]) < 1e-4 * scale, "gradient %zu is %g, not %g", i, whole[i], mean[i]);
        free(whole);
        case_free(&drawn);
    }
}

TEST(a_row_has_the_same_logits_however_many_are_inferred) {
    Error error;
    Random random = random_start(2, "parts");
    Case drawn;
    case_of_graph(&drawn, graph_of(LARGE("")), 8, &random);
    drawn.options.infers_only = true;
    Network *network = case_open(&drawn, &cpu_backend);
    float all[19 * 3], some[COUNT_OF(all)];
    assert_ok(cpu_backend.infer(network, drawn.rows, 19, all, &error));
    for (size_t count = 1; count < 19; count += 3) {
        assert_ok(cpu_backend.infer(network, drawn.rows + 19 - count, count, some, &error));
        assert_memory_equal(some, all + (19 - count) * 3, count * 3 * sizeof *all);
    }
    case_close(network);
    case_free(&drawn);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_large_batch_with_enough_values_for_its_norms_is_cut),
                                       cmocka_unit_test(the_gradient_is_the_mean_of_those_of_the_parts),
                                       cmocka_unit_test(a_row_has_the_same_logits_however_many_are_inferred)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
