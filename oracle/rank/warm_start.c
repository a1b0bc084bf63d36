#include "oracle/rank/warm_start.h"

#include "data/load.h"
#include "encoding/architecture.h"
#include "migration/splits.h"
#include "run/earlier.h"

#include <string.h>
#include <unistd.h>

/* For a run that kept none. */
static bool split_its_data(const Earlier *earlier, const Preprocessing *earlier_input, SplitRecord *record,
                           Error *error) {
    const char *path = json_get_text(earlier->history.start, "data");
    Dataset data = {0};
    bool same = data_load_for(&earlier_input->front_end, &earlier_input->task.task, &(DataRequest){.path = path}, &data,
                              error) &&
                strcmp(label_hash(data.fingerprint).text, json_get_text(earlier->config, "data_fingerprint")) == 0;
    if (same)
        split_record_describe(&data, record);
    dataset_free(&data);
    return same ? !record->examples.failed || fail_memory(error)
                : fail(error, ERROR_INPUT,
                       "--from: %s has no splits.bin, and its data is no longer at %s, so its test examples are not "
                       "known. Resume it once with the data that it had",
                       earlier->folder.text, path);
}

static bool read_split(const Earlier *earlier, const Preprocessing *earlier_input, SplitRecord *record, Error *error) {
    if (!path_exists(path_join(earlier->folder.text, "splits.bin").text))
        return split_its_data(earlier, earlier_input, record, error);
    const char *run = json_get_text(earlier->config, "data_fingerprint");
    return migration_read_split(earlier->folder.text, record, error) &&
           (!json_object_get(record->facts, "run") || strcmp(json_get_text(record->facts, "run"), run) == 0 ||
            fail(error, ERROR_INPUT, "%s/splits.bin is another run's", earlier->folder.text));
}

static bool take_preprocessing(const Earlier *earlier, Preprocessing *earlier_input, Error *error) {
    json_auto_t *value = earlier_preprocessing(earlier, error);
    Shape shape;
    return value &&
           ((shape_from_json(json_object_get(json_object_get(earlier->config, "space"), "input"), &shape, error) &&
             preprocessing_from_json(value, shape, earlier_input, error)) ||
            fail_at(error, "%s", earlier->folder.text));
}

static bool hold_model(void *context, uint64_t architecture, const Buffer *model, Error *error) {
    EarlierModels *models = context;
    int descriptor;
    bool ok = memory_file_create(model, &descriptor, error);
    if (descriptor >= 0)
        buffer_add(&models->descriptors, &descriptor, sizeof descriptor);
    if (!ok)
        return false;
    models->paths = models->paths ? models->paths : json_object();
    return json_object_set_new(models->paths, label_hash(architecture).text,
                               json_string(memory_file_path(descriptor).text)) == 0 ||
           fail_memory(error);
}

bool warm_start_load(const char *folder, const char *path, const DataOptions *options, Dataset *data,
                     EarlierModels *models, Error *error) {
    Earlier earlier = {0};
    Preprocessing earlier_input = {0};
    SplitRecord record = {0};
    bool ok = earlier_open(&earlier, folder, error) && take_preprocessing(&earlier, &earlier_input, error) &&
              read_split(&earlier, &earlier_input, &record, error);
    if (ok) {
        DataOptions following = *options;
        data_options_follow(&following, &earlier_input.front_end, &earlier_input.task.task);
        following.adapts = true;
        following.earlier = &record;
        ok = data_load(path, &following, data, error) ||
             (error->kind == ERROR_INPUT && fail_at(error, "--data does not suit the run in %s", folder));
    }
    ok = ok && (!data->is_new_to_earlier_weights ||
                earlier_read_models(&earlier, hold_model, models, options->notifier, error));
    split_record_free(&record);
    preprocessing_free(&earlier_input);
    earlier_close(&earlier);
    return ok;
}

void earlier_models_free(EarlierModels *models) {
    for (size_t i = 0; i < models->descriptors.size / sizeof(int); i++)
        close(((const int *)models->descriptors.bytes)[i]);
    buffer_free(&models->descriptors);
    json_decref(models->paths);
    *models = (EarlierModels){0};
}
