/* test_ops BACKEND [CASES [PATTERN]]: every op of a back end against the reference, on that many random networks per
 * family. A pattern such as "fused*" picks tests by name. */
#include "nn/backends.h"
#include "tests/nn/cases.h"
#include "tests/nn/reference.h"
#include "tests/support/check.h"

#include <stdio.h>

enum { STEPS = 3, SKIPPED = 77 };

static const Backend *backend;
static long cases_per_family = 40;

static const Training recipe = {.learning_rate = 0.01, .weight_decay = 0.5};

static double largest(const float *values, Span span) {
    double most = 0;
    for (int64_t i = span.offset; i < span.offset + span.count; i++)
        most = fmax(most, fabsf(values[i]));
    return most;
}

static void compare(const Case *drawn, const char *what, const float *got, const float *expected, Span span,
                    double tolerance) {
    for (int64_t i = span.offset; i < span.offset + span.count; i++)
        require(fabs((double)got[i] - expected[i]) <= tolerance,
                "%s %lld: %g, expected %g, at batch %d with %d threads in %s", what, (long long)(i - span.offset),
                got[i], expected[i], drawn->options.batch, drawn->options.threads, buffer_text(&drawn->description));
}

/* An op's gradients are sums over its output's. Where a norm has magnified those, they can cancel to less than this. */
static double sum_rounding(const Case *drawn, const Reference *reference, int op) {
    double most = 0;
    for (int64_t i = 0; i < shape_size(drawn->graph->ops[op].out) * drawn->options.batch; i++)
        most = fmax(most, fabs(reference->tensor_gradients[op + 1][i]));
    return 1e-6 * most;
}

static void compare_gradients(const Case *drawn, const Reference *reference, const float *got, const float *expected,
                              double tolerance) {
    /* A bias before a norm has no gradient but rounding, so each tensor's scale has a floor. */
    double least_scale = 0.05 * largest(expected, (Span){0, drawn->graph->parameters});
    for (int i = 0; i < drawn->graph->op_count; i++) {
        const Op *op = &drawn->graph->ops[i];
        if (!op->frozen.weights)
            compare(drawn, path_format("op %d, weight gradient", i).text, got, expected, op->weights,
                    tolerance * fmax(least_scale, largest(expected, op->weights)) + sum_rounding(drawn, reference, i));
        if (!op->frozen.bias)
            compare(drawn, path_format("op %d, bias gradient", i).text, got, expected, op->bias,
                    tolerance * fmax(least_scale, largest(expected, op->bias)) + sum_rounding(drawn, reference, i));
    }
}

static void compare_logits(const Case *drawn, Network *tried, Network *reference, double tolerance) {
    Error error;
    size_t rows = (size_t)drawn->options.batch + 3; /* a short last batch */
    Span span = {0, (int64_t)rows * drawn->graph->classes};
    float *got = zeroed(2 * (size_t)span.count + 1, sizeof(float)), *expected = got + span.count + 1;
    got[span.count] = 1234;
    assert_ok(backend->infer(tried, drawn->rows, rows, got, &error));
    assert_ok(reference_backend.infer(reference, drawn->rows, rows, expected, &error));
    compare(drawn, "logit", got, expected, span, tolerance * fmax(largest(expected, span), 1));
    assert_true(got[span.count] == 1234);
    free(got);
}

/* An update rule turns a gradient's rounding into a whole step, so it is checked on the back end's own gradients.
 * Both networks then have the same state again. */
static void compare_update(const Case *drawn, Network *tried, Reference *reference, const float *gradients, Step step,
                           double tolerance) {
    Error error;
    const Graph *graph = drawn->graph;
    size_t count = network_state_count(graph);
    float *got = zeroed(2 * count, sizeof(float)), *expected = got + count;
    for (int64_t i = 0; i < graph->parameters; i++)
        reference->gradients[i] = gradients[i];
    reference_update(reference, step);
    assert_ok(backend->read_state(tried, got, &error) &&
              reference_backend.read_state(&reference->base, expected, &error) &&
              reference_backend.write_state(&reference->base, got, &error));
    Span values = {0, graph->parameters + graph->statistics}, first = {values.count, graph->parameters},
         second = {first.offset + first.count, graph->parameters};
    compare(drawn, "parameter", got, expected, (Span){0, graph->parameters}, 2e-6);
    compare(drawn, "statistic", got, expected, (Span){graph->parameters, graph->statistics},
            tolerance / 10 * largest(expected, values));
    compare(drawn, "first moment", got, expected, first, 1e-5 * largest(expected, first));
    compare(drawn, "second moment", got, expected, second, 1e-5 * largest(expected, second));
    free(got);
}

