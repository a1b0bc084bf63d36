#include "data/splits/record_files.h"

#include "data/preview.h"

static bool write_tested(const char *path, const Dataset *data, Error *error) {
    Buffer text = {0};
    Split test = dataset_read_splits(data)[SPLIT_TEST];
    preview_add_table(data, test, NULL, &text);
    bool ok = text.failed ? fail_memory(error) : file_replace(path, text.bytes, text.size, error);
    buffer_free(&text);
    return ok;
}

bool split_record_write(const char *folder, const Dataset *data, json_t *facts, Error *error) {
    SplitRecord record = {0};
    Buffer bytes = {0};
    split_record_describe(data, &record);
    json_object_update(record.facts, facts);
    split_record_encode(&record, &bytes);
    bool ok = bytes.failed ? fail_memory(error)
                           : file_replace(path_join(folder, "splits.bin").text, bytes.bytes, bytes.size, error) &&
                                 write_tested(path_join(folder, "tested.csv").text, data, error);
    buffer_free(&bytes);
    split_record_free(&record);
    return ok;
}

bool split_record_read(const char *folder, SplitRecord *record, Error *error) {
    Path path = path_join(folder, "splits.bin");
    Buffer bytes = {0};
    bool ok = file_read(path.text, MOST_RECORD_BYTES, &bytes, error);
    if (ok && !split_record_decode(&bytes, record, error)) {
        Error cause = *error;
        ok = fail(error, cause.kind, "%s is %s", path.text, cause.message);
    }
    buffer_free(&bytes);
    return ok;
}
