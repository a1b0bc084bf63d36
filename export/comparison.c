#include "export/comparison.h"

#include "base/machine.h"
#include "export/alarm_comparison.h"
#include "heads/head.h"
#include "nn/predictor.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What int8 may cost without a warning: one point of accuracy, and a fifth of a class's right answers. A single
 * example near a border can fall either way, so a class has to lose two. */
#define HARMLESS_ACCURACY 0.01
#define HARMLESS_CLASS_SHARE 0.2
/* And of a regression, this share of its error. */
#define HARMLESS_RMSE 0.03
enum { LEAST_LOST_EXAMPLES = 2, LEAST_EXAMPLES = 100 };

/* For each row of a split, what a Predictor and the C model give. */
typedef struct {
    float *fp32, *int8;
    size_t outputs;
} Answers;

static bool answer_in_fp32(const Model *model, const Dataset *data, Split split, Answers answers, Error *error) {
    Predictor predictor;
    size_t size = (size_t)shape_size(data->shape);
    bool ok = predictor_open(&predictor, model, error);
    for (size_t done = 0; ok && done < split.count; done += predictor.batch) {
        size_t count = split.count - done < predictor.batch ? split.count - done : predictor.batch;
        for (size_t i = 0; i < count * size; i++)
            predictor.inputs[i] = dataset_value(data, dataset_start(data, split.rows[done + i / size]) + i % size);
        ok = predictor_run(&predictor, count, error);
        memcpy(answers.fp32 + done * answers.outputs, predictor.probabilities, count * answers.outputs * sizeof(float));
    }
    predictor_close(&predictor);
    return ok;
}

static bool answer_in_int8(const Int8Model *int8, const Dataset *data, Split split, Answers answers, Error *error) {
    bool ok = int8_model_infer(int8, data, split, machine_core_count(), answers.int8, error);
    for (size_t i = 0; ok && i < split.count; i++)
        int8_model_way_out(int8, answers.int8 + i * answers.outputs);
    return ok;
}

typedef struct {
    size_t fp32, int8;
} RightAnswers;

static void find_harmed_class(const RightAnswers *right, int classes, Comparison *comparison) {
    double worst = HARMLESS_CLASS_SHARE;
    for (int c = 0; c < classes; c++) {
        double lost = (double)right[c].fp32 - (double)right[c].int8;
        if (lost < LEAST_LOST_EXAMPLES || lost / (double)right[c].fp32 <= worst)
            continue;
        worst = lost / (double)right[c].fp32;
        comparison->harmed_class = c;
        comparison->harmed_fp32 = right[c].fp32;
        comparison->harmed_int8 = right[c].int8;
    }
}

static bool compare_classes(const Dataset *data, Split split, Answers answers, Comparison *comparison, Error *error) {
    RightAnswers *right = calloc(answers.outputs, sizeof *right), all = {0};
    if (!right)
        return fail_memory(error);
    size_t same = 0;
    for (size_t i = 0; i < split.count; i++) {
        int label = (int)data->targets[split.rows[i]],
            fp32 = most_probable(answers.fp32 + i * answers.outputs, (int)answers.outputs),
            int8 = most_probable(answers.int8 + i * answers.outputs, (int)answers.outputs);
        right[label].fp32 += fp32 == label;
        right[label].int8 += int8 == label;
        all.fp32 += fp32 == label;
        all.int8 += int8 == label;
        same += fp32 == int8;
    }
    comparison->fp32 = (double)all.fp32 / (double)split.count;
    comparison->int8 = (double)all.int8 / (double)split.count;
    comparison->harm = ((double)all.fp32 - (double)all.int8) / (HARMLESS_ACCURACY * (double)split.count);
    comparison->agreement = (double)same / (double)split.count;
    find_harmed_class(right, (int)answers.outputs, comparison);
    free(right);
    return true;
}

/* The data has a scale of its own, which is the model's only if it is the data of the training. Several values are
 * scored by the geometric mean, as their head has it, and the harm is that of the one that suffers most. */
static void compare_values(const Int8Model *exported, const Dataset *data, Split split, Answers answers,
                           Comparison *comparison) {
    comparison->fp32 = comparison->int8 = comparison->agreement = 1;
    comparison->harm = -INFINITY;
    for (size_t at = 0; at < answers.outputs; at++) {
        double fp32_squares = 0, int8_squares = 0, squares_apart = 0, power = 0.5 / (double)answers.outputs;
        for (size_t i = 0; i < split.count; i++) {
            double label = task_value(&data->task, (int)at, cases_targets(dataset_cases(data, split), i)[at]),
                   fp32 = task_value(&exported->model->task.task, (int)at, answers.fp32[i * answers.outputs + at]),
                   int8 = exported->value_form.offset + answers.int8[i * answers.outputs + at];
            fp32_squares += (fp32 - label) * (fp32 - label) / (double)split.count;
            int8_squares += (int8 - label) * (int8 - label) / (double)split.count;
            squares_apart += (int8 - fp32) * (int8 - fp32) / (double)split.count;
        }
        comparison->fp32 *= pow(fp32_squares, power);
        comparison->int8 *= pow(int8_squares, power);
        comparison->agreement *= pow(squares_apart, power);
        comparison->harm = fmax(comparison->harm, (sqrt(int8_squares) - sqrt(fp32_squares)) /
                                                      (HARMLESS_RMSE * fmax(sqrt(fp32_squares), DBL_MIN)));
    }
}