/* Returns how many steps' gradients it could compare. */
static int check_case(const Case *drawn, double tolerance) {
    Error error;
    Network *tried = case_open(drawn, backend);
    Reference *reference = (Reference *)case_open(drawn, &reference_backend);
    float *got = zeroed(2 * (size_t)drawn->graph->parameters, sizeof(float)),
          *expected = got + drawn->graph->parameters;
    int compared = 0;
    for (int i = 0; i < STEPS; i++) {
        Step step = recipe_step(&recipe, recipe.learning_rate, i, 5);
        step.epoch = (uint32_t)i + 3;
        double loss, expected_loss = reference_loss(reference, drawn->rows + i, step);
        assert_ok(backend->train(tried, drawn->rows + i, &step, 1, &loss, &error) &&
                  backend->read_gradients(tried, got, &error) &&
                  reference_backend.read_gradients(&reference->base, expected, &error));
        require(fabs(loss - expected_loss) <= tolerance / 10 * expected_loss, "loss %g, expected %g in %s", loss,
                expected_loss, buffer_text(&drawn->description));
        if (reference->margin > 3e-6) {
            compare_gradients(drawn, reference, got, expected, tolerance);
            compared++;
        }
        compare_update(drawn, tried, reference, got, step, tolerance);
    }
    compare_logits(drawn, tried, &reference->base, tolerance / 10);
    case_close(tried);
    case_close(&reference->base);
    free(got);
    return compared;
}

static void family_matches_reference(void **state) {
    const Family *family = *state;
    Random random = random_start(2, family->name);
    int compared = 0;
    for (int i = 0; i < cases_per_family; i++) {
        Case drawn;
        case_draw(&drawn, family, &random, 400000);
        drawn.options.optimizer = i % 2 ? TRAINING_MUON : TRAINING_ADAMW;
        compared += check_case(&drawn, 1e-3);
        case_free(&drawn);
    }
    assert_true(compared >= cases_per_family);
}

/* Large enough for several tiles and several pieces of depth, and smooth, so that reduced precision picks no other
 * side. */
static void check_large(Precision precision, double tolerance) {
    static const char *const networks[] = {
        "{'input': [24, 26, 3], 'classes': 4, 'layers': [{'type': 'conv', 'filters': 32, 'kernel': 3, 'padding': "
        "'same', 'activation': 'tanh', 'batch_norm': true},"
        "{'type': 'dropout', 'rate': 0.2}, {'type': 'conv', 'filters': 48, 'kernel': 3, 'stride': 2, 'padding': "
        "'same', 'activation': 'sigmoid'},"
        "{'type': 'avg_pool', 'kernel': 2, 'stride': 2}, {'type': 'conv', 'filters': 32, 'kernel': 3, 'padding': "
        "'same', 'batch_norm': true}, {'type': 'dense', 'units': 30}]}",
        "{'input': [9, 7, 33], 'classes': 3, 'layers': [{'type': 'conv', 'filters': 35, 'kernel': 2, 'activation': "
        "'tanh'},"
        "{'type': 'conv', 'filters': 37, 'kernel': 3, 'padding': 'same', 'activation': 'tanh'}, {'type': 'conv', "
        "'filters': 66}]}"};
    Random random = random_start(3, "large");
    for (size_t i = 0; i < COUNT_OF(networks); i++) {
        Case drawn;
        case_of_graph(&drawn, graph_of(networks[i]), i ? 7 : 12, &random);
        drawn.options.precision = precision;
        drawn.options.optimizer = TRAINING_MUON;
        assert_int_equal(check_case(&drawn, tolerance), STEPS);
        case_free(&drawn);
    }
}

TEST(large_networks_match_reference) {
    check_large(PRECISION_FP32, 1e-3);
}

