/* Queues a step's tasks on the stream, captures that as a graph, and runs many steps without waiting for any. */
#include "nn/cudnn/network.h"
#include "nn/noise.h"

#include <stdlib.h>
#include <string.h>

static ChainArguments chain_arguments(const GpuNetwork *network, const Task *task, bool training) {
    const Chain *chain = &network->list.chains[task->chain];
    ChainArguments a = {.cursor = network->cursor,
                        .rows = network->options.batch * chain->shape.height * chain->shape.width,
                        .channels = chain->shape.channels,
                        .training = training,
                        .has_norm = chain->norm != NULL,
                        .keep = 1,
                        .partials = network->partials,
                        .arrivals = network->arrivals,
                        .activation = chain->activation ? chain->activation->activation : ACTIVATION_LINEAR};
    a.grid = sum_grid(a.rows, a.channels);
    if (chain->dropout && training) {
        a.dropout_op = (int)(chain->dropout - network->graph->ops);
        a.threshold = dropout_threshold(chain->dropout->rate);
        a.keep = (float)(1 - chain->dropout->rate);
    }
    if (!chain->norm && !chain->bias)
        return a;
    Offsets offsets = offsets_of(network, chain->norm ? chain->norm : chain->bias);
    a.shift = network->values + offsets.bias;
    a.shift_gradient = network->gradients + offsets.bias;
    if (chain->norm) {
        a.scale = network->values + offsets.weights;
        a.scale_gradient = network->gradients + offsets.weights;
        a.running = network->values + norm_of(network, chain->norm)->running;
        a.mean = norm_of(network, chain->norm)->batch;
        a.inverse_deviation = a.mean + a.channels;
    }
    return a;
}

static bool queue_chain(const GpuNetwork *network, const Task *task, float *const *buffers, bool training,
                        Error *error) {
    ChainArguments a = chain_arguments(network, task, training);
    cudaStream_t stream = gpu_of(network)->stream;
    a.x = buffers[task->kind == TASK_NORM_BACKWARD ? 1 : 0];
    a.y = buffers[task->kind == TASK_POINTWISE_BACKWARD ? 1 : 2];
    if (task->kind == TASK_BATCH_STATISTICS)
        return !training || CUDA(launch_batch_statistics(a, stream));
    if (task->kind == TASK_POINTWISE) {
        a.other = buffers[1];
        return CUDA(launch_pointwise(a, stream));
    }
    a.gradient = buffers[task->kind == TASK_NORM_BACKWARD ? 0 : 2];
    return task->kind == TASK_NORM_BACKWARD ? CUDA(launch_norm_backward(a, stream))
                                            : CUDA(launch_pointwise_backward(a, stream));
}

static GatherArguments gather_arguments(const GpuNetwork *network, float *y, bool training) {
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
                             .y = y};
}

static PoolArguments pool_arguments(const GpuNetwork *network, const Op *op, const float *from, float *to,
                                    float *argmax) {
    return (PoolArguments){.in = op->in,
                           .out = op->out,
                           .window = op->window,
                           .batch = network->options.batch,
                           .from = from,
                           .to = to,
                           .argmax = (int *)argmax};
}

static LossArguments loss_arguments(const GpuNetwork *network, const float *logits, float *gradient) {
    LossArguments a = {.cursor = network->cursor,
                       .rows = network->rows,
                       .labels = gpu_of(network)->labels,
                       .targets = gpu_of(network)->targets,
                       .logits = logits,
                       .batch = network->options.batch,
                       .classes = network->graph->classes,
                       .loss = network->options.loss,
                       .gradient = gradient,
                       .results = network->results,
                       .losses = network->losses};
    a.loss.class_weights = network->class_weights;
    return a;
}

static bool queue_task(GpuNetwork *network, const Task *task, bool training, Error *error) {
    float *buffers[BUFFERS_PER_TASK];
    for (int i = 0; i < BUFFERS_PER_TASK; i++)
        buffers[i] = task->buffers[i] == NO_BUFFER ? NULL : network->buffers[task->buffers[i]];
    cudaStream_t stream = gpu_of(network)->stream;
    switch (task->kind) {
    case TASK_GATHER:
        return CUDA(launch_gather(gather_arguments(network, buffers[0], training), stream));
    case TASK_PRODUCT:
    case TASK_WEIGHT_GRADIENT:
    case TASK_DATA_GRADIENT:
        return convolution_run(network, task, buffers[0], buffers[1], error);
    case TASK_POOL:
        return CUDA(launch_pool(pool_arguments(network, task->op, buffers[0], buffers[1], buffers[2]), stream));
    case TASK_POOL_BACKWARD:
        return CUDA(
            launch_pool_backward(pool_arguments(network, task->op, buffers[0], buffers[2], buffers[1]), stream));
    case TASK_LOSS:
        return CUDA(launch_loss(loss_arguments(network, buffers[0], training ? buffers[1] : NULL), stream));
    case TASK_ACCUMULATE:
        return CUDA(launch_accumulate(
            buffers[0], buffers[1], network->options.batch * (int)network->list.buffers[task->buffers[0]].image_floats,
            stream));
    case TASK_BATCH_STATISTICS:
    case TASK_POINTWISE:
    case TASK_POINTWISE_BACKWARD:
    case TASK_NORM_BACKWARD:
        return queue_chain(network, task, buffers, training, error);
    }
    __builtin_unreachable();
}

static bool queue_step(GpuNetwork *network, bool training, Error *error) {
    AdvanceArguments advance = {
        .cursor = network->cursor, .steps = training ? network->steps : NULL, .batch = network->options.batch};
    bool ok = CUDA(launch_advance(advance, gpu_of(network)->stream));
    for (int i = 0; ok && i < (training ? network->list.task_count : network->list.forward_count); i++)
        ok = queue_task(network, &network->list.tasks[i], training, error);
    return ok && (!training || update_queue(network, error));
}

/* A capture that fails leaves its graph NULL, and the steps go as plain launches. */
static bool capture(GpuNetwork *network, bool training, Error *error) {
    Gpu *gpu = gpu_of(network);
    cudaGraph_t graph = NULL;
    bool ok = CUDA(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal));
    if (ok) {
        /* A call that spoils the capture knows more of the cause than the capture's end does. */
        bool queued = queue_step(network, training, error);
        cudaError_t ended = cudaStreamEndCapture(gpu->stream, &graph);
        ok = queued && cuda_succeeded(ended, "cudaStreamEndCapture", error) &&
             CUDA(cudaGraphInstantiateWithFlags(&network->graphs[training], graph, 0));
    }
    if (graph)
        gpu_note_release(gpu, (int)cudaGraphDestroy(graph));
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
