#include "api/handles.h"
#include "report/listing.h"

static bool write_json(const RunRecord *record, Buffer *text, Error *error) {
    FILE *file = open_memstream(&text->bytes, &text->size);
    if (!file)
        return fail_memory(error);
    bool ok = listing_write_json(file, record, error);
    text->failed = fclose(file) != 0;
    return ok;
}

char *nas_report(const char *folder, nas_error *out) {
    Error error;
    RunRecord record = {0};
    Buffer text = {0};
    bool ok =
        api_need(folder, &error) && record_update(&record, folder, false, &error) && write_json(&record, &text, &error);
    record_free(&record);
    return api_return_bytes(ok, &text, &error, out);
}
