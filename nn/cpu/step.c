/* Runs batches through the plan. Threads work on fixed tiles and their sums meet in a fixed order, so results repeat.
 */
#include "nn/cpu/network.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static void gather(const Tile *tile) {
    const CpuNetwork *network = tile->network;
    const Batch *batch = tile->batch;
    const NetworkOptions *options = &network->options;
    Gather source = {network->table.device->data, network->row_mean, network->row_scale,
                     network->lanes[tile->lane].row};
    for (int i = 0; i < tile->images; i++) {
        int place = tile->first + i;
        Jitter jitter = batch->step
                            ? jitter_at(batch->step->key, place, options->flip, options->shift_h, options->shift_w)
                            : (Jitter){0};
        network->kernels->gather(&source, batch->rows[place < batch->count ? place : batch->count - 1], jitter,
                                 tile->areas[0] + i * shape_size(network->graph->input));
    }
}

static double example_loss(const CpuNetwork *network, int label, const float *logits, float *gradient) {
    int classes = network->graph->classes;
    float smoothing = network->options.label_smoothing, spread = smoothing / (float)classes;
    float top = logits[0], exponentials = 0, total = 0, weight = network->class_weights[label];
    for (int i = 1; i < classes; i++)
        top = logits[i] > top ? logits[i] : top;
    for (int i = 0; i < classes; i++) {
        gradient[i] = expf(logits[i] - top);
        exponentials += gradient[i];
        total += logits[i] - top;
    }
    float share = weight / (float)network->plan.batch;
    for (int i = 0; i < classes; i++)
        gradient[i] = share * (gradient[i] / exponentials - spread - (i == label ? 1 - smoothing : 0));
    return weight * (logf(exponentials) - (1 - smoothing) * (logits[label] - top) - spread * total);
}

static void finish_forward(const Tile *tile) {
    const Batch *batch = tile->batch;
    size_t classes = (size_t)tile->network->graph->classes;
    for (int i = 0; i < tile->images && tile->first + i < batch->count; i++) {
        size_t at = (size_t)i * classes, place = (size_t)tile->first + (size_t)i;
        int label = tile->network->table.device->data->labels[batch->rows[place]];
        if (batch->step)
            tile->network->lanes[tile->lane].loss +=
                example_loss(tile->network, label, tile->areas[0] + at, tile->areas[1] + at);
        else
            memcpy(batch->logits + place * classes, tile->areas[0] + at, classes * sizeof(float));
    }
}

static void convolve(const Task *task, const Tile *tile) {
    CpuNetwork *network = tile->network;
    Lane *lane = &network->lanes[tile->lane];
    Pass *pass = lane->passes[task - network->plan.list.tasks];
    size_t home = home_of(network, task->op).weights;
    PassCall call = {tile->opens, tile->closes, tile->areas[0], network->weights + home, tile->areas[1]};
    if (task->kind == TASK_WEIGHT_GRADIENT) {
        call.b = tile->areas[1];
        call.c = lane->gradients + home;
    }
    if (!pass->run(pass, &call))
        lane->failed = true;
}

static void run_task(const Task *task, Tile *tile) {
    const CpuNetwork *network = tile->network;
    float **areas = tile->areas;
    for (int i = 0; i < AREAS_PER_TASK; i++) {
        const Area *area = &network->plan.list.areas[task->areas[i] == NO_AREA ? 0 : task->areas[i]];
        areas[i] = task->areas[i] == NO_AREA ? NULL
                   : area->per_tile          ? network->lanes[tile->lane].arena + area->offset
                                             : network->arena + area->offset + area->image_floats * (size_t)tile->first;
    }
    switch (task->kind) {
    case TASK_GATHER:
        gather(tile);
        break;
    case TASK_FORWARD:
    case TASK_WEIGHT_GRADIENT:
    case TASK_DATA_GRADIENT:
        convolve(task, tile);
        break;
    case TASK_POOL:
        network->kernels->pool(task->op, tile->images, areas[0], areas[1], areas[2]);
        break;
    case TASK_UNPOOL:
        network->kernels->unpool(task->op, tile->images, areas[0], areas[1], areas[2]);
        break;
    case TASK_LOSS:
        finish_forward(tile);
        break;
    case TASK_SUM:
        network->kernels->add(areas[0], areas[1],
                              network->plan.list.areas[task->areas[0]].image_floats * (size_t)tile->images);
        break;
    default:
        chain_run(task, tile);
    }
}

