/* Drives the pointwise kernels for a chain, and does the norm's per-channel arithmetic. */
#include "nn/cpu/memory.h"
#include "nn/cpu/network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Whole channels and, where that stays short, whole vectors; else long enough that the last vector's waste is small. */
static size_t period_of(size_t channels) {
    enum { LONGEST = 1024, LONG_ENOUGH = 256 };
    size_t period = channels;
    while (period % WIDEST_VECTOR && period <= LONGEST)
        period += channels;
    return period <= LONGEST ? period : channels * (LONG_ENOUGH / channels + 1);
}

bool chain_create(const Chain *chain, int threads, ChainState *state) {
    state->period = period_of((size_t)chain->shape.channels);
    size_t room = whole_vectors(state->period);
    float *memory = floats_create(room * (FACTOR_COUNT + 1 + 3 * (size_t)threads));
    state->totals = calloc(2 * (size_t)chain->shape.channels, sizeof(double));
    state->factors[0] = memory;
    if (!memory || !state->totals)
        return false;
    for (size_t i = 1; i < FACTOR_COUNT; i++)
        state->factors[i] = memory + i * room;
    state->inverse_deviation = memory + FACTOR_COUNT * room;
    state->sums = state->inverse_deviation + room;
    return true;
}

void chain_destroy(ChainState *state) {
    free(state->factors[0]);
    free(state->totals);
}

static const Chain *chain_at(const CpuNetwork *network, int index) {
    return &network->inference.plan.list.chains[index];
}

static Sums sums_of(const ChainState *state, int thread) {
    size_t room = whole_vectors(state->period);
    float *origin = state->sums + 3 * room * (size_t)thread;
    return (Sums){origin, origin + room, origin + 2 * room};
}

static void repeat(ChainState *state, int first_factor, int end_factor, size_t channels) {
    for (int factor = first_factor; factor < end_factor; factor++)
        for (size_t done = channels; done < state->period; done *= 2)
            memcpy(state->factors[factor] + done, state->factors[factor],
                   (done < state->period - done ? done : state->period - done) * sizeof(float));
}

static void set_norm(CpuNetwork *network, int index, size_t channel, double mean, double variance) {
    ChainState *state = &network->chains[index];
    Offsets offsets = offsets_of(network, chain_at(network, index)->norm);
    double inverse = 1 / sqrt(variance + NORM_EPSILON), scale = network->weights[offsets.weights + channel] * inverse;
    state->inverse_deviation[channel] = (float)inverse;
    state->factors[FACTOR_MEAN][channel] = (float)mean;
    state->factors[FACTOR_SCALE][channel] = (float)scale;
    state->factors[FACTOR_SHIFT][channel] = (float)(network->weights[offsets.bias + channel] - mean * scale);
}

static float *running_statistics(const CpuNetwork *network, const Op *norm) {
    return network->statistics + (norm->statistics.offset - network->graph->parameters);
}

void chain_prepare(CpuNetwork *network, int index, bool training) {
    const Chain *chain = chain_at(network, index);
    ChainState *state = &network->chains[index];
    size_t channels = (size_t)chain->shape.channels;
    if (chain->bias) {
        memcpy(state->factors[FACTOR_SHIFT], network->weights + offsets_of(network, chain->bias).bias,
               channels * sizeof(float));
        repeat(state, FACTOR_SHIFT, FACTOR_COUNT, channels);
    } else if (chain->norm && (!training || chain->norm->frozen.statistics)) {
        const float *running = running_statistics(network, chain->norm);
        for (size_t c = 0; c < channels; c++)
            set_norm(network, index, c, running[c], running[channels + c]);
        repeat(state, FACTOR_MEAN, FACTOR_COUNT, channels);
    }
}

static Pointwise pointwise_of(const Chain *chain, const ChainState *state, const Tile *tile) {
    size_t image_floats = (size_t)shape_size(chain->shape);
    Pointwise op = {.count = image_floats * (size_t)tile->images,
                    .period = state->period,
                    .keep = 1,
                    .scale = chain->norm ? state->factors[FACTOR_SCALE] : NULL,
                    .shift = chain->norm || chain->bias ? state->factors[FACTOR_SHIFT] : NULL,
                    .activation = chain->activation ? chain->activation->activation : ACTIVATION_LINEAR};
    if (chain->dropout && tile->batch->step) {
        op.key = dropout_key(tile->batch->step->key, (int)(chain->dropout - tile->network->graph->ops));
        op.position = (uint32_t)(image_floats * (size_t)tile->first);
        op.threshold = dropout_threshold(chain->dropout->rate);
        op.keep = (float)(1 - chain->dropout->rate);
    }
    return op;
}

/* Deviations from the first pixel are summed, not the values: their squares would cancel badly in floats. */
static void run_batch_statistics(const Pointwise *op, size_t channels, const Tile *tile, Sums sums) {
    float *origin = (float *)sums.origin;
    for (size_t at = 0; tile->first_of_part && at < op->period; at += channels)
        memcpy(origin + at, tile->buffers[0], channels * sizeof(float));
    tile->network->kernels->deviation_sums(op->count, op->period, tile->buffers[0], sums);
}

