#include "encoding/sampler.h"
#include "run/config.h"
#include "tests/support/check.h"

static bool try_space(int genes, const char *types, Space *space, Error *error) {
    json_auto_t *list = json_of(types);
    bool ok = space_from_json(genes, list, space, error);
    space->input = (Shape){32, 32, 3, false};
    space->classes = 10;
    if (!ok)
        space_free(space);
    return ok;
}

static void preset_space(const char *name, Space *space) {
    Error error;
    Settings settings = {0};
    assert_ok(config_load(&(ConfigRequest){.config = name}, &settings, &error) &&
              settings_space(&settings, space, &error));
    settings_free(&settings);
}

static void assert_decodes(const Space *space, double gene, const char *expected_layers) {
    Architecture architecture;
    space_decode(space, &gene, &architecture);
    json_auto_t *got = architecture_to_json(&architecture);
    json_auto_t *expected = json_of(expected_layers);
    require(json_equal(json_object_get(got, "layers"), expected), "gene %g gives %s", gene,
            label_json(json_object_get(got, "layers")).text);
}

TEST(genes_pick_an_entry_and_a_cell) {
    Error error;
    Space space;
    assert_ok(try_space(1,
                        "[{'type': 'disabled'}, {'type': 'dense', 'activation': ['linear', 'relu', 'sigmoid', 'tanh'], "
                        "'units': {'from': 1, 'to': 500}}]",
                        &space, &error));
    assert_decodes(&space, 1.85, "[{'type': 'dense', 'units': 201, 'activation': 'tanh'}]");
    assert_decodes(&space, 1, "[{'type': 'dense', 'units': 1, 'activation': 'linear'}]");
    assert_decodes(&space, 1e300, "[{'type': 'dense', 'units': 500, 'activation': 'tanh'}]");
    assert_decodes(&space, 0.999, "[]");
    assert_decodes(&space, -3, "[]");
    assert_near(space_gene(&space, 1, 1700), 1.85025, 1e-15);
    assert_refused(space_check_genes(&space, &(double){NAN}, 1, &error), "gene 1 is not a finite number");
    space_free(&space);

    assert_ok(try_space(1,
                        "[{'type': 'max_pool', 'kernel_w': 5, 'kernel': [2, 3]}, {'type': 'custom', 'name': ['a', "
                        "'b'], 'size': {'from': 0.1, 'to': 0.3, 'step': 0.1}}]",
                        &space, &error));
    assert_decodes(&space, 0.6, "[{'type': 'max_pool', 'kernel_h': 3, 'kernel_w': 5, 'stride_h': 1, 'stride_w': 1}]");
    assert_decodes(&space, 1.99, "[{'type': 'custom', 'name': 'b', 'size': 0.3}]");
    space_free(&space);
}

static void check_round_trips(const Space *space) {
    Error error;
    Random random = random_start(1, "round trip");
    for (int i = 0; i < 2000; i++) {
        double genes[MOST_LAYERS];
        for (int g = 0; g < space->genes; g++)
            genes[g] = (space->entry_count + 1) * random_uniform(&random) - 0.5;
        Architecture decoded, read, again;
        space_decode(space, genes, &decoded);
        json_auto_t *file = architecture_to_json(&decoded);
        assert_ok(architecture_from_json(file, &read, &error) && space_encode(space, &read, genes, &error));
        space_decode(space, genes, &again);
        json_auto_t *file_again = architecture_to_json(&again);
        assert_true(json_equal(file, file_again));
        assert_true(architecture_hash(&decoded) == architecture_hash(&read));
    }
}

TEST(decoding_an_encoded_architecture_gives_it_back) {
    Error error;
    Space spaces[3];
    preset_space("paper", &spaces[0]);
    preset_space("default", &spaces[1]);
    assert_ok(try_space(
        3,
        "[{'type': 'custom', 'name': ['a', 'b'], 'n': {'from': -4, 'to': 9, 'step': 3}}, {'type': 'disabled'},"
        "{'type': 'conv', 'filters': {'from': 1, 'to': 2000000000}, 'kernel': {'from': 1, 'to': 280000}}]",
        &spaces[2], &error));
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        check_round_trips(&spaces[i]);
        space_free(&spaces[i]);
    }
}

