/* Gives several values at once. Each is a regression, with a scale and scores of its own. The score of all is the
 * geometric mean of their errors, so that a tenth less counts alike in each, whatever its unit and its noise. */
#include "heads/head.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* People are shown so many. */
enum { MOST_VALUES = 1000000, MOST_SHOWN = 8 };
/* A standardized error counts as at least this, or one exact value would hide all others. */
#define LEAST_ERROR 1e-6

extern const Head regression_head;

/* The details are the outputs. */
static Prediction predict(const Task *task, const float *targets, const float *outputs) {
    size_t bytes = (size_t)task_outputs(task) * sizeof *outputs;
    Prediction all = {.value = *outputs, .score = NAN, .is_wrong = true, .details = malloc(bytes)};
    if (all.details)
        memcpy(all.details, outputs, bytes);
    for (int i = 0; i < task_outputs(task); i++)
        all.loss += pow((double)outputs[i] - targets[i], 2) / task_outputs(task);
    return all;
}

static float output_at(const Prediction *prediction, int output) {
    return prediction->details ? ((const float *)prediction->details)[output] : NAN;
}

static bool evaluate(Cases cases, Metric metric, bool balanced, Scores *scores, Error *error) {
    (void)balanced, (void)error;
    int count = task_outputs(cases.task);
    double errors = 0, units = 0;
    for (int output = 0; output < count; output++) {
        double squares = 0;
        for (size_t i = 0; i < cases.count; i++)
            squares += pow((double)output_at(&cases.predictions[i], output) - cases_targets(cases, i)[output], 2);
        errors += log(sqrt(squares / (double)cases.count) + LEAST_ERROR) / count;
        units += log(cases.task->scales[output].unit) / count;
    }
    *scores = (Scores){.cost = exp(metric == METRIC_RMSE ? errors : 2 * errors), .score = exp(errors + units)};
    return true;
}

/* The cases of one value. */
typedef struct {
    uint32_t *rows;
    float *targets;
    Prediction *predictions;
} Column;

static json_t *describe_value(Cases cases, int output, const char *name, Column room, Error *error) {
    Task one = task_of_value(cases.task, output);
    for (uint32_t i = 0; i < cases.count; i++) {
        room.rows[i] = i;
        room.targets[i] = cases_targets(cases, i)[output];
        room.predictions[i] =
            regression_head.predict(&one, &room.targets[i], &(float){output_at(&cases.predictions[i], output)});
    }
    json_t *fields = regression_head.describe_test((Cases){.task = &one,
                                                           .targets = room.targets,
                                                           .rows = room.rows,
                                                           .count = cases.count,
                                                           .predictions = room.predictions},
                                                   error);
    json_object_set_new(fields, "label", json_from_text(name));
    if (output >= MOST_SHOWN)
        json_object_del(fields, "predictions");
    return fields;
}

static json_t *describe_test(Cases cases, Error *error) {
    Column room = {.rows = calloc(cases.count + 1, sizeof(uint32_t)),
                   .targets = calloc(cases.count + 1, sizeof(float)),
                   .predictions = calloc(cases.count + 1, sizeof(Prediction))};
    Scores scores;
    evaluate(cases, METRIC_RMSE, false, &scores, error);
    json_auto_t *fields = json_pack("{so s[]}", "test_rmse", json_from_number(scores.score), "labels");
    bool ok = fields && room.rows && room.targets && room.predictions;
    const char *name = cases.task->names;
    for (int i = 0; ok && i < task_outputs(cases.task); i++, name += strlen(name) + 1)
        ok = json_array_append_new(json_object_get(fields, "labels"), describe_value(cases, i, name, room, error)) == 0;
    free(room.rows);
    free(room.targets);
    free(room.predictions);
    return ok || fail_memory(error) ? json_incref(fields) : NULL;
}

static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    (void)task, (void)balanced;
    return json_pack("{sO?}", "labels", json_object_get(test, "labels"));
}

static void tell(const json_t *result, Buffer *text) {
    const json_t *labels = json_object_get(result, "labels");
    for (size_t i = 0; i < json_array_size(labels) && i < MOST_SHOWN; i++) {
        buffer_printf(text, "%s%.4g for \"", i ? ", " : "Its RMSE is ",
                      json_get_number(json_array_get(labels, i), "test_rmse"));
        text_add_on_one_line(text, json_get_text(json_array_get(labels, i), "label"));
        buffer_add_text(text, i + 1 == json_array_size(labels) ? "\"." : i + 1 == MOST_SHOWN ? "\", and so on." : "\"");
    }
}

static json_t *describe_case(const Task *task, const float *targets, const Prediction *prediction) {
    json_t *label = json_array(), *answer = prediction ? json_array() : NULL;
    for (int i = 0; i < task_outputs(task); i++) {
        Task one = task_of_value(task, i);
        json_array_append_new(label, regression_head.decode_target(&one, targets[i]));
        if (prediction)
            json_array_append_new(answer, regression_head.decode_target(&one, output_at(prediction, i)));
    }
    return json_pack("{so so*}", "label", label, "answer", answer);
}

static json_t *decode(const Task *task, const float *outputs, Shape original, Buffer *text) {
    (void)original;
    json_t *values = json_array();
    for (int i = 0; i < task_outputs(task); i++) {
        double value = task_value(task, i, outputs[i]);
        json_array_append_new(values, json_from_number(value));
        /* A value that lies far from 0 needs more digits. */
        int digits = 6 + (int)fmin(fmax(log10(fabs(task->scales[i].origin) / task->scales[i].unit), 0), 10);
        if (i < MOST_SHOWN)
            buffer_printf(text, "%s%.*g", i ? " " : "", digits, value);
    }
    if (task_outputs(task) > MOST_SHOWN)
        buffer_printf(text, " and %d more (--json)", task_outputs(task) - MOST_SHOWN);
    return json_pack("{so}", "values", values);
}

static Label describe(const Task *task) {
    Label label;
    snprintf(label.text, sizeof label.text, "%d values", task_outputs(task));
    return label;
}

static void summarize(const Cases splits[3], const Notifier *notifier) {
    const Task *task = splits->task;
    for (int i = 0; i < task_outputs(task) && i < MOST_SHOWN; i++)
        notify(notifier, "data: \"%.60s\" has a mean of %.4g and a deviation of %.4g", task_name(task, i),
               task->scales[i].origin, task->scales[i].unit);
}

const Head values_head = {.least_outputs = 2,
                          .most_outputs = MOST_VALUES,
                          .loss = LOSS_SQUARED_ERROR,
                          .way_out = WAY_OUT_SCALE,
                          .metrics = 1 << METRIC_LOSS | 1 << METRIC_RMSE,
                          .usual_metric = METRIC_RMSE,
                          .score = {.key = "rmse", .title = "RMSE"},
                          .claim = "has, as the geometric mean of its values, an RMSE of",
                          .further_scores = (const HeadScore[]){{0}},
                          .predict = predict,
                          .evaluate = evaluate,
                          .describe_test = describe_test,
                          .describe_result = describe_result,
                          .tell = tell,
                          .describe_case = describe_case,
                          .decode = decode,
                          .summarize = summarize,
                          .describe = describe};
