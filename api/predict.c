#include "api/answers.h"
#include "api/handles.h"
#include "data/tables/frame.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Predictor *predictor;
    /* The answers go to one of these three. */
    double *outputs; /* where the next one goes */
    Buffer *rows;
    Answering lines;
    Buffer files; /* for those: those of the waiting inputs, each ending with NUL */
    Origin origins[PREDICTOR_MOST_BATCH];
    size_t waiting;
} Batch;

static bool flush(Batch *batch, Error *error) {
    size_t count = batch->waiting;
    batch->waiting = 0;
    if (!count)
        return true;
    const Task *task = &batch->predictor->model->task.task;
    size_t width = (size_t)task_answers(task), stride = (size_t)task_outputs(task),
           bytes = count * width * sizeof(double);
    if (batch->files.failed || (batch->rows && !(batch->outputs = (double *)buffer_reserve(batch->rows, bytes))))
        return fail_memory(error);
    if (!predictor_run(batch->predictor, count, error))
        return false;
    const float *outputs = batch->predictor->probabilities;
    const char *file = batch->files.bytes;
    for (size_t i = 0; batch->lines.tell && i < count; i++, file += strlen(file) + 1)
        batch->origins[i].file = file;
    batch->files.size = 0;
    for (size_t i = 0; batch->outputs && i < count; i++, batch->outputs += width)
        head_numbers(task, outputs + i * stride, batch->outputs);
    if (batch->rows)
        buffer_commit(batch->rows, bytes);
    return !batch->lines.tell || answers_tell(&batch->lines, batch->origins, count, error);
}

static bool add_input(void *context, const float *values, Origin origin, Error *error) {
    Batch *batch = context;
    size_t size = (size_t)shape_size(batch->predictor->data.shape);
    memcpy(batch->predictor->inputs + batch->waiting * size, values, size * sizeof *values);
    if (batch->lines.tell)
        buffer_add(&batch->files, origin.file, strlen(origin.file) + 1);
    batch->origins[batch->waiting++] = origin;
    return batch->waiting < batch->predictor->batch || flush(batch, error);
}

/* A call takes the handle's predictor and puts it back, so one that overlaps it, as from `take`, opens its own. */
static bool take_predictor(const nas_model *model, Predictor **predictor, Error *error) {
    if ((*predictor = __atomic_exchange_n(&((nas_model *)model)->predictor, NULL, __ATOMIC_ACQ_REL)))
        return true;
    if (!(*predictor = malloc(sizeof **predictor)))
        return fail_memory(error);
    if (predictor_open(*predictor, &model->model, error))
        return true;
    predictor_close(*predictor);
    free(*predictor);
    return false;
}

static void put_back(const nas_model *model, Predictor *predictor) {
    Predictor *spare = __atomic_exchange_n(&((nas_model *)model)->predictor, predictor, __ATOMIC_ACQ_REL);
    if (spare)
        predictor_close(spare);
    free(spare);
}

/* From the paths, or else from the arrays. */
static bool predict(const nas_model *model, Batch *batch, const Arrays *arrays, const char *const *paths,
                    Error *error) {
    InputReader reader = {.front_end = &model->model.front_end,
                          .take = add_input,
                          .context = batch,
                          .notifier = &model->notifier,
                          .listens = model_head(&model->model)->watch == WATCH_STREAM};
    if (!take_predictor(model, &batch->predictor, error))
        return false;
    batch->lines.predictor = batch->predictor;
    bool ok = paths || (arrays->column ? frame_read_inputs(&reader, arrays, error)
                                       : inputs_read_array(&reader, &arrays->examples, error));
    for (; ok && paths && *paths; paths++)
        ok = inputs_read(&reader, *paths, error);
    ok = flush(batch, error) && ok;
    put_back(model, batch->predictor);
    buffer_free(&batch->files);
    answers_free(&batch->lines);
    return ok && (!reader.broken || fail(error, ERROR_INPUT, "files that could not be read: %zu", reader.broken));
}

static bool predict_data(const nas_model *model, Batch *batch, const nas_data *data, Error *error) {
    DataRequest request;
    return api_need(model, error) && api_data(data, false, &request, error) &&
           predict(model, batch, &request.arrays, data->path ? (const char *const[]){data->path, NULL} : NULL, error);
}

static bool check_row_count(const nas_model *model, const nas_data *data, Error *error) {
    if (data && data->path && !data->examples)
        return fail(error, ERROR_INPUT, "data: nas_predict takes arrays, and nas_predict_files paths");
    return !data || data->type != NAS_COLUMN || model->model.front_end.kind == FRONT_END_TABLE ||
           fail(error, ERROR_INPUT, "data: the model gives no answer for each row of a table; see nas_predict_all");
}

int nas_predict(const nas_model *model, const nas_data *data, double *outputs, nas_error *out) {
    Error error;
    bool ok = api_need(model, &error) && api_need(outputs, &error) && check_row_count(model, data, &error) &&
              predict_data(model, &(Batch){.outputs = outputs}, data, &error);
    return api_return(ok, &error, out);
}

double *nas_predict_all(const nas_model *model, const nas_data *data, size_t *rows, nas_error *out) {
    Error error;
    Buffer outputs = {0};
    buffer_reserve(&outputs, sizeof(double)); /* so that no rows are not NULL */
    bool ok = api_need(rows, &error) && predict_data(model, &(Batch){.rows = &outputs}, data, &error);
    if (ok)
        *rows = outputs.size / sizeof(double) / nas_model_outputs(model);
    return (double *)api_return_bytes(ok, &outputs, &error, out);
}

static void add_answer(void *context, const char *text, const char *json) {
    (void)text;
    Buffer *list = context;
    buffer_printf(list, "%s%s", list->size > 1 ? ", " : "", json);
}

char *nas_answers(const nas_model *model, const nas_data *data, nas_error *out) {
    Error error;
    Buffer list = {0};
    buffer_add_text(&list, "[");
    bool ok = predict_data(model, &(Batch){.lines = {.tell = add_answer, .context = &list}}, data, &error);
    buffer_add_text(&list, "]");
    return api_return_bytes(ok, &list, &error, out);
}

static int tell_of_files(const nas_model *model, const char *const *paths, Answering lines, nas_error *out) {
    Error error;
    bool take = lines.tell != NULL;
    bool ok = api_need(model, &error) && api_need(paths, &error) && api_need(take, &error) &&
              predict(model, &(Batch){.lines = lines}, NULL, paths, &error);
    return api_return(ok, &error, out);
}

int nas_predict_files(const nas_model *model, const char *const *paths,
                      void (*take)(void *context, const char *text, const char *json), void *context, nas_error *out) {
    return tell_of_files(model, paths, (Answering){.tell = take, .context = context}, out);
}

int nas_predict_texts(const nas_model *model, const char *const *paths,
                      void (*take)(void *context, const char *text, const char *json), void *context, nas_error *out) {
    return tell_of_files(model, paths, (Answering){.tell = take, .context = context, .text_only = true}, out);
}
