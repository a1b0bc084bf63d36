#include "nn/timing.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "encoding/feasibility.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES = 4096 };
/* A call of this length hides its own overhead, even on a GPU. */
#define LONG_CALL_SECONDS 0.05

static bool time_call(Session *session, int64_t steps, double *seconds, Error *error) {
    double loss;
    session_start_epoch(session);
    double start = clock_seconds();
    bool ok = session_take_steps(session, steps, &loss, error);
    *seconds = clock_seconds() - start;
    return ok;
}

/* Finds how many steps to time at once. It works up from one, since on a slow device a training's call takes long. */
static bool warm_up(Session *session, double call_seconds, int64_t *steps, Error *error) {
    double seconds;
    *steps = 1;
    bool ok = time_call(session, 1, &seconds, error); /* the first also pays for what is set up lazily */
    while (ok && *steps < session->steps_per_call && (ok = time_call(session, *steps, &seconds, error)) &&
           seconds < call_seconds)
        *steps = 2 * *steps < session->steps_per_call ? 2 * *steps : session->steps_per_call;
    return ok;
}

bool time_steps(Device *device, const TrainingTask *task, double seconds, Timing *timing, Error *error) {
    TrainingTask endless = *task;
    endless.training.epochs = INT32_MAX;
    endless.training.steps = UNSET;
    endless.training.schedule = SCHEDULE_CONSTANT;
    endless.training.examples = UNSET;
    Session session;
    int64_t steps;
    Fold fold = {.train = device->data->splits[SPLIT_TRAIN]};
    bool ok = session_open(&session, device, &endless, fold, INFINITY, error) &&
              warm_up(&session, fmin(LONG_CALL_SECONDS, seconds / 2), &steps, error);
    double calls[MOST_SAMPLES], end = clock_seconds() + seconds;
    size_t count = 0;
    while (ok && count < MOST_SAMPLES && (!count || clock_seconds() < end))
        ok = time_call(&session, steps, &calls[count++], error);
    if (ok) {
        numbers_sort(calls, count);
        *timing = (Timing){.images_per_second = (double)steps * (double)session.batch / calls[(count - 1) / 2],
                           .memory_bytes = session.network->bytes,
                           .method = session.network->method,
                           .launches = session.network->launches,
                           .slow_paths = session_slow_paths(&session)};
    }
    session_close(&session);
    return ok;
}

bool timing_data(const Graph *graph, int64_t batch, Dataset *data, Error *error) {
    /* At least half of the examples land in the training split. */
    double count = fmax(2.0 * (double)batch + 4, fmin(4096, 3e7 / (double)shape_size(graph->input)));
    return graph_check_size(graph, (int)batch, error) &&
           dataset_of_noise(graph->input, VALUES_BYTE, task_for_graph(graph), (size_t)count, data, error);
}

static json_t *time_batches(const Backend *backend, TrainingTask task, const json_t *request, Error *error) {
    const json_t *batches = json_object_get(request, "batches");
    size_t count = json_array_size(batches);
    Dataset data = {0};
    Device *device = timing_data(task.graph, json_integer_value(json_array_get(batches, count - 1)), &data, error)
                         ? backend->open(0, &data, error)
                         : NULL;
    json_auto_t *seconds = json_array();
    bool ok = device != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        Timing timing;
        ok = json_whole(json_array_get(batches, i), 1, (int64_t)data.splits[SPLIT_TRAIN].count, &task.training.batch) ||
             fail(error, ERROR_INPUT, "the batches to time have to be whole numbers that rise");
        if (ok && (ok = time_steps(device, &task, json_get_number(request, "seconds"), &timing, error)))
            json_array_append_new(seconds, json_real((double)task.training.batch / timing.images_per_second));
    }
    if (device)
        backend->close(device);
    dataset_free(&data);
    return ok ? json_incref(seconds) : NULL;
}

json_t *time_request(const Backend *backend, const char *request, Precision precision, Error *error) {
    Architecture architecture;
    json_auto_t *asked = json_read_line(request, strlen(request), error);
    TrainingTask task = {.threads = (int)fmax(json_get_number(asked, "threads"), 1),
                         .memory_bytes = json_get_integer(asked, "memory_bytes")};
    if (!asked || !architecture_from_json(json_object_get(asked, "architecture"), &architecture, error) ||
        !training_from_json(json_object_get(asked, "training"), &task.training, error))
        return NULL;
    task.training.precision = precision == PRECISION_AUTO ? task.training.precision : precision;
    Graph *graph = architecture_lower(&architecture, error);
    task.graph = graph;
    json_t *seconds = graph ? time_batches(backend, task, asked, error) : NULL;
    free(graph);
    return seconds;
}