static void run_tiles(CpuNetwork *network, const Batch *batch, const Phase *phase, int end_task, int lane) {
    int first = plan_first_tile(&network->plan, phase, lane), end = plan_first_tile(&network->plan, phase, lane + 1);
    for (int i = first; i < end; i++) {
        Tile tile = {network, batch, lane, i * phase->images, phase->images, i == first, i + 1 == end, {0}};
        for (int task = phase->first_task; task < end_task; task++)
            run_task(&network->plan.list.tasks[task], &tile);
    }
}

/* Every thread of the team calls this and the next. */
static void run_phases(CpuNetwork *network, const Batch *batch) {
    const Plan *plan = &network->plan;
    int task_count = batch->step ? plan->list.task_count : plan->list.forward_count;
    for (const Phase *phase = plan->phases; phase < plan->phases + plan->phase_count && phase->first_task < task_count;
         phase++) {
#pragma omp for schedule(static)
        for (int lane = 0; lane < plan->threads; lane++)
            run_tiles(network, batch, phase, phase->end_task < task_count ? phase->end_task : task_count, lane);
        if (batch->step && plan->list.tasks[phase->end_task - 1].needs_batch) {
#pragma omp single
            chain_finish(network, &plan->list.tasks[phase->end_task - 1]);
        }
    }
}

static void update(CpuNetwork *network, Step step) {
    const size_t chunk = 2048;
#pragma omp for schedule(static)
    for (size_t at = 0; at < network->parameter_floats; at += chunk) {
        size_t count = network->parameter_floats - at < chunk ? network->parameter_floats - at : chunk;
        float *gradient = network->lanes[0].gradients + at;
        for (int lane = 1; lane < network->plan.threads; lane++)
            network->kernels->add(gradient, network->lanes[lane].gradients + at, count);
        network->kernels->adam(step, count, gradient, network->first_moments + at, network->second_moments + at,
                               network->weights + at);
    }
}

/* With `steps`, `count` is a multiple of the batch. */
static bool run_batches(CpuNetwork *network, const uint32_t *rows, size_t count, const Step *steps, float *logits,
                        Error *error) {
    size_t size = (size_t)network->plan.batch;
#pragma omp parallel num_threads(network->plan.threads)
    {
        omp_set_num_threads(1); /* for oneDNN */
        unsigned float_mode = denormals_flush();
        for (size_t at = 0; at < count; at += size) {
            Batch batch = {rows + at, (int)(count - at < size ? count - at : size), steps ? &steps[at / size] : NULL,
                           steps ? NULL : logits + at * (size_t)network->graph->classes};
            if (steps || !at) {
#pragma omp single
                for (int i = 0; i < network->plan.list.chain_count; i++)
                    chain_prepare(network, i, steps != NULL);
            }
            run_phases(network, &batch);
            if (steps)
                update(network, *batch.step);
        }
        denormals_restore(float_mode);
    }
    for (int lane = 0; lane < network->plan.threads; lane++)
        if (network->lanes[lane].failed)
            return fail(error, ERROR_FAILED, "oneDNN failed to run a convolution");
    return true;
}

bool cpu_train(Network *table, const uint32_t *rows, const Step *steps, size_t step_count, double *loss, Error *error) {
    CpuNetwork *network = (CpuNetwork *)table;
    size_t count = step_count * (size_t)network->plan.batch;
    bool ok = run_batches(network, rows, count, steps, NULL, error);
    *loss = 0;
    for (int lane = 0; lane < network->plan.threads; lane++) {
        *loss += network->lanes[lane].loss / (double)count;
        network->lanes[lane].loss = 0;
    }
    return ok;
}

bool cpu_infer(Network *table, const uint32_t *rows, size_t count, float *logits, Error *error) {
    return run_batches((CpuNetwork *)table, rows, count, NULL, logits, error);
}
