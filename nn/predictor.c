#include "nn/predictor.h"

#include "base/machine.h"
#include "heads/head.h"
#include "nn/backends.h"

#include <math.h>
#include <stdlib.h>

/* A thread's share of a batch has to repay handing it over. */
static void size_batch(const Graph *graph, Predictor *predictor) {
    const double least_macs = 2e4, small_macs = 1e6, most_bytes = 2e8; /* of an example; of a batch's inputs */
    double share = PREDICTOR_LEAST_BATCH * ((double)graph->macs < small_macs ? 4 : 1),
           most = fmin(PREDICTOR_MOST_BATCH, most_bytes / (double)example_bytes(graph->input, VALUES_FLOAT));
    predictor->threads = (double)graph->macs < least_macs ? 1 : (int)fmax(fmin(machine_core_count(), most / share), 1);
    predictor->batch = (size_t)share * (size_t)predictor->threads;
}

bool predictor_open(Predictor *predictor, const Model *model, Error *error) {
    const Graph *graph = model->graph;
    *predictor = (Predictor){.model = model};
    size_batch(graph, predictor);
    if (!graph_check_size(graph, (int)predictor->batch, error))
        return false;
    predictor->inputs = calloc(predictor->batch, example_bytes(graph->input, VALUES_FLOAT));
    predictor->probabilities = calloc(predictor->batch, (size_t)graph->classes * sizeof(float));
    if (!predictor->inputs || !predictor->probabilities)
        return fail_memory(error);
    predictor->data = (Dataset){.shape = graph->input,
                                .type = VALUES_FLOAT,
                                .task = model->task.task,
                                .count = predictor->batch,
                                .values = predictor->inputs,
                                .mean = model->front_end.mean,
                                .scale = model->front_end.scale};
    const Backend *backend = backend_load(BACKEND_CPU, error);
    predictor->device = backend ? backend->open(0, &predictor->data, error) : NULL;
    return predictor->device != NULL;
}

static Network *network_for(Predictor *predictor, size_t count, Error *error) {
    const Backend *backend = predictor->device->backend;
    const int batches[COUNT_OF(predictor->networks)] = {1, PREDICTOR_LEAST_BATCH, (int)predictor->batch};
    size_t size = 0;
    while ((size_t)batches[size] < count)
        size++;
    Network **network = &predictor->networks[size];
    NetworkOptions options = {.batch = batches[size],
                              .threads = batches[size] > PREDICTOR_LEAST_BATCH ? predictor->threads : 1,
                              .infers_only = true,
                              .precision = PRECISION_FP32,
                              .memory_bytes = UNSET};
    if (!*network && (*network = backend->create(predictor->device, predictor->model->graph, &options, error)) &&
        !backend->write_values(*network, predictor->model->values, error)) {
        backend->destroy(*network);
        *network = NULL;
    }
    return *network;
}

bool predictor_run(Predictor *predictor, size_t count, Error *error) {
    uint32_t rows[PREDICTOR_MOST_BATCH];
    for (uint32_t i = 0; i < count; i++)
        rows[i] = i;
    Network *network = network_for(predictor, count, error);
    if (!network || !predictor->device->backend->infer(network, rows, count, predictor->probabilities, error))
        return false;
    const Task *task = &predictor->data.task;
    for (size_t i = 0; i < count; i++)
        head_way_out(task, predictor->probabilities + i * (size_t)task_outputs(task));
    return true;
}

void predictor_close(Predictor *predictor) {
    for (size_t i = 0; i < COUNT_OF(predictor->networks); i++)
        if (predictor->networks[i])
            predictor->device->backend->destroy(predictor->networks[i]);
    if (predictor->device)
        predictor->device->backend->close(predictor->device);
    free(predictor->inputs);
    free(predictor->probabilities);
}