TEST(the_paper_space_holds_its_networks) {
    Error error;
    Space space;
    preset_space("paper", &space);
    const char *const names[] = {"paper", "lenet", "resnet8"};
    const int64_t parameters[] = {54544, 62006, 77946};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Architecture architecture;
        double genes[MOST_LAYERS];
        json_auto_t *document = architecture_read_file(path_format("%s/networks/%s.json", SOURCE_ROOT, names[i]).text,
                                                       &architecture, &error);
        assert_ok(document);
        assert_int_equal(architecture_check(&architecture, space.limits, NULL).parameters, parameters[i]);
        assert_int_equal(space_encode(&space, &architecture, genes, &error), i < 2);
    }
    space_free(&space);
}

#define POOL "{'type': 'max_pool', 'kernel': 2, 'stride': 2}"
#define HUGE_CONV "{'type': 'conv', 'filters': 2147483647, 'kernel': 2147483647, 'padding': 'same'}"

static Limits size_limits(int64_t parameters, int64_t macs) {
    Limits limits = NO_LIMITS;
    limits.parameters = parameters;
    limits.macs = macs;
    return limits;
}

TEST(faults_have_graded_costs) {
    const struct {
        const char *layers;
        Limits limits;
        Fault fault;
        double cost;
    } cases[] = {
        {"", size_limits(-1, -1), FAULT_NO_LAYERS, 1000},
        {"{'type': 'dense', 'units': 4}", size_limits(-1, -1), FAULT_DENSE_FIRST, 1000},
        {POOL "," POOL "," POOL "," POOL, size_limits(-1, -1), FAULT_EMPTY_OUTPUT, 997},
        {"{'type': 'global_avg_pool'}, {'type': 'batch_norm'}, {'type': 'residual', 'filters': 3}", size_limits(-1, -1),
         FAULT_NEEDS_IMAGE, 998},
        {POOL ", {'type': 'conv', 'filters': 10}", size_limits(39, -1), FAULT_PARAMETERS, 999},
        {POOL ", {'type': 'conv', 'filters': 10}", size_limits(40, -1), FAULT_PARAMETERS, 998}, /* the output layer's */
        {POOL ", {'type': 'conv', 'filters': 10}", size_limits(362, 800), FAULT_NONE, 998},
        {POOL ", {'type': 'conv', 'filters': 10}", size_limits(-1, 479), FAULT_MACS, 999},
        {POOL "," HUGE_CONV "," HUGE_CONV, size_limits(INT64_MAX - 1, -1), FAULT_PARAMETERS, 999},
        {POOL ", {'type': 'custom', 'name': 'x'}," HUGE_CONV, size_limits(1, 1), FAULT_NONE, 999},
    };
    Error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Architecture architecture;
        json_auto_t *document =
            json_of(path_format("{'input': [8, 8, 3], 'classes': 2, 'layers': [%s]}", cases[i].layers).text);
        assert_ok(architecture_from_json(document, &architecture, &error));
        Verdict verdict = architecture_check(&architecture, cases[i].limits, NULL);
        require(verdict.fault == cases[i].fault && verdict_cost(verdict) == cases[i].cost, "case %zu: %s, %g", i,
                fault_name(verdict.fault), verdict_cost(verdict));
    }
}

static Tensor lower_norms(Lowering *lowering, Tensor x, const double *values) {
    for (int i = 0; i < (int)values[0]; i++)
        x = lower_norm(lowering, x);
    return x;
}

TEST(the_layer_that_brings_too_many_ops_is_at_fault) {
    Error error;
    const LayerType norms = {.name = "norms", .lower = lower_norms};
    Architecture architecture = {.input = flat_shape(3), .classes = 2, .layer_count = MOST_LAYERS};
    const int ops_each = (MOST_OPS - 1) / MOST_LAYERS;
    for (int i = 0; i < MOST_LAYERS; i++)
        architecture.layers[i] = (Layer){.type = &norms, .values = {ops_each}};
    Graph *graph = architecture_lower(&architecture, &error);
    assert_ok(graph);
    assert_int_equal(graph->op_count, MOST_OPS);
    free(graph);

    architecture.layers[5].values[0] += 2;
    assert_refused(architecture_lower(&architecture, &error), "layer 64 (norms) takes the network past 513 ops");
    assert_int_equal(architecture_check(&architecture, NO_LIMITS, NULL).fault, FAULT_TOO_MANY_OPS);
    assert_int_equal(architecture_totals(&architecture, NO_LIMITS).fault, FAULT_TOO_MANY_OPS);
}

