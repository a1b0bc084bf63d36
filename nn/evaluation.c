#include "nn/evaluation.h"

#include "model/int8/inference.h"
#include "nn/recipe.h"

#include <stdlib.h>

/* Long calls spare a GPU its waits for the host. With very many outputs they are short, to keep those small. */
enum { ROWS_PER_CALL = 8192, MANY_OUTPUTS = 1024, ROWS_PER_CALL_OF_MANY = 256 };
/* Small, so that any network that trained also fits. */
enum { TEST_BATCH = 16 };
enum { MOST_MISTAKES = 12 };

typedef bool Infer(void *network, const Dataset *data, Split part, float *outputs, Error *error);

static bool infer_on_device(void *network, const Dataset *data, Split part, float *outputs, Error *error) {
    (void)data;
    return ((Network *)network)->device->backend->infer(network, part.rows, part.count, outputs, error);
}

static bool infer_in_int8(void *int8, const Dataset *data, Split part, float *outputs, Error *error) {
    return int8_model_infer(int8, data, part, 1, outputs, error);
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
    free(predictions);
    return NULL;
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
    free(predictions);
    return ok;
}

bool evaluate(Network *network, const Training *training, Split split, Scores *scores, Error *error) {
    const Dataset *data = network->device->data;
    return score(data, training, split, predict_split(data, infer_on_device, network, split, error), scores, error);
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
              score(data, training, split, predict_split(data, infer_in_int8, &q.int8, split, error), scores, error);
    quantizing_close(&q);
    return ok;
}

bool infer_as_int8(const Graph *graph, const float *values, const Dataset *data, Split split, float *outputs,
                   Error *error) {
    Quantizing q;
    bool ok = quantizing_open(&q, graph, values, data, error) && infer_in_int8(&q.int8, data, split, outputs, error);
    quantizing_close(&q);
    return ok;
}

/* The wrong answers with the largest losses, worst first. */
static json_t *mistakes_of(Split split, const Prediction *predictions) {
    size_t worst[MOST_MISTAKES + 1], count = 0;
    for (size_t i = 0; i < split.count; i++) {
        if (!predictions[i].is_wrong)
            continue;
        size_t at = count;
        for (; at > 0 && predictions[i].loss > predictions[worst[at - 1]].loss; at--)
            worst[at] = worst[at - 1];
        worst[at] = i;
        count += count < MOST_MISTAKES;
    }
    json_t *mistakes = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(mistakes, json_pack("{sI so}", "example", (json_int_t)split.rows[worst[i]] + 1, "answer",
                                                  json_from_number(predictions[worst[i]].value)));
    return mistakes;
}

/* The same scores without the examples that are not new to the model, if there are any of either kind. */
static bool add_unleaked(const Dataset *data, Split split, Prediction *predictions, json_t *fields, Error *error) {
    uint32_t *rows = calloc(split.count + 1, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    Split unleaked = {.rows = rows};
    for (size_t i = 0; i < split.count; i++)
        if (!data->leaked[split.rows[i]]) {
            predictions[unleaked.count] = predictions[i];
            rows[unleaked.count++] = split.rows[i];
        }
    bool wanted = unleaked.count && unleaked.count < split.count;
    json_auto_t *scores =
        wanted ? head_of(data->task.head)->describe_test(cases_of(data, unleaked, predictions), error) : NULL;
    const char *key;
    json_t *score;
    json_object_foreach (scores, key, score)
        if (json_is_number(score))
            json_object_set(fields, path_format("unleaked_%s", key).text, score);
    free(rows);
    return !wanted || scores;
}

json_t *evaluate_test(Device *device, const Graph *graph, const float *values, int threads, Error *error) {
    const Dataset *data = device->data;
    Split split = data->splits[SPLIT_TEST];
    NetworkOptions options = recipe_options(&(Training){.batch = TEST_BATCH, .precision = PRECISION_FP32}, data->shape,
                                            data->splits[SPLIT_TRAIN].count);
    options.threads = threads;
    Network *network = device->backend->create(device, graph, &options, error);
    if (!network)
        return NULL;
    Prediction *predictions = device->backend->write_values(network, values, error)
                                  ? predict_split(data, infer_on_device, network, split, error)
                                  : NULL;
    json_auto_t *fields =
        predictions ? head_of(data->task.head)->describe_test(cases_of(data, split, predictions), error) : NULL;
    if (fields)
        json_object_update_new(fields, json_pack("{so ss}", "mistakes", mistakes_of(split, predictions),
                                                 "data_fingerprint", label_hash(data->fingerprint).text));
    bool ok = fields && add_unleaked(data, split, predictions, fields, error);
    free(predictions);
    device->backend->destroy(network);
    return ok ? json_incref(fields) : NULL;
}
