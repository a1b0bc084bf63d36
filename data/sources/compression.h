/* Undoes gzip, bzip2, xz, zstd and the other filters that libarchive has. Errors give the cause without the place. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

/* Starts zeroed. */
typedef struct Decompressor Decompressor;
struct Decompressor {
    /* Gives the number of bytes, 0 at the end, or -1. The checksums have been verified once it gives 0.
     * NULL for a file that is not compressed. */
    ssize_t (*read)(Decompressor *decompressor, void *out, size_t most, Error *error);
    void (*close)(Decompressor *decompressor);
    void *state;
};

/* Reads the file from its start, and leaves the descriptor open. Close the decompressor whatever this returns. */
bool decompressor_open(int descriptor, Decompressor *decompressor, Error *error);
void decompressor_close(Decompressor *decompressor);

bool is_gzip(const void *bytes, size_t size);
