#include "run/model_file.h"

#include "base/hash.h"
#include "migration/migration.h"
#include "run/finalist_file.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MODEL_BYTES ((size_t)8 << 30)
enum { FIRST_SEALED_FORMAT = 3, DIGITS = sizeof UNSEALED_CHECKSUM - 1 };

/* Of all bytes but the checksum's own digits. */
static Label checksum_around(const char *bytes, size_t size, const char *digits) {
    size_t before = (size_t)(digits - bytes);
    return label_hash(hash_bytes(hash_bytes(0, bytes, before), digits + DIGITS, size - before - DIGITS));
}

void model_file_seal(Buffer *file) {
    char *digits = memmem(file->bytes, file->size, UNSEALED_CHECKSUM, DIGITS);
    memcpy(digits, checksum_around(file->bytes, file->size, digits).text, DIGITS);
}

static const char *metadata_text(const json_t *header, const char *key) {
    return json_get_text(json_object_get(header, "__metadata__"), key);
}

static bool check(const json_t *header, const char *bytes, size_t size, Error *error) {
    const char *checksum = metadata_text(header, "checksum");
    long format = strtol(metadata_text(header, "nas_format"), NULL, 10);
    if (format > MODEL_FORMAT)
        return fail(error, ERROR_INPUT, "format %ld is from a later release; this one reads up to %d", format,
                    MODEL_FORMAT);
    if (!*checksum && format < FIRST_SEALED_FORMAT)
        return format >= 1 || fail(error, ERROR_INPUT, "not a model of ours: the metadata has no \"nas_format\"");
    const char *digits = strlen(checksum) == DIGITS ? memmem(bytes, size, checksum, DIGITS) : NULL;
    return (digits && strcmp(checksum_around(bytes, size, digits).text, checksum) == 0) ||
           fail(error, ERROR_INPUT, "damaged or truncated: it does not have the checksum that it was written with");
}

json_t *model_file_header(const void *bytes, size_t size, size_t *tensor_bytes, Error *error) {
    uint64_t header_bytes = UINT64_MAX;
    if (size >= sizeof header_bytes)
        memcpy(&header_bytes, bytes, sizeof header_bytes);
    if (size < sizeof header_bytes || header_bytes > size - sizeof header_bytes) {
        error_set(error, ERROR_INPUT, "truncated, or not a safetensors file");
        return NULL;
    }
    *tensor_bytes = size - sizeof header_bytes - header_bytes;
    json_auto_t *header = json_read_line((const char *)bytes + sizeof header_bytes, header_bytes, error);
    if (!header)
        error_add_place(error, "header");
    if (!header || !check(header, bytes, size, error))
        return NULL;
    migrate_model(json_object_get(header, "__metadata__"));
    return json_incref(header);
}

static bool differ_only_in_ranges(const Buffer *a, const Buffer *b) {
    size_t a_bytes, b_bytes;
    json_auto_t *a_header = model_file_header(a->bytes, a->size, &a_bytes, &(Error){0});
    json_auto_t *b_header = model_file_header(b->bytes, b->size, &b_bytes, &(Error){0});
    json_object_del(json_object_get(a_header, "__metadata__"), "ranges");
    json_object_del(json_object_get(b_header, "__metadata__"), "ranges");
    return json_equal(a_header, b_header) && a_bytes == b_bytes &&
           memcmp(a->bytes + a->size - a_bytes, b->bytes + b->size - b_bytes, a_bytes) == 0;
}

/* A run that scores its winner in int8 may give model.safetensors other ranges. Only the finalist's own file can then
 * speak against it. */
static bool may_be_recalibrated(const char *folder, const Final *final, const Buffer *file) {
    json_auto_t *result = json_read_file(path_join(folder, "result.json").text, &(Error){0});
    Path path = path_join(folder, history_model_name(final->model).text);
    Buffer first = {0};
    bool may = json_object_get(result, "int8_test_examples") &&
               (!finalist_read_file(path.text, final, &first, &(Error){0}) || differ_only_in_ranges(file, &first));
    buffer_free(&first);
    return may;
}

static bool history_disowns(const History *history, const char *folder, const char *name, const Buffer *file) {
    bool delivered = strcmp(name, "model.safetensors") == 0, disowns = false;
    Label checksum = finalist_checksum(file);
    for (const Final *final = history->finals; final < history->finals + history->final_count; final++) {
        if (strcmp(final->checksum.text, checksum.text) == 0)
            return false;
        if (final->checksum.text[0])
            disowns |= delivered ? finalist_is_delivered(folder, final) && !may_be_recalibrated(folder, final, file)
                                 : strcmp(name, history_model_name(final->model).text) == 0;
    }
    return disowns;
}

/* A run's models lie in its folder, or one below. A journal that cannot be read says nothing. */
static bool check_by_journal(const char *path, const Buffer *file, Error *error) {
    Path whole, folder;
    if (!realpath(path, whole.text))
        return true;
    folder = whole;
    bool disowned = false;
    for (int depth = 0; depth < 2 && !disowned; depth++) {
        const char *name = whole.text + strlen(dirname(folder.text)) + 1;
        Journal journal = {0};
        History history = {0};
        disowned = journal_follow(&journal, folder.text, history_take, &history, &(Error){0}) &&
                   history_disowns(&history, folder.text, name, file);
        journal_close(&journal);
        history_free(&history);
    }
    return !disowned || fail(error, ERROR_INPUT, "damaged: it does not have the checksum that its run's journal has");
}

json_t *model_file_read(const char *path, Buffer *file, Error *error) {
    if (!file_read(path, MOST_MODEL_BYTES, file, error))
        return NULL;
    json_auto_t *header = model_file_header(file->bytes, file->size, &(size_t){0}, error);
    if (header && (*metadata_text(header, "checksum") || check_by_journal(path, file, error)))
        return json_incref(header);
    error_add_place(error, "%s", path);
    return NULL;
}
