#include "tests/nn/cases.h"

#include "encoding/sampler.h"
#include "tests/support/check.h"

#define ACTIVATIONS "'activation': ['linear', 'relu', 'sigmoid', 'tanh', 'hard_swish']"
#define BLOCK_ACTIVATIONS "'activation': ['relu', 'hard_swish']"
/* Below, at and above each vector width and each register block. */
#define WIDTHS "[1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 23, 24, 25, 32, 33, 47, 48, 49, 64, 65]"
#define WINDOW \
    "'kernel_h': [1, 2, 3, 4, 7], 'kernel_w': [1, 2, 3, 5, 6], 'stride_h': [1, 1, 2, 3], 'stride_w': [1, 1, 2, 4]"
#define MIXER "{'type': 'conv', 'filters': " WIDTHS ", 'activation': 'tanh'}"
#define CONV                                                                                         \
    "{'type': 'conv', 'filters': " WIDTHS ", " WINDOW ", 'padding': ['valid', 'same'], " ACTIVATIONS \
    ", 'batch_norm': [false, true]}"
#define SEPARABLE "{'type': 'separable', 'filters': " WIDTHS ", " WINDOW ", " BLOCK_ACTIVATIONS "}"
#define RESIDUAL                                                                                                       \
    "{'type': 'residual', 'filters': [3, 16, 17], 'stride_h': [1, 1, 2], 'stride_w': [1, 1, 1, 3], " BLOCK_ACTIVATIONS \
    "}"
#define INVERTED                                                                                                   \
    "{'type': 'inverted', 'filters': [3, 8, 17], 'kernel_h': [1, 3], 'kernel_w': [2, 3, 5], 'stride': [1, 1, 2], " \
    "'expansion': [1, 2, 3], 'repeats': [1, 2], " BLOCK_ACTIVATIONS "}"
#define POOLS "{'type': 'max_pool', " WINDOW "}, {'type': 'avg_pool', " WINDOW "}, {'type': 'global_avg_pool'}"
#define NORM "{'type': 'batch_norm'}"
#define DROPOUT "{'type': 'dropout', 'rate': [0.1, 0.62]}"
#define DENSE "{'type': 'dense', 'units': " WIDTHS ", " ACTIVATIONS "}"
#define WIDE                                                                                                    \
    "{'type': 'conv', 'filters': [32, 64], 'kernel': [1, 3], 'stride': [1, 1, 2], 'padding': ['same', 'same', " \
    "'valid'], 'activation': 'tanh'}"

const Family families[FAMILY_COUNT] = {
    {"conv", "[" CONV "]", 2, 11, HEAD_CLASSIFICATION},
    {"wide conv", "[" WIDE "]", 3, 12, HEAD_CLASSIFICATION},
    {"3x3 conv",
     "[{'type': 'conv', 'filters': [8, 9, 16, 23, 33], 'kernel': 3, 'padding': ['same', 'valid'], 'activation': "
     "'tanh'}]",
     2, 17, HEAD_CLASSIFICATION},
    {"narrow conv",
     "[{'type': 'conv', 'filters': [1, 2, 3, 5, 6], 'kernel_h': [1, 3], 'kernel_w': [1, 2, 3, 5], 'stride_w': [1, 1, "
     "2, 3], 'padding': ['same', 'valid']}]",
     2, 30, HEAD_CLASSIFICATION},
    {"separable", "[" SEPARABLE "]", 2, 10, HEAD_CLASSIFICATION},
    {"residual", "[" RESIDUAL ", " RESIDUAL ", " POOLS "]", 3, 8, HEAD_CLASSIFICATION},
    {"inverted", "[" INVERTED ", " DROPOUT "]", 2, 9, HEAD_CLASSIFICATION},
    {"pool", "[" MIXER ", " MIXER ", " POOLS "]", 3, 12, HEAD_CLASSIFICATION},
    {"norm", "[" MIXER ", " NORM ", " DENSE "]", 3, 9, HEAD_CLASSIFICATION},
    {"dropout", "[" MIXER ", " DROPOUT ", " DENSE "]", 3, 9, HEAD_CLASSIFICATION},
    {"dense", "[" DENSE ", " NORM "]", 3, 0, HEAD_CLASSIFICATION},
    {"centres", "[" MIXER ", " INVERTED "]", 2, 22, HEAD_OBJECTS},
    {"values", "[" MIXER ", " DENSE "]", 2, 6, HEAD_VALUES},
    {"mixed", "[" CONV ", " SEPARABLE ", " RESIDUAL ", " POOLS ", " NORM ", " DROPOUT ", " DENSE "]", 5, 16,
     HEAD_CLASSIFICATION},
};

static int pick(Random *random, int least, int most) {
    return least + (int)random_below(random, (uint64_t)most - (uint64_t)least + 1);
}

