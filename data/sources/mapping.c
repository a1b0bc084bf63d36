#include "data/sources/compression.h"
#include "data/sources/source.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_MAPPED_BYTES = 1 << 20 };

static bool is_mapped(const Buffer *content) {
    return content->bytes && !content->capacity;
}

bool source_map(Source *source, const SourceFile *file, Buffer *content, Error *error) {
    Path place = source_place(source, file);
    struct stat status;
    bool suits = source->kind != SOURCE_ARCHIVE && file->state == FILE_AS_IT_IS && !file->is_held &&
                 !name_compression_length(file->name) && stat(place.text, &status) == 0 && S_ISREG(status.st_mode) &&
                 status.st_size >= LEAST_MAPPED_BYTES;
    int descriptor = suits ? open(place.text, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        close(descriptor);
        *content = bytes == MAP_FAILED ? (Buffer){0} : (Buffer){.bytes = bytes, .size = (size_t)status.st_size};
    }
    if (is_mapped(content) && !is_gzip(content->bytes, content->size))
        return true;
    source_unmap(content);
    return source_read(source, file, content, error);
}

void source_forget(const Buffer *content, size_t end) {
    if (is_mapped(content))
        madvise(content->bytes, end < content->size ? end : content->size, MADV_DONTNEED);
}

void source_unmap(Buffer *content) {
    if (is_mapped(content)) {
        munmap(content->bytes, content->size);
        *content = (Buffer){0};
    }
    buffer_free(content);
}
