#include "migration/readers.h"

#include "base/set.h"
#include "data/load.h"
#include "data/sources/names.h"
#include "migration/splits.h"
#include "run/earlier.h"

#include <float.h>
#include <math.h>
#include <string.h>

static bool is_of_earlier_readers(const SplitRecord *record) {
    return json_get_integer(record->facts, "readers") < READERS_REVISION;
}

static int readers_of(const json_t *config) {
    const json_t *data = json_object_get(config, "data");
    return json_object_get(data, "split")          ? READERS_REVISION
           : json_get_integer(data, "reading") > 1 ? SECOND_READERS
                                                   : FIRST_READERS;
}

/* Its models have to stay valid, whatever the readers now see. */
static void describe_models(const char *folder, const char *path, json_t *facts) {
    Earlier run = {0};
    if (earlier_read(&run, folder, &(Error){0})) {
        bool untested = false;
        for (size_t i = 0; i < run.history.final_count; i++)
            untested |= run.history.finals[i].model && !run.history.finals[i].test.size;
        json_object_update_new(facts, json_pack("{so* sb sb}", "of_models", earlier_preprocessing(&run, &(Error){0}),
                                                "has_untested", untested, "same_path",
                                                strcmp(json_get_text(run.history.start, "data"), path) == 0));
    }
    earlier_close(&run);
}

void migration_complete_record(const char *folder, const char *path, const json_t *config, SplitRecord *record) {
    if (!record->facts)
        record->facts = json_pack("{si}", "readers", readers_of(config));
    if (is_of_earlier_readers(record))
        describe_models(folder, path, record->facts);
}

static bool has_rare_pictures(const Dataset *data) {
    static const char *const extensions[] = {".bmp", ".tif", ".tiff", ".webp", NULL};
    for (size_t row = 0; row < data->count; row++)
        if (name_has_extension(dataset_file(data, row), extensions))
            return true;
    return false;
}

/* Since the second, mends have changed the examples of sound, of logs and of some kinds of pictures, have left out far
 * labels, and have changed how a run follows another. */
static bool may_have_mended(const SplitRecord *record, const Dataset *data, bool follows) {
    json_auto_t *description = front_end_describe(data);
    size_t count = (size_t)(json_get_integer(record->facts, "count") + json_get_integer(record->facts, "examples")),
           split = 0;
    for (int i = 0; i < SPLIT_COUNT; i++)
        split += data->splits[i].count;
    return json_get_integer(record->facts, "readers") == FIRST_READERS || json_object_get(description, "sound") ||
           json_object_get(description, "log") || has_rare_pictures(data) ||
           ((!count || count == data->count) && (follows || split < data->count));
}

bool migration_explains(const SplitRecord *record, const Dataset *data, bool follows) {
    return is_of_earlier_readers(record) && (data ? may_have_mended(record, data, follows) : !follows);
}

static bool has_files_of(const SplitRecord *record, const Dataset *data) {
    SplitRecord now = {0};
    HashSet files = {0};
    size_t count, named = 0, found = 0;
    split_record_describe(data, &now);
    for (const RecordedExample *example = split_record_examples(&now, &count); count--; example++)
        set_add(&files, example->file);
    for (const RecordedExample *example = split_record_examples(record, &count); count--; example++) {
        named += example->file != 0;
        found += example->file && set_has(&files, example->file);
    }
    set_free(&files);
    split_record_free(&now);
    return named ? 10 * found >= 9 * named : json_is_true(json_object_get(record->facts, "same_path"));
}

bool migration_adopt(const SplitRecord *record, const char *from, const char *path, DataOptions options, Dataset *data,
                     json_t **binding, Error *error) {
    notify(options.notifier, "data: that is not what the run has seen, so it is read once more, as its models take it");
    Earlier earlier = {0};
    json_auto_t *description = json_incref(json_object_get(record->facts, "of_models"));
    if (!description && from && earlier_open(&earlier, from, error))
        description = earlier_preprocessing(&earlier, error);
    earlier_close(&earlier);
    options.exact = NULL;
    options.earlier = record->examples.size ? record : NULL;
    if (!data_load_through(description, path, options, data, error))
        return error->kind == ERROR_INPUT && fail_at(error, "the run was begun on other data");
    json_auto_t *bound = json_pack("{so so}", "front_end", front_end_describe(data), "task", task_to_json(&data->task));
    if (split_record_is_of(record, data))
        return (*binding = json_incref(bound)) || fail_memory(error);
    if (!may_have_mended(record, data, from) || !has_files_of(record, data))
        return true;
    if (!record->examples.size && json_is_true(json_object_get(record->facts, "has_untested")))
        return fail(
            error, ERROR_INPUT,
            "the run has lost its splits.bin and tested.csv, and its data is now read otherwise, so its untested "
            "models cannot be tested. They still predict and export. Start a new run");
    notify_warning(
        options.notifier, WARNING_READING,
        "this release reads the data otherwise than the one that began the run. The run keeps its %sclasses, its "
        "front end and its scores so far. A new run has all that was mended",
        record->examples.size ? "split, its " : "");
    *binding = json_incref(bound);
    return true;
}

/* Categories have no mean. Drawing the split anew moves one by 1e-4 deviations even with ten million examples. */
bool migration_was_trained_on(const FrontEnd *front_end, const Dataset *data) {
    Split train = data->splits[SPLIT_TRAIN];
    size_t size = (size_t)shape_size(data->shape), channels = (size_t)data->shape.channels, checked = 0;
    for (size_t c = 0; c < channels; c++) {
        double mean = front_end->mean[c], scale = front_end->scale[c], sum = 0, count = 0;
        if (mean == 0 && scale == 1)
            continue;
        for (size_t i = 0; i < train.count; i++)
            for (size_t at = c; at < size; at += channels, count++)
                sum += dataset_value(data, dataset_start(data, train.rows[i]) + at);
        if (fabs(sum / count - mean) > FLT_EPSILON * (fabs(mean) + 1 / scale))
            return false;
        checked++;
    }
    return checked;
}
