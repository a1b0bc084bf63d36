/* gzip goes through zlib, since libarchive does not verify its checksum. */
#include "data/sources/compression.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16 };

#ifdef NAS_HAS_ZLIB
#include <zlib.h>

static ssize_t read_gzip(Decompressor *decompressor, void *out, size_t most, Error *error) {
    int got = gzread(decompressor->state, out, (unsigned)most), status;
    const char *message = gzerror(decompressor->state, &status);
    if (got > 0 || status == Z_OK)
        return got;
    const char *cause = strchr(message, ' ') ? strchr(message, ' ') + 1 : message; /* after the descriptor's number */
    error_set(error, ERROR_INPUT, "%s; the gzip file is %s", cause,
              status == Z_BUF_ERROR    ? "truncated"
              : strstr(cause, "check") ? "damaged, since its checksum is wrong"
                                       : "damaged");
    return -1;
}

static void close_gzip(Decompressor *decompressor) {
    gzclose(decompressor->state);
}

static bool open_gzip(int descriptor, Decompressor *decompressor, Error *error) {
    gzFile file = gzdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "rb");
    if (!file)
        return fail_errno(error, ERROR_FAILED, "cannot unpack it");
    gzbuffer(file, BLOCK_BYTES);
    *decompressor = (Decompressor){.read = read_gzip, .close = close_gzip, .state = file};
    return true;
}
#else
static bool open_gzip(int descriptor, Decompressor *decompressor, Error *error) {
    (void)descriptor, (void)decompressor;
    return fail(error, ERROR_INPUT, "it is gzipped, and this build was made without zlib: unpack it with gunzip");
}
#endif

#ifdef NAS_HAS_LIBARCHIVE
#include <archive.h>

static bool refuse_filtered(struct archive *filters, Error *error) {
    const char *cause = archive_error_string(filters);
    return fail(error, ERROR_INPUT, "the compressed file is truncated or damaged, or its checksum is wrong (%s)",
                cause ? cause : "no cause given");
}

static ssize_t read_filtered(Decompressor *decompressor, void *out, size_t most, Error *error) {
    la_ssize_t got = archive_read_data(decompressor->state, out, most);
    return got >= 0 || refuse_filtered(decompressor->state, error) ? got : -1;
}

static void close_filtered(Decompressor *decompressor) {
    archive_read_free(decompressor->state);
}

static bool open_filtered(int descriptor, Decompressor *decompressor, Error *error) {
    struct archive *filters = archive_read_new();
    if (!filters)
        return fail_memory(error);
    *decompressor = (Decompressor){.close = close_filtered, .state = filters};
    archive_read_support_filter_all(filters);
    archive_read_support_format_raw(filters);
    archive_read_support_format_empty(filters);
    struct archive_entry *entry;
    if (archive_read_open_fd(filters, descriptor, BLOCK_BYTES) != ARCHIVE_OK ||
        archive_read_next_header(filters, &entry) < ARCHIVE_OK)
        return refuse_filtered(filters, error);
    if (archive_filter_code(filters, 0) != ARCHIVE_FILTER_NONE)
        decompressor->read = read_filtered;
    return true;
}
#else
static bool open_filtered(int descriptor, Decompressor *decompressor, Error *error) {
    (void)descriptor, (void)decompressor, (void)error;
    return true;
}
#endif

bool is_gzip(const void *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, "\x1f\x8b\x08", 3) == 0;
}

bool decompressor_open(int descriptor, Decompressor *decompressor, Error *error) {
    char head[3];
    ssize_t got = pread(descriptor, head, sizeof head, 0);
    if (got < 0 || lseek(descriptor, 0, SEEK_SET) < 0)
        return fail_errno(error, ERROR_INPUT, "cannot read it");
    return (is_gzip(head, (size_t)got) ? open_gzip : open_filtered)(descriptor, decompressor, error);
}

void decompressor_close(Decompressor *decompressor) {
    if (decompressor->close)
        decompressor->close(decompressor);
    *decompressor = (Decompressor){0};
}
