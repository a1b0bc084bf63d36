/* The check that a GPU passes before it serves. */
#include "nn/backends.h"
#include "nn/cpu/cpu.h"
#include "nn/recipe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 8, STEPS = 3, CLASSES = 5, INFERRED = BATCH + 3 };

/* Rounding in fp32 gives about 1e-5, and a wrong layout or kernel about 1. */
#define TOLERANCE 0.02
/* TF32 rounds at 1e-3, which can tip a ReLU or a max pool. Each that tips moves the gradients by a few percent. */
#define TF32_GRADIENT_TOLERANCE 0.25
/* Some gradients, as of a shift before a norm, are nothing but rounding. Adam makes a whole step of that. */
#define LEAST_REAL_GRADIENT 1e-5

typedef struct {
    const char *layers;
    bool uses_libraries; /* and so TF32, where that is the precision */
} ProbeNetwork;

/* No pool or ReLU here sees enough values for a near tie to be likely in fp32, and the data is always the same. */
static const ProbeNetwork networks[] = {
    {"[{\"type\": \"conv\", \"filters\": 6, \"kernel_h\": 3, \"kernel_w\": 2, \"padding\": \"same\", \"activation\": "
     "\"tanh\"},"
     "{\"type\": \"max_pool\", \"kernel\": 2}, {\"type\": \"residual\", \"filters\": 8, \"stride\": 2},"
     "{\"type\": \"separable\", \"filters\": 7, \"kernel\": 3}, {\"type\": \"avg_pool\", \"kernel\": 2},"
     "{\"type\": \"dropout\", \"rate\": 0.25}, {\"type\": \"dense\", \"units\": 9, \"activation\": \"sigmoid\"}]",
     true},
    {"[{\"type\": \"inverted\", \"filters\": 4, \"kernel\": 3, \"stride\": 2, \"repeats\": 2, \"activation\": "
     "\"hard_swish\"}, {\"type\": \"global_avg_pool\"}]",
     false},
};

static const Shape input = {.height = 9, .width = 8, .channels = 3};

typedef struct {
    Device *device;
    Precision precision;
    double loss;
    float logits[INFERRED * CLASSES];
    float *values, *gradients; /* after the steps */
} Probe;

