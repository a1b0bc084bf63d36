/* Queues a step's launches on the stream, captures that as a graph, and runs many steps without waiting for any. */
#include "nn/cudnn/network.h"
#include "nn/noise.h"

#include <stdlib.h>
#include <string.h>

static GatherArguments gather_arguments(const GpuNetwork *network, const StepTask *task, bool training) {
    const Gpu *gpu = gpu_of(network);
    const NetworkOptions *options = &network->options;
    bool bytes = gpu->base.data->type == VALUES_BYTE;
    return (GatherArguments){.cursor = network->cursor,
                             .rows = network->rows,
                             .bytes = bytes ? gpu->values : NULL,
                             .floats = bytes ? NULL : gpu->values,
                             .starts = gpu->starts,
                             .mean = gpu->mean,
                             .scale = gpu->scale,
                             .shape = network->graph->input,
                             .batch = options->batch,
                             .augmentation = training ? options->augmentation : (JitterRange){0},
                             .y = buffer_at(network, task->buffers[0])};
}

static LossArguments loss_arguments(const GpuNetwork *network, const StepTask *task, bool training) {
    LossArguments a = {.cursor = network->cursor,
                       .rows = network->rows,
                       .targets = gpu_of(network)->targets,
                       .logits = buffer_at(network, task->buffers[0]),
                       .batch = network->options.batch,
                       .classes = network->graph->classes,
                       .target_size = task_target_size(&gpu_of(network)->base.data->task),
                       .input = network->graph->input,
                       .output = graph_output(network->graph),
                       .loss = network->options.loss,
                       .augmentation = network->options.augmentation,
                       .gradient = training ? buffer_at(network, task->buffers[1]) : NULL,
                       .results = network->results,
                       .losses = network->losses};
    a.loss.class_weights = network->class_weights;
    return a;
}

static bool queue_launch(GpuNetwork *network, const Launch *launch, bool training, Error *error) {
    cudaStream_t stream = gpu_of(network)->stream;
    switch (launch->engine) {
    case ENGINE_GATHER:
        return CUDA(launch_gather(gather_arguments(network, launch->task, training), stream));
    case ENGINE_LOSS:
        return CUDA(launch_loss(loss_arguments(network, launch->task, training), stream));
    case ENGINE_UNFUSED:
        return convolution_run(network, launch, error);
    case ENGINE_POINTWISE:
        return CUDA(launch_pointwise(fused_arguments(network, launch, training), launch->backward, stream));
    case ENGINE_MATRIX:
        return CUDA(launch_matrix(fused_arguments(network, launch, training), launch->backward, stream));
    case ENGINE_DEPTHWISE:
        return CUDA(launch_depthwise(fused_arguments(network, launch, training), launch->backward, stream));
    case ENGINE_POOL:
        return CUDA(launch_pool(fused_arguments(network, launch, training), launch->backward, stream));
    }
    __builtin_unreachable();
}

static bool queue_step(GpuNetwork *network, bool training, Error *error) {
    AdvanceArguments advance = {
        .cursor = network->cursor, .steps = training ? network->steps : NULL, .batch = network->options.batch};
    bool ok = CUDA(launch_advance(advance, gpu_of(network)->stream));
    for (int i = 0; ok && i < (training ? network->list.count : network->list.forward_count); i++)
        ok = queue_launch(network, &network->list.launches[i], training, error);
    return ok && (!training || update_queue(network, error));
}

/* A capture that fails leaves its graph NULL, and the steps go as plain launches. */
static bool capture(GpuNetwork *network, bool training, Error *error) {
    Gpu *gpu = gpu_of(network);
    cudaGraph_t graph = NULL;
    size_t nodes = 0;
    bool ok = CUDA(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal));
    if (ok) {
        /* A call that spoils the capture knows more of the cause than the capture's end does. */
        bool queued = queue_step(network, training, error);
        cudaError_t ended = cudaStreamEndCapture(gpu->stream, &graph);
        ok = queued && cuda_succeeded(ended, "cudaStreamEndCapture", error) &&
             CUDA(cudaGraphGetNodes(graph, NULL, &nodes)) &&
             CUDA(cudaGraphInstantiateWithFlags(&network->graphs[training], graph, 0));
    }
    if (graph)
        gpu_note_release(gpu, (int)cudaGraphDestroy(graph));
    if (ok && training)
        network->base.launches = (int)nodes;
    if (!ok) {
        network->graphs[training] = NULL;
        if (!network->base.capture_failure)
            network->capture_error = *error;
        network->base.capture_failure = network->capture_error.message;
        gpu_note_failure(gpu);
    }
    return ok || !gpu->base.lost;
}