static void case_of_task(Case *drawn, Graph *graph, Task task, int batch, Random *random) {
    Error error;
    *drawn = (Case){.graph = graph, .values = zeroed(graph_value_count(graph), sizeof(float))};
    assert_ok(dataset_of_noise(graph->input, (ValueType)pick(random, 0, 1), task, CASE_ROWS, &drawn->data, &error));
    Training training = {.batch = batch,
                         .label_smoothing = 0.1 * pick(random, 0, 1),
                         .flip = pick(random, 0, 1),
                         .augmentation = (AugmentationOrder)pick(random, 0, 1),
                         .shift = pick(random, 0, 3)};
    /* From a stream of their own, each in one case of six. */
    Random own = random_start(random->key + random->counter, "strengths");
    double *strengths[] = {&training.strengths.warp,   &training.strengths.crop,   &training.strengths.turn,
                           &training.strengths.gain,   &training.strengths.colour, &training.strengths.noise,
                           &training.strengths.cutout, &training.strengths.mix};
    const double strong[] = {0.05, 0.3, 40, 0.4, 0.4, 0.2, 0.4, 0.7};
    for (size_t i = 0; i < COUNT_OF(strengths); i++)
        *strengths[i] = pick(&own, 0, 5) ? 0 : strong[i];
    drawn->options = recipe_options(&training, graph->input, CASE_ROWS);
    drawn->options.loss.kind = head_of(drawn->data.task.head)->loss;
    drawn->options.loss.class_weights = graph_gives_map(graph) ? NULL : drawn->class_weights;
    drawn->options.threads = pick(random, 1, 3);
    for (int i = 0; i < CASE_MOST_CLASSES; i++)
        drawn->class_weights[i] = (float)(0.5 + random_uniform(random));
    for (uint32_t i = 0; i < CASE_ROWS; i++)
        drawn->rows[i] = i;
    random_shuffle(random, drawn->rows, CASE_ROWS);
    recipe_first_values(graph, (uint32_t)random_bits(random), drawn->values);
    /* A norm that starts as the identity would hide its scale, shift and statistics. */
    for (size_t i = 0; i < graph_value_count(graph); i++)
        if (drawn->values[i] == 0 || drawn->values[i] == 1)
            drawn->values[i] += (float)(0.6 * random_uniform(random) - 0.3);
}

void case_of_graph(Case *drawn, Graph *graph, int batch, Random *random) {
    case_of_task(drawn, graph, task_for_graph(graph), batch, random);
}

void case_draw(Case *drawn, const Family *family, Random *random, int64_t most_macs) {
    static const int channels[] = {1, 3, 3, 4, 16, 17}, batches[] = {4, 5, 6, 8, 9, 16, 18};
    Error error;
    Space space;
    json_auto_t *types = json_of(family->types);
    assert_ok(space_from_json(family->genes, types, &space, &error));
    int side = family->most_side && pick(random, 0, 7) ? family->most_side : 1;
    space.input =
        (Shape){pick(random, 1, side), pick(random, 1, side), channels[pick(random, 0, 5)], !family->most_side};
    space.classes = pick(random, 0, 5) ? pick(random, 2, CASE_MOST_CLASSES) : 1; /* a regression */
    space.gives_map = head_gives_map(family->head);
    space.classes = space.gives_map ? 1 + space.classes % 3 : space.classes;
    space.limits.macs = most_macs + 200 * shape_size(space.input); /* so that some network fits */
    Sampler sampler;
    double genes[MOST_LAYERS];
    Architecture architecture;
    assert_ok(sampler_start(&sampler, &space, &error));
    sampler_draw(&sampler, random, genes);
    space_decode(&space, genes, &architecture);
    Graph *graph = architecture_lower(&architecture, &error);
    assert_ok(graph);
    case_of_task(drawn, graph, family->head ? task_of(family->head, space.classes) : task_for_graph(graph),
                 batches[pick(random, 0, 6)], random);
    /* Examples that overlap, as the windows of a log do. */
    for (size_t row = 0; row < CASE_ROWS; row++)
        drawn->starts[row] = (CASE_ROWS - 1 - row) * (size_t)space.input.channels;
    drawn->data.starts = pick(random, 0, 3) ? NULL : drawn->starts;
    json_auto_t *described = architecture_to_json(&architecture);
    json_write(&drawn->description, described);
    space_free(&space);
}

void case_free(Case *drawn) {
    buffer_free(&drawn->description);
    dataset_free(&drawn->data);
    free(drawn->graph);
    free(drawn->values);
}

Network *case_open(const Case *drawn, const Backend *backend) {
    Error error;
    Device *device = backend->open(0, &drawn->data, &error);
    assert_ok(device);
    Network *network = backend->create(device, drawn->graph, &drawn->options, &error);
    assert_ok(network);
    assert_ok(backend->write_values(network, drawn->values, &error));
    return network;
}

void case_close(Network *network) {
    Device *device = network->device;
    device->backend->destroy(network);
    device->backend->close(device);
}
