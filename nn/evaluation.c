#include "nn/evaluation.h"

#include "nn/recipe.h"
#include "nn/testing.h"

#include <stdlib.h>

/* Long calls spare a GPU its waits for the host. With very many outputs they are short, to keep those small. */
enum { ROWS_PER_CALL = 8192, MANY_OUTPUTS = 128, ROWS_PER_CALL_OF_MANY = 256 };
/* Small, so that any network that trained also fits. */
enum { TEST_BATCH = 16 };

typedef bool Infer(void *network, const Dataset *data, Split part, float *outputs, Error *error);

static bool infer_on_device(void *network, const Dataset *data, Split part, float *outputs, Error *error) {
    (void)data;
    return ((Network *)network)->device->backend->infer(network, part.rows, part.count, outputs, error);
}

typedef struct {
    const Int8Model *int8;
    int threads;
} Int8Inference;

static bool infer_in_int8(void *context, const Dataset *data, Split part, float *outputs, Error *error) {
    const Int8Inference *inference = context;
    return int8_model_infer(inference->int8, data, part, inference->threads, outputs, error);
}

static Dataset with_alarm(const Dataset *data, Alarm alarm) {
    Dataset alarmed = dataset_borrow(data);
    alarmed.task.alarm = alarm;
    return alarmed;
}

/* One for each row; the caller frees them. */
static Prediction *predict_split(const Dataset *data, Infer *infer, void *network, Split split, Error *error) {
    const Head *head = head_of(data->task.head);
    size_t width = (size_t)task_outputs(&data->task),
           most_rows = width > MANY_OUTPUTS ? ROWS_PER_CALL_OF_MANY : ROWS_PER_CALL;
    float *outputs = calloc(most_rows, width * sizeof *outputs);
    Prediction *predictions = calloc(split.count + 1, sizeof *predictions);
    bool ok = (outputs && predictions) || fail_memory(error);
    for (size_t done = 0; ok && done < split.count; done += most_rows) {
        size_t count = split.count - done < most_rows ? split.count - done : most_rows;
        ok = infer(network, data, (Split){.rows = split.rows + done, .count = count}, outputs, error);
        for (size_t i = 0; ok && i < count; i++)
            predictions[done + i] =
                head->predict(&data->task, cases_targets(dataset_cases(data, split), done + i), outputs + i * width);
    }
    free(outputs);
    if (ok)
        return predictions;
    predictions_free(predictions, split.count);
    return NULL;
}

Prediction *predict_by_network(Network *network, const Task *task, Split split, Error *error) {
    Dataset data = with_alarm(network->device->data, task->alarm);
    return predict_split(&data, infer_on_device, network, split, error);
}

Prediction *predict_by_values(Device *device, const Model *model, Split split, int threads, Error *error) {
    NetworkOptions options = recipe_options(&(Training){.batch = TEST_BATCH, .precision = PRECISION_FP32},
                                            device->data->shape, device->data->splits[SPLIT_TRAIN].count);
    options.threads = threads;
    options.infers_only = true;
    Network *network = device->backend->create(device, model->graph, &options, error);
    if (!network)
        return NULL;
    Prediction *predictions = device->backend->write_values(network, model->values, error)
                                  ? predict_by_network(network, &model->task.task, split, error)
                                  : NULL;
    device->backend->destroy(network);
    return predictions;
}

Prediction *predict_in_int8(const Int8Model *int8, const Dataset *data, Split split, int threads, Error *error) {
    Dataset alarmed = with_alarm(data, int8->model->task.task.alarm);
    return predict_split(&alarmed, infer_in_int8, &(Int8Inference){int8, threads}, split, error);
}

static Cases cases_of(const Dataset *data, Split split, const Prediction *predictions) {
    Cases cases = dataset_cases(data, split);
    cases.predictions = predictions;
    return cases;
}

/* Frees the predictions, which are NULL after a failure. */
static bool score(const Dataset *data, const Training *training, Split split, Prediction *predictions, Scores *scores,
                  Error *error) {
    bool ok = predictions && head_of(data->task.head)
                                 ->evaluate(cases_of(data, split, predictions), training->metric,
                                            training->class_weights == CLASS_WEIGHTS_BALANCED, scores, error);
    predictions_free(predictions, split.count);
    return ok;
}

bool evaluate(Network *network, const Task *task, const Training *training, Split split, Scores *scores, Error *error) {
    Dataset data = with_alarm(network->device->data, task->alarm);
    return score(&data, training, split, predict_by_network(network, task, split, error), scores, error);
}

/* It borrows the graph and the values. */
typedef struct {
    Model model;
    Int8Model int8;
} Quantizing;

static bool quantizing_open(Quantizing *q, const Graph *graph, const float *values, const Dataset *data, Error *error) {
    /* A search quantizes every fold of every trial, and so runs fewer examples than for a model that is kept. */
    const RangeOptions quickly = {.most_macs = 1e8};
    json_auto_t *description = front_end_describe(data);
    *q = (Quantizing){.model = {.graph = (Graph *)graph, .values = (float *)values, .task = {.task = data->task}}};
    return front_end_read(description, data->shape, &q->model.front_end, error) &&
           (q->model.ranges = ranges_measure(graph, values, data, quickly, error)) &&
           int8_model_create(&q->int8, &q->model, q->model.ranges, NULL, error);
}

static void quantizing_close(Quantizing *q) {
    int8_model_free(&q->int8);
    front_end_free(&q->model.front_end);
    free(q->model.ranges);
}

bool evaluate_int8(const Graph *graph, const float *values, const Dataset *data, const Training *training, Split split,
                   Scores *scores, Error *error) {
    Quantizing q;
    bool ok = quantizing_open(&q, graph, values, data, error) &&
              score(data, training, split, predict_in_int8(&q.int8, data, split, 1, error), scores, error);
    quantizing_close(&q);
    return ok;
}

bool infer_as_int8(const Graph *graph, const float *values, const Dataset *data, Split split, float *outputs,
                   Error *error) {
    Quantizing q;
    bool ok =
        quantizing_open(&q, graph, values, data, error) && int8_model_infer(&q.int8, data, split, 1, outputs, error);
    quantizing_close(&q);
    return ok;
}

json_t *evaluate_test(Device *device, const Model *model, int threads, Buffer *table, Error *error) {
    Dataset data = with_alarm(device->data, model->task.task.alarm);
    Prediction *predictions = predict_by_values(device, model, data.splits[SPLIT_TEST], threads, error);
    json_t *fields = predictions ? testing_describe(&data, data.splits[SPLIT_TEST], predictions, table, error) : NULL;
    predictions_free(predictions, data.splits[SPLIT_TEST].count);
    return fields;
}
