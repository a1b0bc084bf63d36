/* Takes the place of nas-worker, to simulate a whole run on many GPUs. The trainer, its checkpoints and its groups are
 * the real ones. Only the back end is not: it sleeps for as long as one core would take, and learns nothing. */
#include "base/clock.h"
#include "cli/console.h"
#include "nn/service.h"
#include "nn/timing.h"
#include "run/status.h"

#include <stdlib.h>
#include <string.h>

#define MACS_PER_SECOND 2e10
enum { DEVICES = 64 };

typedef struct {
    Network table;
    const Graph *graph;
    int batch;
    float state[];
} Sleeper;

static Network *create(Device *device, const Graph *graph, const NetworkOptions *options, Error *error) {
    Sleeper *sleeper = calloc(1, sizeof *sleeper + network_state_count(graph) * sizeof(float));
    if (sleeper)
        *sleeper = (Sleeper){.table.device = device, .graph = graph, .batch = options->batch};
    else
        (void)fail_memory(error);
    return (Network *)sleeper;
}

static void destroy(Network *network) {
    free(network);
}

static bool write_values(Network *network, const float *values, Error *error) {
    (void)error;
    return memcpy(((Sleeper *)network)->state, values, graph_value_count(((Sleeper *)network)->graph) * sizeof *values);
}

static bool read_values(Network *network, float *values, Error *error) {
    (void)error;
    return memcpy(values, ((Sleeper *)network)->state, graph_value_count(((Sleeper *)network)->graph) * sizeof *values);
}

static bool read_state(Network *network, float *state, Error *error) {
    (void)error;
    return memcpy(state, ((Sleeper *)network)->state, network_state_count(((Sleeper *)network)->graph) * sizeof *state);
}

static bool train(Network *network, const uint32_t *rows, const Step *steps, size_t count, double *loss, Error *error) {
    (void)rows, (void)steps, (void)error;
    const Sleeper *sleeper = (Sleeper *)network;
    clock_sleep((double)count * graph_step_macs(sleeper->graph, sleeper->batch) / MACS_PER_SECOND);
    *loss = 1;
    return true;
}

static bool infer(Network *network, const uint32_t *rows, size_t count, float *logits, Error *error) {
    (void)rows, (void)error;
    const Graph *graph = ((Sleeper *)network)->graph;
    clock_sleep(graph_step_macs(graph, (int64_t)count) / 3 / MACS_PER_SECOND);
    return memset(logits, 0, count * (size_t)graph->classes * sizeof *logits);
}

static Device *open_device(int index, const Dataset *data, Error *error);

static void close_device(Device *device) {
    (void)device;
}

static const Backend backend = {.name = "simulated",
                                .macs_per_call = 1e9,
                                .open = open_device,
                                .close = close_device,
                                .create = create,
                                .destroy = destroy,
                                .write_values = write_values,
                                .read_values = read_values,
                                .write_state = write_values,
                                .read_state = read_state,
                                .train = train,
                                .infer = infer};

static Device *open_device(int index, const Dataset *data, Error *error) {
    (void)index, (void)error;
    static Device device;
    device = (Device){.backend = &backend, .data = data};
    return &device;
}

static void list_devices(void) {
    json_auto_t *devices = json_array();
    for (int i = 0; i < DEVICES; i++)
        json_array_append_new(devices,
                              json_pack("{ss so sI si si}", "name", "simulated", "uuid", json_sprintf("GPU-%d", i),
                                        "memory_bytes", (json_int_t)1 << 34, "multiprocessors", 8, "capability", 80));
    print_json(devices);
}

int main(int count, char **words) {
    static const volatile sig_atomic_t never = 0;
    if (count > 2 && strcmp(words[2], "devices") == 0) {
        list_devices();
        return 0;
    }
    Error error;
    if (count > 3 && strcmp(words[2], "time") == 0) {
        json_auto_t *seconds = time_request(&backend, words[3], PRECISION_AUTO, &error);
        if (seconds)
            print_json(seconds);
        return !seconds;
    }
    Dataset data = {0};
    bool ok = dataset_map(WORKER_DATA_DESCRIPTOR, &data, &error) &&
              serve_jobs(open_device(0, &data, &error), stdin, stdout, &never, &error);
    dataset_free(&data);
    return !ok;
}
