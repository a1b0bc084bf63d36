#include "api/handles.h"
#include "data/inputs.h"
#include "nn/predictor.h"

#include <string.h>

typedef struct {
    Predictor predictor;
    double *outputs; /* where the next answer goes, unless `tell` gets it */
    void (*tell)(void *context, const char *text, const char *json);
    void *context;
    Path files[PREDICTOR_BATCH];
    int64_t rows[PREDICTOR_BATCH], starts[PREDICTOR_BATCH];
    size_t waiting;
} Batch;

static void tell_answer(const Batch *batch, size_t index) {
    const Model *model = batch->predictor.model;
    int64_t row = batch->rows[index], start = batch->starts[index], at = start < 0 ? row : start;
    Buffer text = {0}, json = {0};
    text_add_on_one_line(&text, batch->files[index].text);
    if (at >= 0)
        buffer_printf(&text, "[%lld]", (long long)at);
    buffer_add_text(&text, ": ");
    json_auto_t *line = json_pack("{so so* so*}", "file", json_from_text(batch->files[index].text), "row",
                                  row < 0 ? NULL : json_integer(row), "start", start < 0 ? NULL : json_integer(start));
    json_object_update_new(
        line, model_head(model)->decode(&model->task.task,
                                        batch->predictor.probabilities + index * (size_t)model->graph->classes, &text));
    json_write(&json, line);
    batch->tell(batch->context, buffer_text(&text), buffer_text(&json));
    buffer_free(&text);
    buffer_free(&json);
}

static bool flush(Batch *batch, Error *error) {
    size_t count = batch->waiting;
    batch->waiting = 0;
    if (count && !predictor_run(&batch->predictor, count, error))
        return false;
    const Task *task = &batch->predictor.model->task.task;
    const float *output = batch->predictor.probabilities;
    for (size_t i = 0; i < count; i++) {
        if (batch->tell)
            tell_answer(batch, i);
        for (int channel = 0; batch->outputs && channel < task_outputs(task); channel++, output++)
            *batch->outputs++ = task->scales ? task_value(task, channel, *output) : *output;
    }
    return true;
}

static bool add_input(void *context, const float *values, Origin origin, Error *error) {
    Batch *batch = context;
    size_t size = (size_t)shape_size(batch->predictor.data.shape);
    memcpy(batch->predictor.inputs + batch->waiting * size, values, size * sizeof *values);
    batch->files[batch->waiting] = path_format("%s", origin.file);
    batch->starts[batch->waiting] = origin.start;
    batch->rows[batch->waiting++] = origin.row;
    return batch->waiting < PREDICTOR_BATCH || flush(batch, error);
}

/* From the array, or else from the paths. */
static bool predict(const nas_model *model, Batch *batch, const Array *array, const char *const *paths, Error *error) {
    InputReader reader = {
        .front_end = &model->model.front_end, .take = add_input, .context = batch, .notifier = &model->notifier};
    bool ok =
        predictor_open(&batch->predictor, &model->model, error) && (!array || inputs_read_array(&reader, array, error));
    for (; ok && paths && *paths; paths++)
        ok = inputs_read(&reader, *paths, error);
    ok = flush(batch, error) && ok;
    predictor_close(&batch->predictor);
    return ok && (!reader.broken || fail(error, ERROR_INPUT, "files that could not be read: %zu", reader.broken));
}

int nas_predict(const nas_model *model, const nas_data *data, double *outputs, nas_error *out) {
    Error error;
    DataRequest request;
    bool ok =
        api_need(model, &error) && api_need(outputs, &error) && api_data(data, false, &request, &error) &&
        (!data->path || fail(&error, ERROR_INPUT, "data: nas_predict takes arrays, and nas_predict_files paths")) &&
        predict(model, &(Batch){.outputs = outputs}, &request.arrays.examples, NULL, &error);
    return api_return(ok, &error, out);
}

int nas_predict_files(const nas_model *model, const char *const *paths,
                      void (*take)(void *context, const char *text, const char *json), void *context, nas_error *out) {
    Error error;
    bool ok = api_need(model, &error) && api_need(paths, &error) && api_need(take, &error) &&
              predict(model, &(Batch){.tell = take, .context = context}, NULL, paths, &error);
    return api_return(ok, &error, out);
}
