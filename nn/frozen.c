#include "nn/frozen.h"

#include "encoding/lowering.h"
#include "nn/distortion.h"

#include <stdlib.h>
#include <string.h>

/* Each example is kept as it is, which is scored, and in so many copies. */
enum { COPIES = 3, MOST_FLOATS = 1 << 27, PIECE_FLOATS = 1 << 22, BATCH = 16 };

typedef struct {
    Network table;
    const Graph *whole;
    Graph *front, *rest;
    NetworkOptions options; /* and those of `rest`, once it has its results */
    Device *device;
    Network *own;
    float *values, *room; /* the whole's, and a state of `rest` */
} FrozenNetwork;

static bool is_fixed(const Op *op) {
    return op->kind != OP_DROPOUT && (!op->weights.count || op->frozen.weights) &&
           (!op->bias.count || op->frozen.bias) && (!op->statistics.count || op->frozen.statistics);
}

/* The most ops that are fixed, and of which later ones read only the last. */
static int front_length(const Graph *graph) {
    int length = 0;
    for (int end = 1; end < graph->op_count && is_fixed(&graph->ops[end - 1]); end++) {
        bool is_closed = true;
        for (const Op *op = graph->ops + end; op < graph->ops + graph->op_count; op++)
            is_closed &= op->input >= end && (op_type(op)->inputs < 2 || op->other >= end);
        length = is_closed ? end : length;
    }
    return length;
}

static bool results_fit(const Dataset *data, Shape results) {
    return (1 + COPIES) * (double)data->count * (double)shape_size(results) <= MOST_FLOATS;
}

static Graph *part_of(const Graph *graph, int first, int end) {
    Graph *part = calloc(1, sizeof *part + (size_t)(end - first) * sizeof(Op));
    if (!part)
        return NULL;
    Lowering lowering = {.ops = part->ops};
    for (const Op *op = graph->ops + first; op < graph->ops + end; op++) {
        OpSpec spec = op_spec(op);
        lower_op(&lowering, &spec, (Tensor){op->input - first, op->in}, (Tensor){.id = op->other - first});
        part->ops[lowering.op_count - 1].frozen = op->frozen;
    }
    lowering_finish(&lowering, graph->ops[first].in, part);
    return part;
}

static void move(float *whole, float *part, int64_t count, bool outward) {
    memcpy(outward ? whole : part, outward ? part : whole, (size_t)count * sizeof *whole);
}

/* Between the whole's values, and so many arrays of moments after them, and those of `rest` in the room. */
static void exchange(const FrozenNetwork *network, float *whole, int moments, bool outward) {
    const Graph *front = network->front, *rest = network->rest;
    float *room = network->room;
    move(whole + front->parameters, room, rest->parameters, outward);
    move(whole + network->whole->parameters + front->statistics, room + rest->parameters, rest->statistics, outward);
    for (int i = 0; i < moments; i++)
        move(whole + graph_value_count(network->whole) + i * network->whole->parameters + front->parameters,
             room + graph_value_count(rest) + i * rest->parameters, rest->parameters, outward);
}

/* Standardized, as a network gets it. */
static void change_example(const Dataset *data, JitterRange how, size_t row, float *out) {
    uint32_t example = (uint32_t)(row % data->count), copy = (uint32_t)(row / data->count);
    const void *values = dataset_example(data, dataset_copy(data, example, copy));
    Original from = {data->type == VALUES_BYTE ? values : NULL, values, data->mean, data->scale, data->shape};
    Distortion distortion =
        distortion_at(copy ? how : (JitterRange){0}, &(Step){.key = (uint32_t)hash_mix(0, row), .epoch = copy}, 0,
                      example, data->shape);
    for (int y = 0; y < data->shape.height; y++)
        for (int x = 0; x < data->shape.width; x++)
            for (int c = 0; c < data->shape.channels; c++)
                *out++ = distorted_value(&distortion, from, y, x, c);
}

static bool run_front(const FrozenNetwork *network, const Dataset *piece, const uint32_t *rows, const float *values,
                      float *out, Error *error) {
    const FrozenDevice *frozen = (FrozenDevice *)network->table.device;
    const Backend *backend = frozen->own->backend;
    NetworkOptions options = {.batch = BATCH,
                              .infers_only = true,
                              .threads = network->options.threads,
                              .precision = network->options.precision,
                              .memory_bytes = network->options.memory_bytes};
    Device *device = backend->open(frozen->index, piece, error);
    Network *front = device ? backend->create(device, network->front, &options, error) : NULL;
    bool ok =
        front && backend->write_values(front, values, error) && backend->infer(front, rows, piece->count, out, error);
    if (front)
        backend->destroy(front);
    if (device)
        backend->close(device);
    return ok;
}

