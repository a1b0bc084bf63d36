#include "data/load.h"

#include "data/labels/classes.h"
#include "data/labels/targets.h"
#include "data/logs/logs.h"
#include "data/marks.h"
#include "data/pictures/picture.h"
#include "data/progress.h"
#include "data/split.h"
#include "data/summary.h"

#include <stdlib.h>
#include <string.h>

/* With 255 steps from -8 to 8, a step of int8 is a sixteenth of a deviation. */
#define MOST_DEVIATIONS 8
/* In deviations of the training labels. Only held-out ones can lie so far out, and their squares still fit a float. */
#define LARGEST_TARGET 1e12

static const Reader *find_reader(const Source *source, const DataOptions *options) {
    static const Reader *const readers[] = {&idx_reader,   &cifar_reader, &cifar100_reader,
                                            &array_reader, &sound_reader, &picture_reader};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i]->recognizes(source))
            return readers[i];
    return logs_are_meant(source, options) ? &log_reader : table_reader.recognizes(source) ? &table_reader : NULL;
}

/* Goes into an archive that is all there is, such as an .npz in a zip. */
static bool choose_reader(Source *source, const DataOptions *options, const Reader **reader, Error *error) {
    if (source_find(source, "[Content_Types].xml") ||
        (source_find(source, "mimetype") && source_find(source, "content.xml")))
        return fail(error, ERROR_INPUT, "%s is a spreadsheet or a document; save the table as CSV", source->path.text);
    *reader = find_reader(source, options);
    const SourceFile *inner = NULL;
    size_t found = 0;
    for (size_t i = 0; !*reader && i < source->count; i++)
        if (name_is_archive(source->files[i].name)) {
            inner = &source->files[i];
            found++;
        }
    if (found == 1 && !source_enter(source, inner, error))
        return false;
    *reader = found == 1 ? find_reader(source, options) : *reader;
    return *reader ||
           fail(error, ERROR_INPUT,
                "%s: no data set here. Expected folders of pictures, sounds or logs, NumPy arrays, a CSV or TSV "
                "table, IDX files or CIFAR's binary files, in a folder or in one archive",
                source->path.text);
}

/* `data.size` and `data.channels` hold for pictures in any format. */
static bool resize_all(Collection *collection, const DataOptions *options, Error *error) {
    Shape from = collection->shape,
          to = {options->height ? options->height : from.height, options->width ? options->width : from.width,
                options->channels ? options->channels : from.channels, from.flat};
    if (shape_equal(from, to))
        return true;
    if (!examples_are_pictures(from, collection->type))
        return fail(error, ERROR_INPUT,
                    "its examples cannot be brought to %dx%dx%d: only pictures, of bytes with 1 or 3 channels, can",
                    to.height, to.width, to.channels);
    size_t count = collection_count(collection), bytes = (size_t)shape_size(to);
    collection->shape = to;
    Buffer values = {0};
    bool ok = collection_check_size(collection, count, error) &&
              (buffer_reserve(&values, count * bytes) || fail_memory(error));
    for (size_t i = 0; ok && i < count; i++) {
        Picture picture = {from, (uint8_t *)collection->values.bytes + i * (size_t)shape_size(from)};
        ok = picture_fit(&picture, to, (uint8_t *)values.bytes + i * bytes, error);
        buffer_commit(&values, bytes);
    }
    buffer_free(&collection->values);
    collection->values = values;
    return ok;
}

static bool check_model_input(const Collection *collection, const FrontEnd *front_end, Error *error) {
    Shape found = collection->shape, wanted = front_end->shape;
    if (front_end->kind == FRONT_END_SOUND && !json_object_get(collection->recipe, "sound"))
        return fail(error, ERROR_INPUT, "no sounds here, and the model was trained on them");
    if (!shape_equal(found, wanted))
        return fail(error, ERROR_INPUT, "examples of %dx%dx%d, but the model takes %dx%dx%d", found.height, found.width,
                    found.channels, wanted.height, wanted.width, wanted.channels);
    return (collection->type == VALUES_BYTE) == (front_end->type == VALUES_BYTE) ||
           fail(error, ERROR_INPUT, "its values are %s, and those of the model's data were not",
                collection->type == VALUES_BYTE ? "bytes" : "floats");
}

