/* Predicts a measured value. Its target is standardized on the training split, and the loss is the squared error. */
#include "heads/head.h"

#include "base/files.h"
#include "heads/intervals.h"

#include <math.h>

/* Enough for the report's plot, in about 40 KB of JSON. */
enum { MOST_SHOWN_PREDICTIONS = 1000 };
/* In deviations of the training labels. Only held-out ones can lie so far out, and their squares still fit a float. */
#define LARGEST_TARGET 1e12

static bool fit(const double *labels, const uint32_t *rows, size_t count, TargetScale *scale, Error *error) {
    double first = labels[rows[0]], sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += labels[rows[i]] - first;
    scale->origin = first + sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (labels[rows[i]] - scale->origin) * (labels[rows[i]] - scale->origin);
    scale->unit = sqrt(squares / (double)count);
    return scale->unit > 0 ||
           fail(error, ERROR_INPUT, "all training examples have the label %s, so there is nothing to learn",
                label_number(first).text);
}

static void read_targets(const Task *task, double label, float *target) {
    *target = (float)fmin(fmax((label - task->scales->origin) / task->scales->unit, -LARGEST_TARGET), LARGEST_TARGET);
}

static Prediction predict(const Task *task, const float *target, const float *output) {
    (void)task;
    double difference = (double)*output - *target;
    return (Prediction){.loss = difference * difference, .value = *output, .score = NAN, .is_wrong = true};
}

static double mean_squared_error(Cases cases) {
    double sum = 0;
    for (size_t i = 0; i < cases.count; i++)
        sum += cases.predictions[i].loss;
    return sum / (double)cases.count;
}

/* The cost stays in the standardized unit, so that it lies below that of a failure whatever the label measures. */
static bool evaluate(Cases cases, Metric metric, bool balanced, Scores *scores, Error *error) {
    (void)balanced, (void)error;
    double squared = mean_squared_error(cases);
    *scores = (Scores){.cost = metric == METRIC_RMSE ? sqrt(squared) : squared,
                       .score = cases.task->scales->unit * sqrt(squared)};
    return true;
}

/* Pairs of a true and a predicted value, spread evenly over the cases. */
static json_t *sample_of(Cases cases) {
    json_t *pairs = cases.count ? json_array() : json_null();
    size_t count = cases.count < MOST_SHOWN_PREDICTIONS ? cases.count : MOST_SHOWN_PREDICTIONS;
    for (size_t i = 0; i < count; i++) {
        size_t at = i * cases.count / count;
        json_array_append_new(pairs,
                              json_pack("[oo]", json_from_number(task_value(cases.task, 0, *cases_targets(cases, at))),
                                        json_from_number(task_value(cases.task, 0, cases.predictions[at].value))));
    }
    return pairs;
}

static json_t *describe_test(Cases cases, Error *error) {
    double count = (double)cases.count, mean = 0, variance = 0, absolute = 0, fourth = 0;
    for (size_t i = 0; i < cases.count; i++) {
        mean += *cases_targets(cases, i);
        fourth += pow(cases.predictions[i].loss, 2) / count;
        absolute += sqrt(cases.predictions[i].loss);
    }
    for (size_t i = 0; i < cases.count; i++)
        variance += pow(*cases_targets(cases, i) - mean / count, 2) / count;
    double squared = mean_squared_error(cases), unit = cases.task->scales->unit;
    json_t *fields =
        json_pack("{so so so so}", "test_rmse", json_from_number(unit * sqrt(squared)), "test_mae",
                  json_from_number(unit * absolute / count), "test_r2",
                  json_from_number(variance > 0 ? 1 - squared / variance : NAN), "predictions", sample_of(cases));
    double rmse = sqrt(squared), mae = absolute / count, of_squared = sqrt(fmax(fourth - squared * squared, 0) / count);
    json_object_set_new(
        fields, "intervals",
        json_pack("{so so}", "test_rmse", interval_around(unit * rmse, unit * of_squared / (2 * rmse), 0, INFINITY),
                  "test_mae",
                  interval_around(unit * mae, unit * sqrt(fmax(squared - mae * mae, 0) / count), 0, INFINITY)));
    if (!fields)
        (void)fail_memory(error);
    return fields;
}

static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    (void)balanced;
    return json_pack("{so? sO?}", "label", task->names ? json_from_text(task->names) : NULL, "predictions",
                     json_object_get(test, "predictions"));
}

/* A target is a float, whose further digits are not the user's. */
static json_t *decode_target(const Task *task, double target) {
    return json_from_number(text_to_number(path_format("%.7g", task_value(task, 0, target)).text, NULL));
}

/* The text reaches to a ten-thousandth of the labels' deviation, however large they are. */
static json_t *decode(const Task *task, const float *output, Shape original, Buffer *text) {
    (void)original;
    double value = task_value(task, 0, *output);
    buffer_printf(text, "%.*f", (int)fmax(4 - ceil(log10(fabs(task->scales->unit))), 0), value);
    return json_pack("{so}", "value", json_from_number(value));
}

static void summarize(const Cases splits[3], const Notifier *notifier) {
    Cases scored = splits[splits[2].count ? 2 : 1];
    double squares = 0;
    for (size_t i = 0; i < scored.count; i++)
        squares += pow(*cases_targets(scored, i), 2);
    notify(notifier, "data: always guessing the mean, %.4g, gives a %s RMSE of %.4g", scored.task->scales->origin,
           splits[2].count ? "test" : "validation", scored.task->scales->unit * sqrt(squares / (double)scored.count));
}

static Label describe(const Task *task) {
    (void)task;
    return (Label){"a value to predict"};
}

static const HeadScore further_scores[] = {{.key = "test_mae", .title = "test MAE", .short_title = "MAE"},
                                           {.key = "test_r2", .title = "test R2", .short_title = "R2"},
                                           {0}};

const Head regression_head = {.least_outputs = 1,
                              .most_outputs = 1,
                              .loss = LOSS_SQUARED_ERROR,
                              .way_out = WAY_OUT_SCALE,
                              .metrics = 1 << METRIC_LOSS | 1 << METRIC_RMSE,
                              .usual_metric = METRIC_RMSE,
                              .score = {.key = "rmse", .title = "RMSE"},
                              .further_scores = further_scores,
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
