/* CIFAR-10's binary form: records of a label byte and three planes of 32 x 32 bytes. */
#include "data/reader.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    SIDE = 32,
    PIXELS = SIDE * SIDE,
    CHANNELS = 3,
    IMAGE_BYTES = PIXELS * CHANNELS,
    RECORD_BYTES = 1 + IMAGE_BYTES,
    LABELS = 10,
    BATCHES = 5
};

static bool find_batch(const char *folder, int number, Path *path) {
    return reader_find_file(folder, path_format("data_batch_%d.bin", number).text, path);
}

static bool collect(const Buffer *content, Collection *collection, Error *error) {
    if (!content->size || content->size % RECORD_BYTES)
        return fail(error, ERROR_INPUT, "truncated: %s bytes are not a whole number of records of %d",
                    label_count((int64_t)content->size).text, RECORD_BYTES);
    for (size_t at = 0; at < content->size; at += RECORD_BYTES) {
        const char *planes = content->bytes + at + 1;
        int32_t label = (unsigned char)content->bytes[at];
        if (label >= LABELS)
            return fail(error, ERROR_INPUT, "record %zu: label %d; CIFAR-10's are 0 to 9", at / RECORD_BYTES + 1,
                        label);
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

static bool read_batch(const char *path, Collection *collection, Error *error) {
    Buffer content = {0};
    bool ok =
        reader_load_file(path, &content, error) && (collect(&content, collection, error) || fail_at(error, "%s", path));
    buffer_free(&content);
    return ok;
}

static bool read_names(const char *path, Buffer *names, Error *error) {
    Buffer text = {0};
    bool ok = file_read_text(path, 1 << 16, &text, error);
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
    return ok && (count == LABELS ||
                  fail(error, ERROR_INPUT, "%s: expected %d class names, one per line, got %d", path, LABELS, count));
}

static int last_batch(const char *folder) {
    Path path;
    int last = BATCHES;
    while (last > 0 && !find_batch(folder, last, &path))
        last--;
    return last;
}

static bool recognizes(const char *folder) {
    return last_batch(folder) > 0;
}

static bool read_folder(const char *folder, Collection *collection, Error *error) {
    Path path;
    collection->shape = (Shape){SIDE, SIDE, CHANNELS, false};
    for (int number = 1, last = last_batch(folder); number <= last; number++) {
        find_batch(folder, number, &path);
        if (!read_batch(path.text, collection, error))
            return false;
    }
    size_t train_bytes = collection->values.size;
    if (reader_find_file(folder, "test_batch.bin", &path) && !read_batch(path.text, collection, error))
        return false;
    collection->test_count = (collection->values.size - train_bytes) / IMAGE_BYTES;
    path = path_join(folder, "batches.meta.txt");
    return !path_exists(path.text) || read_names(path.text, &collection->names, error);
}

const Reader cifar_reader = {"CIFAR-10", recognizes, read_folder};
