#include "nn/cpu/memory.h"

#include "nn/cpu/kernels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

float *floats_create(size_t count) {
    const size_t huge_page_bytes = 2 << 20;
    size_t bytes = (whole_vectors(count) + SLACK_FLOATS) * sizeof(float);
    bool large = bytes >= huge_page_bytes / 2;
    if (large)
        bytes = (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
    void *memory;
    if (posix_memalign(&memory, large ? huge_page_bytes : 64, bytes) != 0)
        return NULL;
    /* Huge pages spare the TLB, and spread a tile evenly over the sets of L2. */
    if (large)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}
