#include "heads/head.h"

#include "heads/distances.h"
#include "heads/matching.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

extern const Head classification_head, regression_head, events_head, anomaly_head, values_head, objects_head;

static const Head *const heads[HEAD_COUNT] = {[HEAD_CLASSIFICATION] = &classification_head,
                                              [HEAD_REGRESSION] = &regression_head,
                                              [HEAD_EVENTS] = &events_head,
                                              [HEAD_ANOMALY] = &anomaly_head,
                                              [HEAD_VALUES] = &values_head,
                                              [HEAD_OBJECTS] = &objects_head};
const char *const head_names[] = {[HEAD_CLASSIFICATION] = "classification",
                                  [HEAD_REGRESSION] = "regression",
                                  [HEAD_EVENTS] = "events",
                                  [HEAD_ANOMALY] = "anomaly",
                                  [HEAD_VALUES] = "values",
                                  [HEAD_OBJECTS] = "objects",
                                  NULL};

const char *const metric_names[] = {"loss", "accuracy", "balanced_accuracy", "rmse", "miss_rate", "auc", "f1", NULL};

const Head *head_of(HeadKind kind) {
    return heads[kind];
}

HeadKind head_named(const char *name) {
    int kind = text_find(head_names, name);
    return kind < 0 ? HEAD_COUNT : (HeadKind)kind;
}

HeadKind head_for_outputs(int outputs) {
    HeadKind kind = 0;
    while (kind + 1 < HEAD_COUNT && outputs < heads[kind]->least_outputs)
        kind++;
    return kind;
}

Label score_label(HeadScore form, double score, int decimals) {
    Label label = {{0}};
    if (isnan(score))
        return label;
    if (form.is_share)
        snprintf(label.text, sizeof label.text, "%.*f%%", decimals, 100 * score);
    else
        snprintf(label.text, sizeof label.text, "%.*g", decimals + 3, score);
    return label;
}

int most_probable(const float *outputs, int count) {
    int top = 0;
    for (int i = 1; i < count; i++)
        top = outputs[i] > outputs[top] ? i : top;
    return top;
}

/* Less the top one, so that none overflows. */
double log_sum_exp(const float *logits, int count) {
    double top = logits[most_probable(logits, count)], sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp(logits[i] - top);
    return log(sum) + top;
}

void head_way_out(const Task *task, float *outputs) {
    switch (head_of(task->head)->way_out) {
    case WAY_OUT_SOFTMAX: {
        double total = log_sum_exp(outputs, task_outputs(task));
        for (int i = 0; i < task_outputs(task); i++)
            outputs[i] = (float)exp(outputs[i] - total);
        break;
    }
    case WAY_OUT_SCALE:
    case WAY_OUT_CENTRES:
        break;
    case WAY_OUT_DISTANCE:
        *outputs = least_distance(outputs, task->alarm.components, task->alarm.axes);
        break;
    }
}

static void count_centre(void *counts, const Centre *centre) {
    ((double *)counts)[centre->kind]++;
}

void head_numbers(const Task *task, const float *outputs, double *numbers) {
    bool counts = head_gives_map(task->head);
    for (int i = 0; i < task_answers(task); i++)
        numbers[i] = counts ? 0 : task->scales ? task_value(task, i, outputs[i]) : outputs[i];
    if (counts)
        map_find_centres(task, outputs, map_threshold(task), count_centre, numbers);
}

json_t *head_describe_case(const Task *task, const float *targets, const Prediction *prediction) {
    const Head *head = head_of(task->head);
    return head->describe_case ? head->describe_case(task, targets, prediction)
                               : json_pack("{so so*}", "label", head->decode_target(task, *targets), "answer",
                                           prediction ? head->decode_target(task, prediction->value) : NULL);
}

void predictions_free(Prediction *predictions, size_t count) {
    for (size_t i = 0; predictions && i < count; i++)
        free(predictions[i].details);
    free(predictions);
}
