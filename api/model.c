#include "api/handles.h"

#include <stdlib.h>

static nas_model *hand_out(nas_model *handle, const char *place, const nas_listener *listener) {
    handle->path = path_format("%s", place);
    handle->listener = listener ? *listener : (nas_listener){0};
    handle->notifier = api_notifier(&handle->listener);
    return handle;
}

nas_model *nas_model_open(const char *path, const nas_listener *listener, nas_error *out) {
    nas_model *handle = api_allocate(sizeof *handle, out);
    Error error;
    if (handle && api_return(api_need(path, &error) && model_load(path, &handle->model, &error), &error, out) == 0)
        return hand_out(handle, path, listener);
    nas_model_close(handle);
    return NULL;
}

nas_model *nas_model_read(const void *bytes, size_t size, const nas_listener *listener, nas_error *out) {
    static const char place[] = "the model in memory";
    nas_model *handle = api_allocate(sizeof *handle, out);
    if (!handle)
        return NULL;
    Error error;
    bool ok =
        api_need(bytes, &error) && (model_decode(bytes, size, &handle->model, &error) || fail_at(&error, "%s", place));
    if (api_return(ok, &error, out) == 0)
        return hand_out(handle, place, listener);
    nas_model_close(handle);
    return NULL;
}

void nas_model_close(nas_model *handle) {
    if (!handle)
        return;
    if (handle->predictor)
        predictor_close(handle->predictor);
    free(handle->predictor);
    model_free(&handle->model);
    free(handle);
}

size_t nas_model_outputs(const nas_model *handle) {
    return handle ? (size_t)task_answers(&handle->model.task.task) : 0;
}

const char *nas_model_output_name(const nas_model *handle, size_t output) {
    return output < nas_model_outputs(handle) ? task_name(&handle->model.task.task, (int)output) : NULL;
}

static const char *name_of_outputs(const Head *head) {
    switch (head->way_out) {
    case WAY_OUT_DISTANCE:
        return "scores";
    case WAY_OUT_SOFTMAX:
        return head->watch == WATCH_STREAM ? "events" : "probabilities";
    case WAY_OUT_SCALE:
        return "values";
    case WAY_OUT_CENTRES:
        return "counts";
    }
    return NULL;
}

static bool describe(const Model *model, Buffer *text, Error *error) {
    const Task *task = &model->task.task;
    json_auto_t *fields = json_pack("{ss so ss sO?}", "task", head_names[task->head], "outputs",
                                    task_names_to_json(task), "gives", name_of_outputs(model_head(model)), "columns",
                                    json_object_get(model->front_end.description, "header"));
    json_write(text, fields);
    return fields || fail_memory(error);
}

char *nas_model_describe(const nas_model *handle, nas_error *out) {
    Error error;
    Buffer text = {0};
    return api_return_bytes(api_need(handle, &error) && describe(&handle->model, &text, &error), &text, &error, out);
}
