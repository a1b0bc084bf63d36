/* Gives several values at once, each with a scale of its own, and is scored by the squared error over all of them. */
#include "heads/head.h"

#include <math.h>

/* A line for people shows so many. */
enum { MOST_VALUES = 1000000, MOST_SHOWN = 8 };

extern const Head regression_head;

/* One value is a regression, which these ask of each output in turn. */
static Task output_of(const Task *task, int output) {
    Task one = task_of(HEAD_REGRESSION, 1);
    one.scales = task->scales + output;
    return one;
}

/* A data set has one label for each example. */
static bool fit(const double *labels, const uint32_t *rows, size_t count, TargetScale *scales, Error *error) {
    (void)labels, (void)rows, (void)count, (void)scales;
    return fail(error, ERROR_INPUT, "data.task: only an imported model gives several values; for one, say regression");
}

static void read_targets(const Task *task, double label, float *targets) {
    Task first = output_of(task, 0);
    regression_head.read_targets(&first, label, targets);
}

static Prediction predict(const Task *task, const float *targets, const float *outputs) {
    Prediction all = {.value = *outputs, .is_wrong = true};
    for (int i = 0; i < task_outputs(task); i++)
        all.loss += pow((double)outputs[i] - targets[i], 2) / task_outputs(task);
    return all;
}

/* The outputs may have any units, so the score stays in their scales. */
static bool evaluate(Cases cases, Metric metric, bool balanced, Scores *scores, Error *error) {
    (void)balanced, (void)error;
    double squared = 0;
    for (size_t i = 0; i < cases.count; i++)
        squared += cases.predictions[i].loss;
    squared /= (double)cases.count;
    *scores = (Scores){.cost = metric == METRIC_RMSE ? sqrt(squared) : squared, .score = sqrt(squared)};
    return true;
}

static json_t *describe_test(Cases cases, Error *error) {
    Scores scores;
    evaluate(cases, METRIC_RMSE, false, &scores, error);
    json_t *fields = json_pack("{so}", "test_rmse", json_from_number(scores.score));
    if (!fields)
        (void)fail_memory(error);
    return fields;
}

static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    (void)test, (void)balanced;
    return json_pack("{so}", "labels", task_names_to_json(task));
}

static json_t *decode_target(const Task *task, double target) {
    Task first = output_of(task, 0);
    return regression_head.decode_target(&first, target);
}

static json_t *decode(const Task *task, const float *outputs, Buffer *text) {
    json_t *values = json_array();
    for (int i = 0; i < task_outputs(task); i++) {
        double value = task_value(task, i, outputs[i]);
        json_array_append_new(values, json_from_number(value));
        if (i < MOST_SHOWN)
            buffer_printf(text, "%s%.6g", i ? " " : "", value);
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
    notify(notifier, "data: each example has %s", describe(splits->task).text);
}

const Head values_head = {.least_outputs = 2,
                          .most_outputs = MOST_VALUES,
                          .loss = LOSS_SQUARED_ERROR,
                          .way_out = WAY_OUT_SCALE,
                          .metrics = 1 << METRIC_LOSS | 1 << METRIC_RMSE,
                          .usual_metric = METRIC_RMSE,
                          .score = {.key = "rmse", .title = "RMSE"},
                          .further_scores = (const HeadScore[]){{0}},
                          .fit = fit,
                          .read_targets = read_targets,
                          .predict = predict,
                          .evaluate = evaluate,
                          .describe_test = describe_test,
                          .describe_result = describe_result,
                          .decode_target = decode_target,
                          .decode = decode,
                          .summarize = summarize,
                          .describe = describe};
