/* Runs batches through the plan. Threads work on fixed tiles and their sums meet in a fixed order, so results repeat.
 */
#include "nn/cpu/network.h"

#include <math.h>

static void convolve(const StepTask *task, const Tile *tile) {
    CpuNetwork *network = tile->network;
    ThreadState *thread = &network->threads[tile->thread];
    const TaskList *list = &tile->program->plan.list;
    Pass *pass = tile->program->passes[(ptrdiff_t)tile->thread * list->task_count + (task - list->tasks)];
    size_t offset = offsets_of(network, task->op).weights;
    PassCall call = {.first_tile = tile->first_tile,
                     .last_tile = tile->last_tile,
                     .a = tile->buffers[0],
                     .b = network->weights + offset,
                     .c = tile->buffers[1]};
    if (task->kind == TASK_WEIGHT_GRADIENT) {
        call.b = tile->buffers[1];
        call.c = thread->gradients + offset;
    }
    if (!pass->run(pass, &call))
        thread->failed = true;
}

static void run_task(const StepTask *task, Tile *tile) {
    const CpuNetwork *network = tile->network;
    const Program *program = tile->program;
    const TensorBuffer *all = program->plan.list.buffers;
    size_t place = (size_t)(tile->first % program->plan.part);
    float **buffers = tile->buffers;
    for (int i = 0; i < BUFFERS_PER_TASK; i++) {
        const TensorBuffer *buffer = &all[task->buffers[i] == NO_BUFFER ? 0 : task->buffers[i]];
        buffers[i] = task->buffers[i] == NO_BUFFER ? NULL
                     : buffer->per_tile            ? program->thread_arenas[tile->thread] + buffer->offset
                                                   : program->arena + buffer->offset + buffer->image_floats * place;
    }
    switch (task->kind) {
    case TASK_GATHER:
        tile_gather(tile);
        break;
    case TASK_PRODUCT:
    case TASK_WEIGHT_GRADIENT:
    case TASK_DATA_GRADIENT:
        convolve(task, tile);
        break;
    case TASK_POOL:
        network->kernels->pool(task->op, tile->images, buffers[0], buffers[1], buffers[2]);
        break;
    case TASK_POOL_BACKWARD:
        network->kernels->pool_backward(task->op, tile->images, buffers[0], buffers[1], buffers[2]);
        break;
    case TASK_LOSS:
        tile_finish_forward(tile);
        break;
    case TASK_ACCUMULATE:
        network->kernels->add(buffers[0], buffers[1], all[task->buffers[0]].image_floats * (size_t)tile->images);
        break;
    case TASK_BATCH_STATISTICS:
    case TASK_POINTWISE:
    case TASK_POINTWISE_BACKWARD:
    case TASK_NORM_BACKWARD:
        chain_run(task, tile);
        break;
    }
}

/* Where a call stands. For the crew, each phase of each part is a stage, and so is each update. */
typedef struct {
    CpuNetwork *network;
    const Program *program;
    size_t rows_left; /* with those of this batch */
    Batch batch;
    int part_start;
    bool weights_are_new; /* to the passes, which may prepare them */
    const Phase *phase;   /* NULL during the update */
    atomic_int matrices_taken;
} Cursor;

/* In a training every other phase goes backwards, and so starts with what is still in the cache. */
static void run_tiles(const Cursor *cursor, int thread) {
    const Plan *plan = &cursor->program->plan;
    const Phase *phase = cursor->phase;
    int first = plan_first_tile(plan, phase, thread), end = plan_first_tile(plan, phase, thread + 1);
    bool backwards = cursor->batch.step && (phase - plan->phases) % 2;
    for (int i = first; i < end; i++) {
        Tile tile = {.network = cursor->network,
                     .program = cursor->program,
                     .batch = &cursor->batch,
                     .thread = thread,
                     .first = cursor->part_start + (backwards ? first + end - 1 - i : i) * phase->images,
                     .images = phase->images,
                     .first_of_part = i == first,
                     .first_tile = i == first && cursor->weights_are_new,
                     .last_tile = i + 1 == end && cursor->part_start + plan->part == plan->batch};
        bool needed = tile.first < cursor->batch.count || tile.first_tile;
        for (int task = phase->first_task; needed && task < phase->end_task; task++)
            run_task(&plan->list.tasks[task], &tile);
    }
}

