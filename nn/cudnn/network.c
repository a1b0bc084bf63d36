/* Sizes a network, allocates it, and moves its values to and from the host. */
#include "nn/cudnn/network.h"

#include <stdlib.h>
#include <string.h>

/* The logits that wait on the device for one download. */
enum { MOST_RESULT_FLOATS = 1 << 20 };

static void add_floats(GpuNetwork *network, float **pointer, size_t count) {
    arena_add(&network->arena, pointer, count * sizeof(float));
}

static void plan_norms(GpuNetwork *network) {
    network->value_floats = network->layout.floats;
    for (const Op *op = network->graph->ops; op < network->graph->ops + network->graph->op_count; op++) {
        if (!op->statistics.count)
            continue;
        NormState *norm = norm_of(network, op);
        size_t channels = (size_t)op->out.channels;
        norm->running = network->value_floats;
        network->value_floats += (size_t)op->statistics.count;
        add_floats(network, &norm->inverse_deviation, channels);
        arena_add(&network->arena, &norm->forward, channels * sizeof(Factors));
        arena_add(&network->arena, &norm->backward, channels * sizeof(Factors));
    }
}

static bool plan_launch(GpuNetwork *network, const Launch *launch, Error *error) {
    switch (launch->engine) {
    case ENGINE_GATHER:
    case ENGINE_LOSS:
        break;
    case ENGINE_UNFUSED:
        return convolution_prepare(network, launch, error);
    case ENGINE_POINTWISE:
    case ENGINE_MATRIX:
    case ENGINE_DEPTHWISE:
    case ENGINE_POOL:
        fused_prepare(network, launch);
        break;
    }
    return true;
}

static void plan_memory(GpuNetwork *n) {
    size_t batch = (size_t)n->options.batch, classes = (size_t)n->graph->classes;
    size_t epoch = n->base.device->data->count / batch + 1, fitting = MOST_RESULT_FLOATS / batch / classes + 1;
    n->most_steps[TRAINING] = epoch;
    n->most_steps[INFERRING] = fitting < epoch ? fitting : epoch;
    add_floats(n, &n->values, n->value_floats);
    add_floats(n, &n->gradients, n->layout.floats);
    add_floats(n, &n->first_moments, n->layout.floats);
    add_floats(n, &n->second_moments, n->layout.floats);
    if (n->options.loss.class_weights)
        add_floats(n, &n->class_weights, classes);
    add_floats(n, &n->results, n->most_steps[INFERRING] * batch * classes);
    add_floats(n, &n->padded, n->padded_floats);
    add_floats(n, &n->partials, n->partial_floats);
    for (int i = 0; i < n->list.tasks.buffer_count; i++)
        if (!n->list.makers[i])
            add_floats(n, &n->buffers[i], n->list.tasks.buffers[i].image_floats * batch);
    arena_add(&n->arena, &n->sums, n->sum_count * sizeof *n->sums);
    arena_add(&n->arena, &n->arrivals, n->sum_count * sizeof *n->arrivals);
    arena_add(&n->arena, &n->cursor, sizeof *n->cursor);
    arena_add(&n->arena, &n->steps, epoch * sizeof *n->steps);
    arena_add(&n->arena, &n->rows, epoch * batch * sizeof *n->rows);
    arena_add(&n->arena, &n->losses, batch * sizeof *n->losses);
    arena_add(&n->arena, &n->workspace, n->workspace_bytes);
}

static bool plan(GpuNetwork *network, Error *error) {
    LayoutOptions layout = {.optimizer = network->options.optimizer, .alignment = GPU_ALIGNMENT_FLOATS};
    if (!graph_check_size(network->graph, network->options.batch, error) ||
        !launch_list_create(network->graph, &network->list, error) ||
        !layout_create(network->graph, layout, &network->layout, error))
        return false;
    network->norms = calloc((size_t)network->graph->op_count, sizeof(NormState));
    network->states = calloc((size_t)network->list.count, sizeof(LaunchState));
    network->buffers = calloc((size_t)network->list.tasks.buffer_count, sizeof(float *));
    if (!network->norms || !network->states || !network->buffers)
        return fail_memory(error);
    plan_norms(network);
    for (int i = 0; i < network->list.count; i++)
        if (!plan_launch(network, &network->list.launches[i], error))
            return false;
    plan_memory(network);
    if (!update_prepare(network, error))
        return false;
    network->base.bytes = (double)network->arena.bytes;
    return network_check_memory(&network->base, &network->options, error);
}

