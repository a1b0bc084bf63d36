#include "api/handles.h"
#include "nn/backends.h"
#include "nn/evaluation.h"

#include <string.h>

static bool score(const Model *model, Dataset *data, Buffer *text, Error *error) {
    data->splits[SPLIT_TEST] = data->splits[SPLIT_TRAIN];
    const Backend *backend = backend_load(BACKEND_CPU, error);
    Device *device = backend ? backend->open(0, data, error) : NULL;
    if (!device)
        return false;
    json_auto_t *test = evaluate_test(device, model->graph, model->values, 1, error);
    backend->close(device);
    json_auto_t *scores = json_pack("{sI}", "examples", (json_int_t)data->count);
    json_object_del(test, "mistakes");
    const char *key;
    json_t *value;
    json_object_foreach (test, key, value)
        json_object_set(scores, key + (strncmp(key, "test_", strlen("test_")) == 0 ? strlen("test_") : 0), value);
    json_write(text, scores);
    return test;
}

char *nas_score(const nas_model *model, const nas_data *data, nas_error *out) {
    Error error;
    DataRequest request;
    Dataset examples = {0};
    Buffer text = {0};
    bool ok = api_need(model, &error) && api_data(data, true, &request, &error);
    request.is_unsplit = true;
    ok = ok && data_load_for(&model->model.front_end, &model->model.task.task, &request, &examples, &error) &&
         score(&model->model, &examples, &text, &error);
    dataset_free(&examples);
    return api_return_bytes(ok, &text, &error, out);
}