static void begin_batch(Cursor *cursor, bool weights_are_new) {
    const Plan *plan = &cursor->program->plan;
    cursor->batch.count = (int)fmin((double)cursor->rows_left, plan->batch);
    cursor->part_start = 0;
    cursor->weights_are_new = weights_are_new;
    cursor->phase = plan->phases;
    cursor->matrices_taken = 0;
    for (int i = 0; weights_are_new && i < plan->list.chain_count; i++)
        chain_prepare(cursor->network, i, cursor->batch.step != NULL);
}

static bool next_batch(Cursor *cursor) {
    Batch *batch = &cursor->batch;
    cursor->rows_left -= (size_t)batch->count;
    if (!cursor->rows_left)
        return false;
    batch->rows += batch->count;
    if (batch->step)
        batch->step++;
    else
        batch->logits += (size_t)batch->count * (size_t)cursor->network->graph->classes;
    begin_batch(cursor, batch->step != NULL);
    return true;
}

static void run_piece(void *context, int thread) {
    Cursor *cursor = context;
    if (cursor->phase)
        run_tiles(cursor, thread);
    else
        cpu_update(cursor->network, *cursor->batch.step, thread, &cursor->matrices_taken);
}

static bool end_stage(void *context) {
    Cursor *cursor = context;
    const Plan *plan = &cursor->program->plan;
    if (!cursor->phase)
        return next_batch(cursor);
    const StepTask *last = &plan->list.tasks[cursor->phase->end_task - 1];
    if (last->needs_batch)
        chain_finish(cursor->network, last, cursor->part_start == 0);
    if (++cursor->phase < plan->phases + plan->phase_count)
        return true;
    cursor->weights_are_new = false;
    cursor->part_start += plan->part;
    cursor->phase = cursor->part_start < cursor->batch.count ? plan->phases : NULL;
    return cursor->phase || cursor->batch.step || next_batch(cursor);
}

/* `first` has all the rows. With steps, `count` is a multiple of the batch. */
static bool run_batches(CpuNetwork *network, Batch first, size_t count, Error *error) {
    Cursor cursor = {.network = network,
                     .program = first.step ? &network->training : &network->inference,
                     .rows_left = count,
                     .batch = first};
    unsigned float_mode = denormals_flush();
    begin_batch(&cursor, first.step || !network->ready_to_infer);
    network->ready_to_infer = !first.step && count;
    denormals_restore(float_mode);
    if (count)
        crew_run(network->crew, (Stages){.run_piece = run_piece, .end_stage = end_stage, .context = &cursor});
    for (int thread = 0; thread < network->thread_count; thread++)
        if (network->threads[thread].failed)
            return fail(error, ERROR_FAILED, "oneDNN failed to run a convolution");
    return true;
}

bool cpu_train(Network *base, const uint32_t *rows, const Step *steps, size_t step_count, double *loss, Error *error) {
    CpuNetwork *network = (CpuNetwork *)base;
    size_t count = step_count * (size_t)network->options.batch;
    bool ok = run_batches(network, (Batch){.rows = rows, .step = steps}, count, error);
    *loss = 0;
    for (int thread = 0; thread < network->thread_count; thread++) {
        *loss += network->threads[thread].loss / (double)count;
        network->threads[thread].loss = 0;
    }
    return ok;
}

bool cpu_infer(Network *base, const uint32_t *rows, size_t count, float *logits, Error *error) {
    return run_batches((CpuNetwork *)base, (Batch){.rows = rows, .logits = logits}, count, error);
}
