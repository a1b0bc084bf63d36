#include "run/checkpoint.h"

#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian");

#define MAGIC "NAS-CKPT"

/* The header follows it, then the payload, then the checksum of all before. */
typedef struct {
    char magic[sizeof MAGIC - 1];
    uint32_t format, header_bytes;
} Preamble;

/* The last is what a kill leaves of a write. */
enum { FILE_LATEST, FILE_PREVIOUS, FILE_DRAFT };
static const char *const endings[] = {".checkpoint", ".previous", ".checkpoint.part", NULL};

void checkpoint_begin(Buffer *out, const json_t *header) {
    Buffer text = {0};
    json_write(&text, header);
    Preamble preamble = {.format = CHECKPOINT_FORMAT, .header_bytes = (uint32_t)text.size};
    memcpy(preamble.magic, MAGIC, sizeof preamble.magic);
    buffer_add(out, &preamble, sizeof preamble);
    buffer_add(out, text.bytes, text.size);
    out->failed |= !header || text.failed;
    buffer_free(&text);
}

bool checkpoint_seal(Buffer *out, Error *error) {
    uint64_t checksum = hash_bytes(0, out->bytes, out->size);
    buffer_add(out, &checksum, sizeof checksum);
    if (out->failed)
        return fail_memory(error);
    return out->size <= MOST_CHECKPOINT_BYTES ||
           fail(error, ERROR_MEMORY, "a checkpoint would take %s, and the limit is %s",
                label_bytes((double)out->size).text, label_bytes(MOST_CHECKPOINT_BYTES).text);
}

bool checkpoint_decode(Checkpoint *checkpoint, Error *error) {
    const char *bytes = checkpoint->bytes.bytes;
    Preamble preamble;
    uint64_t checksum;
    if (checkpoint->bytes.size < sizeof preamble + sizeof checksum || memcmp(bytes, MAGIC, sizeof preamble.magic) != 0)
        return fail(error, ERROR_INPUT, "not a checkpoint");
    size_t checked = checkpoint->bytes.size - sizeof checksum;
    memcpy(&preamble, bytes, sizeof preamble);
    memcpy(&checksum, bytes + checked, sizeof checksum);
    if (checksum != hash_bytes(0, bytes, checked) || preamble.header_bytes > checked - sizeof preamble)
        return fail(error, ERROR_INPUT, "damaged or cut short");
    if (preamble.format != CHECKPOINT_FORMAT)
        return fail(error, ERROR_INPUT, "format %u is from a later release; this one reads %d", preamble.format,
                    CHECKPOINT_FORMAT);
    checkpoint->header = json_read_line(bytes + sizeof preamble, preamble.header_bytes, error);
    checkpoint->payload = bytes + sizeof preamble + preamble.header_bytes;
    checkpoint->payload_bytes = checked - sizeof preamble - preamble.header_bytes;
    return checkpoint->header || fail_at(error, "header");
}

void checkpoint_free(Checkpoint *checkpoint) {
    buffer_free(&checkpoint->bytes);
    json_decref(checkpoint->header);
    *checkpoint = (Checkpoint){0};
}

static Path subfolder_of(const char *folder) {
    return path_join(folder, "checkpoints");
}

static Path path_of(const char *folder, const char *name, int file) {
    return path_format("%s/%s%s", subfolder_of(folder).text, name, endings[file]);
}

bool checkpoint_write(const char *folder, const char *name, const Buffer *bytes, Error *error) {
    Path latest = path_of(folder, name, FILE_LATEST);
    if (!folder_create(subfolder_of(folder).text, error))
        return false;
    if (rename(latest.text, path_of(folder, name, FILE_PREVIOUS).text) != 0 && errno != ENOENT)
        return fail_errno(error, ERROR_FAILED, "cannot replace %s", latest.text);
    return file_replace(latest.text, bytes->bytes, bytes->size, error);
}

bool checkpoint_read(const char *folder, const char *name, Checkpoint *checkpoint, const Notifier *notifier) {
    *checkpoint = (Checkpoint){0};
    for (int file = FILE_LATEST; file <= FILE_PREVIOUS; file++) {
        Path path = path_of(folder, name, file);
        Error error;
        if (!path_exists(path.text))
            continue;
        if (file_read(path.text, MOST_CHECKPOINT_BYTES, &checkpoint->bytes, &error) &&
            (checkpoint_decode(checkpoint, &error) || fail_at(&error, "%s", path.text)))
            return true;
        notify_warning(notifier, WARNING_STORED_WORK, "%s; the work that it held is done again", error.message);
        checkpoint_free(checkpoint);
        /* Left there, it would push the good one out at the next write. */
        unlink(path.text);
    }
    return false;
}

void checkpoint_remove(const char *folder, const char *name) {
    for (int file = FILE_DRAFT; file >= FILE_LATEST; file--)
        unlink(path_of(folder, name, file).text);
    rmdir(subfolder_of(folder).text);
}

void checkpoint_list(const char *folder, void (*visit)(void *context, const char *name), void *context) {
    DIR *entries = opendir(subfolder_of(folder).text);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));) {
        int length = (int)strcspn(entry->d_name, ".");
        if (text_find(endings, entry->d_name + length) >= 0)
            visit(context, path_format("%.*s", length, entry->d_name).text);
    }
    closedir(entries);
}
