/* Picks one of several classes. Its target is the class's number, and the loss is the cross-entropy. */
#include "heads/head.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With more, the confusion matrix would be megabytes of JSON. */
enum { MOST_CONFUSION_CLASSES = 1000, MOST_LISTED_CLASSES = 30, MOST_OUTPUTS = 1 << 24 };

static int class_of(Cases cases, size_t index) {
    return (int)cases.targets[cases.rows[index]];
}

static void read_targets(const Task *task, double label, float *target) {
    (void)task;
    *target = (float)label;
}

/* The examples weigh 1 on average. */
static void balance(Cases train, float *weights) {
    memset(weights, 0, (size_t)task_outputs(train.task) * sizeof *weights);
    /* A float counts exactly to 16,777,216 and then stays there, which only makes a huge class weigh a little more. */
    int present = 0;
    for (size_t i = 0; i < train.count; i++)
        present += weights[class_of(train, i)]++ == 0;
    for (int i = 0; i < task_outputs(train.task); i++)
        if (weights[i] > 0)
            weights[i] = (float)((double)train.count / ((double)present * weights[i]));
}

static Prediction predict(const Task *task, const float *target, const float *logits) {
    int chosen = most_probable(logits, task_outputs(task));
    return (Prediction){.loss = log_sum_exp(logits, task_outputs(task)) - logits[(int)*target],
                        .value = chosen,
                        .is_wrong = chosen != (int)*target};
}

typedef struct {
    double count, correct, loss;
} Tally;

/* Sums up the examples. In `balanced` each class that is present counts as one example. */
static bool tally(Cases cases, Tally *plain, Tally *balanced, Error *error) {
    Tally *classes = calloc((size_t)task_outputs(cases.task), sizeof *classes);
    if (!classes)
        return fail_memory(error);
    for (size_t i = 0; i < cases.count; i++) {
        int label = class_of(cases, i);
        classes[label].count++;
        classes[label].correct += cases.predictions[i].value == label;
        classes[label].loss += cases.predictions[i].loss;
    }
    *plain = *balanced = (Tally){0};
    for (const Tally *one = classes; one < classes + task_outputs(cases.task); one++) {
        if (!one->count)
            continue;
        plain->count += one->count;
        plain->correct += one->correct;
        plain->loss += one->loss;
        balanced->count++;
        balanced->correct += one->correct / one->count;
        balanced->loss += one->loss / one->count;
    }
    free(classes);
    return true;
}

/* The share of wrong answers. Among equals the loss decides, with less than the weight of one example. */
static double error_cost(Tally tally, double least_weight) {
    double mean_loss = tally.loss / tally.count;
    return 1 - tally.correct / tally.count + least_weight * mean_loss / (1 + mean_loss);
}

static double cost_of(Metric metric, bool weighs, Tally plain, Tally balanced) {
    Tally weighed = weighs ? balanced : plain;
    switch (metric) {
    case METRIC_ACCURACY:
        return error_cost(plain, 1 / plain.count);
    case METRIC_BALANCED_ACCURACY:
        return error_cost(balanced, 1 / (plain.count * balanced.count));
    case METRIC_LOSS:
    case METRIC_RMSE: /* the settings refuse it */
        return weighed.loss / weighed.count;
    }
    __builtin_unreachable();
}

static bool evaluate(Cases cases, Metric metric, bool weighs, Scores *scores, Error *error) {
    Tally plain, balanced;
    if (!tally(cases, &plain, &balanced, error))
        return false;
    *scores = (Scores){.cost = cost_of(metric, weighs, plain, balanced), .score = plain.correct / plain.count};
    return true;
}

/* A row for each true class, with a count for each predicted one. */
static json_t *confusion_of(Cases cases) {
    if (!cases.count || task_outputs(cases.task) > MOST_CONFUSION_CLASSES)
        return json_null();
    json_t *matrix = json_array();
    for (int i = 0; i < task_outputs(cases.task); i++) {
        json_t *row = json_array();
        for (int j = 0; j < task_outputs(cases.task); j++)
            json_array_append_new(row, json_integer(0));
        json_array_append_new(matrix, row);
    }
    for (size_t i = 0; i < cases.count; i++) {
        json_t *row = json_array_get(matrix, (size_t)class_of(cases, i));
        json_t *cell = json_array_get(row, (size_t)cases.predictions[i].value);
        json_integer_set(cell, json_integer_value(cell) + 1);
    }
    return matrix;
}

static json_t *describe_test(Cases cases, Error *error) {
    Tally plain, balanced;
    if (!tally(cases, &plain, &balanced, error))
        return NULL;
    json_t *fields =
        json_pack("{so so so}", "test_accuracy", json_from_number(plain.correct / plain.count), "balanced_accuracy",
                  json_from_number(balanced.correct / balanced.count), "confusion", confusion_of(cases));
    if (!fields)
        (void)fail_memory(error);
    return fields;
}