TEST(same_padding_puts_the_odd_pixel_after) {
    Graph *graph = graph_of("{'input': [7, 8, 1], 'classes': 2, 'layers': [{'type': 'conv', 'filters': 1, 'kernel': 4, "
                            "'stride_w': 3, 'padding': 'same'}]}");
    Window w = graph->ops[0].window;
    assert_true(graph->ops[0].out.height == 7 && graph->ops[0].out.width == 3);
    assert_true(w.pad_top == 1 && w.pad_bottom == 2 && w.pad_left == 1 && w.pad_right == 1);
    free(graph);
}

TEST(bad_spaces_are_refused_with_place_and_cause) {
    static const char *const cases[][2] = {
        {"[]", "space.types: expected a list"},
        {"[{'type': 'disabled'}]", "every entry is disabled"},
        {"[{'type': 'cnov'}]", "space.types[0]: unknown layer type \"cnov\"; did you mean \"conv\"?"},
        {"[{'type': 'conv'}]", "conv needs \"filters\""},
        {"[{'type': 'conv', 'filters': 1, 'kernal': 3}]", "did you mean \"kernel\"?"},
        {"[{'type': 'dense', 'units': []}]", "units: the list is empty"},
        {"[{'type': 'dense', 'units': [4, 0]}]", "units: expected a whole number"},
        {"[{'type': 'dense', 'units': '4'}]", "got \"4\""},
        {"[{'type': 'dense', 'units': 4, 'activation': 'gelu'}]", "linear, relu, sigmoid, tanh, hard_swish or relu6"},
        {"[{'type': 'dense', 'units': {'from': 5, 'to': 1}}]", "from <= to"},
        {"[{'type': 'dense', 'units': {'from': 1, 'to': 3, 'step': 0.5}}]", "got 1.5"},
        {"[{'type': 'dropout', 'rate': {'from': 0.1, 'to': 0.5}}]", "needs a \"step\""},
        {"[{'type': 'dropout', 'rate': 1}]", "from 0 to below 1"},
        {"[{'type': 'conv', 'filters': {'from': 1, 'to': 2e9}, 'kernel': {'from': 1, 'to': 2e9}}]",
         "than a gene can tell apart"},
    };
    Error error;
    Space space;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(try_space(2, cases[i][0], &space, &error), cases[i][1]);
}

TEST(feasible_networks_are_drawn_under_tight_limits) {
    Error error;
    Space space;
    Sampler sampler;
    preset_space("paper", &space);
    const Limits limits[] = {size_limits(150000, -1), size_limits(200, -1), size_limits(26, -1), size_limits(-1, 25),
                             size_limits(60, 100)};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        space.limits = limits[i];
        assert_ok(sampler_start(&sampler, &space, &error));
        Random random = random_start(1, "draws");
        json_auto_t *distinct = json_object();
        for (int draw = 0; draw < 100; draw++) {
            double genes[MOST_LAYERS];
            Architecture architecture;
            sampler_draw(&sampler, &random, genes);
            space_decode(&space, genes, &architecture);
            assert_int_equal(architecture_check(&architecture, space.limits, NULL).fault, FAULT_NONE);
            json_object_set(distinct, label_count((int64_t)architecture_hash(&architecture)).text, json_null());
        }
        assert_in_range(json_object_size(distinct), 95, 100);
    }
    space.limits = size_limits(20, -1);
    assert_refused(sampler_start(&sampler, &space, &error),
                   "meets limits.parameters (20); the nearest has 24 parameters");
    space.limits = size_limits(150000, 5);
    assert_refused(sampler_start(&sampler, &space, &error), "meets limits.macs (5);");
    space_free(&space);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(genes_pick_an_entry_and_a_cell),
                                       cmocka_unit_test(decoding_an_encoded_architecture_gives_it_back),
                                       cmocka_unit_test(the_paper_space_holds_its_networks),
                                       cmocka_unit_test(faults_have_graded_costs),
                                       cmocka_unit_test(the_layer_that_brings_too_many_ops_is_at_fault),
                                       cmocka_unit_test(same_padding_puts_the_odd_pixel_after),
                                       cmocka_unit_test(bad_spaces_are_refused_with_place_and_cause),
                                       cmocka_unit_test(feasible_networks_are_drawn_under_tight_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
