/* CIFAR's binary form: records of a label byte and three planes of 32 x 32 bytes. CIFAR-100 puts a coarse label first.
 */
#include "data/reader.h"

#include "base/unicode.h"

#include <ctype.h>
#include <string.h>

enum { SIDE = 32, PIXELS = SIDE * SIDE, CHANNELS = 3, IMAGE_BYTES = PIXELS * CHANNELS, BATCHES = 5 };

typedef struct {
    int labels;
    size_t label_bytes, label_at;
    const char *test, *names;
} Variant;

static bool collect(const Buffer *content, Variant variant, Collection *collection, Error *error) {
    size_t record_bytes = variant.label_bytes + IMAGE_BYTES;
    if (!content->size || content->size % record_bytes)
        return fail(error, ERROR_INPUT, "truncated: %s bytes are not a whole number of records of %zu",
                    label_count((int64_t)content->size).text, record_bytes);
    for (size_t at = 0; at < content->size; at += record_bytes) {
        const char *planes = content->bytes + at + variant.label_bytes;
        int32_t label = (unsigned char)content->bytes[at + variant.label_at];
        if (label >= variant.labels)
            return fail(error, ERROR_INPUT, "record %zu: label %d; expected 0 to %d", at / record_bytes + 1, label,
                        variant.labels - 1);
        char *image = buffer_reserve(&collection->values, IMAGE_BYTES);
        if (!image)
            return fail_memory(error);
        for (int pixel = 0; pixel < PIXELS; pixel++)
            for (int channel = 0; channel < CHANNELS; channel++)
                image[pixel * CHANNELS + channel] = planes[channel * PIXELS + pixel];
        buffer_commit(&collection->values, IMAGE_BYTES);
        buffer_add(&collection->labels, &label, sizeof label);
    }
    return true;
}

static bool read_batch(Source *source, const char *name, Variant variant, Collection *collection, Error *error) {
    Buffer content = {0};
    Path place;
    collection->examples.shape = (Shape){SIDE, SIDE, CHANNELS, false};
    bool ok = source_read_named(source, name, &content, &place, error) &&
              (collect(&content, variant, collection, error) || fail_at(error, "%s", place.text));
    buffer_free(&content);
    return ok;
}

static bool read_names(Source *source, Variant variant, Buffer *names, Error *error) {
    Buffer text = {0};
    Path place;
    bool ok = source_read_named(source, variant.names, &text, &place, error) &&
              (unicode_decode(&text, error) || fail_at(error, "%s", place.text));
    unicode_from_windows(&text);
    int count = 0;
    for (const char *line = buffer_text(&text); ok && *(line += strspn(line, " \t\r\n")); count++) {
        size_t length = strcspn(line, "\r\n");
        while (length > 1 && isspace((unsigned char)line[length - 1]))
            length--;
        text_add_printable(names, line, length);
        buffer_add(names, "", 1);
        line += length;
    }
    buffer_free(&text);
    return ok &&
           (count == variant.labels || fail(error, ERROR_INPUT, "%s: expected %d class names, one per line, got %d",
                                            place.text, variant.labels, count));
}

static bool read_test_and_names(Source *source, Variant variant, Collection *collection, Error *error) {
    size_t trained = collection_count(collection);
    if (source_find(source, variant.test) && !read_batch(source, variant.test, variant, collection, error))
        return false;
    collection->examples.test_count = collection_count(collection) - trained;
    return !source_find(source, variant.names) || read_names(source, variant, &collection->names, error);
}

static Path batch_name(int number) {
    return path_format("data_batch_%d.bin", number);
}

static int last_batch(const Source *source) {
    int last = BATCHES;
    while (last > 0 && !source_find(source, batch_name(last).text))
        last--;
    return last;
}

static bool recognizes_10(const Source *source) {
    return last_batch(source) > 0;
}

static bool read_10(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    (void)options;
    Variant variant = {10, 1, 0, "test_batch.bin", "batches.meta.txt"};
    for (int number = 1, last = last_batch(source); number <= last; number++)
        if (!read_batch(source, batch_name(number).text, variant, collection, error))
            return false;
    return read_test_and_names(source, variant, collection, error);
}

static bool recognizes_100(const Source *source) {
    return source_find(source, "train.bin");
}

static bool read_100(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    bool coarse = options->label && strcmp(options->label, "coarse") == 0;
    if (options->label && !coarse && strcmp(options->label, "fine") != 0)
        return fail(error, ERROR_INPUT, "data.label: CIFAR-100's labels are fine and coarse");
    Variant variant = {coarse ? 20 : 100, 2, !coarse, "test.bin",
                       coarse ? "coarse_label_names.txt" : "fine_label_names.txt"};
    return read_batch(source, "train.bin", variant, collection, error) &&
           read_test_and_names(source, variant, collection, error);
}

const Reader cifar_reader = {"CIFAR-10", recognizes_10, read_10},
             cifar100_reader = {"CIFAR-100", recognizes_100, read_100};
