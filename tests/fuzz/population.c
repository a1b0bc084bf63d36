#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Buffer genes = {0};
    if (population_parse(fuzz_space(), (const char *)bytes, size, &genes, &(Error){0})) {
        insist(genes.size && genes.size % (2 * sizeof(double)) == 0);
        for (const double *vector = (const double *)genes.bytes; (const char *)vector < genes.bytes + genes.size;
             vector += 2)
            insist(isfinite(vector[0]) && isfinite(vector[1]) && space_check(fuzz_space(), vector).layers_passed <= 2);
    }
    buffer_free(&genes);
    return 0;
}
