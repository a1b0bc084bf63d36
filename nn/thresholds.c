#include "nn/thresholds.h"

#include "nn/evaluation.h"

#include <math.h>

bool thresholds_set(Session *session, const Task *task, float *values, Alarm *alarm, Error *error) {
    const Graph *graph = session->task->graph;
    Split split = session->fold.validation;
    Prediction *predictions = session->backend->write_values(session->network, values, error)
                                  ? predict_by_network(session->network, task, split, error)
                                  : NULL;
    Cases cases = dataset_cases(session->network->device->data, split);
    cases.task = task;
    cases.predictions = predictions;
    float logits[MOST_OBJECT_CLASSES], mean = 0;
    bool ok = predictions && head_of(task->head)->choose_thresholds(cases, logits, error);
    predictions_free(predictions, split.count);
    if (!ok)
        return false;
    for (int kind = 0; kind < task_answers(task); kind++)
        mean += logits[kind] / (float)task_answers(task);
    for (int kind = 0; kind < task_answers(task); kind++)
        values[graph->ops[graph->op_count - 1].bias.offset + kind] += mean - logits[kind];
    alarm->threshold = 1 / (1 + expf(-mean));
    return true;
}
