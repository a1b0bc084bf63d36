/* Recordings in Edge Impulse's format, as JSON or CBOR: {"payload": {"interval_ms", "sensors", "values"}}. */
#include "data/labelled/studio.h"
#include "data/logs/gather.h"
#include "data/sources/decoding.h"
#include "data/sources/documents.h"
#include "data/tables/table.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PAYLOAD_BYTES = 64 << 20, PAYLOADS_FOR_EACH_TABLE = 8 };

static bool is_payload(const SourceFile *file) {
    return name_has_extension(file->name, (const char *const[]){".json", ".cbor", NULL});
}

/* A few such files beside a table or an archive describe it. */
bool payloads_are_meant(const Source *source) {
    size_t payloads = 0, others = 0;
    bool is_listed = false;
    for (const SourceFile *file = source->files; file < source->files + source->count; file++)
        payloads += is_payload(file) && file->state == FILE_AS_IT_IS;
    FileFilter *is_table = payloads && source->kind != SOURCE_FILE ? table_filter(source) : NULL;
    for (const SourceFile *file = source->files; payloads && file < source->files + source->count; file++) {
        others += name_is_archive(file->name) || (is_table && is_table(source, file));
        is_listed |= studio_is_list(file);
    }
    return payloads && (is_listed || payloads > PAYLOADS_FOR_EACH_TABLE * others);
}

typedef struct {
    Source *source;
    const SourceFile **files;
    json_t *entries; /* by a file's name. NULL unless some label changes along a recording, so that rows need labels */
    size_t bytes;
} Conversion;

/* `*range` moves on through an entry's ranges, which are in order. */
static const char *label_of_row(const json_t *entry, size_t row, size_t *range) {
    const json_t *ranges = studio_label_ranges(entry);
    while (*range < json_array_size(ranges) &&
           json_get_number(json_array_get(ranges, *range), "endIndex") < (double)row)
        ++*range;
    const json_t *at = json_array_get(ranges, *range);
    return !ranges                                            ? studio_label(entry)
           : json_get_number(at, "startIndex") <= (double)row ? json_get_text(at, "label")
                                                              : "";
}

/* With one sensor a row may be a plain number. */
static bool write_row(const json_t *row, size_t sensors, Buffer *table) {
    if ((json_is_array(row) ? json_array_size(row) : 1) != sensors)
        return false;
    for (size_t i = 0; i < sensors; i++) {
        const json_t *value = json_is_array(row) ? json_array_get(row, i) : row;
        if (!json_is_number(value) && !json_is_null(value))
            return false;
        buffer_add(table, ",", i > 0);
        buffer_add_text(table, json_is_null(value) ? "NaN" : label_number(json_number_value(value)).text);
    }
    return true;
}

static bool write_table(const json_t *payload, const json_t *entry, bool with_labels, Buffer *table, Error *error) {
    const json_t *sensors = json_object_get(payload, "sensors"), *rows = json_object_get(payload, "values");
    double interval = json_get_number(payload, "interval_ms");
    if (!json_array_size(sensors) || !json_array_size(rows))
        return fail(error, ERROR_INPUT, "it is no recording, since it has no payload with sensors and values");
    if (strcmp(json_get_text(json_array_get(sensors, 0), "units"), "wav") == 0)
        return fail(error, ERROR_INPUT, "it holds sound, which would be misread as a sensor's log; export it as WAV");
    buffer_add_text(table, interval > 0 ? "time_ms," : "");
    for (size_t i = 0; i < json_array_size(sensors); i++) {
        const char *name = json_get_text(json_array_get(sensors, i), "name");
        buffer_add(table, ",", i > 0);
        sheet_write_cell(table, *name ? name : path_format("sensor%zu", i + 1).text);
    }
    buffer_add_text(table, with_labels ? ",label\n" : "\n");
    for (size_t row = 0, range = 0; row < json_array_size(rows); row++) {
        if (interval > 0)
            buffer_printf(table, "%s,", label_number((double)row * interval).text);
        if (!write_row(json_array_get(rows, row), json_array_size(sensors), table))
            return fail(error, ERROR_INPUT, "row %zu of its values is %s, and not a number for each of the %zu sensors",
                        row + 1, label_json(json_array_get(rows, row)).text, json_array_size(sensors));
        if (with_labels) {
            buffer_add(table, ",", 1);
            sheet_write_cell(table, label_of_row(entry, row, &range));
        }
        buffer_add(table, "\n", 1);
    }
    return !table->failed || fail_memory(error);
}

static bool convert(void *context, size_t index, const Buffer *content, Error *error) {
    Conversion *conversion = context;
    const SourceFile *file = conversion->files[index];
    if (__atomic_load_n(&conversion->bytes, __ATOMIC_RELAXED) > conversion->source->most_bytes)
        return true;
    json_auto_t *root = name_has_extension(file->name, (const char *const[]){".cbor", NULL})
                            ? json_from_cbor(content, error)
                            : json_from_content(content, MOST_PAYLOAD_BYTES, error);
    Buffer table = {0};
    bool ok = root && write_table(json_object_get(root, "payload"), json_object_get(conversion->entries, file->name),
                                  conversion->entries, &table, error);
    __atomic_fetch_add(&conversion->bytes, table.size, __ATOMIC_RELAXED);
    if (ok)
        source_replace(file, FILE_TABLE, &table);
    buffer_free(&table);
    /* Any other document is a note. */
    return ok || (root && !json_object_get(root, "payload"));
}

static bool find_entries(Conversion *conversion, Error *error) {
    Source *source = conversion->source;
    json_auto_t *by_name = json_object();
    for (const SourceFile *file = source->files; file < source->files + source->count; file++) {
        json_auto_t *entries = studio_is_list(file) ? studio_read_entries(source, file, error) : NULL;
        if (studio_is_list(file) && !entries)
            return false;
        for (size_t i = 0; i < json_array_size(entries); i++) {
            json_t *entry = json_array_get(entries, i);
            Path name = path_format("%.*s%s", (int)(name_base(file->name) - file->name), file->name,
                                    json_get_text(entry, "path"));
            json_object_set_nocheck(by_name, name.text, entry);
            if (studio_label_ranges(entry) && !conversion->entries)
                conversion->entries = json_incref(by_name);
        }
    }
    return true;
}

bool payloads_convert(Source *source, const Notifier *notifier, Error *error) {
    Conversion conversion = {.source = source, .files = calloc(source->count, sizeof(const SourceFile *))};
    char **failures = calloc(source->count, sizeof *failures);
    Decoding decoding = {.files = conversion.files,
                         .decode = convert,
                         .context = &conversion,
                         .most_broken = SIZE_MAX,
                         .notifier = notifier};
    bool ok = (conversion.files && failures) || fail_memory(error);
    for (size_t i = 0; ok && i < source->count; i++)
        if (is_payload(&source->files[i]))
            conversion.files[decoding.count++] = &source->files[i];
    ok = ok && find_entries(&conversion, error) && source_decode(source, &decoding, failures, error) &&
         source_check_made(source, conversion.bytes, error);
    size_t found = 0;
    for (size_t i = 0; i < decoding.count; i++) {
        if (failures[i])
            source_mark_broken(conversion.files[i], failures[i]);
        found += conversion.files[i]->state != FILE_AS_IT_IS;
        free(failures[i]);
    }
    json_decref(conversion.entries);
    free(failures);
    free(conversion.files);
    return ok && (found || (source->kind != SOURCE_FILE && table_filter(source)) ||
                  fail(error, ERROR_INPUT,
                       "%s: no recordings here. One in JSON or CBOR has a payload with sensors and values",
                       source->path.text));
}