static bool compare(const Int8Model *int8, const Dataset *data, Split split, Answers answers, Comparison *comparison,
                    Error *error) {
    switch (model_head(int8->model)->way_out) {
    case WAY_OUT_SOFTMAX:
        return compare_classes(data, split, answers, comparison, error);
    case WAY_OUT_SCALE:
        compare_values(int8, data, split, answers, comparison);
        return true;
    case WAY_OUT_DISTANCE: /* these two have a threshold */
    case WAY_OUT_CENTRES:
        break;
    }
    __builtin_unreachable();
}

bool comparison_make(const Int8Model *int8, const Dataset *data, Split split, Comparison *comparison, Error *error) {
    const Model *model = int8->model;
    *comparison = (Comparison){.head = model->task.task.head, .count = split.count, .harmed_class = -1};
    if (head_has_threshold(model->task.task.head))
        return alarm_comparison_make(int8, data, split, comparison, error);
    size_t outputs = (size_t)model->graph->classes;
    Answers answers = {.fp32 = calloc(split.count, outputs * sizeof(float)),
                       .int8 = calloc(split.count, outputs * sizeof(float)),
                       .outputs = outputs};
    bool ok = ((answers.fp32 && answers.int8) || fail_memory(error)) &&
              answer_in_fp32(model, data, split, answers, error) && answer_in_int8(int8, data, split, answers, error) &&
              compare(int8, data, split, answers, comparison, error);
    free(answers.fp32);
    free(answers.int8);
    return ok;
}

bool comparison_of_part(const Int8Model *int8, const Dataset *data, Split split, double most_macs,
                        Comparison *comparison, Error *error) {
    double affordable = fmax(most_macs / (double)int8->model->graph->macs, LEAST_EXAMPLES);
    size_t count = (size_t)fmin(affordable, (double)split.count);
    uint32_t *rows = calloc(count, sizeof *rows);
    for (size_t i = 0; rows && i < count; i++)
        rows[i] = split.rows[i * split.count / count];
    if (rows && data->marks)
        count = alarm_comparison_choose(data, split, count, rows);
    bool ok = rows ? comparison_make(int8, data, (Split){.rows = rows, .count = count}, comparison, error)
                   : fail_memory(error);
    free(rows);
    return ok;
}

Label comparison_scores(const Comparison *comparison) {
    if (isnan(comparison->fp32))
        return comparison_agreement(comparison);
    Label label = {0};
    snprintf(label.text, sizeof label.text, "%.12s: %.14s in fp32, %.14s in int8", head_score(comparison->head).title,
             head_label_score(comparison->head, comparison->fp32, 2).text,
             head_label_score(comparison->head, comparison->int8, 2).text);
    return label;
}

Label comparison_agreement(const Comparison *comparison) {
    Label label = {0};
    const Head *head = head_of(comparison->head);
    switch (head->watch == WATCH_NOTHING ? head->way_out : WAY_OUT_DISTANCE) {
    case WAY_OUT_DISTANCE:
        snprintf(label.text, sizeof label.text, "false alarms: %d in fp32, %d in int8",
                 (int)comparison->false_alarms_fp32, (int)comparison->false_alarms_int8);
        break;
    case WAY_OUT_CENTRES:
        snprintf(label.text, sizeof label.text, "int8 changes the F1 by %+.4f", comparison->int8 - comparison->fp32);
        break;
    case WAY_OUT_SOFTMAX:
        snprintf(label.text, sizeof label.text, "same class in fp32 and in int8: %.0f of %zu examples",
                 comparison->agreement * (double)comparison->count, comparison->count);
        break;
    case WAY_OUT_SCALE:
        snprintf(label.text, sizeof label.text, "RMS difference in fp32 and in int8: %.5g", comparison->agreement);
        break;
    }
    return label;
}

static void warn_of_classes(const Comparison *comparison, const Model *model, const Notifier *notifier) {
    if (comparison->harm > 1)
        notify_warning(notifier, WARNING_PRECISION, "int8 costs this model %.1f points of accuracy on %s examples",
                       100 * (comparison->fp32 - comparison->int8), label_count((int64_t)comparison->count).text);
    if (comparison->harmed_class >= 0)
        notify_warning(
            notifier, WARNING_PRECISION, "of the class \"%.60s\", int8 gets %zu examples right where fp32 gets %zu",
            task_name(&model->task.task, comparison->harmed_class), comparison->harmed_int8, comparison->harmed_fp32);
}

void comparison_warn(const Comparison *comparison, const Model *model, const Notifier *notifier) {
    if (comparison->harm <= 1 && comparison->harmed_class < 0)
        return;
    switch (model_head(model)->watch == WATCH_NOTHING ? model_head(model)->way_out : WAY_OUT_DISTANCE) {
    case WAY_OUT_DISTANCE:
    case WAY_OUT_CENTRES:
        notify_warning(notifier, WARNING_PRECISION, "int8 harms this model on %s examples; %s; %s",
                       label_count((int64_t)comparison->count).text, comparison_scores(comparison).text,
                       comparison_agreement(comparison).text);
        break;
    case WAY_OUT_SOFTMAX:
        warn_of_classes(comparison, model, notifier);
        break;
    case WAY_OUT_SCALE:
        notify_warning(notifier, WARNING_PRECISION, "int8 adds %.1f%% to this model's %s on %s examples",
                       100 * HARMLESS_RMSE * comparison->harm, head_score(comparison->head).title,
                       label_count((int64_t)comparison->count).text);
        break;
    }
}
