/* bench_checkpoint FOLDER ARCHITECTURE...: what one checkpoint costs, on the CPU, for a training on 50,000 examples.
 * "encode" stalls the training; "store" is the master's check and synced write into FOLDER. Both are medians. */
#include "base/clock.h"
#include "base/numbers.h"
#include "encoding/feasibility.h"
#include "nn/cpu/cpu.h"
#include "nn/trainer.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXAMPLES = 50000, SAVES = 21 };

static bool time_saves(Trainer *trainer, const char *folder, const char *name, Error *error) {
    double encode[SAVES], store[SAVES], bytes = 0;
    bool ok = trainer_advance(trainer, &(TrainingProgress){0}, error);
    for (int i = 0; ok && i < SAVES; i++) {
        Checkpoint checkpoint = {0};
        double start = clock_seconds();
        ok = trainer_save(trainer, &checkpoint.bytes, error);
        encode[i] = clock_seconds() - start;
        ok = ok && checkpoint_decode(&checkpoint, error) && checkpoint_write(folder, "bench", &checkpoint.bytes, error);
        store[i] = clock_seconds() - start - encode[i];
        bytes = (double)checkpoint.bytes.size;
        checkpoint_free(&checkpoint);
    }
    checkpoint_remove(folder, "bench");
    if (!ok)
        return false;
    numbers_sort(encode, SAVES);
    numbers_sort(store, SAVES);
    printf("%s: %s, encode %.2f ms, store %.2f ms\n", name, label_bytes(bytes).text, 1e3 * encode[SAVES / 2],
           1e3 * store[SAVES / 2]);
    return true;
}

static bool time_file(const char *folder, const char *path, Error *error) {
    Architecture architecture;
    json_auto_t *document = architecture_read_file(path, &architecture, error);
    Graph *graph = document ? architecture_lower(&architecture, error) : NULL;
    TrainingTask task = {.architecture = &architecture, .graph = graph, .threads = 1, .memory_bytes = UNSET};
    Dataset data = {0};
    bool ok = graph && training_from_json(NULL, &task.training, error) &&
              dataset_of_noise(graph->input, VALUES_BYTE, task_for_graph(graph), EXAMPLES, &data, error);
    Device *device = ok ? cpu_backend.open(0, &data, error) : NULL;
    Trainer *trainer = device ? trainer_start(device, &task, error) : NULL;
    ok = trainer && time_saves(trainer, folder, path, error);
    trainer_free(trainer);
    if (device)
        cpu_backend.close(device);
    dataset_free(&data);
    free(graph);
    return ok;
}

int main(int count, char **words) {
    Error error;
    bool ok = count > 2 || fail(&error, ERROR_INPUT, "usage: bench_checkpoint FOLDER ARCHITECTURE...");
    for (int i = 2; ok && i < count; i++)
        ok = time_file(words[1], words[i], &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