/* Piece by piece, and without the test examples if those come last. */
static bool fill_results(const FrozenNetwork *network, const float *values, Error *error) {
    const FrozenDevice *frozen = (FrozenDevice *)network->table.device;
    const Dataset *data = frozen->own->data;
    size_t size = (size_t)shape_size(data->shape), most = PIECE_FLOATS / size + BATCH, used = data->count;
    used -= data->test_count == data->splits[SPLIT_TEST].count && !data->split_is_own ? data->test_count : 0;
    float *inputs = calloc(most, size * sizeof *inputs);
    uint32_t *rows = calloc(most, sizeof *rows);
    bool ok = (inputs && rows) || fail_memory(error);
    Dataset piece = frozen->results;
    piece.shape = data->shape;
    piece.values = inputs;
    piece.copies = 0;
    for (size_t row = 0; ok && row < dataset_row_count(&frozen->results);
         row += row % data->count + piece.count == used ? piece.count + data->count - used : piece.count) {
        piece.count = used - row % data->count < most ? used - row % data->count : most;
        piece.value_count = piece.count * size;
        for (size_t i = 0; i < piece.count; i++)
            change_example(data, network->options.augmentation, row + (rows[i] = (uint32_t)i), inputs + i * size);
        ok = run_front(network, &piece, rows, values, frozen->memory + row * (size_t)network->front->classes, error);
    }
    free(inputs);
    free(rows);
    return ok;
}

/* The memory has the results, their targets, and the zeros and ones that leave them as they are. */
static bool lay_out_results(FrozenDevice *frozen, Shape shape, bool changes, Error *error) {
    const Dataset *data = frozen->own->data;
    Dataset *results = &frozen->results;
    *results = (Dataset){
        .shape = shape, .type = VALUES_FLOAT, .count = data->count, .task = data->task, .copies = changes ? COPIES : 0};
    size_t rows = dataset_row_count(results), targets = data->count * task_target_size(&data->task),
           all = targets * (rows / data->count), channels = (size_t)fmax(shape.channels, data->shape.channels);
    results->value_count = rows * (size_t)shape_size(shape);
    free(frozen->memory);
    if (!(frozen->memory = calloc(results->value_count + all + 2 * channels, sizeof(float))))
        return fail_memory(error);
    float *next = frozen->memory + results->value_count;
    for (size_t i = 0; i < all + channels; i++)
        next[i] = i < all ? data->targets[i % targets] : 1;
    results->values = frozen->memory;
    results->targets = next;
    results->scale = next + all;
    results->mean = next + all + channels;
    return true;
}

static bool have_results(const FrozenNetwork *network, Error *error) {
    FrozenDevice *frozen = (FrozenDevice *)network->table.device;
    const Dataset *data = frozen->own->data;
    const Graph *front = network->front;
    JitterRange how = network->options.augmentation;
    float *values = calloc(graph_value_count(front), sizeof *values);
    if (!values)
        return fail_memory(error);
    move(network->values, values, front->parameters, false);
    move(network->values + network->whole->parameters, values + front->parameters, front->statistics, false);
    int facts[] = {how.flip,
                   how.cycles,
                   how.shift_h,
                   how.shift_w,
                   data->copies,
                   front->op_count,
                   front->input.height,
                   front->input.width,
                   (int)network->options.precision};
    how.strengths.mix = 0;
    uint64_t key = hash_bytes(hash_text(hash_bytes(0, facts, sizeof facts), data->recipe ? data->recipe : ""),
                              &how.strengths, sizeof how.strengths);
    key = hash_bytes(key, values, graph_value_count(front) * sizeof *values);
    bool changes = how.flip || how.shift_h || how.shift_w || strengths_distort(how.strengths) || data->copies;
    bool ok = key == frozen->key ||
              (lay_out_results(frozen, network->rest->input, changes, error) && fill_results(network, values, error));
    frozen->key = ok ? key : 0;
    free(values);
    return ok;
}

/* The frozen values come with the first call, so that is when the rest gets its network. */
static bool write_values(Network *table, const float *values, Error *error) {
    FrozenNetwork *network = (FrozenNetwork *)table;
    FrozenDevice *frozen = (FrozenDevice *)table->device;
    const Backend *backend = frozen->own->backend;
    NetworkOptions options = network->options;
    options.augmentation = (JitterRange){.strengths.mix = options.augmentation.strengths.mix};
    memcpy(network->values, values, graph_value_count(network->whole) * sizeof *values);
    exchange(network, network->values, 0, false);
    return (network->own || (have_results(network, error) &&
                             (network->device = backend->open(frozen->index, &frozen->results, error)) &&
                             (network->own = backend->create(network->device, network->rest, &options, error)))) &&
           backend->write_values(network->own, network->room, error);
}

