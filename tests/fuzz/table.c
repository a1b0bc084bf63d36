/* What trains has to be readable for a prediction too. */
#include "tests/fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Path path = path_join(fuzz_file("table", "table.csv", bytes, size).text, "table.csv");
    fuzz_load_and_predict(path.text, (DataOptions){.head = HEAD_COUNT});
    return 0;
}
