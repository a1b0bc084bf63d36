#include "api/handles.h"

#include <stdlib.h>

nas_model *nas_model_open(const char *path, const nas_listener *listener, nas_error *out) {
    nas_model *handle = api_allocate(sizeof *handle, out);
    Error error;
    if (!handle || api_return(api_need(path, &error) && model_load(path, &handle->model, &error), &error, out) != 0) {
        nas_model_close(handle);
        return NULL;
    }
    handle->path = path_format("%s", path);
    handle->listener = listener ? *listener : (nas_listener){0};
    handle->notifier = api_notifier(&handle->listener);
    return handle;
}

void nas_model_close(nas_model *handle) {
    if (handle)
        model_free(&handle->model);
    free(handle);
}

size_t nas_model_outputs(const nas_model *handle) {
    return handle ? (size_t)task_outputs(&handle->model.task.task) : 0;
}

const char *nas_model_output_name(const nas_model *handle, size_t output) {
    return output < nas_model_outputs(handle) ? task_name(&handle->model.task.task, (int)output) : NULL;
}
