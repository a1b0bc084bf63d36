#include "base/clock.h"
#include "encoding/dropout.h"
#include "encoding/feasibility.h"
#include "nn/group.h"
#include "nn/round.h"

#include <stdlib.h>

void helper_free(Helper *helper) {
    if (helper->network)
        helper->network->device->backend->destroy(helper->network);
    free(helper->graph);
    *helper = (Helper){0};
}

/* Another training, or another fold of this one, gets a new network. */
static bool prepare(Helper *helper, Device *device, const HelperTask *task, Round *round, Error *error) {
    if (helper->network && round_read(task->round, helper->graph, round, error) && round->serial == helper->serial)
        return true;
    helper_free(helper);
    Graph *plain = architecture_lower_member(task->architecture, error);
    bool ok = plain && round_read(task->round, plain, round, error) &&
              ((helper->graph = graph_with_dropout(plain, round->options.dropout)) || fail_memory(error));
    free(plain);
    if (!ok)
        return false;
    NetworkOptions options = round->options;
    options.threads = task->threads;
    options.memory_bytes = task->memory_bytes;
    helper->serial = round->serial;
    helper->network = device->backend->create(device, helper->graph, &options, error);
    return helper->network != NULL;
}

bool helper_do(Helper *helper, Device *device, const HelperTask *task, Buffer *answer, Error *error) {
    const Backend *backend = device->backend;
    Round round;
    if (!prepare(helper, device, task, &round, error) || !backend->write_values(helper->network, round.values, error))
        return false;
    bool trains = round.kind == ROUND_TRAIN;
    size_t start = round_start(&round, task->part), rows = round_start(&round, task->part + 1) - start;
    size_t floats = trains ? graph_value_count(helper->graph) : rows * (size_t)helper->graph->classes;
    PartAnswer *header = (PartAnswer *)buffer_reserve(answer, sizeof *header + floats * sizeof(float));
    if (!header)
        return fail_memory(error);
    float *out = (float *)(header + 1);
    double loss = 0, began = clock_seconds();
    if (!(trains ? round_train(&round, task->part, helper->network, &helper->steps_taken, &loss, error) &&
                       backend->read_values(helper->network, out, error)
                 : backend->infer(helper->network, round.rows + start, rows, out, error)))
        return false;
    *header = (PartAnswer){.part = (uint32_t)task->part,
                           .floats = (uint32_t)floats,
                           .loss = (float)loss,
                           .seconds = (float)(clock_seconds() - began)};
    buffer_commit(answer, sizeof *header + floats * sizeof(float));
    return true;
}
