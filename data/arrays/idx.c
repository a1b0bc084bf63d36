/* MNIST's format: two zero bytes, a type, the number of axes, their sizes as big-endian 32 bits, and the values. */
#include "data/reader.h"

#include "base/text.h"

#include <string.h>

enum { TYPE_UNSIGNED_BYTE = 0x08 };

typedef struct {
    Path path;
    Buffer content;
    int axes;
    int64_t sizes[MOST_AXES];
    size_t header_bytes;
} IdxFile;

/* One data set's files: EMNIST's start with "emnist-letters-", and MNIST's with nothing. */
typedef struct {
    Source *source;
    Path prefix;
} IdxSet;

static Path name_of(const Source *source, const char *prefix, const char *part, bool images) {
    const char *kind = images ? "images" : "labels";
    Path dotted = path_format("%s%s-%s.idx%d-ubyte", prefix, part, kind, images ? 3 : 1);
    return source_find(source, dotted.text) ? dotted
                                            : path_format("%s%s-%s-idx%d-ubyte", prefix, part, kind, images ? 3 : 1);
}

static bool has_part(const Source *source, const char *prefix, const char *part) {
    return source_find(source, name_of(source, prefix, part, true).text) ||
           source_find(source, name_of(source, prefix, part, false).text);
}

static bool has_plain_names(const Source *source) {
    return has_part(source, "", "train") || has_part(source, "", "t10k");
}

/* Of a file of training images; 0 for any other. */
static size_t prefix_length(const SourceFile *file) {
    const char *name = name_base(file->name), *dashed = strstr(name, "train-images-idx3-ubyte"),
               *rest = dashed ? dashed : strstr(name, "train-images.idx3-ubyte");
    return rest ? (size_t)(rest - name) : 0;
}

/* Among several, data.label picks the one that holds it. */
static bool choose_prefix(IdxSet *set, const char *word, Error *error) {
    Buffer all = {0};
    size_t count = 0, chosen = 0;
    Path last = {0};
    for (const SourceFile *file = set->source->files; file < set->source->files + set->source->count; file++) {
        Path prefix = path_format("%.*s", (int)prefix_length(file), name_base(file->name));
        if (!prefix.text[0] || strcmp(prefix.text, last.text) == 0)
            continue;
        buffer_printf(&all, "%s%s", count++ ? ", " : "", (last = prefix).text);
        if (!word || strstr(prefix.text, word)) {
            set->prefix = prefix;
            chosen++;
        }
    }
    bool ok = chosen == 1 || fail(error, ERROR_INPUT, "%s has the IDX files of %s; data.label names one of those",
                                  set->source->path.text, buffer_text(&all));
    buffer_free(&all);
    return ok;
}

