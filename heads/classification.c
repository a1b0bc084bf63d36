/* Picks one of several classes. Its target is the class's number, and the loss is the cross-entropy. */
#include "heads/head.h"

#include "heads/intervals.h"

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
    double total = log_sum_exp(logits, task_outputs(task));
    return (Prediction){.loss = total - logits[(int)*target],
                        .value = chosen,
                        .score = exp(logits[chosen] - total),
                        .is_wrong = chosen != (int)*target};
}

typedef struct {
    double count, correct, loss;
    double variance; /* of `correct`, where classes count as examples */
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
        balanced->variance += (one->correct + 1) * (one->count - one->correct + 1) / pow(one->count + 2, 3);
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
    case METRIC_RMSE: /* the settings refuse these four */
    case METRIC_MISS_RATE:
    case METRIC_AUC:
    case METRIC_F1:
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

/* How far the answers' probabilities are from the shares that are right, among those that are about as sure. */
static double calibration_error(Cases cases) {
    enum { BINS = 15 };
    double excess[BINS] = {0}, sum = 0;
    for (const Prediction *one = cases.predictions; one < cases.predictions + cases.count; one++)
        excess[(int)fmin(BINS * one->score, BINS - 1)] += one->score - !one->is_wrong;
    for (int bin = 0; bin < BINS; bin++)
        sum += fabs(excess[bin]);
    return sum / (double)cases.count;
}

static json_t *describe_test(Cases cases, Error *error) {
    Tally plain, balanced;
    if (!tally(cases, &plain, &balanced, error))
        return NULL;
    json_t *fields =
        json_pack("{so so so so s{so so}}", "test_accuracy", json_from_number(plain.correct / plain.count),
                  "balanced_accuracy", json_from_number(balanced.correct / balanced.count), "confusion",
                  confusion_of(cases), "calibration_error", json_from_number(calibration_error(cases)), "intervals",
                  "test_accuracy", interval_of_share(plain.correct, plain.count), "balanced_accuracy",
                  interval_around(balanced.correct / balanced.count, sqrt(balanced.variance) / balanced.count, 0, 1));
    if (!fields)
        (void)fail_memory(error);
    return fields;
}

static json_t *describe_class(const Task *task, const json_t *confusion, size_t index) {
    const json_t *row = json_array_get(confusion, index);
    double right = json_number_value(json_array_get(row, index)), examples = 0, answers = 0;
    for (size_t other = 0; other < json_array_size(row); other++) {
        examples += json_number_value(json_array_get(row, other));
        answers += json_number_value(json_array_get(json_array_get(confusion, other), index));
    }
    return json_pack("{so sI so so so}", "class",
                     task->names ? json_from_text(task_name(task, (int)index)) : json_sprintf("%zu", index), "examples",
                     (json_int_t)examples, "recall", json_from_number(right / examples), "interval",
                     interval_of_share(right, examples), "precision", json_from_number(right / answers));
}

/* A class without test examples has null for its recall. */
static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    json_t *confusion = json_object_get(test, "confusion");
    size_t count = json_array_size(confusion) == (size_t)task_outputs(task) ? json_array_size(confusion) : 0;
    json_t *recall = count ? json_array() : json_null(), *classes = count ? json_array() : NULL;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(classes, describe_class(task, confusion, i));
        json_array_append(recall, json_object_get(json_array_get(classes, i), "recall"));
    }
    return json_pack("{sO? so so* so ss}", "confusion", confusion, "recall", recall, "classes", classes, "class_names",
                     task_names_to_json(task), "class_weights", balanced ? "balanced" : "none");
}

/* The accuracy may hide a class that is seldom found. */
static void tell(const json_t *result, Buffer *text) {
    const json_t *class, *weakest = NULL;
    size_t index;
    json_array_foreach (json_object_get(result, "classes"), index, class)
        if (json_get_integer(class, "examples") &&
            json_get_number(class, "recall") < (weakest ? json_get_number(weakest, "recall") : 1))
            weakest = class;
    if (!weakest)
        return;
    buffer_add_text(text, "Its weakest class is \"");
    text_add_on_one_line(text, json_get_text(weakest, "class"));
    buffer_printf(text, "\": it finds %.0f%% of those %s examples.", 100 * json_get_number(weakest, "recall"),
                  label_count(json_get_integer(weakest, "examples")).text);
}

static json_t *decode_target(const Task *task, double target) {
    return json_from_text(task_name(task, (int)fmin(target, task_outputs(task) - 1)));
}

static json_t *decode(const Task *task, const float *probabilities, Shape original, Buffer *text) {
    (void)original;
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
    {.key = "balanced_accuracy", .title = "balanced test accuracy", .short_title = "balanced", .is_share = true},
    {.key = "calibration_error", .title = "calibration error", .short_title = "calibration"},
    {0}};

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
                                  .tell = tell,
                                  .decode_target = decode_target,
                                  .decode = decode,
                                  .summarize = summarize,
                                  .describe = describe};