/* What a GPU's fused kernels tell apart, and random networks are too small for or seldom have. */
TEST(fused_networks_match_reference) {
#define SWISHED(type, fields) "{'type': '" type "', 'activation': 'hard_swish', " fields "}"
#define WINDOW(kernel, stride) SWISHED("inverted", "'filters': 3, 'expansion': 1, " kernel ", " stride) ", "
#define BOTH_STRIDES(kernel, stride) WINDOW(kernel, "'" stride "': 1") WINDOW(kernel, "'" stride "': 2")
#define PICTURE_WINDOWS BOTH_STRIDES("'kernel': 3", "stride") BOTH_STRIDES("'kernel': 5", "stride")
#define SEQUENCE_WINDOW(width) BOTH_STRIDES("'kernel_w': " width, "stride_w")
#define SEQUENCE_WINDOWS SEQUENCE_WINDOW("3") SEQUENCE_WINDOW("5") SEQUENCE_WINDOW("9")
#define NETWORK(input, layers) "{'input': " input ", 'classes': 3, 'layers': [" layers "{'type': 'global_avg_pool'}]}"
#define MIXER(filters) SWISHED("conv", "'batch_norm': true, 'filters': " filters) ", "
    static const char *const networks[] = {
        /* Every depthwise window, on sides that are even and odd, since a stride then pads differently. */
        NETWORK("[8, 12, 2]", MIXER("3") PICTURE_WINDOWS), NETWORK("[5, 13, 2]", MIXER("3") PICTURE_WINDOWS),
        NETWORK("[1, 40, 2]", MIXER("3") SEQUENCE_WINDOWS), NETWORK("[1, 41, 2]", MIXER("3") SEQUENCE_WINDOWS),
        /* Several tiles on each side of a product and of Muon's, and a product that is too wide for our kernel. */
        NETWORK("[4, 5, 2]",
                MIXER("66") SWISHED("inverted", "'filters': 66, 'kernel': 3") ", " MIXER("2") MIXER("257")),
        /* So many rows that a block comes round several times, and that the parts of a sum make several groups. */
        NETWORK("[8200, 1, 1]", MIXER("2")),
        NETWORK("[1030, 1, 26]", "{'type': 'batch_norm'}, " SWISHED("separable", "'filters': 2, 'kernel': 3") ", "),
        NETWORK("[4100, 1, 26]", "{'type': 'batch_norm'}, {'type': 'batch_norm'}, ")};
    Random random = random_start(6, "fused");
    for (size_t i = 0; i < COUNT_OF(networks); i++) {
        Case drawn;
        case_of_graph(&drawn, graph_of(networks[i]), 4, &random);
        buffer_add_text(&drawn.description, networks[i]);
        drawn.options.optimizer = i < 4 ? TRAINING_ADAMW : TRAINING_MUON;
        assert_true(check_case(&drawn, 1e-3) > 0);
        case_free(&drawn);
    }
}

TEST(reduced_precision_stays_close) {
    Error error;
    json_t *devices = backend->list_devices(&error);
    const json_t *bf16 = json_object_get(json_array_get(devices, 0), "bf16");
    Precision precision = !bf16 ? PRECISION_TF32 : json_is_true(bf16) ? PRECISION_BF16 : PRECISION_FP32;
    json_decref(devices);
    if (precision == PRECISION_FP32)
        skip();
    check_large(precision, 0.1);
}

/* A new network that goes on from the state of the old one. */
static Network *moved(const Case *drawn, Network *network) {
    Error error;
    float *state = zeroed(network_state_count(drawn->graph), sizeof(float));
    assert_ok(backend->read_state(network, state, &error));
    case_close(network);
    network = case_open(drawn, backend);
    assert_ok(backend->write_state(network, state, &error));
    free(state);
    return network;
}

static float *train_in_calls(const Case *drawn, size_t steps_per_call, bool moves) {
    Error error;
    Step steps[6];
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        steps[i] = recipe_step(&recipe, 0.01 / (double)(i + 1), (int64_t)i, 9);
    Network *network = case_open(drawn, backend);
    float *values = zeroed(graph_value_count(drawn->graph), sizeof(float)), logits[CASE_MOST_CLASSES];
    for (size_t i = 0; i < COUNT_OF(steps); i += steps_per_call) {
        assert_ok(backend->train(network, drawn->rows + i * (size_t)drawn->options.batch, steps + i, steps_per_call,
                                 &(double){0}, &error) &&
                  backend->infer(network, drawn->rows, 1, logits, &error));
        network = moves ? moved(drawn, network) : network;
    }
    assert_ok(backend->read_values(network, values, &error));
    case_close(network);
    return values;
}

