/* Reads an .npz file, a folder of .npy files, or arrays in memory. */
#include "data/arrays/arrays.h"

#include "base/hash.h"
#include "data/arrays/layout.h"
#include "data/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const extensions[] = {".npy", NULL};
static const char *const example_words[] = {"x", "images", "features", "data", "inputs", "arr_0", NULL};
static const char *const label_words[] = {"y", "labels", "label", "targets", "target", "arr_1", NULL};

/* The word alone is the training split's. Else one that names the split comes before or after it. */
static bool is_named(const char *name, const char *word, SplitKind split) {
    size_t length = strcspn(name, "."), size = strlen(word);
    if (length <= size)
        return length == size && split == SPLIT_TRAIN && strncasecmp(name, word, size) == 0;
    size_t rest = length - size - 1;
    const char *other = strncasecmp(name, word, size) == 0              ? name + size + 1
                        : strncasecmp(name + rest + 1, word, size) == 0 ? name
                                                                        : NULL;
    return other && strcspn(other, "_- ") >= rest && split_in_name(other, rest) == split;
}

static const SourceFile *find(const Source *source, const char *const *words, SplitKind split) {
    for (; *words; words++)
        for (size_t i = 0; i < source->count; i++) {
            const char *name = source->files[i].name, *base = name_base(name);
            if (!name_has_extension(name, extensions))
                continue;
            Path folder = path_format("%.*s", (int)(base > name ? base - name - 1 : 0), name);
            SplitKind above = split_in_name(name_base(folder.text), strlen(name_base(folder.text)));
            if (above != SPLIT_COUNT && is_named(base, *words, SPLIT_TRAIN) ? above == split
                                                                            : is_named(base, *words, split))
                return &source->files[i];
        }
    return NULL;
}

const SourceFile *arrays_find_examples(const Source *source, SplitKind split) {
    return find(source, example_words, split);
}

static bool recognizes(const Source *source) {
    size_t arrays = 0, files = 0;
    for (size_t i = 0; i < source->count; i++) {
        arrays += name_has_extension(source->files[i].name, extensions);
        files += *name_base(source->files[i].name) != '\0';
    }
    return (arrays && (2 * arrays > files || arrays_find_examples(source, SPLIT_TRAIN))) ||
           (source->count == 1 && source_starts_with(source, source->files, NPY_MAGIC));
}

typedef struct {
    Source *source;
    const DataOptions *options;
    Collection *collection;
    Buffer label_texts; /* each ends with NUL */
    const char *label_files[SPLIT_COUNT];
    size_t count, firsts[SPLIT_COUNT]; /* of the examples */
    Label letters;
} Gathering;

typedef struct {
    Buffer content;
    Array array;
    Path place;
} Loaded;

static bool load(Source *source, const SourceFile *file, Loaded *loaded, Error *error) {
    loaded->place = source_place(source, file);
    return source_read(source, file, &loaded->content, error) &&
           (npy_parse(loaded->content.bytes, loaded->content.size, &loaded->array, error) ||
            fail_at(error, "%s", loaded->place.text));
}

/* The narrowest that loses nothing. */
static ValueType type_for(const Array *array, const Layout *layout) {
    bool wide = array->item_bytes == 8 || (array->item_bytes == 4 && array->kind != 'f');
    return layout_holds_bytes(array, layout) ? VALUES_BYTE : wide ? VALUES_DOUBLE : VALUES_FLOAT;
}

/* For when an earlier split fitted in a narrower type than this one does. */
static void widen(Collection *collection, ValueType type) {
    const Buffer *narrow = &collection->values;
    Buffer wide = {.failed = narrow->failed};
    bool bytes = collection->examples.type == VALUES_BYTE;
    for (size_t i = 0; i < narrow->size / (bytes ? 1 : sizeof(float)); i++) {
        float value = bytes ? (float)(uint8_t)narrow->bytes[i] : ((const float *)narrow->bytes)[i];
        if (type == VALUES_FLOAT)
            buffer_add(&wide, &value, sizeof value);
        else
            buffer_add(&wide, &(double){value}, sizeof(double));
    }
    buffer_free(&collection->values);
    collection->values = wide;
    collection->examples.type = type;
}

