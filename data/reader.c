#include "data/reader.h"

#include "base/machine.h"
#include "base/text.h"

#include <string.h>

bool reader_find_file(const char *folder, const char *name, Path *path) {
    *path = path_join(folder, name);
    /* Some unpackers make a folder of the file's name around it. */
    if (path_is_folder(path->text))
        *path = path_join(path->text, name);
    Path packed = path_format("%s.gz", path_join(folder, name).text);
    if (!path_exists(path->text) && path_exists(packed.text))
        *path = packed;
    return path_exists(path->text);
}

/* The data is held twice while it is loaded. */
static size_t most_data_bytes(void) {
    return (size_t)machine_memory_bytes() / 3;
}

#ifdef NAS_HAS_ZLIB
#include <zlib.h>

static bool unpack(gzFile file, const char *path, Buffer *content, Error *error) {
    enum { CHUNK_BYTES = 1 << 20 };
    size_t most_bytes = most_data_bytes();
    for (int got = 1; got > 0;) {
        if (content->size > most_bytes)
            return fail(error, ERROR_INPUT, "%s: the data is larger than %s, a third of the memory", path,
                        label_bytes((double)most_bytes).text);
        char *end = buffer_reserve(content, CHUNK_BYTES);
        if (!end)
            return fail_memory(error);
        got = gzread(file, end, CHUNK_BYTES);
        buffer_commit(content, got > 0 ? (size_t)got : 0);
    }
    int status;
    const char *message = gzerror(file, &status); /* it starts with the path */
    if (status == Z_OK)
        return true;
    return fail(error, ERROR_INPUT, "%s%s", message,
                status == Z_ERRNO ? "" : "; the gzip file is truncated or damaged");
}

bool reader_load_file(const char *path, Buffer *content, Error *error) {
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail_errno(error, ERROR_INPUT, "%s", path);
    gzbuffer(file, 1 << 18);
    bool ok = unpack(file, path, content, error);
    gzclose(file);
    return ok;
}
#else
bool reader_load_file(const char *path, Buffer *content, Error *error) {
    size_t start = content->size;
    return file_read(path, most_data_bytes(), content, error) &&
           (strncmp(buffer_text(content) + start, "\x1f\x8b\x08", 3) != 0 ||
            fail(error, ERROR_INPUT, "%s is gzipped, and this build was made without zlib: unpack it with gunzip",
                 path));
}
#endif