TEST(training_repeats_bit_for_bit_however_it_is_cut_or_saved) {
    Random random = random_start(4, "repeat");
    for (int i = 0; i < 4; i++) {
        Case drawn;
        case_draw(&drawn, &families[FAMILY_COUNT - 1], &random, 200000);
        drawn.options.optimizer = i % 2 ? TRAINING_MUON : TRAINING_ADAMW;
        size_t bytes = graph_value_count(drawn.graph) * sizeof(float);
        float *whole = train_in_calls(&drawn, 6, false), *single = train_in_calls(&drawn, 1, false),
              *saved = train_in_calls(&drawn, 3, true);
        assert_memory_equal(whole, single, bytes);
        assert_memory_equal(whole, saved, bytes);
        assert_memory_not_equal(whole, drawn.values, bytes);
        free(whole);
        free(single);
        free(saved);
        case_free(&drawn);
    }
}

TEST(a_graph_with_branches_matches_reference) {
    Random random = random_start(7, "branches");
    Case drawn;
    case_of_graph(
        &drawn,
        graph_of("{'input': [6, 7, 2], 'ops': [{'type': 'conv', 'inputs': [0], 'filters': 4, 'kernel': 3},"
                 "{'type': 'norm', 'inputs': [1]}, {'type': 'activation', 'inputs': [2], 'activation': 'tanh'},"
                 "{'type': 'depthwise', 'inputs': [1], 'kernel': 3}, {'type': 'add', 'inputs': [3, 4]},"
                 "{'type': 'add', 'inputs': [5, 5]}, {'type': 'add', 'inputs': [2, 6]},"
                 "{'type': 'dense', 'inputs': [7], 'units': 5}, {'type': 'dense', 'inputs': [0], 'units': 5},"
                 "{'type': 'add', 'inputs': [8, 9]}, {'type': 'dense', 'inputs': [10], 'units': 3}]}"),
        6, &random);
    assert_int_equal(check_case(&drawn, 1e-3), STEPS);
    case_free(&drawn);
}

/* What only a graph from outside has: pads of its own on any side, depthwise ops with a bias, and relu6. The adds make
 * values that reach past 6. */
TEST(imported_ops_match_reference) {
#define OP(type, inputs, fields) "{'type': '" type "', 'inputs': [" inputs "]" fields "}, "
#define PADDED(type, input, fields, pads) OP(type, input, ", 'bias': true, 'padding': " pads ", " fields)
#define GRAPH(input, first, second, third)                                                                             \
    "{'input': " input ", 'ops': [" first second third OP("norm", "3", "") OP("add", "4, 4", "") OP("add", "5, 5", "") \
        OP("activation", "6", ", 'activation': 'relu6'")                                                               \
            OP("dropout", "7", ", 'rate': 0.3") "{'type': 'dense', 'inputs': [8], 'units': 3}]}"
    static const char *const graphs[] = {
        GRAPH("[12, 14, 3]", PADDED("conv", "0", "'filters': 8, 'kernel': 3, 'stride': 2", "[1, 1, 1, 1]"),
              PADDED("depthwise", "1", "'kernel': 3, 'stride': 2", "[1, 1, 1, 1]"),
              PADDED("depthwise", "2", "'kernel': 3", "'valid'")),
        GRAPH("[10, 10, 8]", PADDED("conv", "0", "'filters': 8, 'kernel': 3", "[2, 0, 0, 2]"),
              PADDED("depthwise", "1", "'kernel': 3", "[0, 2, 2, 0]"),
              PADDED("conv", "2", "'filters': 2, 'kernel': 3", "[2, 2, 2, 2]")),
        GRAPH("[1, 24, 2]", PADDED("conv", "0", "'filters': 3, 'kernel_w': 4", "[0, 3, 0, 0]"),
              PADDED("depthwise", "1", "'kernel_w': 5, 'stride_w': 2", "[0, 4, 0, 0]"),
              PADDED("depthwise", "2", "'kernel_w': 2", "[0, 1, 0, 1]"))};
    Random random = random_start(9, "imported");
    for (size_t i = 0; i < COUNT_OF(graphs); i++) {
        Case drawn;
        case_of_graph(&drawn, graph_of(graphs[i]), 6, &random);
        buffer_add_text(&drawn.description, graphs[i]);
        assert_true(check_case(&drawn, 1e-3) > 0);
        case_free(&drawn);
    }
}

static void assert_kept(const Case *drawn, const float *trained, Span span, bool frozen) {
    if (frozen)
        assert_memory_equal(trained + span.offset, drawn->values + span.offset, (size_t)span.count * sizeof(float));
}

