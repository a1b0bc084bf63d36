/* A group whose helpers work in this process, as soon as they are asked. */
#include "encoding/feasibility.h"
#include "nn/cpu/cpu.h"
#include "nn/group.h"
#include "nn/recipe.h"
#include "tests/support/check.h"

#include <string.h>

enum { HELPERS = 2, BATCH = 4, STEPS = 7, CLASSES = 3, INFERRED = 11 };

typedef struct {
    Relay relay;
    Architecture architecture;
    Graph *graph;
    Dataset data;
    Device *own;
    Helper helpers[HELPERS];
    int silent_part;
    Buffer answers;
    GroupDevice group;
    NetworkOptions options;
    Network *network;
    float *first_values;
} Fixture;

static const Training recipe = {.epochs = 1, .batch = BATCH, .learning_rate = 0.01, .weight_decay = 0.1};

/* The answers come in the wrong order. */
static bool begin(Relay *relay, const Buffer *round, int helpers, Error *error) {
    Fixture *f = (Fixture *)relay;
    for (int part = helpers; part > 0; part--) {
        HelperTask task = {
            .architecture = &f->architecture, .round = round, .part = part, .threads = 1, .memory_bytes = UNSET};
        if (part != f->silent_part && !helper_do(&f->helpers[part - 1], f->own, &task, &f->answers, error))
            return false;
    }
    return true;
}

static bool gather(Relay *relay, Buffer *answers, int *helpers, Error *error) {
    (void)error;
    *answers = ((Fixture *)relay)->answers;
    ((Fixture *)relay)->answers = (Buffer){0};
    *helpers = HELPERS;
    return true;
}

static void leave(Relay *relay) {
    (void)relay;
}

/* A first round, in which the leader is alone, brings the helpers. */
static int start(void **state) {
    static const float class_weights[CLASSES] = {1, 3, 0.5f};
    Error error;
    Fixture *f = *state = zeroed(1, sizeof *f);
    f->relay = (Relay){.begin = begin, .gather = gather, .leave = leave};
    json_auto_t *document = json_of("{'input': [6, 6, 1], 'classes': 3, 'layers': [{'type': 'conv', 'filters': 4, "
                                    "'kernel': 3, 'activation': 'tanh'}]}");
    assert_ok(architecture_from_json(document, &f->architecture, &error));
    assert_ok(f->graph = architecture_lower(&f->architecture, &error));
    assert_ok(
        dataset_of_noise(f->graph->input, VALUES_BYTE, task_of(HEAD_CLASSIFICATION, CLASSES), 64, &f->data, &error));
    assert_ok(f->own = cpu_backend.open(0, &f->data, &error));
    group_device_start(&f->group, f->own, &f->relay, HELPERS + 1, f->graph, &recipe);
    f->options = recipe_options(&recipe, f->data.shape, BATCH);
    f->options.loss.class_weights = class_weights;
    assert_ok(f->network = f->group.backend.create(&f->group.device, f->graph, &f->options, &error));
    f->first_values = zeroed(graph_value_count(f->graph), sizeof(float));
    recipe_first_values(f->graph, 1, f->first_values);
    assert_ok(f->group.backend.write_values(f->network, f->first_values, &error));
    assert_ok(f->group.backend.infer(f->network, f->data.splits[SPLIT_TRAIN].rows, 1, (float[CLASSES]){0}, &error));
    return 0;
}

static int end(void **state) {
    Fixture *f = *state;
    f->group.backend.destroy(f->network);
    for (int i = 0; i < HELPERS; i++)
        helper_free(&f->helpers[i]);
    cpu_backend.close(f->own);
    dataset_free(&f->data);
    free(f->first_values);
    free(f->graph);
    free(f);
    return 0;
}

static Network *lone_network(const Fixture *f) {
    Error error;
    Network *network = cpu_backend.create(f->own, f->graph, &f->options, &error);
    assert_ok(network && cpu_backend.write_values(network, f->first_values, &error));
    return network;
}

/* Three members whose paces are not yet known take 3, 2 and 2 of the seven steps, at 3^0.75 times the rate. */
static void check_mean(Fixture *f) {
    Error error;
    const uint32_t *rows = f->data.splits[SPLIT_TRAIN].rows;
    size_t count = graph_value_count(f->graph);
    float *values = zeroed(count, sizeof *values), *sums = zeroed(count, sizeof *sums), taken = 0;
    Step steps[STEPS];
    double loss;
    for (int i = 0; i < STEPS; i++)
        steps[i] = recipe_step(&recipe, recipe.learning_rate, i, 1);
    for (int part = 0; part <= HELPERS; part++) {
        Network *network = lone_network(f);
        int own = 0;
        for (int i = part; i < STEPS && (!part || part != f->silent_part); i += HELPERS + 1, own++) {
            Step step = step_at(recipe.learning_rate * pow(3, 0.75), recipe.weight_decay, part ? own : i, steps[i].key);
            assert_ok(cpu_backend.train(network, rows + (size_t)i * BATCH, &step, 1, &loss, &error));
        }
        assert_ok(cpu_backend.read_values(network, values, &error));
        for (size_t i = 0; i < count; i++)
            sums[i] += (float)own * values[i];
        taken += (float)own;
        cpu_backend.destroy(network);
    }
    assert_ok(f->group.backend.train(f->network, rows, steps, STEPS, &loss, &error));
    assert_ok(f->group.backend.read_values(f->network, values, &error));
    for (size_t i = 0; i < count; i++)
        assert_near(values[i], sums[i] / taken, 1e-4);
    free(values);
    free(sums);
}

TEST(a_round_gives_the_mean_of_its_members_by_their_steps) {
    check_mean(*state);
}

TEST(a_silent_member_is_left_out_of_the_mean) {
    ((Fixture *)*state)->silent_part = 1;
    check_mean(*state);
}

TEST(shared_inference_is_whole_whoever_is_silent) {
    Error error;
    Fixture *f = *state;
    const uint32_t *rows = f->data.splits[SPLIT_TRAIN].rows;
    float expected[INFERRED * CLASSES];
    Network *network = lone_network(f);
    assert_ok(cpu_backend.infer(network, rows, INFERRED, expected, &error));
    cpu_backend.destroy(network);
    for (f->silent_part = 0; f->silent_part <= HELPERS; f->silent_part++) {
        float logits[INFERRED * CLASSES] = {0};
        assert_ok(f->group.backend.infer(f->network, rows, INFERRED, logits, &error));
        for (size_t i = 0; i < COUNT_OF(logits); i++)
            assert_near(logits[i], expected[i], 1e-5);
    }
}

#define test_of_group(name) cmocka_unit_test_setup_teardown(name, start, end)

int main(void) {
    const struct CMUnitTest tests[] = {test_of_group(a_round_gives_the_mean_of_its_members_by_their_steps),
                                       test_of_group(a_silent_member_is_left_out_of_the_mean),
                                       test_of_group(shared_inference_is_whole_whoever_is_silent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
