#include "data/splits/record.h"

#include "base/hash.h"
#include "data/load.h"

#include <string.h>

_Static_assert(sizeof(RecordedExample) == 24 && MOST_EXAMPLES < 1 << 30, "an example is stored as it lies in memory");

static const char first_line[] = "nas splits 2\n";

/* As tested.csv has it, so that one can stand in for a record. */
uint64_t split_record_file(const char *name) {
    Buffer printable = {0};
    text_add_printable(&printable, name, strlen(name));
    uint64_t hash = hash_text(0, buffer_text(&printable)) | 1;
    buffer_free(&printable);
    return hash;
}

void split_record_encode(const SplitRecord *record, Buffer *out) {
    buffer_add_text(out, first_line);
    json_write(out, record->facts);
    buffer_add_text(out, "\n");
    buffer_add(out, record->examples.bytes, record->examples.size);
    out->failed |= record->examples.failed || !record->facts;
    buffer_add(out, &(uint64_t){hash_bytes(0, out->bytes, out->size)}, sizeof(uint64_t));
}

bool split_record_decode(const Buffer *bytes, SplitRecord *record, Error *error) {
    uint64_t checksum;
    if (bytes->size < sizeof first_line + sizeof checksum || strncmp(bytes->bytes, first_line, strlen(first_line)) != 0)
        return fail(error, ERROR_INPUT, "damaged, or from a later release");
    const char *facts = bytes->bytes + strlen(first_line), *end = bytes->bytes + bytes->size - sizeof checksum,
               *newline = memchr(facts, '\n', (size_t)(end - facts));
    memcpy(&checksum, end, sizeof checksum);
    if (checksum != hash_bytes(0, bytes->bytes, bytes->size - sizeof checksum) || !newline ||
        !(record->facts = json_read_line(facts, (size_t)(newline - facts), error)))
        return fail(error, ERROR_INPUT, "damaged");
    buffer_add(&record->examples, newline + 1, (size_t)(end - newline - 1));
    size_t count;
    for (const RecordedExample *example = split_record_examples(record, &count); count--; example++)
        if (example->split >= SPLIT_COUNT)
            return fail(error, ERROR_INPUT, "damaged");
    return !record->examples.failed || fail_memory(error);
}

void split_record_describe(const Dataset *data, SplitRecord *record) {
    uint64_t file = split_record_file("");
    size_t text = SIZE_MAX;
    const Split *splits = dataset_read_splits(data);
    for (uint32_t split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < splits[split].count; i++) {
            uint32_t row = splits[split].rows[i];
            ExampleOrigin origin = data->origins ? data->origins[row] : (ExampleOrigin){SIZE_MAX, (size_t)row + 1};
            file = origin.text == text ? file : split_record_file(data->origin_texts + origin.text);
            text = origin.text;
            RecordedExample example = {.values = split_record_hash(hash_bytes(0, dataset_example(data, row),
                                                                              example_bytes(data->shape, data->type))),
                                       .file = file,
                                       .number = (uint32_t)origin.number,
                                       .row = row,
                                       .split = split};
            buffer_add(&record->examples, &example, sizeof example);
        }
    record->facts = json_pack(
        "{si ss sI sb}", "readers", READERS_REVISION, "fingerprint", label_hash(data->fingerprint).text, "examples",
        (json_int_t)(data->read_count ? data->read_count : data->count), "own_split", data->split_is_own);
}

void split_record_free(SplitRecord *record) {
    json_decref(record->facts);
    buffer_free(&record->examples);
    *record = (SplitRecord){0};
}

bool split_record_is_of(const SplitRecord *record, const Dataset *data) {
    return strcmp(label_hash(data->fingerprint).text, json_get_text(record->facts, "fingerprint")) == 0;
}