/* The front end's second stage. It is added to the description. */
static bool scale_values(Collection *collection, Examples *examples, const DataOptions *options, json_t *description,
                         Error *error) {
    const FrontEnd *given = options->front_end;
    if (given && !check_model_input(collection, given, error))
        return false;
    if (examples->type == VALUES_BYTE)
        return true;
    size_t channels = (size_t)examples->shape.channels;
    bool first = options->reading == READING_FIRST;
    Scaling *scalings =
        given || first ? calloc(channels, sizeof *scalings) : scalings_fit(examples, examples->splits[SPLIT_TRAIN]);
    if (!scalings)
        return fail_memory(error);
    json_auto_t *list = json_array();
    for (size_t i = 0; i < channels; i++) {
        scalings[i] = given ? given->scalings[i] : first ? NO_SCALING : scalings[i];
        json_array_append_new(list, scaling_to_json(&scalings[i]));
    }
    scalings_apply(scalings, examples, collection->values.bytes);
    free(scalings);
    examples->type = VALUES_FLOAT;
    examples->most_deviations = first ? 0 : MOST_DEVIATIONS;
    return first || json_object_set(description, "scaling", list) == 0 || fail_memory(error);
}

/* What a load works on, between the reader and the data set. */
typedef struct {
    Collection collection;
    Examples examples;
    Split splits[SPLIT_COUNT];
    uint32_t *rows;
    Buffer class_names;
    double *label_values; /* of a regression */
    float *targets;
} Loading;

/* A regression has ranges of values for classes until it is split. */
static bool read_labels(Loading *loading, const DataOptions *options, Error *error) {
    Collection *collection = &loading->collection;
    Examples *examples = &loading->examples;
    Tally tally;
    bool ok = tally_labels(collection, &tally, error);
    if (ok && (options->task == TASK_OF_VALUES ||
               (options->task == TASK_FROM_LABELS && targets_are_measurements(collection, &tally, options->notifier))))
        ok = (loading->label_values = calloc(examples->count + 1, sizeof(double)))
                 ? targets_read(collection, &tally, loading->label_values, &examples->classes, error)
                 : fail_memory(error);
    else if (ok)
        ok = classes_number(collection, &tally, &loading->class_names, &examples->classes, error);
    if (ok && !loading->label_values)
        classes_warn_of_spellings(&tally, options->notifier);
    examples->class_names = loading->class_names.bytes;
    free(tally.labels);
    return ok;
}

static bool split(Loading *loading, const DataOptions *options, Error *error) {
    Examples *examples = &loading->examples;
    size_t counts[SPLIT_COUNT] = {0};
    if (!(loading->rows = calloc(examples->count + 1, sizeof *loading->rows)))
        return fail_memory(error);
    if (!(options->test ? split_rows_testing(examples, options->split, options->test, loading->rows, counts, error)
                        : split_rows(examples, options->split, loading->rows, counts, error)))
        return false;
    for (size_t split = 0, done = 0; split < SPLIT_COUNT; done += counts[split++])
        loading->splits[split] = (Split){.rows = loading->rows + done, .count = counts[split]};
    examples->splits = loading->splits;
    return true;
}

/* The one output of a regression is named after its labels. */
static bool scale_targets(Loading *loading, const DataOptions *options, json_t *description, Error *error) {
    Examples *examples = &loading->examples;
    Collection *collection = &loading->collection;
    if (options->front_end)
        examples->target = options->front_end->target;
    else if (!targets_fit(loading->label_values, loading->splits[SPLIT_TRAIN], &examples->target, error))
        return false;
    if (!(loading->targets = calloc(examples->count, sizeof(float))))
        return fail_memory(error);
    for (size_t i = 0; i < examples->count; i++) {
        double target = (loading->label_values[i] - examples->target.origin) / examples->target.unit;
        loading->targets[i] = (float)fmin(fmax(target, -LARGEST_TARGET), LARGEST_TARGET);
    }
    memset(collection->labels.bytes, 0, collection->labels.size);
    examples->targets = loading->targets;
    examples->classes = 1;
    examples->class_names = collection->label_name.text[0] ? collection->label_name.text : "value";
    json_t *target = json_pack("{sf sf}", "origin", examples->target.origin, "unit", examples->target.unit);
    return json_object_set_new(description, "target", target) == 0 || fail_memory(error);
}

