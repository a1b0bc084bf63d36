#include "nn/session.h"

#include "base/clock.h"
#include "base/hash.h"
#include "encoding/dropout.h"
#include "heads/head.h"
#include "nn/recipe.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Split at_most(Split split, int64_t count) {
    if (count > 0 && (size_t)count < split.count)
        split.count = (size_t)count;
    return split;
}

static bool create_network(Session *session, Device *device, Error *error) {
    const TrainingTask *task = session->task;
    const Dataset *data = device->data;
    session->graph = graph_with_dropout(task->graph, task->training.dropout);
    float *room = session->graph ? calloc((size_t)task_outputs(&data->task), sizeof *room) : NULL;
    if (!room)
        return fail_memory(error);
    NetworkOptions options = recipe_options(&task->training, data->shape, session->fold.train.count);
    options.loss = recipe_loss(&task->training, dataset_cases(data, session->fold.train), room);
    options.threads = task->threads;
    options.memory_bytes = task->memory_bytes;
    session->batch = (size_t)options.batch;
    session->network = device->backend->create(device, session->graph, &options, error);
    free(room);
    return session->network != NULL;
}

bool session_open(Session *session, Device *device, const TrainingTask *task, Fold fold, double deadline,
                  Error *error) {
    fold.train = at_most(fold.train, task->training.examples);
    fold.validation = at_most(fold.validation, task->training.validation_examples);
    *session = (Session){
        .task = task, .backend = device->backend, .fold = fold, .shuffle = random_start(task->seed, "shuffle")};
    if (!create_network(session, device, error))
        return false;

    double batch = (double)session->batch, step_macs = graph_step_macs(task->graph, (int64_t)session->batch);
    int64_t steps_per_epoch = (int64_t)(fold.train.count / session->batch);
    session->steps_per_call = (int64_t)fmin(ceil(device->backend->macs_per_call / step_macs), (double)steps_per_epoch);
    const Training *training = &task->training;
    session->pace =
        pace_start(training->steps > 0 ? training->steps : training->epochs * steps_per_epoch, steps_per_epoch,
                   training->keep == KEEP_BEST ? (double)fold.validation.count / batch : 0, deadline);
    session->order = calloc(fold.train.count, sizeof(uint32_t));
    session->steps = calloc((size_t)session->steps_per_call, sizeof(Step));
    session->values = calloc(graph_value_count(task->graph), sizeof(float));
    session->rows = calloc((size_t)session->steps_per_call * session->batch, sizeof(uint32_t));
    if (!session->order || !session->rows || !session->steps || !session->values)
        return fail_memory(error);
    memcpy(session->order, fold.train.rows, fold.train.count * sizeof(uint32_t));
    recipe_first_values(task->graph, task->seed, session->values);
    for (int64_t i = 0; task->given_values && i < task->graph->parameters + task->graph->statistics; i++)
        session->values[i] = isnan(task->given_values[i]) ? session->values[i] : task->given_values[i];
    return device->backend->write_values(session->network, task->first_values ? task->first_values : session->values,
                                         error);
}

void session_close(Session *session) {
    if (session->network)
        session->backend->destroy(session->network);
    free(session->graph);
    free(session->fold.rows);
    free(session->order);
    free(session->rows);
    free(session->steps);
    free(session->values);
    *session = (Session){0};
}

void session_start_epoch(Session *session) {
    random_shuffle(&session->shuffle, session->order, session->fold.train.count);
    session->step_in_epoch = 0;
}

/* Where examples have changed copies, each epoch takes the next. */
static void choose_rows(Session *session, int64_t steps) {
    const uint32_t *order = session->order + (size_t)session->step_in_epoch * session->batch;
    for (size_t i = 0; i < (size_t)steps * session->batch; i++)
        session->rows[i] = dataset_copy(session->network->device->data, order[i],
                                        hash_mix(session->task->seed, order[i]) + session->steps->epoch);
}

bool session_take_steps(Session *session, int64_t most, double *loss, Error *error) {
    const Training *training = &session->task->training;
    Pace *pace = &session->pace;
    int64_t count = 0;
    for (; count < most && session->step_in_epoch + count < pace->steps_per_epoch && pace->steps_left; count++) {
        int64_t index = pace->steps_taken;
        double rate = recipe_rate(training, pace_step(pace), (double)pace->planned_steps);
        session->steps[count] = recipe_step(training, rate, index, session->task->seed);
        session->steps[count].epoch = (uint32_t)(index / pace->steps_per_epoch);
    }
    double start = clock_seconds();
    choose_rows(session, count);
    if (!session->backend->train(session->network, session->rows, session->steps, (size_t)count, loss, error))
        return false;
    pace_adjust(pace, count, clock_seconds() - start, clock_seconds());
    session->step_in_epoch += count;
    return true;
}

SlowPaths session_slow_paths(const Session *session) {
    SlowPaths slow_paths = {.fallbacks = session->network->fallbacks};
    if (session->network->capture_failure)
        snprintf(slow_paths.capture_failure, sizeof slow_paths.capture_failure, "%s",
                 session->network->capture_failure);
    return slow_paths;
}

void slow_paths_add_to(const SlowPaths *slow_paths, json_t *object) {
    if (slow_paths->fallbacks)
        json_object_set_new(object, "fallbacks", json_integer(slow_paths->fallbacks));
    if (slow_paths->capture_failure[0])
        json_object_set_new(object, "capture_failure", json_from_text(slow_paths->capture_failure));
}
