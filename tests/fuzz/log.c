/* One log among two copies of itself. What trains has to be readable for a prediction too. */
#include "tests/fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_file("log", "sit_1.csv", bytes, size);
    fuzz_file("log", "sit_2.csv", bytes, size);
    Path folder = fuzz_file("log", "walk_1.csv", bytes, size);
    json_auto_t *window = size % 2 ? json_integer(2) : size % 4 ? json_string("20ms") : NULL;
    fuzz_load_and_predict(folder.text, (DataOptions){.window = window, .head = HEAD_COUNT});
    return 0;
}