static bool read_header(IdxFile *file, int least_axes, int most_axes, Error *error) {
    const unsigned char *bytes = (const unsigned char *)file->content.bytes;
    if (file->content.size < 4 || bytes[0] || bytes[1])
        return fail(error, ERROR_INPUT, "byte 0: not an IDX file");
    if (bytes[2] != TYPE_UNSIGNED_BYTE)
        return fail(error, ERROR_INPUT, "byte 2: values of type 0x%02x; only unsigned bytes (0x08) are read", bytes[2]);
    file->axes = bytes[3];
    file->header_bytes = 4 + 4 * (size_t)file->axes;
    if (file->axes < least_axes || file->axes > most_axes)
        return fail(error, ERROR_INPUT, "byte 3: %d axes, expected %d", file->axes, least_axes);
    if (file->content.size < file->header_bytes)
        return fail(error, ERROR_INPUT, "byte %zu: the header is truncated", file->content.size);
    int64_t promised = 1, found = (int64_t)(file->content.size - file->header_bytes);
    for (int axis = 0; axis < file->axes; axis++) {
        const unsigned char *at = bytes + 4 + 4 * (size_t)axis;
        file->sizes[axis] = (int64_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
        if (!file->sizes[axis] || file->sizes[axis] > INT32_MAX)
            return fail(error, ERROR_INPUT, "byte %d: an axis of size %s", 4 + 4 * axis,
                        label_count(file->sizes[axis]).text);
        promised = size_product(promised, file->sizes[axis]);
    }
    if (promised != found)
        return fail(error, ERROR_INPUT, "%s: the header promises %s values, but %s follow",
                    found < promised ? "truncated" : "too long", label_count(promised).text, label_count(found).text);
    return true;
}

static bool load(const IdxSet *set, const char *part, bool images, IdxFile *file, Error *error) {
    Path name = name_of(set->source, set->prefix.text, part, images);
    return source_read_named(set->source, name.text, &file->content, &file->path, error) &&
           (read_header(file, images ? 3 : 1, images ? MOST_AXES : 1, error) || fail_at(error, "%s", file->path.text));
}

static bool collect(const IdxFile *images, const IdxFile *labels, Collection *collection, Error *error) {
    if (images->sizes[0] != labels->sizes[0])
        return fail(error, ERROR_INPUT, "%s has %s images, but %s has %s labels", images->path.text,
                    label_count(images->sizes[0]).text, labels->path.text, label_count(labels->sizes[0]).text);
    Shape shape = {(int)images->sizes[1], (int)images->sizes[2], images->axes == 4 ? (int)images->sizes[3] : 1, false};
    Shape first = collection->examples.shape;
    if (collection->values.size && !shape_equal(shape, first))
        return fail(error, ERROR_INPUT, "%s: images of %dx%dx%d, but the training images are %dx%dx%d",
                    images->path.text, shape.height, shape.width, shape.channels, first.height, first.width,
                    first.channels);
    collection->examples.shape = shape;
    if (!collection_check_size(collection, (size_t)images->sizes[0], error))
        return fail_at(error, "%s", images->path.text);
    buffer_add(&collection->values, images->content.bytes + images->header_bytes,
               images->content.size - images->header_bytes);
    for (size_t i = labels->header_bytes; i < labels->content.size; i++)
        buffer_add(&collection->labels, &(int32_t){(unsigned char)labels->content.bytes[i]}, sizeof(int32_t));
    return true;
}

/* Under the first of these names that occurs. A split that is not there stays empty, unless it is for training. */
static bool read_split(const IdxSet *set, const char *const *parts, Collection *collection, size_t *count,
                       Error *error) {
    while (*parts && collection->values.size && !has_part(set->source, set->prefix.text, *parts))
        parts++;
    IdxFile images = {0}, labels = {0};
    bool ok = !*parts || (load(set, *parts, true, &images, error) && load(set, *parts, false, &labels, error) &&
                          collect(&images, &labels, collection, error));
    *count = (size_t)labels.sizes[0];
    buffer_free(&images.content);
    buffer_free(&labels.content);
    return ok;
}

static bool recognizes(const Source *source) {
    for (size_t i = 0; i < source->count; i++)
        if (prefix_length(&source->files[i]))
            return true;
    return has_plain_names(source);
}

static bool read_idx(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    static const char *const parts[SPLIT_COUNT][4] = {[SPLIT_TRAIN] = {"train"},
                                                      [SPLIT_VALIDATION] = {"val", "valid", "validation"},
                                                      [SPLIT_TEST] = {"t10k", "test"}};
    IdxSet set = {.source = source};
    return (has_plain_names(source) || choose_prefix(&set, options->label, error)) &&
           read_split(&set, parts[SPLIT_TRAIN], collection, &(size_t){0}, error) &&
           read_split(&set, parts[SPLIT_VALIDATION], collection, &collection->examples.validation_count, error) &&
           read_split(&set, parts[SPLIT_TEST], collection, &collection->examples.test_count, error);
}

const Reader idx_reader = {.name = "IDX", .recognizes = recognizes, .read = read_idx};
