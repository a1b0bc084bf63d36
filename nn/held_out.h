/* What networks gave for examples that they were not trained on, pooled over the folds of a cross-validation. */
#pragma once

#include "nn/backend.h"

/* Starts zeroed. */
typedef struct {
    Buffer rows;    /* uint32_t */
    Buffer outputs; /* floats, the task's outputs for each row */
} HeldOut;

static inline Split held_out_split(const HeldOut *held_out) {
    return (Split){.rows = (const uint32_t *)held_out->rows.bytes, .count = held_out->rows.size / sizeof(uint32_t)};
}

/* Adds these rows, and gives the room for their outputs. */
float *held_out_add(HeldOut *held_out, const Task *task, Split split, Error *error);
/* Of all together. Logits are taken at the temperature that suits them best, since the length of a training, and how it
 * changes its examples, make a network more or less sure of the same answers. */
bool held_out_score(const HeldOut *held_out, const Dataset *data, const Training *training, Scores *scores,
                    Error *error);
/* Completes the alarm of a head that has one, from the one that the data's task has. */
bool held_out_set_alarm(const HeldOut *held_out, const Dataset *data, Alarm *alarm, Error *error);
/* As CSV: each example's number, its label, and the outputs, which are logits or values in the label's unit. */
void held_out_write(const HeldOut *held_out, const Dataset *data, Buffer *out);
void held_out_free(HeldOut *held_out);