static bool keep_earlier_splits(Loading *loading, const DataOptions *options, Error *error) {
    size_t known, count = loading->examples.count;
    if (!marks_follow(options->marks, &loading->examples, loading->rows, loading->splits, &known, error))
        return false;
    loading->examples.splits_are_inherited = true;
    notify(options->notifier, "data: %s examples are known from the earlier run and keep their splits, and %s are new",
           label_count((int64_t)known).text, label_count((int64_t)(count - known)).text);
    if (!known)
        notify_warning(options->notifier, WARNING_LEAK,
                       "an example is known by its exact values. If these are the earlier ones "
                       "saved in another way, the test may now hold some that were trained on");
    return true;
}

/* Fits the front end on the training split, and takes all examples through it. */
static bool create(Loading *loading, const DataOptions *options, Dataset *dataset, Error *error) {
    Collection *collection = &loading->collection;
    Examples *examples = &loading->examples;
    if ((collection->encode && !collection->encode(collection, examples->splits[SPLIT_TRAIN], error)) ||
        !resize_all(collection, options, error))
        return false;
    examples->shape = collection->shape;
    examples->type = collection->type;
    examples->values = collection->values.bytes;
    examples->starts = (const uint64_t *)collection->starts.bytes;
    examples->value_count = collection->values.size / value_size(collection->type);
    examples->augmentation = collection->augmentation;
    examples->origins = (const ExampleOrigin *)collection->origins.items.bytes;
    examples->origin_texts = collection->origins.texts.bytes;
    examples->origin_text_bytes = collection->origins.texts.size;
    examples->unscaled = (const bool *)collection->unscaled.bytes;
    json_auto_t *description =
        json_pack("{so}", "data", data_options_describe(options, split_validation_share(examples, options->split)));
    json_object_update(description, collection->recipe);
    if ((loading->label_values && !scale_targets(loading, options, description, error)) ||
        !scale_values(collection, examples, options, description, error) ||
        (options->marks && !keep_earlier_splits(loading, options, error)))
        return false;
    Buffer text = {0};
    json_write(&text, description);
    examples->recipe = text.bytes;
    bool ok = text.failed ? fail_memory(error) : dataset_create(examples, options->split, dataset, error);
    buffer_free(&text);
    return ok;
}

static bool build(Loading *loading, const DataOptions *options, Dataset *dataset, Error *error) {
    Collection *collection = &loading->collection;
    if (collection->values.failed || collection->labels.failed || collection->names.failed ||
        collection->groups.failed || collection->origins.items.failed)
        return fail_memory(error);
    if (options->group && !collection->groups.size)
        return fail(error, ERROR_INPUT, "data.group is set, but this format has no groups");
    loading->examples = (Examples){.count = collection_count(collection),
                                   .validation_count = collection->validation_count,
                                   .test_count = collection->test_count,
                                   .labels = (const int32_t *)collection->labels.bytes,
                                   .groups = (const uint64_t *)collection->groups.bytes};
    Progress progress = progress_start(options->notifier);
    return read_labels(loading, options, error) && split(loading, options, error) &&
           progress_tell(&progress, "preparing the examples", 0.5, error) && create(loading, options, dataset, error);
}

bool data_load(const char *path, const DataOptions *options, Dataset *dataset, Error *error) {
    Source source;
    const Reader *reader = NULL;
    Loading loading = {.collection = {.reading = data_options_reading(options)}};
    Collection *collection = &loading.collection;
    bool ok = source_open(path, (SourceOptions){.revision = (int)collection->reading}, &source, error) &&
              choose_reader(&source, options, &reader, error) && reader->read(&source, options, collection, error);
    source_close(&source);
    ok = ok &&
         (build(&loading, options, dataset, error) || (error->kind != ERROR_INTERRUPTED && fail_at(error, "%s", path)));
    bool test_set_aside = !collection->test_count && !options->test;
    collection_free(collection);
    buffer_free(&loading.class_names);
    free(loading.rows);
    free(loading.label_values);
    free(loading.targets);
    if (ok && options->notifier->say)
        summary_tell(dataset, reader->name, test_set_aside, options->notifier);
    return ok;
}

bool data_load_for(const FrontEnd *front_end, const char *path, const Notifier *notifier, Dataset *dataset,
                   Error *error) {
    DataOptions options;
    if (!data_options_read(json_object_get(front_end->description, "data"), &options, error))
        return false;
    data_options_follow(&options, front_end);
    options.notifier = notifier;
    if (!data_load(path, &options, dataset, error))
        return false;
    dataset->mean = front_end->mean;
    dataset->scale = front_end->scale;
    return true;
}
