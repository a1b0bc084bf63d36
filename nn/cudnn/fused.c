/* Turns a launch that takes its neighbours along into its kernel's grid and arguments. */
#include "nn/cudnn/network.h"

enum {
    /* About four for each of an H100's multiprocessors. More would only add parts to the sums. It is a constant, so
     * that the order of those does not depend on the GPU. */
    MOST_BLOCKS = 512,
    MOST_GRID_WIDTH = 32, /* a warp */
    /* A block of a matrix's gradient then takes about as long as one of the data's gradient beside it. */
    LEAST_ROWS_PER_WEIGHT_PART = 128
};

static const Chain *chain_of(const GpuNetwork *network, const StepTask *task) {
    return &network->list.tasks.chains[task->chain];
}

/* Of the tensor that it makes. */
static Shape result_shape(const GpuNetwork *network, const Launch *launch) {
    if (launch->task)
        return launch->backward ? launch->task->op->in : launch->task->op->out;
    const StepTask *chained = launch->after ? launch->after : launch->before;
    if (chained)
        return chain_of(network, chained)->shape;
    /* A sum of two gradients has no use for channels, so any shape of its size will do. */
    return flat_shape((int)network->list.tasks.buffers[launch->input].image_floats);
}

/* The widest that leaves few threads past the last channel. */
static int grid_width(int channels) {
    int width = MOST_GRID_WIDTH;
    while (divide_up(channels, width) * width - channels > (channels + 1) / 4)
        width /= 2;
    return width;
}

static int at_least_one(int count) {
    return count > 1 ? count : 1;
}

static ChannelGrid grid_of(Engine engine, Shape shape, int batch) {
    int width = engine == ENGINE_MATRIX ? TILE : grid_width(shape.channels), lanes = BLOCK_THREADS / width;
    int columns = divide_up(shape.channels, width), rows = batch * shape.height * shape.width;
    int parts = engine == ENGINE_MATRIX      ? divide_up(rows, TILE)
                : engine == ENGINE_DEPTHWISE ? divide_up(batch * shape.height * divide_up(shape.width, STRIP), lanes)
                : engine == ENGINE_POOL      ? divide_up(rows, lanes)
                                             : divide_up(rows, STRIP * lanes);
    return (ChannelGrid){
        .width = width, .columns = columns, .parts = lesser(parts, at_least_one(MOST_BLOCKS / columns))};
}

static int matrix_weight_parts(const Op *op, int batch) {
    int tiles = divide_up(op->in.channels, TILE) * divide_up(op->out.channels, TILE);
    return lesser(divide_up(batch * op->out.height * op->out.width, LEAST_ROWS_PER_WEIGHT_PART),
                  MOST_BLOCKS / 2 / tiles);
}

void fused_prepare(GpuNetwork *network, const Launch *launch) {
    LaunchState *state = state_of(network, launch);
    Shape shape = result_shape(network, launch);
    int batch = network->options.batch;
    state->grid = grid_of(launch->engine, shape, batch);
    raise_to(&network->sum_count, 2 * (size_t)state->grid.parts * (size_t)shape.channels);
    if (!launch_has_weight_parts(launch))
        return;
    const Op *op = launch->task->op;
    state->weight_parts = launch->engine == ENGINE_MATRIX ? matrix_weight_parts(op, batch) : state->grid.parts;
    arena_add(&network->arena, &state->weight_partials,
              (size_t)state->weight_parts * (size_t)op->weights.count * sizeof(float));
}

/* The chain up to its activation, without its tensors. */
static Source chain_source(const GpuNetwork *network, const Chain *chain) {
    return (Source){.factors = chain->norm ? norm_of(network, chain->norm)->forward : NULL,
                    .activation = chain->activation ? chain->activation->activation : ACTIVATION_LINEAR};
}

/* How to read a buffer, which `maker` makes on the way if there is one. */
static Source source_of(const GpuNetwork *network, int buffer, const StepTask *maker) {
    if (!maker)
        return (Source){.x = buffer_at(network, buffer)};
    const Chain *chain = chain_of(network, maker);
    const float *first = buffer_at(network, maker->buffers[0]), *second = buffer_at(network, maker->buffers[1]);
    if (maker->kind == TASK_NORM_BACKWARD)
        return chain->norm ? (Source){.x = second, .other = first, .factors = norm_of(network, chain->norm)->backward}
                           : (Source){.x = first};
    Source source = chain_source(network, chain);
    source.x = first;
    source.other = second;
    return source;
}