/* Norms that start as the identity would seldom reach the bends of hard swish, which are at -3 and 3. */
static void draw_values(const Graph *graph, float *values) {
    recipe_first_values(graph, 1, values);
    for (const Op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        for (int channel = 0; op->kind == OP_NORM && channel < op->out.channels; channel++) {
            values[op->weights.offset + channel] = (float)(1 + channel % 2);
            values[op->bias.offset + channel] = (float)(channel % 3 - 1);
        }
}

static bool run_probe(Probe *probe, const Graph *graph, const float *first_values, Error *error) {
    const Training training = {.batch = BATCH,
                               .precision = probe->precision,
                               .optimizer = TRAINING_MUON,
                               .learning_rate = 1e-3,
                               .weight_decay = 0.5,
                               .label_smoothing = 0.1,
                               .flip = true,
                               .shift = 1};
    const float class_weights[CLASSES] = {1, 2, 1, 0.5f, 1};
    const Backend *backend = probe->device->backend;
    const uint32_t *rows = probe->device->data->splits[SPLIT_TRAIN].rows;
    NetworkOptions options = recipe_options(&training, input, BATCH);
    options.loss.class_weights = class_weights;
    Step steps[STEPS];
    for (int i = 0; i < STEPS; i++)
        steps[i] = recipe_step(&training, training.learning_rate, i, 1);
    Network *network = backend->create(probe->device, graph, &options, error);
    bool ok = network && backend->write_values(network, first_values, error) &&
              backend->train(network, rows, steps, STEPS, &probe->loss, error) &&
              backend->read_gradients(network, probe->gradients, error) &&
              backend->read_values(network, probe->values, error) &&
              backend->infer(network, rows, INFERRED, probe->logits, error);
    if (network)
        backend->destroy(network);
    return ok;
}

/* Sums of squares. */
typedef struct {
    double difference, size;
} Distance;

static void add_pair(Distance *distance, double value, double expected) {
    distance->difference += pow(value - expected, 2);
    distance->size += pow(expected, 2);
}

static Distance distance_of(const float *values, const float *expected, size_t count) {
    Distance distance = {0};
    for (size_t i = 0; i < count; i++)
        add_pair(&distance, values[i], expected[i]);
    return distance;
}

/* Between the changes that one rule made. The parameters themselves have hardly moved. */
static Distance change_distance(const Graph *graph, UpdateRule rule, const float *first_values, const Probe *tried,
                                const Probe *cpu) {
    Distance distance = {0};
    for (const Op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        const Span spans[] = {op->weights, op->bias};
        const ValueRole roles[] = {op_type(op)->weights, op_type(op)->bias};
        for (size_t at = 0; at < COUNT_OF(spans); at++)
            for (int64_t i = spans[at].offset; i < spans[at].offset + spans[at].count; i++)
                if (update_rule(TRAINING_MUON, op, roles[at]) == rule && fabsf(cpu->gradients[i]) > LEAST_REAL_GRADIENT)
                    add_pair(&distance, (double)tried->values[i] - first_values[i],
                             (double)cpu->values[i] - first_values[i]);
    }
    return distance;
}

static bool compare_probes(const Graph *graph, const float *first_values, const Probe *tried, const Probe *cpu,
                           bool uses_libraries, int index, Error *error) {
    bool in_tf32 = uses_libraries && tried->precision != PRECISION_FP32;
    /* The rules magnify how the libraries round small gradients, so the network without those speaks for the rules. */
    double of_changes = uses_libraries ? INFINITY : TOLERANCE;
    const struct {
        const char *name;
        Distance distance;
        double tolerance;
    } checks[] = {
        {"loss", {pow(tried->loss - cpu->loss, 2), pow(cpu->loss, 2)}, TOLERANCE},
        {"gradients", distance_of(tried->gradients, cpu->gradients, (size_t)graph->parameters),
         in_tf32 ? TF32_GRADIENT_TOLERANCE : TOLERANCE},
        {"steps of Muon", change_distance(graph, UPDATE_MUON, first_values, tried, cpu), of_changes},
        {"steps of AdamW", change_distance(graph, UPDATE_ADAMW, first_values, tried, cpu), of_changes},
        {"steps of Adam", change_distance(graph, UPDATE_ADAM, first_values, tried, cpu), of_changes},
        {"logits", distance_of(tried->logits, cpu->logits, COUNT_OF(cpu->logits)), TOLERANCE},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        double distance = sqrt(checks[i].distance.difference / checks[i].distance.size);
        if (!(distance <= checks[i].tolerance))
            return fail(error, ERROR_INPUT,
                        "GPU %d disagrees with the CPU on a small training: the %s differ by %.2g of their size", index,
                        checks[i].name, distance);
    }
    return true;
}

static bool probe_network(ProbeNetwork network, Probe tried, Probe cpu, int index, Error *error) {
    Architecture architecture = {.input = input, .classes = CLASSES};
    json_auto_t *layers = json_read_line(network.layers, strlen(network.layers), error);
    Graph *graph = layers && architecture_read_layers(layers, "the probe", &architecture, error)
                       ? architecture_lower(&architecture, error)
                       : NULL;
    if (!graph)
        return false;
    size_t count = graph_value_count(graph);
    float *first_values = calloc(5 * count, sizeof *first_values);
    bool ok = first_values || fail_memory(error);
    if (ok) {
        float **arrays[] = {&tried.values, &tried.gradients, &cpu.values, &cpu.gradients};
        for (size_t i = 0; i < COUNT_OF(arrays); i++)
            *arrays[i] = first_values + (i + 1) * count;
        draw_values(graph, first_values);
        ok = run_probe(&tried, graph, first_values, error) && run_probe(&cpu, graph, first_values, error) &&
             compare_probes(graph, first_values, &tried, &cpu, network.uses_libraries, index, error);
    }
    free(first_values);
    free(graph);
    return ok;
}

bool backend_probe(const Backend *backend, int device_index, Precision precision, Error *error) {
    Dataset data = {0};
    Probe tried = {.precision = precision}, cpu = {.precision = PRECISION_FP32};
    bool ok = dataset_of_noise(input, VALUES_BYTE, task_of(HEAD_CLASSIFICATION, CLASSES), 64, &data, error) &&
              (tried.device = backend->open(device_index, &data, error)) &&
              (cpu.device = cpu_backend.open(0, &data, error));
    for (size_t i = 0; ok && i < COUNT_OF(networks); i++)
        ok = probe_network(networks[i], tried, cpu, device_index, error);
    if (tried.device)
        backend->close(tried.device);
    if (cpu.device)
        cpu_backend.close(cpu.device);
    dataset_free(&data);
    return ok;
}
