#include "nn/temperature.h"

#include <math.h>
#include <stdlib.h>

/* Logits are multiplied by 2 to the power of at most this, either way. */
#define MOST_DOUBLINGS 2.0
enum { HALVINGS = 5, MOST_WRITTEN_NUMBERS = 200000 };

float *held_out_add(HeldOut *held_out, const Task *task, Split split, Error *error) {
    size_t bytes = split.count * (size_t)task_outputs(task) * sizeof(float);
    buffer_add(&held_out->rows, split.rows, split.count * sizeof *split.rows);
    float *room = (float *)buffer_reserve(&held_out->outputs, bytes);
    if (!room || held_out->rows.failed) {
        (void)fail_memory(error);
        return NULL;
    }
    buffer_commit(&held_out->outputs, bytes);
    return room;
}

typedef struct {
    const float *outputs;
    const Training *training;
    Cases cases;
    Prediction *predictions;
    float *scaled;
} Scoring;

static bool score_at(const Scoring *scoring, double doublings, Scores *scores, Error *error) {
    Cases cases = scoring->cases;
    const Head *head = head_of(cases.task->head);
    size_t width = (size_t)task_outputs(cases.task);
    float factor = (float)exp2(doublings);
    for (size_t i = 0; i < cases.count; i++) {
        for (size_t j = 0; j < width; j++)
            scoring->scaled[j] = factor * scoring->outputs[i * width + j];
        scoring->predictions[i] = head->predict(cases.task, cases_targets(cases, i), scoring->scaled);
    }
    cases.predictions = scoring->predictions;
    return head->evaluate(cases, scoring->training->metric, scoring->training->class_weights == CLASS_WEIGHTS_BALANCED,
                          scores, error);
}

/* The cost has one trough along the temperature. */
static bool score_at_best(const Scoring *scoring, Scores *best, Error *error) {
    double middle = 0;
    for (int halving = 1; halving <= HALVINGS; halving++) {
        double from = middle;
        for (int side = -1; side <= 1 && middle == from; side += 2) {
            Scores scores;
            double doublings = from + side * ldexp(MOST_DOUBLINGS, -halving);
            if (!score_at(scoring, doublings, &scores, error))
                return false;
            if (scores.cost < best->cost) {
                *best = scores;
                middle = doublings;
            }
        }
    }
    return true;
}

bool held_out_score(const HeldOut *held_out, const Dataset *data, const Training *training, Scores *scores,
                    Error *error) {
    Split split = held_out_split(held_out);
    Scoring scoring = {.outputs = (const float *)held_out->outputs.bytes,
                       .training = training,
                       .cases = dataset_cases(data, split),
                       .predictions = calloc(split.count + 1, sizeof(Prediction)),
                       .scaled = calloc((size_t)task_outputs(&data->task), sizeof(float))};
    bool ok = (scoring.predictions && scoring.scaled ? score_at(&scoring, 0, scores, error) : fail_memory(error)) &&
              (!temperature_applies(&data->task) || score_at_best(&scoring, scores, error));
    predictions_free(scoring.predictions, split.count);
    free(scoring.scaled);
    return ok;
}

bool held_out_set_alarm(const HeldOut *held_out, const Dataset *data, Alarm *alarm, Error *error) {
    const Head *head = head_of(data->task.head);
    Cases cases = dataset_cases(data, held_out_split(held_out));
    Prediction *predictions = calloc(cases.count + 1, sizeof *predictions);
    const float *outputs = (const float *)held_out->outputs.bytes;
    for (size_t i = 0; predictions && i < cases.count; i++, outputs += task_outputs(cases.task))
        predictions[i] = head->predict(cases.task, cases_targets(cases, i), outputs);
    cases.predictions = predictions;
    bool ok = predictions ? head->set_alarm(cases, alarm, error) : fail_memory(error);
    predictions_free(predictions, cases.count);
    return ok;
}

void held_out_write(const HeldOut *held_out, const Dataset *data, Buffer *out) {
    const Task *task = &data->task;
    const float *output = (const float *)held_out->outputs.bytes;
    Cases cases = dataset_cases(data, held_out_split(held_out));
    int width = task_outputs(task);
    bool values = head_gives_values(task->head);
    int targets = values ? width : 1;
    buffer_add_text(out, "example");
    for (int i = 0; i < targets; i++)
        buffer_printf(out, targets > 1 ? ",target_%d" : ",target", i);
    for (int i = 0; i < width; i++)
        buffer_printf(out, ",output_%d", i);
    for (size_t row = 0; row < cases.count && row * (size_t)width < MOST_WRITTEN_NUMBERS; row++) {
        const float *target = cases_targets(cases, row);
        buffer_printf(out, "\n%zu", (size_t)cases.rows[row] + 1);
        for (int i = 0; i < targets; i++)
            buffer_printf(out, ",%.7g", values ? task_value(task, i, target[i]) : target[i]);
        for (int i = 0; i < width; i++, output++)
            buffer_printf(out, values ? ",%.7g" : ",%.4g", values ? task_value(task, i, *output) : *output);
    }
    buffer_add_text(out, "\n");
}

void held_out_free(HeldOut *held_out) {
    buffer_free(&held_out->rows);
    buffer_free(&held_out->outputs);
}
