/* A table that lists six pictures. */
#include "tests/fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char *const names[] = {"1.pgm", "2.pgm", "03.pgm", "a.pgm", "b.PGM", "a.b.pgm"};
    static const char picture[] = "P5 1 1 255 x";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        fuzz_file("list/images", names[i], picture, sizeof picture - 1);
    Path folder = fuzz_file("list", "labels.csv", bytes, size);
    fuzz_load_and_predict(folder.text, (DataOptions){.group = size % 3 ? NULL : "person", .head = HEAD_COUNT});
    return 0;
}
