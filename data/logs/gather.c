#include "data/logs/gather.h"

#include "data/tables/table.h"

bool log_peek(Source *source, const SourceFile *file, size_t bytes, TableFile *table) {
    Buffer content = {0};
    bool ok = source_read(source, file, &content, &(Error){0});
    if (ok && content.size > bytes)
        content.bytes[content.size = bytes] = '\0';
    ok = ok && sheet_parse_readings(&content, SHEET_LOG, NULL, &table->sheet, &(Error){0});
    table->has_header = ok && sheet_has_header(&table->sheet, NULL);
    buffer_free(&content);
    return ok;
}

bool logs_gather(Source *source, const DataOptions *options, Gathered *gathered, Error *error) {
    if (payloads_are_meant(source) && !payloads_convert(source, options->notifier, error))
        return false;
    if (source->kind == SOURCE_FILE || !table_filter(source))
        return true;
    gathered->had_folders = notes_set_aside(source, options->notifier);
    source_compact(source);
    bool ok = sensors_join(source, options, &gathered->sensors, error);
    gathered->had_folders |= gathered->sensors != NULL;
    source_compact(source);
    return ok;
}
