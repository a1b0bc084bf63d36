/* Scores a model on labelled data. */
#include "api/handles.h"
#include "base/machine.h"
#include "base/set.h"
#include "base/warnings.h"
#include "data/parts.h"
#include "data/preview.h"
#include "data/splits/record_files.h"
#include "nn/backends.h"
#include "nn/evaluation.h"
#include "nn/testing.h"
#include "report/evaluation.h"
#include "run/result.h"

#include <stdlib.h>
#include <string.h>

/* Starts zeroed but for the first two. */
typedef struct {
    const nas_model *handle;
    nas_evaluate_options options;
    Notifier notifier;
    json_t *warnings;
    SplitRecord record; /* of the model's run, if it came from that folder */
    Dataset data;
    Split scored;
} Scoring;

static void say(void *context, WarningKind kind, const char *line) {
    Scoring *scoring = context;
    warnings_hear(&scoring->warnings, kind, line);
    notify_warning(&scoring->handle->notifier, kind, "%s", line);
}

/* The model's own data is known by its fingerprint, once it is split as it was. */
static void keep_to_runs_test(Scoring *scoring, DataRequest request) {
    const Model *model = &scoring->handle->model;
    int64_t examples = json_get_integer(scoring->record.facts, "examples");
    size_t read = scoring->data.read_count ? scoring->data.read_count : scoring->data.count;
    if (!model->data_fingerprint || (examples && (size_t)examples != read))
        return;
    Dataset split = {0};
    request =
        (DataRequest){.path = request.path, .arrays = request.arrays, .split = examples ? &scoring->record : NULL};
    bool same = data_load_for(&model->front_end, &model->task.task, &request, &split, &(Error){0}) &&
                split.fingerprint == model->data_fingerprint && split.splits[SPLIT_TEST].count;
    dataset_free(same ? &scoring->data : &split);
    if (!same)
        return;
    scoring->data = split;
    scoring->scored = split.splits[SPLIT_TEST];
    notify(&scoring->notifier, "this is the data that the model was trained on, so its test split is scored");
}

static void warn_of_known(const Scoring *scoring) {
    const Dataset *data = &scoring->data;
    HashSet trained = {0};
    size_t count, known = 0;
    for (const RecordedExample *example = split_record_examples(&scoring->record, &count); count--; example++)
        if (example->split != SPLIT_TEST)
            set_add(&trained, example->values);
    Split read = dataset_read_splits(data)[SPLIT_TRAIN];
    while (data->source)
        data = data->source;
    for (size_t i = 0; trained.count && i < read.count; i++)
        known += set_has(&trained, split_record_hash(dataset_hash(data, dataset_start(data, read.rows[i]))));
    if (known)
        notify_warning(&scoring->notifier, WARNING_LEAK,
                       "%s of the %s examples also occur in the model's training, which flatters the score",
                       label_count((int64_t)known).text, label_count((int64_t)read.count).text);
    set_free(&trained);
}

static bool load(Scoring *scoring, const nas_data *given, Error *error) {
    const Model *model = &scoring->handle->model;
    DataRequest request;
    if (!api_data(given, true, &request, error))
        return false;
    request.is_unsplit = true;
    request.keeps_to_test = !scoring->options.all;
    request.notifier = &scoring->notifier;
    if (!data_load_for(&model->front_end, &model->task.task, &request, &scoring->data, error))
        return false;
    scoring->scored = scoring->data.splits[SPLIT_TRAIN];
    if (scoring->options.all)
        return true;
    if (!split_record_read(scoring->handle->path.text, &scoring->record, &(Error){0}))
        split_record_free(&scoring->record);
    if (scoring->data.test_count)
        notify(&scoring->notifier, "the data has a test split, so only that is scored");
    else
        keep_to_runs_test(scoring, request);
    if (!scoring->data.splits[SPLIT_TEST].count)
        warn_of_known(scoring);
    return true;
}

static Prediction *predict(Scoring *scoring, Error *error) {
    const Model *model = &scoring->handle->model;
    Prediction *predictions = NULL;
    if (scoring->options.int8) {
        Int8Model int8 = {0};
        if (model->ranges
                ? int8_model_create(&int8, model, model->ranges, NULL, error)
                : fail(error, ERROR_INPUT, "%s holds no ranges, which int8 needs", scoring->handle->path.text))
            predictions = predict_in_int8(&int8, &scoring->data, scoring->scored, machine_core_count(), error);
        int8_model_free(&int8);
        return predictions;
    }
    const Backend *backend = backend_load(BACKEND_CPU, error);
    Device *device = backend ? backend->open(0, &scoring->data, error) : NULL;
    if (device) {
        predictions = predict_by_values(device, model, scoring->scored, 1, error);
        backend->close(device);
    }
    return predictions;
}