static bool write_state(Network *table, const float *state, Error *error) {
    FrozenNetwork *network = (FrozenNetwork *)table;
    if (!write_values(table, state, error))
        return false;
    exchange(network, (float *)state, 2, false);
    return network->device->backend->write_state(network->own, network->room, error);
}

static bool read_with(Network *table, float *state, int moments, Error *error) {
    FrozenNetwork *network = (FrozenNetwork *)table;
    const Backend *backend = network->device->backend;
    memset(state, 0, (moments ? network_state_count(network->whole) : 0) * sizeof *state);
    memcpy(state, network->values, graph_value_count(network->whole) * sizeof *state);
    bool ok = (moments ? backend->read_state : backend->read_values)(network->own, network->room, error);
    exchange(network, state, moments, true);
    return ok;
}

static bool read_values(Network *table, float *values, Error *error) {
    return read_with(table, values, 0, error);
}

static bool read_state(Network *table, float *state, Error *error) {
    return read_with(table, state, 2, error);
}

static bool read_gradients(Network *table, float *gradients, Error *error) {
    FrozenNetwork *network = (FrozenNetwork *)table;
    return network->device->backend->read_gradients(network->own, gradients + network->front->parameters, error);
}

/* Each epoch takes an example's next copy. */
static bool train(Network *table, const uint32_t *rows, const Step *steps, size_t step_count, double *loss,
                  Error *error) {
    FrozenNetwork *network = (FrozenNetwork *)table;
    const Dataset *results = network->device->data;
    size_t batch = (size_t)network->options.batch;
    uint32_t *copies = calloc(step_count * batch + 1, sizeof *copies);
    for (size_t i = 0; copies && i < step_count * batch; i++)
        copies[i] = dataset_copy(results, (uint32_t)(rows[i] % results->count),
                                 rows[i] % results->count + steps[i / batch].epoch);
    bool ok = copies ? network->device->backend->train(network->own, copies, steps, step_count, loss, error)
                     : fail_memory(error);
    free(copies);
    return ok;
}

static bool infer(Network *table, const uint32_t *rows, size_t count, float *logits, Error *error) {
    FrozenNetwork *network = (FrozenNetwork *)table;
    return network->device->backend->infer(network->own, rows, count, logits, error);
}

static void destroy(Network *table) {
    FrozenNetwork *network = (FrozenNetwork *)table;
    if (network->own)
        network->device->backend->destroy(network->own);
    if (network->device) {
        ((FrozenDevice *)table->device)->own->lost |= network->device->lost;
        network->device->backend->close(network->device);
    }
    free(network->front);
    free(network->rest);
    free(network->values);
    free(network);
}

static Network *create(Device *device, const Graph *graph, const NetworkOptions *options, Error *error) {
    FrozenNetwork *network = calloc(1, sizeof *network);
    size_t count = graph_value_count(graph), states = network_state_count(graph), classes = (size_t)graph->classes;
    if (network) {
        *network = (FrozenNetwork){.table.device = device,
                                   .whole = graph,
                                   .front = part_of(graph, 0, front_length(graph)),
                                   .rest = part_of(graph, front_length(graph), graph->op_count),
                                   .options = *options,
                                   .values = calloc(count + states + classes, sizeof(float))};
        if (network->front && network->rest && network->values) {
            network->room = network->values + count;
            if (options->loss.class_weights)
                network->options.loss.class_weights =
                    memcpy(network->room + states, options->loss.class_weights, classes * sizeof(float));
            return &network->table;
        }
        destroy(&network->table);
    }
    (void)fail_memory(error);
    return NULL;
}

Device *frozen_device(FrozenDevice *frozen, Device *own, int index, const Graph *graph) {
    int length = front_length(graph);
    int64_t macs = 0;
    for (int i = 0; i < length; i++)
        macs += op_macs(&graph->ops[i]);
    /* Copies that are changed once would leave their boxes behind. */
    if (!macs || graph_gives_map(graph) || !results_fit(own->data, graph->ops[length].in))
        return own;
    frozen->table = (Backend){.name = own->backend->name,
                              .macs_per_call = own->backend->macs_per_call,
                              .create = create,
                              .destroy = destroy,
                              .write_values = write_values,
                              .read_values = read_values,
                              .write_state = write_state,
                              .read_state = read_state,
                              .read_gradients = read_gradients,
                              .train = train,
                              .infer = infer};
    frozen->device = (Device){.backend = &frozen->table, .data = own->data};
    frozen->own = own;
    frozen->index = index;
    return &frozen->device;
}

void frozen_free(FrozenDevice *frozen) {
    free(frozen->memory);
}
