/* Our trainer, as the oracle starts it.
 *
 *   nas-worker BACKEND                answers jobs, with the data on WORKER_DATA_DESCRIPTOR and the GPU in NAS_DEVICE
 *   nas-worker BACKEND devices N      lists the devices, after trying number N modulo their count unless N is -1 */
#include "base/machine.h"
#include "cli/console.h"
#include "nn/backends.h"
#include "nn/service.h"
#include "run/status.h"

#include <malloc.h>
#include <stdlib.h>

static bool list_devices(const Backend *backend, long tried, Error *error) {
    json_auto_t *devices = backend->list_devices(error);
    if (!devices ||
        (tried >= 0 && !backend_compare_with_cpu(backend, (int)((size_t)tried % json_array_size(devices)), error)))
        return false;
    print_json(devices);
    return true;
}

static bool work(const Backend *backend, BackendKind kind, Error *error) {
    int index = machine_variable("NAS_DEVICE");
    Dataset data = {0};
    bool ok = dataset_map(WORKER_DATA_DESCRIPTOR, &data, error) &&
              (kind == BACKEND_CPU || backend_compare_with_cpu(backend, index, error));
    Device *device = ok ? backend->open(index, &data, error) : NULL;
    ok = device && serve_jobs(device, stdin, stdout, error);
    if (device)
        backend->close(device);
    dataset_free(&data);
    return ok;
}

int main(int count, char **words) {
    int kind = count == 2 || count == 4 ? text_find(backend_names, words[1]) : -1;
    if (kind <= BACKEND_AUTO) {
        fputs("nas-worker is started by the oracle\n", stderr);
        return 2;
    }
    /* Left to itself, glibc raises this threshold, and the large blocks of past trainings then stay in the heap. */
    mallopt(M_MMAP_THRESHOLD, 64 << 10);
    Error error;
    const Backend *backend = backend_load((BackendKind)kind, &error);
    if (backend && (count == 4 ? list_devices(backend, strtol(words[3], NULL, 10), &error)
                               : work(backend, (BackendKind)kind, &error)))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
