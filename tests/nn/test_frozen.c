/* Running the frozen ops once, against running them in every step. */
#include "nn/backends.h"
#include "nn/frozen.h"
#include "tests/nn/cases.h"
#include "tests/support/check.h"

enum { BATCH = 8, STEPS = 3, CLASSES = 3, FROZEN_OPS = 3 };

typedef struct {
    Case drawn;
    Network *plain;
    FrozenDevice frozen;
} Fixture;

static int setup(void **state) {
    Error error;
    Fixture *f = *state = zeroed(1, sizeof *f);
    Random random = random_start(1, "frozen");
    const char *text = "{'input': [6, 6, 2], 'classes': 3, 'layers': ["
                       "{'type': 'conv', 'filters': 4, 'kernel': 3, 'activation': 'tanh', 'batch_norm': true}, "
                       "{'type': 'conv', 'filters': 5, 'kernel': 3, 'activation': 'tanh', 'batch_norm': true}]}";
    case_of_graph(&f->drawn, graph_of(text), BATCH, &random);
    for (int i = 0; i < FROZEN_OPS; i++)
        f->drawn.graph->ops[i].frozen = (Frozen){.weights = true, .bias = true, .statistics = true};
    f->drawn.options.augmentation = (JitterRange){0};
    f->plain = case_open(&f->drawn, backend_load(BACKEND_CPU, &error));
    return 0;
}

static int teardown(void **state) {
    Fixture *f = *state;
    frozen_free(&f->frozen);
    case_close(f->plain);
    case_free(&f->drawn);
    free(f);
    return 0;
}

static Network *create_frozen(Fixture *f) {
    Error error;
    Device *device = frozen_device(&f->frozen, f->plain->device, 0, f->drawn.graph);
    assert_ptr_not_equal(device, f->plain->device);
    Network *network = device->backend->create(device, f->drawn.graph, &f->drawn.options, &error);
    assert_ok(network);
    return network;
}

static double train(const Fixture *f, Network *network, int first) {
    Error error;
    Step steps[STEPS];
    double loss = 0;
    for (int i = 0; i < STEPS; i++)
        steps[i] = recipe_step(&(Training){.learning_rate = 0.01}, 0.01, first + i, 5);
    assert_ok(
        network->device->backend->train(network, f->drawn.data.splits[SPLIT_TRAIN].rows, steps, STEPS, &loss, &error));
    return loss;
}

static void assert_same_logits(const Fixture *f, Network *network) {
    Error error;
    Split split = f->drawn.data.splits[SPLIT_TRAIN];
    float got[CASE_ROWS * CLASSES], expected[COUNT_OF(got)];
    assert_ok(network->device->backend->infer(network, split.rows, split.count, got, &error));
    assert_ok(f->plain->device->backend->infer(f->plain, split.rows, split.count, expected, &error));
    for (size_t i = 0; i < split.count * CLASSES; i++)
        assert_near(got[i], expected[i], 1e-4);
}

TEST(it_trains_as_the_whole_network_does_and_goes_on_from_its_state) {
    Error error;
    Fixture *f = *state;
    size_t count = network_state_count(f->drawn.graph);
    float *saved = zeroed(2 * count, sizeof *saved), *expected = saved + count;
    Network *network = create_frozen(f);
    const Backend *table = network->device->backend;
    assert_ok(table->write_values(network, f->drawn.values, &error));
    double loss = train(f, f->plain, 0) - train(f, network, 0);
    assert_near(loss, 0, 1e-5);
    assert_ok(table->read_state(network, saved, &error) &&
              f->plain->device->backend->read_state(f->plain, expected, &error));
    for (size_t i = 0; i < count; i++)
        assert_near(saved[i], expected[i], 1e-4);
    table->destroy(network);

    network = create_frozen(f);
    assert_ok(table->write_state(network, saved, &error));
    loss = train(f, f->plain, STEPS) - train(f, network, STEPS);
    assert_near(loss, 0, 1e-5);
    assert_same_logits(f, network);
    table->destroy(network);
    free(saved);
}

/* Changed copies are trained on, and never scored. */
TEST(kept_results_do_not_serve_other_weights_or_changes) {
    Error error;
    Fixture *f = *state;
    for (int round = 0; round < 3; round++) {
        f->drawn.values[0] += (float)(round == 1);
        f->drawn.options.augmentation.flip = round == 2;
        Network *network = create_frozen(f);
        assert_ok(network->device->backend->write_values(network, f->drawn.values, &error) &&
                  f->plain->device->backend->write_values(f->plain, f->drawn.values, &error));
        assert_same_logits(f, network);
        assert_int_equal(f->frozen.results.copies > 0, round == 2);
        network->device->backend->destroy(network);
    }
}

TEST(a_network_whose_first_op_learns_keeps_its_device) {
    Fixture *f = *state;
    f->drawn.graph->ops->frozen.weights = false;
    assert_ptr_equal(frozen_device(&f->frozen, f->plain->device, 0, f->drawn.graph), f->plain->device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_trains_as_the_whole_network_does_and_goes_on_from_its_state, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(kept_results_do_not_serve_other_weights_or_changes, setup, teardown),
        cmocka_unit_test_setup_teardown(a_network_whose_first_op_learns_keeps_its_device, setup, teardown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
