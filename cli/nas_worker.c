/* Our trainer, as the oracle starts it. A GPU is tried in PRECISION first, which is "auto" if left out.
 *
 *   nas-worker BACKEND [PRECISION]             answers jobs, with the data on WORKER_DATA_DESCRIPTOR and the GPU in
 *                                              NAS_DEVICE
 *   nas-worker BACKEND devices N [PRECISION]   lists the devices, after trying number N modulo their count unless N
 *                                              is -1
 *   nas-worker BACKEND time JSON [PRECISION]   times a network's steps, as time_request in nn/timing.h says */
#include "base/machine.h"
#include "cli/console.h"
#include "nn/backends.h"
#include "nn/service.h"
#include "nn/timing.h"
#include "run/status.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static volatile sig_atomic_t interrupted;

static void note_signal(int number) {
    interrupted = number;
}

/* Without SA_RESTART, so that a signal also ends the wait for a job. */
static void catch_signals(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
}

static bool list_devices(const Backend *backend, long tried, Precision precision, Error *error) {
    json_auto_t *devices = backend->list_devices(error);
    if (!devices ||
        (tried >= 0 && !backend_probe(backend, (int)((size_t)tried % json_array_size(devices)), precision, error)))
        return false;
    print_json(devices);
    return true;
}

static bool print_timing(const Backend *backend, const char *request, Precision precision, Error *error) {
    json_auto_t *seconds = time_request(backend, request, precision, error);
    if (seconds)
        print_json(seconds);
    return seconds != NULL;
}

static bool work(const Backend *backend, BackendKind kind, Precision precision, Error *error) {
    int index = machine_variable("NAS_DEVICE");
    Dataset data = {0};
    bool ok = dataset_map(WORKER_DATA_DESCRIPTOR, &data, error) &&
              (kind == BACKEND_CPU || backend_probe(backend, index, precision, error));
    Device *device = ok ? backend->open(index, &data, error) : NULL;
    catch_signals();
    ok = device && serve_jobs(device, stdin, stdout, &interrupted, error);
    if (device)
        backend->close(device);
    dataset_free(&data);
    return ok;
}

int main(int count, char **words) {
    bool lists = count >= 4 && strcmp(words[2], "devices") == 0;
    bool times = count >= 4 && strcmp(words[2], "time") == 0;
    int needed = lists || times ? 4 : 2;
    int kind = count == needed || count == needed + 1 ? text_find(backend_names, words[1]) : -1;
    int precision = count > needed ? text_find(precision_names, words[needed]) : PRECISION_AUTO;
    if (kind <= BACKEND_AUTO || precision < 0) {
        fputs("nas-worker is started by the oracle\n", stderr);
        return 2;
    }
    /* Left to itself, glibc raises this threshold, and the large blocks of past trainings then stay in the heap. */
    mallopt(M_MMAP_THRESHOLD, 64 << 10);
    Error error;
    const Backend *backend = backend_load((BackendKind)kind, &error);
    if (backend && (lists   ? list_devices(backend, strtol(words[3], NULL, 10), (Precision)precision, &error)
                    : times ? print_timing(backend, words[3], (Precision)precision, &error)
                            : work(backend, (BackendKind)kind, (Precision)precision, &error)))
        return 0;
    /* The supervisor tells a shutdown from a crash by how its worker ended. */
    if (interrupted) {
        signal(interrupted, SIG_DFL);
        raise(interrupted);
    }
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
