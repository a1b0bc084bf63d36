#include "data/splits/record_files.h"

#include "data/load.h"
#include "data/origins.h"
#include "data/portrait.h"
#include "data/tables/sheet.h"

#include <stdlib.h>
#include <string.h>

#define MOST_FILE_BYTES ((size_t)MOST_EXAMPLES * 64)

static bool write_tested(const char *path, const Dataset *data, Error *error) {
    Split test = data->splits[SPLIT_TEST];
    Buffer text = {0};
    buffer_add_text(&text, "example,origin,label\n");
    for (size_t i = 0; i < test.count; i++) {
        json_auto_t *label = portrait_label(data, test.rows[i]);
        buffer_printf(&text, "%zu,", (size_t)test.rows[i] + 1);
        text_add_csv_cell(&text, dataset_origin(data, test.rows[i]).text);
        buffer_add_text(&text, ",");
        if (json_is_string(label))
            text_add_csv_cell(&text, json_string_value(label));
        else
            buffer_printf(&text, "%.7g", json_number_value(label));
        buffer_add_text(&text, "\n");
    }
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

/* ---- Format 1 has the values alone, and no checksum. The origins of its test examples are in tested.csv. ---- */

static const char format_1[] = "nas splits 1\n\0\0";

/* Its numbers ascend, and are spread evenly, so the last is near the top unless the file was cut. */
static bool read_format_1(const Buffer *bytes, SplitRecord *record, size_t *tested) {
    size_t count = (bytes->size - sizeof format_1) / sizeof(uint64_t), distinct = 0;
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t mark;
        memcpy(&mark, bytes->bytes + sizeof format_1 + i * sizeof mark, sizeof mark);
        RecordedExample example = {.values = split_record_hash(mark), .split = mark & 3};
        if (mark < last || !example.values || example.split >= SPLIT_COUNT)
            return false;
        buffer_add(&record->examples, &example, sizeof example);
        *tested += example.split == SPLIT_TEST;
        distinct += example.values != split_record_hash(last);
        last = mark;
    }
    json_object_set_new(record->facts, "count", json_integer((json_int_t)count));
    return count && bytes->size % sizeof(uint64_t) == 0 && (double)(UINT64_MAX - last) * (double)distinct < 0x1p64 * 30;
}

/* The reverse of origin_describe, on a cell that may have been kept from being a formula. */
static RecordedExample tested_example(const char *origin) {
    static const char *const units[] = {", line ", ", from row "};
    Path file = path_format("%s", origin + (*origin == '\'' && strchr("=+-@ ", origin[1])));
    char *digits = file.text + strlen(file.text);
    while (digits > file.text && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    RecordedExample example = {.split = SPLIT_TEST};
    size_t before = (size_t)(digits - file.text), length = strlen(file.text);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (before > strlen(units[i]) && strncmp(digits - strlen(units[i]), units[i], strlen(units[i])) == 0)
            length = before - strlen(units[i]);
    length = before == strlen("example ") && strncmp(file.text, "example ", before) == 0 ? 0 : length;
    example.number = file.text[length] ? (uint32_t)strtoul(digits, NULL, 10) : 0;
    file.text[length] = '\0';
    example.file = split_record_file(file.text);
    return example;
}

/* Returns how many there are, or SIZE_MAX if that cannot be told. */
static size_t add_tested(const char *folder, SplitRecord *record) {
    Buffer text = {0};
    Sheet sheet = {0};
    bool ok = file_read(path_join(folder, "tested.csv").text, MOST_FILE_BYTES, &text, &(Error){0}) &&
              sheet_parse(&text, &sheet, &(Error){0}) && sheet.columns == 3;
    for (size_t row = 1; ok && row < sheet.row_count; row++) {
        RecordedExample example = tested_example(sheet_cell(&sheet, row, 1));
        buffer_add(&record->examples, &example, sizeof example);
    }
    size_t count = ok ? sheet.row_count - 1 : SIZE_MAX;
    sheet_free(&sheet);
    buffer_free(&text);
    return count;
}

static bool decode(const char *folder, const Buffer *bytes, SplitRecord *record, Error *error) {
    if (bytes->size && (bytes->size < sizeof format_1 || memcmp(bytes->bytes, format_1, sizeof format_1) != 0))
        return split_record_decode(bytes, record, error);
    record->facts = json_pack("{si}", "readers", 0);
    size_t marked = 0;
    bool sound = !bytes->size || read_format_1(bytes, record, &marked);
    size_t listed = add_tested(folder, record);
    return record->examples.failed ? fail_memory(error)
                                   : (sound && (!bytes->size || listed == SIZE_MAX || listed == marked)) ||
                                         fail(error, ERROR_INPUT, "damaged");
}

bool split_record_read(const char *folder, SplitRecord *record, Error *error) {
    Path path = path_join(folder, "splits.bin");
    Buffer bytes = {0};
    bool exists = path_exists(path.text), ok = !exists || file_read(path.text, MOST_FILE_BYTES, &bytes, error);
    if (ok &&
        !((bytes.size || !exists || fail(error, ERROR_INPUT, "empty")) && decode(folder, &bytes, record, error))) {
        Error cause = *error;
        ok = fail(error, cause.kind, "%s is %s", path.text, cause.message);
    }
    buffer_free(&bytes);
    return ok;
}
