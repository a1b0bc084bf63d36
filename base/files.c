#include "base/files.h"

#include "base/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

Path path_format(const char *format, ...) {
    Path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

Path path_join(const char *folder, const char *name) {
    size_t length = strlen(folder);
    return path_format("%s%s%s", folder, length && folder[length - 1] == '/' ? "" : "/", name);
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Some file systems cannot sync a folder, and some folders cannot be read. Nothing better can be done there. */
void folder_sync_for(const char *file) {
    Path copy = path_format("%s", file);
    int descriptor = open(dirname(copy.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static bool make_folder(const char *path) {
    if (mkdir(path, 0777) != 0)
        return false;
    folder_sync_for(path);
    return true;
}

bool folder_create(const char *path, Error *error) {
    Path part = path_format("%s", path);
    for (char *at = strchr(part.text, '/'); at; at = strchr(at + 1, '/')) {
        *at = '\0';
        make_folder(part.text);
        *at = '/';
    }
    if (make_folder(path) || (errno == EEXIST && path_is_folder(path)))
        return true;
    return fail_errno(error, ERROR_INPUT, "cannot create the folder %s", path);
}

bool folder_create_for(const char *file, Error *error) {
    const char *slash = strrchr(file, '/');
    return !slash || slash == file || folder_create(path_format("%.*s", (int)(slash - file), file).text, error);
}

static bool read_to_end(int descriptor, const char *path, size_t most_bytes, Buffer *content, Error *error) {
    enum { CHUNK_BYTES = 1 << 16 };
    for (size_t total = 0; total <= most_bytes;) {
        char *end = buffer_reserve(content, CHUNK_BYTES);
        if (!end)
            return fail_memory(error);
        ssize_t got = read(descriptor, end, CHUNK_BYTES);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return fail_errno(error, ERROR_INPUT, "%s", path);
        if (got > 0) {
            buffer_commit(content, (size_t)got);
            total += (size_t)got;
        }
    }
    return fail(error, ERROR_INPUT, "%s: larger than the limit of %zu bytes", path, most_bytes);
}

bool file_read(const char *path, size_t most_bytes, Buffer *content, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(error, ERROR_INPUT, "%s", path);
    bool ok = read_to_end(descriptor, path, most_bytes, content, error);
    close(descriptor);
    return ok;
}

bool file_read_text(const char *path, size_t most_bytes, Buffer *content, Error *error) {
    return file_read(path, most_bytes, content, error) &&
           (unicode_decode(content, error) || fail_at(error, "%s", path));
}

bool file_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(descriptor, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

bool file_replace(const char *path, const void *bytes, size_t size, Error *error) {
    Path draft = path_format("%s.part", path);
    int descriptor = open(draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_errno(error, ERROR_FAILED, "cannot write %s", path);
    bool ok = file_write_all(descriptor, bytes, size) && fsync(descriptor) == 0 && rename(draft.text, path) == 0;
    if (!ok) {
        error_set_errno(error, ERROR_FAILED, "cannot write %s", path);
        unlink(draft.text);
    }
    close(descriptor);
    if (ok)
        folder_sync_for(path);
    return ok;
}

bool file_overwrite(const char *path, const Buffer *content, Error *error) {
    int descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool written = descriptor >= 0 && file_write_all(descriptor, content->bytes, content->size);
    written = descriptor >= 0 && close(descriptor) == 0 && written;
    return written || fail_errno(error, ERROR_FAILED, "cannot write %s", path);
}

bool memory_file_create(const Buffer *content, int *descriptor, Error *error) {
    *descriptor = memfd_create("nas-transfer", MFD_CLOEXEC);
    return (*descriptor >= 0 && file_write_all(*descriptor, content->bytes, content->size)) ||
           fail_errno(error, ERROR_FAILED, "cannot hold %zu bytes in memory", content->size);
}

Path memory_file_path(int descriptor) {
    return path_format("/proc/%d/fd/%d", (int)getpid(), descriptor);
}