static void add_chain(const GpuNetwork *network, const Chain *chain, Sink *sink) {
    sink->chain = chain_source(network, chain);
    sink->bias = chain->bias ? network->values + offsets_of(network, chain->bias).bias : NULL;
    if (!chain->dropout || !sink->training)
        return;
    sink->dropout_op = (int)(chain->dropout - network->graph->ops);
    sink->threshold = dropout_threshold(chain->dropout->rate);
    sink->keep = (float)(1 - chain->dropout->rate);
    sink->dropout_gain = 1 / sink->keep;
}

static void add_sums(const GpuNetwork *network, const Chain *chain, bool backward, Sink *sink) {
    Offsets offsets = offsets_of(network, chain->norm ? chain->norm : chain->bias);
    sink->shift_gradient = network->gradients + offsets.bias;
    if (!chain->norm)
        return;
    const NormState *norm = norm_of(network, chain->norm);
    sink->scale = network->values + offsets.weights;
    sink->shift = network->values + offsets.bias;
    sink->scale_gradient = network->gradients + offsets.weights;
    sink->running = network->values + norm->running;
    sink->inverse_deviation = norm->inverse_deviation;
    sink->factors = backward ? norm->backward : norm->forward;
}

static void add_task_after(const GpuNetwork *network, const Launch *launch, Sink *sink) {
    const StepTask *task = launch->after;
    const Chain *chain = chain_of(network, task);
    if (task->kind == TASK_BATCH_STATISTICS) {
        add_sums(network, chain, false, sink);
        return;
    }
    add_chain(network, chain, sink);
    if (task->kind == TASK_POINTWISE) {
        sink->chain.other = buffer_at(network, task->buffers[1]);
        sink->y = buffer_at(network, task->buffers[2]);
        sink->out = sink->out == sink->y ? NULL : sink->out;
        return;
    }
    sink->chain.x = buffer_at(network, task->buffers[0]);
    sink->y = buffer_at(network, task->buffers[1]);
    if (chain->norm || chain->bias)
        add_sums(network, chain, true, sink);
}

static Sink sink_of(const GpuNetwork *network, const Launch *launch, bool training) {
    Shape shape = result_shape(network, launch);
    Sink sink = {.rows = network->options.batch * shape.height * shape.width,
                 .channels = shape.channels,
                 .grid = state_of(network, launch)->grid,
                 .out = buffer_at(network, launch->output),
                 .addend = launch->accumulate ? buffer_at(network, launch->output) : NULL,
                 .training = training,
                 .cursor = network->cursor,
                 .keep = 1,
                 .partials = network->sums,
                 .arrivals = network->arrivals};
    if (launch->after)
        add_task_after(network, launch, &sink);
    /* Inference takes a norm's running statistics, and need not read the batch for them. */
    if (!training && !launch->task && sink.factors) {
        sink.rows = 0;
        sink.grid.parts = 1;
    }
    return sink;
}

FusedArguments fused_arguments(const GpuNetwork *network, const Launch *launch, bool training) {
    FusedArguments a = {.batch = network->options.batch,
                        .from = source_of(network, launch->input, launch->before),
                        .to = sink_of(network, launch, training)};
    const StepTask *task = launch->task;
    if (!task)
        return a;
    a.in = task->op->in;
    a.out = task->op->out;
    a.window = task->op->window;
    a.kept = launch->before ? buffer_at(network, launch->input) : NULL;
    if (launch->engine == ENGINE_POOL)
        a.argmax = (int *)buffer_at(network, task->buffers[launch->backward ? 1 : 2]);
    else
        a.weights = network->values + offsets_of(network, task->op).weights;
    if (launch_has_weight_parts(launch)) {
        a.x = source_of(network, task->buffers[0], network->list.makers[task->buffers[0]]);
        a.weight_partials = state_of(network, launch)->weight_partials;
        a.weight_parts = state_of(network, launch)->weight_parts;
    }
    return a;
}
