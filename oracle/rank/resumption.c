#include "oracle/rank/resumption.h"

#include "data/load.h"
#include "data/splits/record_files.h"
#include "encoding/architecture.h"
#include "migration/migration.h"
#include "migration/readers.h"
#include "migration/splits.h"

#include <string.h>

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
    if (!record.examples.size)
        split_record_free(&record);
    migration_complete_record(folder, path, config, &record);
    migrate_config(config);
    json_object_update_missing_new(record.facts,
                                   json_pack("{ss ss so sO*}", "run", fingerprint, "fingerprint", fingerprint, "space",
                                             json_incref(json_object_get(config, "space")), "input",
                                             json_object_get(config, "input")));
    split_record_encode(&record, &resumption->stored);
    split_record_free(&record);
    return !resumption->stored.failed || fail_memory(error);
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
    json_t *bound = json_object_get(record->facts, "preprocessing");
    bool ok = from && !bound ? warm_start_load(from, path, &options, data, models, error)
                             : data_load_through(bound, path, options, data, error);
    bool same = ok && split_record_is_of(record, data);
    resumption->split_is_stored = same && options.exact;
    resumption->preprocessing = same ? json_incref(bound) : NULL;
    if (!same && (ok || error->kind == ERROR_INPUT) && migration_explains(record, ok ? data : NULL, from)) {
        dataset_free(data);
        earlier_models_free(models);
        ok = migration_adopt(record, from, path, options, data, &resumption->preprocessing, error);
    }
    if (same || resumption->preprocessing)
        snprintf(resumption->fingerprint.text, sizeof resumption->fingerprint.text, "%s",
                 json_get_text(record->facts, "run"));
    return ok;
}

bool resumption_load(Resumption *resumption, const char *from, const char *path, const DataOptions *options,
                     Dataset *data, EarlierModels *models, Error *error) {
    SplitRecord record = {0};
    bool ok = resumption->stored.size ? split_record_decode(&resumption->stored, &record, error) &&
                                            resume(resumption, &record, from, path, *options, data, models, error)
              : from ? warm_start_load(from, path, options, data, models, error)
                     : data_load(path, options, data, error);
    if (ok && !resumption->fingerprint.text[0])
        resumption->fingerprint = label_hash(data->fingerprint);
    split_record_free(&record);
    return ok;
}

bool resumption_store(const Resumption *resumption, const char *folder, const Dataset *data, Error *error) {
    json_auto_t *facts =
        json_pack("{ss sO*}", "run", resumption->fingerprint.text, "preprocessing", resumption->preprocessing);
    return (resumption->split_is_stored && path_exists(path_join(folder, "tested.csv").text)) ||
           split_record_write(folder, data, facts, error);
}

void resumption_free(Resumption *resumption) {
    buffer_free(&resumption->stored);
    json_decref(resumption->preprocessing);
    *resumption = (Resumption){0};
}