static bool add_examples(Gathering *gathering, const Array *array, size_t *count, Error *error) {
    Collection *collection = gathering->collection;
    bool first = !gathering->letters.text[0], certain = true;
    const char *letters = !first                       ? gathering->letters.text
                          : gathering->options->layout ? gathering->options->layout
                                                       : layout_guess(array, &certain);
    Layout layout;
    if (!layout_read(array, letters, &layout, error))
        return false;
    Shape shape = layout.shape;
    if (!certain)
        notify(gathering->options->notifier,
               "data: taking the axes for %s, that is %s of %dx%dx%d; data.layout says otherwise", letters,
               shape.height == 1 ? "sequences" : "pictures", shape.height, shape.width, shape.channels);
    if (!first && !shape_equal(shape, collection->examples.shape))
        return fail(error, ERROR_INPUT, "examples of %dx%dx%d, but the training examples are %dx%dx%d", shape.height,
                    shape.width, shape.channels, collection->examples.shape.height, collection->examples.shape.width,
                    collection->examples.shape.channels);
    gathering->letters = layout.letters;
    collection->examples.shape = shape;
    ValueType type = type_for(array, &layout);
    if (type > collection->examples.type)
        widen(collection, type);
    *count = layout.count;
    size_t bytes = example_bytes(shape, collection->examples.type);
    bool ok = collection_check_size(collection, gathering->count + *count, error) &&
              (buffer_reserve(&collection->values, *count * bytes) || fail_memory(error));
    for (size_t i = 0; ok && i < *count; i++) {
        ok = layout_example(array, &layout, i, collection->examples.type,
                            collection->values.bytes + collection->values.size, error);
        buffer_commit(&collection->values, bytes);
    }
    return ok;
}

static bool add_one_hot(const Array *array, size_t row, Buffer *out, Error *error) {
    size_t ones = 0, zeros = 0, hot = 0;
    for (size_t i = 0; !npy_is_text(array) && i < array->sizes[1]; i++) {
        double value = npy_number(array, row * array->strides[0] + i * array->strides[1]);
        hot = value == 1 ? i : hot;
        ones += value == 1;
        zeros += value == 0;
    }
    buffer_printf(out, "%zu", hot);
    return (ones == 1 && zeros + 1 == array->sizes[1]) ||
           fail(error, ERROR_INPUT,
                "the row at index %zu is not one-hot; each example needs exactly one class, or one value; "
                "data.task=values predicts several",
                row);
}

static void add_values(const Array *array, size_t row, Buffer *out) {
    for (size_t i = 0; i < array->sizes[1]; i++) {
        buffer_add_text(out, i ? LABEL_JOINT : "");
        npy_text(array, row * array->strides[0] + i * array->strides[1], out);
    }
}

/* Appends a text for each example, from a list, a column, a row, one-hot rows, or rows of several values. `options` is
 * NULL for what are no labels. */
static bool add_texts(const Loaded *loaded, const Loaded *examples, size_t count, const DataOptions *options,
                      Buffer *out, Error *error) {
    bool of_classes = options && data_options_want_classes(options),
         several = options && data_options_want_several(options);
    const Array *array = &loaded->array;
    bool plain = array->count == count && (array->sizes[0] == count || array->sizes[0] == 1);
    if (!plain && (array->axes != 2 || array->sizes[0] != count))
        return fail(error, ERROR_INPUT, "%s has %s examples, but %s has %s %s", examples->place.text,
                    label_count((int64_t)count).text, loaded->place.text, label_count((int64_t)array->sizes[0]).text,
                    array->axes > 2 ? "arrays, not labels" : "entries");
    for (size_t i = 0; i < count; i++) {
        double number = plain && array->kind == 'f' ? npy_number(array, i) : 0;
        if (!isfinite(number) || (of_classes && number != floor(number)))
            return fail(error, ERROR_INPUT, "%s: the entry at index %zu is %s", loaded->place.text, i,
                        isnan(number) ? "NaN"
                        : isinf(number)
                            ? "infinite"
                            : "no whole number, as a class has to be; data.task=regression predicts a value");
        if (plain)
            npy_text(array, i, out);
        else if (several)
            add_values(array, i, out);
        else if (!add_one_hot(array, i, out, error))
            return fail_at(error, "%s", loaded->place.text);
        buffer_add(out, "", 1);
    }
    return !out->failed || fail_memory(error);
}

