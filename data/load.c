#include "data/load.h"

#include "base/text.h"
#include "data/reader.h"

#include <string.h>

enum { MOST_LABEL = 255 };

static const Reader *find_reader(const char *path) {
    static const Reader *const readers[] = {&idx_reader, &cifar_reader};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i]->recognizes(path))
            return readers[i];
    return NULL;
}

bool data_is_recognized(const char *path) {
    return find_reader(path) != NULL;
}

/* Renumbers the labels that occur as 0, 1, ..., and names each. Returns how many occur in the training data. */
static int number_classes(Collection *collection, Examples *examples, Buffer *names) {
    int32_t *labels = (int32_t *)collection->labels.bytes, classes[MOST_LABEL + 1] = {0};
    bool occurs[MOST_LABEL + 1] = {0};
    int trained_on = 0;
    for (size_t i = 0; i < examples->count; i++) {
        trained_on += !occurs[labels[i]] && i < examples->count - examples->test_count;
        occurs[labels[i]] = true;
    }
    size_t name_at = 0;
    for (int label = 0; label <= MOST_LABEL; label++) {
        const char *name = name_at < collection->names.size ? collection->names.bytes + name_at : NULL;
        name_at += name ? strlen(name) + 1 : 0;
        if (!occurs[label])
            continue;
        classes[label] = examples->classes++;
        buffer_add_text(names, name ? name : label_count(label).text);
        buffer_add(names, "", 1);
    }
    for (size_t i = 0; i < examples->count; i++)
        labels[i] = classes[labels[i]];
    return trained_on;
}

static bool build(Collection *collection, SplitOptions options, Dataset *dataset, Error *error) {
    if (collection->values.failed || collection->labels.failed || collection->names.failed)
        return fail_memory(error);
    Examples examples = {.shape = collection->shape,
                         .type = VALUES_BYTE,
                         .count = collection->labels.size / sizeof(int32_t),
                         .test_count = collection->test_count,
                         .values = collection->values.bytes,
                         .labels = (const int32_t *)collection->labels.bytes};
    Buffer names = {0};
    bool ok = number_classes(collection, &examples, &names) > 1 ||
              fail(error, ERROR_INPUT, "all training examples have the same class; at least two are needed");
    examples.class_names = names.bytes;
    ok = ok && (names.failed ? fail_memory(error) : dataset_create(&examples, options, dataset, error));
    buffer_free(&names);
    return ok;
}

bool data_load(const char *path, SplitOptions options, const Notifier *notifier, Dataset *dataset, Error *error) {
    if (!path_exists(path))
        return fail_errno(error, ERROR_INPUT, "%s", path);
    const Reader *reader = find_reader(path);
    if (!reader)
        return fail(error, ERROR_INPUT,
                    "%s: no data set here. Expected a folder with IDX files (train-images-idx3-ubyte, ...) "
                    "or CIFAR-10's binary files (data_batch_1.bin, ...), gzipped or not",
                    path);
    Collection collection = {0};
    bool ok = reader->read(path, &collection, error) &&
              (build(&collection, options, dataset, error) || fail_at(error, "%s", path));
    if (ok)
        notify(notifier, "data: %s, %dx%dx%d, %d classes; %s training, %s validation and %s test examples%s",
               reader->name, dataset->shape.height, dataset->shape.width, dataset->shape.channels, dataset->classes,
               label_count((int64_t)dataset->splits[SPLIT_TRAIN].count).text,
               label_count((int64_t)dataset->splits[SPLIT_VALIDATION].count).text,
               label_count((int64_t)dataset->splits[SPLIT_TEST].count).text,
               collection.test_count ? "" : " (set aside, since the folder has no test data)");
    buffer_free(&collection.values);
    buffer_free(&collection.labels);
    buffer_free(&collection.names);
    return ok;
}
