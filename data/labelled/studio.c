#include "data/labelled/studio.h"

#include "data/sources/documents.h"
#include "data/tables/sheet.h"

#include <string.h>

bool studio_is_list(const SourceFile *file) {
    return strcmp(name_base(file->name), "info.labels") == 0;
}

static json_t *parse(const Buffer *content, Error *error) {
    json_auto_t *root = json_from_content(content, MOST_STUDIO_LIST_BYTES, error);
    json_t *entries = json_object_get(root, "files");
    bool ok = root && (json_is_array(entries) || fail(error, ERROR_INPUT, "it has no list \"files\""));
    for (size_t i = 0; ok && i < json_array_size(entries); i++)
        ok = *json_get_text(json_array_get(entries, i), "path") ||
             fail(error, ERROR_INPUT, "entry %zu has no \"path\"", i + 1);
    return ok ? json_incref(entries) : NULL;
}

json_t *studio_read_entries(Source *source, const SourceFile *file, Error *error) {
    Buffer content = {0};
    json_t *entries = NULL;
    if (source_read(source, file, &content, error) && !(entries = parse(&content, error)))
        error_add_place(error, "%s", source_place(source, file).text);
    buffer_free(&content);
    return entries;
}

const json_t *studio_label_ranges(const json_t *entry) {
    return json_object_get(json_object_get(entry, "label"), "labels");
}

const char *studio_label(const json_t *entry) {
    return json_get_text(json_object_get(entry, "label"), "label");
}

/* A file whose category is "split" has been given to none. */
bool studio_read_table(Source *source, const SourceFile *file, Buffer *table, Error *error) {
    json_auto_t *entries = studio_read_entries(source, file, error);
    static const char *const splits[] = {"training", "validation", "testing", "training"};
    buffer_add_text(table, "path,category,label\n");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *path = json_get_text(entry, "path"), *category = json_get_text(entry, "category");
        if (studio_label_ranges(entry))
            return fail(error, ERROR_INPUT,
                        "%s: %s has several labels, which only a recording in JSON or CBOR may have",
                        source_place(source, file).text, path);
        sheet_write_cell(table, path);
        buffer_printf(table, ",%s,", splits[split_in_name(category, strlen(category))]);
        sheet_write_cell(table, studio_label(entry));
        buffer_add_text(table, "\n");
    }
    return entries && (!table->failed || fail_memory(error));
}