static bool refuse_missing(const Source *source, const char *what, Error *error) {
    Buffer names = {0};
    for (size_t i = 0; i < source->count && names.size < 300; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", source->files[i].name);
    error_set(error, ERROR_INPUT,
              "%s: found no array of %s. Expected x and y, x_train and y_train, or train_images and train_labels; "
              "there is %s",
              source->path.text, what, buffer_text(&names));
    buffer_free(&names);
    return false;
}

/* Without an array of groups, a split is one group. */
static bool add_groups(Gathering *gathering, const Loaded *groups, const Loaded *examples, size_t count, Error *error) {
    bool given = groups->array.items;
    Buffer texts = {0};
    bool ok = !given || add_texts(groups, examples, count, NULL, &texts, error);
    const char *text = buffer_text(&texts);
    const char *const *names = gathering->options->arrays.group_names;
    for (size_t i = 0; ok && i < count; i++, text += given ? strlen(text) + 1 : 0) {
        const char *name = names ? names[strtol(text, NULL, 10)] : text;
        buffer_add(&gathering->collection->groups, &(uint64_t){hash_text(!given, name)}, sizeof(uint64_t));
        group_names_add(&gathering->collection->group_names, name);
    }
    buffer_free(&texts);
    return ok;
}

static bool add_arrays(Gathering *gathering, const Loaded *examples, const Loaded *labels, const Loaded *groups,
                       size_t *count, Error *error) {
    bool ok = (add_examples(gathering, &examples->array, count, error) || fail_at(error, "%s", examples->place.text)) &&
              add_texts(labels, examples, *count, gathering->options, &gathering->label_texts, error) &&
              (!gathering->options->group || add_groups(gathering, groups, examples, *count, error));
    gathering->count += *count;
    return ok;
}

static bool add_split(Gathering *gathering, SplitKind split, size_t *count, Error *error) {
    Source *source = gathering->source;
    const char *label = gathering->options->labels ? NULL : gathering->options->label,
               *group = gathering->options->group;
    const SourceFile *x = arrays_find_examples(source, split),
                     *y = find(source, label ? (const char *const[]){label, NULL} : label_words, split),
                     *grouping = find(source, (const char *const[]){group, NULL}, split);
    if (x && !y && split == SPLIT_TEST)
        notify_warning(gathering->options->notifier, WARNING_LEFT_OUT, "%s has no labels and is left out", x->name);
    if (split != SPLIT_TRAIN && !y && (!x || split == SPLIT_TEST))
        return true;
    if (!x || !y)
        return refuse_missing(source, x ? path_format("labels for %s", x->name).text : "examples", error);
    if (group && !grouping && split == SPLIT_TRAIN)
        return refuse_missing(source, path_format("groups named \"%s\" (data.group)", group).text, error);
    gathering->label_files[split] = y->name;
    gathering->firsts[split] = gathering->count;
    Loaded examples = {0}, labels = {0}, groups = {0};
    bool ok = load(source, x, &examples, error) && load(source, y, &labels, error) &&
              (!grouping || load(source, grouping, &groups, error)) &&
              add_arrays(gathering, &examples, &labels, &groups, count, error);
    buffer_free(&examples.content);
    buffer_free(&labels.content);
    buffer_free(&groups.content);
    return ok;
}

static Path place_of(const void *context, size_t example) {
    const Gathering *gathering = context;
    int split = SPLIT_TEST;
    while (split > SPLIT_TRAIN && (!gathering->label_files[split] || example < gathering->firsts[split]))
        split--;
    return path_format("%s: index %zu", gathering->label_files[split], example - gathering->firsts[split]);
}

static bool finish(Gathering *gathering, Error *error) {
    const char **texts = calloc(gathering->count + 1, sizeof *texts);
    for (size_t i = 0; texts && i < gathering->count; i++)
        texts[i] = i ? texts[i - 1] + strlen(texts[i - 1]) + 1 : gathering->label_texts.bytes;
    gathering->collection->numeric_labels = true;
    gathering->collection->recipe = json_pack("{ss}", "layout", gathering->letters.text);
    LabelTexts given = {.texts = texts, .count = gathering->count, .place = place_of, .context = gathering};
    bool ok = texts ? collection_label(gathering->collection, given, error) : fail_memory(error);
    free(texts);
    return ok;
}

static bool read_arrays(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    Gathering gathering = {.source = source, .options = options, .collection = collection};
    bool ok = add_split(&gathering, SPLIT_TRAIN, &(size_t){0}, error) &&
              add_split(&gathering, SPLIT_VALIDATION, &collection->examples.validation_count, error) &&
              add_split(&gathering, SPLIT_TEST, &collection->examples.test_count, error) && finish(&gathering, error);
    buffer_free(&gathering.label_texts);
    return ok;
}

const Reader array_reader = {.name = "NumPy", .recognizes = recognizes, .read = read_arrays};

/* The classes keep the order of their numbers. */
void arrays_name_classes(Collection *collection, const char *const *names) {
    Buffer numbers = collection->names;
    collection->names = (Buffer){.failed = numbers.failed};
    for (size_t at = 0; at < numbers.size; at += strlen(numbers.bytes + at) + 1) {
        const char *name = names[strtol(numbers.bytes + at, NULL, 10)];
        text_add_printable(&collection->names, name, strlen(name));
        buffer_add(&collection->names, "", 1);
    }
    buffer_free(&numbers);
}

bool arrays_read_memory(const DataOptions *options, Collection *collection, Error *error) {
    const Arrays *arrays = &options->arrays;
    if (options->group && !arrays->groups.items)
        return fail(error, ERROR_INPUT, "data.group is set, but the arrays have no groups");
    Gathering gathering = {.options = options, .collection = collection, .label_files = {"labels"}};
    bool ok = add_arrays(&gathering, &(Loaded){.array = arrays->examples, .place = {"examples"}},
                         &(Loaded){.array = arrays->labels, .place = {"labels"}},
                         &(Loaded){.array = arrays->groups, .place = {"groups"}}, &(size_t){0}, error) &&
              finish(&gathering, error);
    buffer_free(&gathering.label_texts);
    return ok;
}