/* By turns the first ops are frozen whole, as in a fine-tuning, or single tensors anywhere. The first case freezes all.
 */
TEST(frozen_tensors_stay_and_the_rest_matches_reference) {
    Random random = random_start(8, "frozen");
    int compared = 0;
    for (int i = 0; i < cases_per_family; i++) {
        Case drawn;
        case_draw(&drawn, &families[FAMILY_COUNT - 1], &random, 200000);
        drawn.options.optimizer = i % 4 < 2 ? TRAINING_MUON : TRAINING_ADAMW;
        Op *ops = drawn.graph->ops;
        int count = drawn.graph->op_count, whole = i ? (int)random_below(&random, (uint64_t)count) : count;
        for (int at = 0; at < count; at++) {
            uint64_t bits = i % 2 ? random_bits(&random) : at < whole ? 7 : 0;
            ops[at].frozen = (Frozen){.weights = bits & 1, .bias = bits & 2, .statistics = bits & 4};
        }
        compared += check_case(&drawn, 1e-3);
        float *trained = train_in_calls(&drawn, 6, false);
        for (const Op *op = ops; op < ops + count; op++) {
            assert_kept(&drawn, trained, op->weights, op->frozen.weights);
            assert_kept(&drawn, trained, op->bias, op->frozen.bias);
            assert_kept(&drawn, trained, op->statistics, op->frozen.statistics);
        }
        free(trained);
        case_free(&drawn);
    }
    assert_true(compared >= cases_per_family);
}

TEST(a_network_past_the_memory_limit_is_refused) {
    Error error;
    Case drawn;
    Random random = random_start(5, "memory");
    case_of_graph(&drawn, graph_of("{'input': [8, 8, 1], 'classes': 2, 'layers': [{'type': 'conv', 'filters': 4000}]}"),
                  16, &random);
    Device *device = backend->open(0, &drawn.data, &error);
    assert_ok(device);
    drawn.options.memory_bytes = 1 << 20;
    assert_refused(backend->create(device, drawn.graph, &drawn.options, &error), "oracle.memory_bytes allows 1 MiB");
    assert_int_equal(error.kind, ERROR_MEMORY);
    Graph *huge = graph_of("{'input': [8, 8, 1], 'classes': 2, 'layers': [{'type': 'conv', 'filters': 2000000000}, "
                           "{'type': 'dense', 'units': 2000000000}]}");
    assert_refused(backend->create(device, huge, &drawn.options, &error), "too large");
    free(huge);
    backend->close(device);
    case_free(&drawn);
}

int main(int count, char **words) {
    Error error = {ERROR_INPUT, "usage: test_ops BACKEND [CASES [PATTERN]]"};
    int kind = count > 1 ? text_find(backend_names, words[1]) : -1;
    backend = kind > BACKEND_AUTO ? backend_load((BackendKind)kind, &error) : NULL;
    json_auto_t *devices = backend ? backend->list_devices(&error) : NULL;
    const char *isa = getenv("NAS_ISA"), *name = json_get_text(json_array_get(devices, 0), "name");
    if (!devices || (kind == BACKEND_CPU && isa && strcmp(isa, name) != 0)) {
        printf("cannot test: %s\n", devices ? "the processor lacks this instruction set" : error.message);
        return backend ? SKIPPED : 1;
    }
    if (count > 2)
        cases_per_family = strtol(words[2], NULL, 10);
    if (count > 3)
        cmocka_set_test_filter(words[3]);
    struct CMUnitTest tests[FAMILY_COUNT + 8] = {
        [FAMILY_COUNT] = cmocka_unit_test(large_networks_match_reference),
        cmocka_unit_test(fused_networks_match_reference),
        cmocka_unit_test(reduced_precision_stays_close),
        cmocka_unit_test(training_repeats_bit_for_bit_however_it_is_cut_or_saved),
        cmocka_unit_test(a_graph_with_branches_matches_reference),
        cmocka_unit_test(imported_ops_match_reference),
        cmocka_unit_test(frozen_tensors_stay_and_the_rest_matches_reference),
        cmocka_unit_test(a_network_past_the_memory_limit_is_refused)};
    for (int i = 0; i < FAMILY_COUNT; i++)
        tests[i] = (struct CMUnitTest){
            .name = families[i].name, .test_func = family_matches_reference, .initial_state = (void *)&families[i]};
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}
