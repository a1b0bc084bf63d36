/* The first byte chooses a layout, and the rest is one of its files, or several. */
#include "tests/fuzz/loading.h"

#include <string.h>

static const char plain_log[] = "time_ms,x\n0,1\n10,2\n20,4\n30,3\n40,5\n50,1\n60,7\n70,2\n";

static const struct {
    const char *folder, *fuzzed[4], *plain[4];
} layouts[] = {
    {"json", {"sit.1.json", "sit.2.json", "walk.1.json"}, {NULL}},
    {"cbor", {"sit.1.cbor", "sit.2.cbor", "walk.1.cbor"}, {NULL}},
    {"series", {"a_TRAIN.ts"}, {NULL}},
    {"listed", {"info.labels"}, {"a.csv", "b.csv", "c.csv"}},
    {"sensors",
     {"sit_1_acc.csv", "sit_2_gyro.csv", "walk_1_acc.csv"},
     {"sit_1_gyro.csv", "sit_2_acc.csv", "walk_1_gyro.csv"}},
    {"labels", {"y.csv"}, {"X.csv"}},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size)
        return 0;
    size_t chosen = bytes[0] % COUNT_OF(layouts);
    Path folder = {""};
    for (const char *const *name = layouts[chosen].fuzzed; *name; name++)
        folder = fuzz_file(layouts[chosen].folder, *name, bytes + 1, size - 1);
    for (const char *const *name = layouts[chosen].plain; *name; name++)
        fuzz_file(layouts[chosen].folder, *name, plain_log, strlen(plain_log));
    json_auto_t *window = layouts[chosen].fuzzed[1] || layouts[chosen].plain[1] ? json_integer(2) : NULL;
    fuzz_load_and_predict(folder.text, (DataOptions){.window = window, .head = HEAD_COUNT});
    return 0;
}
