#include "nn/predictor.h"

#include "base/machine.h"
#include "heads/head.h"
#include "nn/backends.h"

#include <math.h>
#include <stdlib.h>

/* Each takes the least batch. */
static int thread_count(const Graph *graph) {
    const double least_macs = 3e4, most_bytes = 2e8; /* of an example, to repay waking a thread; of a batch's inputs */
    double fitting = most_bytes / PREDICTOR_LEAST_BATCH / (double)example_bytes(graph->input, VALUES_FLOAT);
    double most = fmin(fmin(machine_core_count(), (double)PREDICTOR_MOST_BATCH / PREDICTOR_LEAST_BATCH), fitting);
    return (double)graph->macs < least_macs ? 1 : (int)fmax(most, 1);
}

bool predictor_open(Predictor *predictor, const Model *model, Error *error) {
    const Graph *graph = model->graph;
    int threads = thread_count(graph), batch = PREDICTOR_LEAST_BATCH * threads;
    *predictor = (Predictor){.model = model, .batch = (size_t)batch};
    if (!graph_check_size(graph, batch, error))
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
    NetworkOptions options = {
        .batch = batch, .threads = threads, .infers_only = true, .precision = PRECISION_FP32, .memory_bytes = UNSET};
    const Backend *backend = backend_load(BACKEND_CPU, error);
    predictor->device = backend ? backend->open(0, &predictor->data, error) : NULL;
    predictor->network = predictor->device ? backend->create(predictor->device, graph, &options, error) : NULL;
    return predictor->network && backend->write_values(predictor->network, model->values, error);
}

bool predictor_run(Predictor *predictor, size_t count, Error *error) {
    uint32_t rows[PREDICTOR_MOST_BATCH];
    for (uint32_t i = 0; i < predictor->batch; i++)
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