static bool allocate(GpuNetwork *network, Error *error) {
    if (!arena_allocate(&network->arena, error))
        return fail_at(error, "the training needs %s on the GPU", label_bytes(network->base.bytes).text);
    const float *weights = network->options.loss.class_weights;
    return gpu_warm_up(network, error) &&
           (!weights || gpu_upload(gpu_of(network), network->class_weights, weights,
                                   (size_t)network->graph->classes * sizeof(float), error));
}

Network *gpu_network_create(Device *device, const Graph *graph, const NetworkOptions *options, Error *error) {
    GpuNetwork *network = malloc(sizeof *network);
    if (!network) {
        (void)fail_memory(error);
        return NULL;
    }
    *network = (GpuNetwork){.base = {.device = device}, .graph = graph, .options = *options};
    if (plan(network, error) && allocate(network, error))
        return &network->base;
    gpu_note_failure(gpu_of(network));
    gpu_network_destroy(&network->base);
    return NULL;
}

void gpu_network_destroy(Network *base) {
    GpuNetwork *network = (GpuNetwork *)base;
    Gpu *gpu = gpu_of(network);
    for (size_t i = 0; i < COUNT_OF(network->graphs); i++)
        if (network->graphs[i])
            gpu_note_release(gpu, (int)cudaGraphExecDestroy(network->graphs[i]));
    gpu_note_release(gpu, (int)arena_free(&network->arena));
    for (int i = 0; network->states && i < network->list.count; i++)
        legacy_close(&network->states[i].pass, gpu);
    launch_list_free(&network->list);
    free(network->states);
    free(network->buffers);
    free(network->norms);
    free(network->update.squares);
    layout_free(&network->layout);
    free(network);
}

/* Copies, `inward` from the graph's layout to ours or the other way, the spans that lie below `end` in ours. */
static void translate(const GpuNetwork *network, const float *from, float *to, bool inward, size_t end) {
    for (const Op *op = network->graph->ops; op < network->graph->ops + network->graph->op_count; op++) {
        Offsets offsets = offsets_of(network, op);
        size_t ours[] = {offsets.weights, offsets.bias, norm_of(network, op)->running};
        Span theirs[] = {op->weights, op->bias, op->statistics};
        for (size_t i = 0; i < COUNT_OF(ours); i++)
            if (ours[i] < end && theirs[i].count)
                memcpy(to + (inward ? ours[i] : (size_t)theirs[i].offset),
                       from + (inward ? (size_t)theirs[i].offset : ours[i]), (size_t)theirs[i].count * sizeof(float));
    }
}

static bool store(GpuNetwork *network, const float *from, float *to, size_t floats, Error *error) {
    float *staged = calloc(floats, sizeof *staged);
    if (!staged)
        return fail_memory(error);
    translate(network, from, staged, true, floats);
    bool ok =
        gpu_upload(gpu_of(network), to, staged, floats * sizeof *staged, error) || gpu_note_failure(gpu_of(network));
    free(staged);
    return ok;
}

static bool fetch(GpuNetwork *network, const float *from, size_t floats, float *to, Error *error) {
    float *staged = calloc(floats, sizeof *staged);
    if (!staged)
        return fail_memory(error);
    bool ok = gpu_download(gpu_of(network), staged, from, floats * sizeof *staged, error) ||
              gpu_note_failure(gpu_of(network));
    translate(network, staged, to, false, floats);
    free(staged);
    return ok;
}

bool gpu_write_values(Network *base, const float *values, Error *error) {
    GpuNetwork *network = (GpuNetwork *)base;
    return store(network, values, network->values, network->value_floats, error);
}

bool gpu_read_values(Network *base, float *values, Error *error) {
    GpuNetwork *network = (GpuNetwork *)base;
    return fetch(network, network->values, network->value_floats, values, error);
}

bool gpu_write_state(Network *base, const float *state, Error *error) {
    GpuNetwork *network = (GpuNetwork *)base;
    const float *first = state + graph_value_count(network->graph), *second = first + network->graph->parameters;
    return gpu_write_values(base, state, error) &&
           store(network, first, network->first_moments, network->layout.floats, error) &&
           store(network, second, network->second_moments, network->layout.floats, error);
}

bool gpu_read_state(Network *base, float *state, Error *error) {
    GpuNetwork *network = (GpuNetwork *)base;
    float *first = state + graph_value_count(network->graph), *second = first + network->graph->parameters;
    return gpu_read_values(base, state, error) &&
           fetch(network, network->first_moments, network->layout.floats, first, error) &&
           fetch(network, network->second_moments, network->layout.floats, second, error);
}

bool gpu_read_gradients(Network *base, float *gradients, Error *error) {
    GpuNetwork *network = (GpuNetwork *)base;
    return fetch(network, network->gradients, network->layout.floats, gradients, error);
}
