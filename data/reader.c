#include "data/reader.h"

#include "base/machine.h"
#include "base/text.h"

#include <string.h>
#include <zlib.h>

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

static bool unpack(gzFile file, const char *path, Buffer *content, Error *error) {
    enum { CHUNK_BYTES = 1 << 20 };
    /* The data is held twice while it is loaded. */
    size_t most_bytes = (size_t)machine_memory_bytes() / 3;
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
