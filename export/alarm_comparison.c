/* A model with a threshold, of alarms or of objects, is compared by its head's own test at that threshold. */
#include "export/alarm_comparison.h"

#include "base/machine.h"
#include "nn/backends.h"
#include "nn/evaluation.h"
#include "nn/testing.h"

#include <stdlib.h>

/* What int8 may cost without a warning: a point of the score, and so many times the false alarms. A single example near
 * the threshold can fall either way. */
#define HARMLESS_LOSS 0.01
#define HARMLESS_FALSE_ALARMS 2.0
#define CHANCE_EXAMPLES 2.0

/* Frees the predictions. */
static json_t *scores_of(const Dataset *data, Split split, Prediction *predictions, Error *error) {
    json_t *scores = predictions ? testing_scores(data, split, predictions, error) : NULL;
    predictions_free(predictions, split.count);
    return scores;
}

static double score_in(const json_t *scores, HeadKind head) {
    const json_t *score = json_object_get(scores, path_format("test_%s", head_score(head).key).text);
    return json_is_number(score) ? json_number_value(score) : NAN;
}

bool alarm_comparison_make(const Int8Model *int8, const Dataset *given, Split split, Comparison *comparison,
                           Error *error) {
    Dataset data = dataset_borrow(given);
    data.task.alarm = int8->model->task.task.alarm;
    const Backend *backend = backend_load(BACKEND_CPU, error);
    Device *device = backend ? backend->open(0, &data, error) : NULL;
    if (!device)
        return false;
    json_auto_t *fp32 = scores_of(&data, split, predict_by_values(device, int8->model, split, 1, error), error);
    backend->close(device);
    json_auto_t *theirs =
        fp32 ? scores_of(&data, split, predict_in_int8(int8, &data, split, machine_core_count(), error), error) : NULL;
    comparison->fp32 = score_in(fp32, comparison->head);
    comparison->int8 = score_in(theirs, comparison->head);
    comparison->false_alarms_fp32 = json_get_integer(fp32, "test_false_alarms");
    comparison->false_alarms_int8 = json_get_integer(theirs, "test_false_alarms");
    double due = json_get_number(fp32, "test_alarms_due");
    for (size_t i = 0; i < json_array_size(json_object_get(fp32, "classes")); i++)
        due += json_get_number(json_array_get(json_object_get(fp32, "classes"), i), "objects");
    double harmless = fmax(HARMLESS_LOSS, CHANCE_EXAMPLES / fmax(due, 1));
    comparison->harm = fmax((comparison->fp32 - comparison->int8) / harmless,
                            (double)comparison->false_alarms_int8 /
                                (HARMLESS_FALSE_ALARMS * (double)comparison->false_alarms_fp32 + CHANCE_EXAMPLES));
    return theirs != NULL;
}

size_t alarm_comparison_choose(const Dataset *data, Split split, size_t most, uint32_t *rows) {
    size_t of_events = 0, count = 0;
    for (size_t i = 0; i < split.count; i++)
        of_events += data->targets[split.rows[i]] > 0;
    size_t normal = most > of_events ? most - of_events : 0;
    for (size_t i = 0; i < split.count && count < most; i++)
        if (data->targets[split.rows[i]] > 0 || (normal && normal--))
            rows[count++] = split.rows[i];
    /* An event that is cut short would count as missed. */
    for (size_t end = count; count == most && most < of_events && end-- > 1;)
        if (data->marks[rows[end]] & MARK_EVENT_START)
            return end;
    return count;
}