/* Null for a class without test examples. */
static json_t *recall_of(const json_t *confusion) {
    json_t *recall = json_array_size(confusion) ? json_array() : json_null();
    for (size_t i = 0; i < json_array_size(confusion); i++) {
        const json_t *row = json_array_get(confusion, i);
        double count = 0;
        for (size_t j = 0; j < json_array_size(row); j++)
            count += json_number_value(json_array_get(row, j));
        json_array_append_new(recall,
                              count > 0 ? json_real(json_number_value(json_array_get(row, i)) / count) : json_null());
    }
    return recall;
}

static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    return json_pack("{sO? so so ss}", "confusion", json_object_get(test, "confusion"), "recall",
                     recall_of(json_object_get(test, "confusion")), "class_names", task_names_to_json(task),
                     "class_weights", balanced ? "balanced" : "none");
}

static json_t *decode_target(const Task *task, double target) {
    return json_from_text(task_name(task, (int)fmin(target, task_outputs(task) - 1)));
}

static json_t *decode(const Task *task, const float *probabilities, Buffer *text) {
    int best = most_probable(probabilities, task_outputs(task));
    text_add_on_one_line(text, task_name(task, best));
    buffer_printf(text, " (%.1f%%)", 100 * probabilities[best]);
    json_t *list = json_array();
    for (int i = 0; i < task_outputs(task); i++)
        json_array_append_new(list, json_from_number(probabilities[i]));
    return json_pack("{ss si so}", "class", task_name(task, best), "class_index", best, "probabilities", list);
}

enum { TRAIN, VALIDATION, TEST, SPLITS };
static const char *const split_names[] = {"training", "validation", "test"};

static void warn_of_absent(const Task *task, int64_t (*counts)[SPLITS], int split, const char *outcome,
                           const Notifier *notifier) {
    Buffer names = {0};
    int absent = 0;
    const char *name = task->names;
    for (int i = 0; i < task_outputs(task); i++, name += strlen(name) + 1)
        if (!counts[i][split] && absent++ < MOST_LISTED_CLASSES)
            buffer_printf(&names, "%s\"%.60s\"", names.size ? ", " : "", name);
    if (absent)
        notify_warning(notifier, WARNING_LABELS, "these classes have no %s example, so they %s: %s%s",
                       split_names[split], outcome, buffer_text(&names),
                       absent > MOST_LISTED_CLASSES ? " and more" : "");
    buffer_free(&names);
}

static void summarize(const Cases splits[SPLITS], const Notifier *notifier) {
    const Task *task = splits->task;
    int64_t(*counts)[SPLITS] = calloc((size_t)task_outputs(task), sizeof *counts);
    if (!counts)
        return;
    for (int split = 0; split < SPLITS; split++)
        for (size_t i = 0; i < splits[split].count; i++)
            counts[class_of(splits[split], i)][split]++;
    notify(notifier, "  %10s %10s %10s  class", split_names[0], split_names[1], split_names[2]);
    const char *name = task->names;
    int largest = 0;
    for (int i = 0; i < task_outputs(task); i++, name += strlen(name) + 1) {
        largest = counts[i][TRAIN] > counts[largest][TRAIN] ? i : largest;
        Buffer line = {0};
        text_add_on_one_line(&line, name);
        if (i < MOST_LISTED_CLASSES)
            notify(notifier, "  %10s %10s %10s  %s", label_count(counts[i][0]).text, label_count(counts[i][1]).text,
                   label_count(counts[i][2]).text, buffer_text(&line));
        buffer_free(&line);
    }
    if (task_outputs(task) > MOST_LISTED_CLASSES)
        notify(notifier, "  and %s more classes", label_count(task_outputs(task) - MOST_LISTED_CLASSES).text);
    warn_of_absent(task, counts, TRAIN, "cannot be learnt", notifier);
    warn_of_absent(task, counts, TEST, "are not tested", notifier);
    int scored = splits[TEST].count ? TEST : VALIDATION;
    notify(notifier, "data: always guessing the largest class gives %.1f%% %s accuracy",
           100 * (double)counts[largest][scored] / (double)splits[scored].count, split_names[scored]);
    free(counts);
}

static Label describe(const Task *task) {
    Label label;
    snprintf(label.text, sizeof label.text, "%d classes", task_outputs(task));
    return label;
}

static const HeadScore further_scores[] = {
    {.key = "balanced_accuracy", .title = "balanced test accuracy", .short_title = "balanced", .is_share = true}, {0}};

const Head classification_head = {.least_outputs = 2,
                                  .most_outputs = MOST_OUTPUTS,
                                  .has_classes = true,
                                  .targets_survive_moves = true,
                                  .loss = LOSS_CROSS_ENTROPY,
                                  .way_out = WAY_OUT_SOFTMAX,
                                  .metrics = 1 << METRIC_LOSS | 1 << METRIC_ACCURACY | 1 << METRIC_BALANCED_ACCURACY,
                                  .usual_metric = METRIC_LOSS,
                                  .score = {.key = "accuracy", .title = "accuracy", .is_share = true},
                                  .further_scores = further_scores,
                                  .read_targets = read_targets,
                                  .balance = balance,
                                  .predict = predict,
                                  .evaluate = evaluate,
                                  .describe_test = describe_test,
                                  .describe_result = describe_result,
                                  .decode_target = decode_target,
                                  .decode = decode,
                                  .summarize = summarize,
                                  .describe = describe};
