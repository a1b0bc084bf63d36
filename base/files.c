#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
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

bool folder_create(const char *path, Error *error) {
    Path part = path_format("%s", path);
    for (char *at = strchr(part.text, '/'); at; at = strchr(at + 1, '/')) {
        *at = '\0';
        mkdir(part.text, 0777);
        *at = '/';
    }
    if (mkdir(path, 0777) == 0 || (errno == EEXIST && path_is_folder(path)))
        return true;
    return fail_errno(error, ERROR_INPUT, "cannot create the folder %s", path);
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

/* Our text files start with an ASCII character, so UTF-16 shows even without its mark. */
static const char *wide_encoding(const Buffer *content) {
    const unsigned char *at = (const unsigned char *)content->bytes;
    if (content->size < 2)
        return NULL;
    if ((at[0] == 0xff && at[1] == 0xfe) || (at[0] && !at[1]))
        return "UTF-16LE";
    return (at[0] == 0xfe && at[1] == 0xff) || (!at[0] && at[1]) ? "UTF-16BE" : NULL;
}

static bool convert_to_utf8(Buffer *content, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    Buffer text = {0};
    size_t in_left = content->size, room = 2 * content->size, out_left = room;
    char *in = content->bytes, *out = buffer_reserve(&text, room);
    bool ok = out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    if (ok)
        buffer_commit(&text, room - out_left);
    buffer_free(content);
    *content = text;
    return ok;
}

bool file_read_text(const char *path, size_t most_bytes, Buffer *content, Error *error) {
    if (!file_read(path, most_bytes, content, error))
        return false;
    const char *encoding = wide_encoding(content);
    if (encoding && !convert_to_utf8(content, encoding))
        return fail(error, ERROR_INPUT, "%s: neither UTF-8 nor UTF-16 text", path);
    if (strncmp(buffer_text(content), "\xef\xbb\xbf", 3) == 0)
        buffer_drop(content, 3);
    return true;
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
    return ok;
}
