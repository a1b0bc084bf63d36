#include "oracle/rank/resumption.h"

#include "base/set.h"
#include "data/load.h"
#include "data/splits/record_files.h"
#include "encoding/architecture.h"
#include "migration/migration.h"
#include "migration/splits.h"
#include "run/earlier.h"

#include <string.h>

static bool is_of_earlier_readers(const SplitRecord *record) {
    return json_get_integer(record->facts, "readers") < READERS_REVISION;
}

/* Its models have to stay valid, whatever the readers now see. */
static void describe_models(const char *folder, const char *path, json_t *facts) {
    Earlier run = {0};
    if (earlier_read(&run, folder, &(Error){0})) {
        bool untested = false;
        for (size_t i = 0; i < run.history.final_count; i++)
            untested |= run.history.finals[i].model && !run.history.finals[i].test.size;
        json_object_update_new(facts, json_pack("{so* sb sb}", "of_models", earlier_reading(&run, &(Error){0}),
                                                "has_untested", untested, "same_path",
                                                strcmp(json_get_text(run.history.start, "data"), path) == 0));
    }
    earlier_close(&run);
}

bool resumption_read(Resumption *resumption, const char *folder, const char *path, const Notifier *notifier,
                     Error *error) {
    json_auto_t *config = folder && path ? json_read_file(path_join(folder, "config.json").text, error) : NULL;
    const char *fingerprint = json_get_text(config, "data_fingerprint");
    if (!*fingerprint)
        return true;
    SplitRecord record = {0};
    bool sound = migration_read_split(folder, &record, error);
    if (!sound)
        notify_warning(notifier, WARNING_STORED_WORK, "%s, so the split is worked out anew", error->message);
    if (!sound ||
        (json_object_get(record.facts, "run") && strcmp(json_get_text(record.facts, "run"), fingerprint) != 0))
        split_record_free(&record);
    if (!record.examples.size) {
        split_record_free(&record);
        record.facts = json_pack("{si}", "readers", migration_readers_of(config));
    }
    migrate_config(config);
    json_object_update_missing_new(record.facts,
                                   json_pack("{ss ss so sO*}", "run", fingerprint, "fingerprint", fingerprint, "space",
                                             json_incref(json_object_get(config, "space")), "input",
                                             json_object_get(config, "input")));
    if (is_of_earlier_readers(&record))
        describe_models(folder, path, record.facts);
    split_record_encode(&record, &resumption->stored);
    split_record_free(&record);
    return !resumption->stored.failed || fail_memory(error);
}

/* `description` may be NULL. */
static bool load_through(json_t *description, const char *path, DataOptions options, Dataset *data, Error *error) {
    Reading reading = {0};
    bool ok = !description || reading_from_json(description, options.run.shape, &reading, error);
    if (ok && description)
        data_options_follow(&options, &reading.front_end, &reading.task.task);
    ok = ok && data_load(path, &options, data, error);
    reading_free(&reading);
    return ok;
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

static bool has_fingerprint(const SplitRecord *record, const Dataset *data) {
    return strcmp(label_hash(data->fingerprint).text, json_get_text(record->facts, "fingerprint")) == 0;
}

static bool adopt(Resumption *resumption, const SplitRecord *record, const char *from, const char *path,
                  DataOptions options, Dataset *data, Error *error) {
    notify(options.notifier, "data: that is not what the run has seen, so it is read once more, as its models take it");
    Earlier earlier = {0};
    json_auto_t *description = json_incref(json_object_get(record->facts, "of_models"));
    if (!description && from && earlier_open(&earlier, from, error))
        description = earlier_reading(&earlier, error);
    earlier_close(&earlier);
    options.exact = NULL;
    options.earlier = record->examples.size ? record : NULL;
    if (!load_through(description, path, options, data, error))
        return error->kind == ERROR_INPUT && fail_at(error, "the run was begun on other data");
    json_auto_t *bound = json_pack("{so so}", "front_end", front_end_describe(data), "task", task_to_json(&data->task));
    if (has_fingerprint(record, data))
        return (resumption->reading = json_incref(bound)) || fail_memory(error);
    if (!migration_may_have_mended(record, data, from) || !has_files_of(record, data))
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
    resumption->reading = json_incref(bound);
    return true;
}

static RunInput input_of(const json_t *facts) {
    const json_t *space = json_object_get(facts, "space"), *form = json_object_get(facts, "input");
    RunInput input = {.outputs = (int)json_get_integer(space, "classes"),
                      .frame = (int)json_get_integer(form, "frame"),
                      .step = (int)json_get_integer(form, "step")};
    return shape_from_json(json_object_get(space, "input"), &input.shape, &(Error){0}) ? input : (RunInput){0};
}

static bool resume(Resumption *resumption, const SplitRecord *record, const char *from, const char *path,
                   DataOptions options, Dataset *data, EarlierModels *models, Error *error) {
    options.run = input_of(record->facts);
    options.exact = json_object_get(record->facts, "examples") ? record : NULL;
    json_t *bound = json_object_get(record->facts, "reading");
    bool ok = from && !bound ? heritage_load(from, path, &options, data, models, error)
                             : load_through(bound, path, options, data, error);
    bool same = ok && has_fingerprint(record, data);
    resumption->split_is_stored = same && options.exact;
    resumption->reading = same ? json_incref(bound) : NULL;
    if (!same && is_of_earlier_readers(record) &&
        (ok ? migration_may_have_mended(record, data, from) : error->kind == ERROR_INPUT && !from)) {
        dataset_free(data);
        earlier_models_free(models);
        ok = adopt(resumption, record, from, path, options, data, error);
    }
    if (same || resumption->reading)
        snprintf(resumption->fingerprint.text, sizeof resumption->fingerprint.text, "%s",
                 json_get_text(record->facts, "run"));
    return ok;
}

bool resumption_load(Resumption *resumption, const char *from, const char *path, const DataOptions *options,
                     Dataset *data, EarlierModels *models, Error *error) {
    SplitRecord record = {0};
    bool ok = resumption->stored.size ? split_record_decode(&resumption->stored, &record, error) &&
                                            resume(resumption, &record, from, path, *options, data, models, error)
              : from ? heritage_load(from, path, options, data, models, error)
                     : data_load(path, options, data, error);
    if (ok && !resumption->fingerprint.text[0])
        resumption->fingerprint = label_hash(data->fingerprint);
    split_record_free(&record);
    return ok;
}

bool resumption_store(const Resumption *resumption, const char *folder, const Dataset *data, Error *error) {
    json_auto_t *facts = json_pack("{ss sO*}", "run", resumption->fingerprint.text, "reading", resumption->reading);
    return (resumption->split_is_stored && path_exists(path_join(folder, "tested.csv").text)) ||
           split_record_write(folder, data, facts, error);
}

void resumption_free(Resumption *resumption) {
    buffer_free(&resumption->stored);
    json_decref(resumption->reading);
    *resumption = (Resumption){0};
}
