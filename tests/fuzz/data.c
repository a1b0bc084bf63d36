/* The first byte chooses IDX, CIFAR or arrays, and the second says where the labels end and the examples start. */
#include "data/load.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char *const names[][3] = {{"idx", "train-labels-idx1-ubyte", "train-images-idx3-ubyte"},
                                           {"cifar", "batches.meta.txt", "data_batch_1.bin"},
                                           {"arrays", "y.npy", "x.npy"}};
    if (size < 2 || size < 2u + bytes[1])
        return 0;
    const char *const *files = names[bytes[0] % COUNT_OF(names)];
    fuzz_file(files[0], files[1], bytes + 2, bytes[1]);
    Path folder = fuzz_file(files[0], files[2], bytes + 2 + bytes[1], size - 2 - bytes[1]);
    Dataset data;
    if (!data_load(folder.text, &(DataOptions){.split = {0.2, 1}, .notifier = &(Notifier){0}}, &data, &(Error){0}))
        return 0;
    for (size_t i = 0; i < data.count; i++)
        insist(data.targets[i] >= 0 && (int)data.targets[i] < task_outputs(&data.task));
    dataset_free(&data);
    return 0;
}