static bool reset_memory(const GpuNetwork *network, Error *error) {
    return arena_clear(&network->arena, gpu_of(network)->stream, error) && update_upload(network, error) &&
           CUDA(cudaStreamSynchronize(gpu_of(network)->stream));
}

bool gpu_warm_up(GpuNetwork *network, Error *error) {
    if (!reset_memory(network, error) || !queue_step(network, true, error) ||
        !CUDA(cudaMemsetAsync(network->cursor, 0, sizeof(Cursor), gpu_of(network)->stream)) ||
        !queue_step(network, false, error) || !reset_memory(network, error))
        return false;
    network->warm = true;
    network->base.fallbacks = convolution_count_fallbacks(network);
    if (!capture(network, true, error) || !capture(network, false, error))
        return false;
    network->base.method = network->graphs[TRAINING] ? "graph" : "launches";
    return true;
}

static bool run_steps(GpuNetwork *network, const uint32_t *rows, const Step *steps, size_t count, Error *error) {
    const Gpu *gpu = gpu_of(network);
    cudaGraphExec_t graph = network->graphs[steps != NULL];
    bool ok = gpu_upload(gpu, network->rows, rows, count * (size_t)network->options.batch * sizeof *rows, error) &&
              (!steps || gpu_upload(gpu, network->steps, steps, count * sizeof *steps, error)) &&
              CUDA(cudaMemsetAsync(network->cursor, 0, sizeof(Cursor), gpu->stream));
    for (size_t step = 0; ok && step < count; step++)
        ok = graph ? CUDA(cudaGraphLaunch(graph, gpu->stream)) : queue_step(network, steps != NULL, error);
    return ok;
}

static size_t at_most(size_t count, size_t most) {
    return count < most ? count : most;
}

bool gpu_train(Network *base, const uint32_t *rows, const Step *steps, size_t step_count, double *loss, Error *error) {
    GpuNetwork *network = (GpuNetwork *)base;
    size_t batch = (size_t)network->options.batch, most = network->most_steps[TRAINING];
    double *losses = calloc(batch, sizeof *losses);
    if (!losses)
        return fail_memory(error);
    bool ok = CUDA(cudaMemsetAsync(network->losses, 0, batch * sizeof *losses, gpu_of(network)->stream));
    for (size_t done = 0; ok && done < step_count; done += most)
        ok = run_steps(network, rows + done * batch, steps + done, at_most(step_count - done, most), error);
    ok = (ok && gpu_download(gpu_of(network), losses, network->losses, batch * sizeof *losses, error)) ||
         gpu_note_failure(gpu_of(network));
    *loss = 0;
    for (size_t i = 0; i < batch; i++)
        *loss += losses[i] / (double)(batch * step_count);
    free(losses);
    return ok;
}

bool gpu_infer(Network *base, const uint32_t *rows, size_t count, float *logits, Error *error) {
    GpuNetwork *network = (GpuNetwork *)base;
    size_t batch = (size_t)network->options.batch, classes = (size_t)network->graph->classes,
           most = network->most_steps[INFERRING] * batch;
    uint32_t *filled = malloc(most * sizeof *filled);
    if (!filled)
        return fail_memory(error);
    bool ok = true;
    for (size_t done = 0; ok && done < count; done += most) {
        size_t piece = at_most(count - done, most);
        memset(filled, 0, most * sizeof *filled); /* row 0 fills a short last batch */
        memcpy(filled, rows + done, piece * sizeof *filled);
        ok = run_steps(network, filled, NULL, (piece + batch - 1) / batch, error) &&
             gpu_download(gpu_of(network), logits + done * classes, network->results, piece * classes * sizeof *logits,
                          error);
    }
    ok = ok || gpu_note_failure(gpu_of(network));
    free(filled);
    return ok;
}