/* Of a stream: each event that fired, with the fields that nas-predict gives it. */
static bool add_detections(const Scoring *scoring, const Prediction *predictions, json_t *result, Error *error) {
    const Dataset *data = &scoring->data;
    if (!data->marks)
        return true;
    Prediction *decided = testing_decide(data, scoring->scored, predictions, error);
    json_t *list = json_array();
    for (size_t i = 0; decided && i < scoring->scored.count; i++) {
        uint32_t row = scoring->scored.rows[i];
        /* A log's origins count its rows from 1. */
        json_int_t start =
            (json_int_t)data->origins[row].number - (scoring->handle->model.front_end.kind == FRONT_END_LOGS);
        if (decided[i].value)
            json_array_append_new(list, json_pack("{so so sI sf sb}", "file", json_from_text(dataset_file(data, row)),
                                                  "class", preview_answer(data, decided[i].value), "start", start,
                                                  "score", decided[i].score, "right", !decided[i].is_wrong));
    }
    json_object_set_new(result, "events", list);
    bool ok = decided != NULL;
    free(decided);
    return ok;
}

/* With the keys that a run's result has. */
static json_t *describe(Scoring *scoring, const Prediction *predictions, Buffer *table, Error *error) {
    const Dataset *data = &scoring->data;
    json_auto_t *test = testing_describe(data, scoring->scored, predictions, table, error);
    json_auto_t *mistakes = test ? preview_mistakes(data, json_object_get(test, "mistakes"), error) : NULL;
    if (!mistakes)
        return NULL;
    json_auto_t *result =
        json_pack("{ss ss sI}", "task", head_names[data->task.head], "arithmetic",
                  scoring->options.int8 ? "int8" : "float", "test_examples", (json_int_t)scoring->scored.count);
    result_add_test(result, &data->task, test, false);
    json_object_del(result, "class_weights");
    json_object_set(result, "mistakes", mistakes);
    json_object_set_new(
        result, "differing_inputs",
        parts_that_differ(&scoring->handle->model.front_end, data, scoring->scored, &scoring->notifier));
    json_object_set_new(result, "warnings", warnings_to_json(scoring->warnings));
    return add_detections(scoring, predictions, result, error) ? json_incref(result) : NULL;
}

static bool write_file(const char *path, const Buffer *content, Error *error) {
    return !path || (content->failed
                         ? fail_memory(error)
                         : folder_create_for(path, error) && file_replace(path, content->bytes, content->size, error));
}

static bool evaluate_data(Scoring *scoring, const nas_data *given, Buffer *json, Error *error) {
    if (!load(scoring, given, error))
        return false;
    scoring->data.task.alarm = scoring->handle->model.task.task.alarm;
    nas_evaluate_options options = scoring->options;
    Buffer table = {0}, page = {0}, text = {0};
    Prediction *predictions = predict(scoring, error);
    json_auto_t *result = predictions ? describe(scoring, predictions, options.csv ? &table : NULL, error) : NULL;
    predictions_free(predictions, scoring->scored.count);
    if (result && options.html)
        evaluation_add_page(&page, result, scoring->handle->path.text, given->path ? given->path : ARRAYS_IN_MEMORY);
    bool ok = result && write_file(options.csv, &table, error) && write_file(options.html, &page, error);
    if (ok) {
        evaluation_add_text(&text, result);
        evaluation_add_json(json, result);
    }
    api_tell_lines(&scoring->handle->listener, &text);
    buffer_free(&table);
    buffer_free(&page);
    return ok;
}

char *nas_evaluate(const nas_model *model, const nas_data *data, const nas_evaluate_options *options, nas_error *out) {
    Error error;
    Buffer json = {0};
    Scoring scoring = {.handle = model, .options = options ? *options : (nas_evaluate_options){0}};
    scoring.notifier = (Notifier){.say = say, .context = &scoring};
    bool ok = api_need(model, &error) && evaluate_data(&scoring, data, &json, &error);
    dataset_free(&scoring.data);
    split_record_free(&scoring.record);
    json_decref(scoring.warnings);
    return api_return_bytes(ok, &json, &error, out);
}

char *nas_score(const nas_model *model, const nas_data *data, nas_error *out) {
    return nas_evaluate(model, data, &(nas_evaluate_options){.all = 1}, out);
}
