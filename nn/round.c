#include "nn/round.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t row_count(const Round *round) {
    return round->kind == ROUND_TRAIN ? round->count * (size_t)round->options.batch : round->count;
}

static size_t step_count(const Round *round) {
    return round->kind == ROUND_TRAIN ? round->count : 0;
}

static size_t weight_count(const Round *round, const Graph *graph) {
    return round->options.loss.class_weights ? (size_t)graph->classes : 0;
}

void round_write(const Round *round, const Graph *graph, Buffer *out) {
    buffer_add(out, round, sizeof *round);
    buffer_add(out, round->values, graph_value_count(graph) * sizeof(float));
    buffer_add(out, round->rows, row_count(round) * sizeof(uint32_t));
    if (step_count(round)) {
        buffer_add(out, round->steps, step_count(round) * sizeof(Step));
        buffer_add(out, round->owners, step_count(round) * sizeof(uint32_t));
    }
    if (weight_count(round, graph))
        buffer_add(out, round->options.loss.class_weights, weight_count(round, graph) * sizeof(float));
}

bool round_read(const Buffer *bytes, const Graph *graph, Round *round, Error *error) {
    if (bytes->size < sizeof *round)
        return fail(error, ERROR_FAILED, "the group's round is cut short");
    memcpy(round, bytes->bytes, sizeof *round);
    size_t rows_at = sizeof *round + graph_value_count(graph) * sizeof(float),
           steps_at = rows_at + row_count(round) * sizeof(uint32_t),
           owners_at = steps_at + step_count(round) * sizeof(Step),
           weights_at = owners_at + step_count(round) * sizeof(uint32_t);
    if (bytes->size != weights_at + weight_count(round, graph) * sizeof(float))
        return fail(error, ERROR_FAILED, "the group's round does not fit its network");
    round->values = (const float *)(bytes->bytes + sizeof *round);
    round->rows = (const uint32_t *)(bytes->bytes + rows_at);
    round->steps = (const Step *)(bytes->bytes + steps_at);
    round->owners = (const uint32_t *)(bytes->bytes + owners_at);
    if (round->options.loss.class_weights)
        round->options.loss.class_weights = (const float *)(bytes->bytes + weights_at);
    return true;
}

size_t round_step_count(const Round *round, int part) {
    size_t count = 0;
    for (size_t i = 0; i < round->count; i++)
        count += round->owners[i] == (uint32_t)part;
    return count;
}

/* The mean of N members moves no further than one of them, on a gradient with 1/N of the variance. So the rate is
 * larger, as for a batch N times as large. On CIFAR-10 this power of N did better than 0.5 and than 1. */
#define RATE_POWER 0.75f

static Step lengthened(Step step, int parts) {
    float gain = powf((float)parts, RATE_POWER);
    step.rate *= gain;
    step.size *= gain;
    step.decay = 1 - (1 - step.decay) * gain;
    return step;
}

bool round_train(const Round *round, int part, Network *network, int64_t *steps_taken, double *loss, Error *error) {
    size_t count = round_step_count(round, part), batch = (size_t)round->options.batch;
    Step *steps = calloc(count + 1, sizeof *steps);
    uint32_t *rows = calloc(count + 1, batch * sizeof *rows);
    bool ok = (steps && rows) || fail_memory(error);
    for (size_t i = 0, at = 0; ok && i < count; i++, at++) {
        while (round->owners[at] != (uint32_t)part)
            at++;
        Step step = round->steps[at];
        if (steps_taken) {
            Step own = step_at(step.rate, 0, (*steps_taken)++, step.key);
            step.size = own.size;
            step.correction = own.correction;
        }
        steps[i] = lengthened(step, round->parts);
        memcpy(rows + i * batch, round->rows + at * batch, batch * sizeof *rows);
    }
    ok = ok && network->device->backend->train(network, rows, steps, count, loss, error);
    free(steps);
    free(rows);
    return ok;
}
