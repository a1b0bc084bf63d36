#include "nn/predictor.h"

#include "heads/head.h"
#include "nn/backends.h"

#include <stdlib.h>

bool predictor_open(Predictor *predictor, const Model *model, Error *error) {
    const Graph *graph = model->graph;
    *predictor = (Predictor){.model = model};
    if (!graph_check_size(graph, PREDICTOR_BATCH, error))
        return false;
    predictor->inputs = calloc(PREDICTOR_BATCH, example_bytes(graph->input, VALUES_FLOAT));
    predictor->probabilities = calloc(PREDICTOR_BATCH, (size_t)graph->classes * sizeof(float));
    if (!predictor->inputs || !predictor->probabilities)
        return fail_memory(error);
    predictor->data = (Dataset){.shape = graph->input,
                                .type = VALUES_FLOAT,
                                .task = model->task.task,
                                .count = PREDICTOR_BATCH,
                                .values = predictor->inputs,
                                .mean = model->front_end.mean,
                                .scale = model->front_end.scale};
    NetworkOptions options = {
        .batch = PREDICTOR_BATCH, .threads = 1, .precision = PRECISION_FP32, .memory_bytes = UNSET};
    const Backend *backend = backend_load(BACKEND_CPU, error);
    predictor->device = backend ? backend->open(0, &predictor->data, error) : NULL;
    predictor->network = predictor->device ? backend->create(predictor->device, graph, &options, error) : NULL;
    return predictor->network && backend->write_values(predictor->network, model->values, error);
}

bool predictor_run(Predictor *predictor, size_t count, Error *error) {
    uint32_t rows[PREDICTOR_BATCH];
    for (uint32_t i = 0; i < PREDICTOR_BATCH; i++)
        rows[i] = i;
    if (!predictor->device->backend->infer(predictor->network, rows, count, predictor->probabilities, error))
        return false;
    const Task *task = &predictor->data.task;
    for (size_t i = 0; i < count; i++)
        head_way_out(task, predictor->probabilities + i * (size_t)task_outputs(task));
    return true;
}

void predictor_close(Predictor *predictor) {
    if (predictor->network)
        predictor->device->backend->destroy(predictor->network);
    if (predictor->device)
        predictor->device->backend->close(predictor->device);
    free(predictor->inputs);
    free(predictor->probabilities);
}