static void run_pointwise_backward(const Chain *chain, const ChainState *state, const Pointwise *op, const Tile *tile,
                                   Sums sums) {
    Sums wanted = {state->factors[FACTOR_MEAN], op->shift ? sums.first : NULL, chain->norm ? sums.second : NULL};
    tile->network->kernels->pointwise_backward(op, tile->buffers[0], tile->buffers[1], tile->buffers[2], wanted);
    if (!chain->bias || !tile->last_tile)
        return;
    size_t channels = (size_t)chain->shape.channels;
    float *gradient = tile->network->threads[tile->thread].gradients + offsets_of(tile->network, chain->bias).bias;
    memcpy(gradient, sums.first, channels * sizeof(float));
    for (size_t at = channels; at < op->period; at += channels)
        tile->network->kernels->add(gradient, sums.first + at, channels);
}

void chain_run(const StepTask *task, const Tile *tile) {
    const CpuNetwork *network = tile->network;
    const Chain *chain = chain_at(network, task->chain);
    const ChainState *state = &network->chains[task->chain];
    Pointwise op = pointwise_of(chain, state, tile);
    Sums sums = sums_of(state, tile->thread);
    /* A bias's gradient is summed over the step, and a norm's sums over a part. */
    if ((chain->norm ? tile->first_of_part : tile->first_tile) &&
        (task->kind == TASK_BATCH_STATISTICS || task->kind == TASK_POINTWISE_BACKWARD))
        memset(sums.first, 0, 2 * whole_vectors(op.period) * sizeof(float));
    if (task->kind == TASK_POINTWISE)
        network->kernels->pointwise(&op, tile->buffers[0], tile->buffers[1], tile->buffers[2]);
    else if (task->kind == TASK_POINTWISE_BACKWARD)
        run_pointwise_backward(chain, state, &op, tile, sums);
    else if (task->kind == TASK_NORM_BACKWARD && chain->norm)
        network->kernels->norm_backward(op.count, op.period, state->factors, tile->buffers[0], tile->buffers[1],
                                        tile->buffers[2]);
    else if (task->kind == TASK_NORM_BACKWARD)
        memcpy(tile->buffers[2], tile->buffers[0], op.count * sizeof(float));
    else if (!chain->norm->frozen.statistics)
        run_batch_statistics(&op, (size_t)chain->shape.channels, tile, sums);
}

/* Sets the totals to the sums over all threads and all repeats, after `move`ing each thread's to an origin of zero. */
static void add_up(const CpuNetwork *network, const StepTask *task, bool move) {
    const ChainState *state = &network->chains[task->chain];
    Shape shape = chain_at(network, task->chain)->shape;
    size_t channels = (size_t)shape.channels;
    double *first = state->totals, *second = first + channels;
    memset(first, 0, 2 * channels * sizeof *first);
    const Plan *plan = &network->training.plan;
    const Phase *phase = &plan->phases[task->phase];
    for (int thread = 0; thread < plan->threads; thread++) {
        Sums sums = sums_of(state, thread);
        int tiles = plan_first_tile(plan, phase, thread + 1) - plan_first_tile(plan, phase, thread);
        double count = (double)tiles * phase->images * shape.height * shape.width;
        for (size_t at = 0; at < state->period; at += channels)
            for (size_t c = 0; c < channels; c++) {
                double origin = move ? sums.origin[c] : 0, offset = at ? 0 : count * origin;
                first[c] += sums.first[at + c] + offset;
                second[c] += sums.second[at + c] + origin * (2.0 * sums.first[at + c] + offset);
            }
    }
}

void chain_finish(CpuNetwork *network, const StepTask *task, bool first_part) {
    const Plan *plan = &network->training.plan;
    const Chain *chain = chain_at(network, task->chain);
    ChainState *state = &network->chains[task->chain];
    size_t channels = (size_t)chain->shape.channels;
    double count = (double)plan->part * chain->shape.height * chain->shape.width;
    const double *first = state->totals, *second = first + channels;
    bool by_batch = !chain->norm->frozen.statistics;
    if (task->kind == TASK_BATCH_STATISTICS && !by_batch)
        return;
    add_up(network, task, task->kind == TASK_BATCH_STATISTICS);
    if (task->kind == TASK_BATCH_STATISTICS) {
        float *running = running_statistics(network, chain->norm);
        double momentum = NORM_MOMENTUM * plan->part / plan->batch;
        for (size_t c = 0; c < channels; c++) {
            double mean = first[c] / count, variance = fabs(second[c] / count - mean * mean);
            set_norm(network, task->chain, c, mean, variance);
            running[c] += (float)(momentum * (mean - running[c]));
            running[channels + c] +=
                (float)(momentum * (variance * count / fmax(count - 1, 1) - running[channels + c]));
        }
        repeat(state, FACTOR_MEAN, FACTOR_COUNT, channels);
        return;
    }
    float *of_scales = network->threads[0].gradients + offsets_of(network, chain->norm).weights,
          *of_shifts = network->threads[0].gradients + offsets_of(network, chain->norm).bias;
    for (size_t c = 0; c < channels; c++) {
        double inverse = state->inverse_deviation[c], scale = state->factors[FACTOR_SCALE][c];
        of_scales[c] = (first_part ? 0 : of_scales[c]) + (float)(second[c] * inverse);
        of_shifts[c] = (first_part ? 0 : of_shifts[c]) + (float)first[c];
        state->factors[FACTOR_GRADIENT][c] = (float)scale;
        state->factors[FACTOR_DEVIATION][c] = by_batch ? (float)(-scale * inverse * inverse * second[c] / count) : 0;
        state->factors[FACTOR_CONSTANT][c] = by_batch ? (float)(-scale * first[c] / count) : 0;
    }
    repeat(state, FACTOR_GRADIENT, FACTOR_MEAN, channels);
}
