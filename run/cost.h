/* What a training costs:
 *
 *     seconds = epochs * cost_epoch_examples * (the seconds of one example) / cost_speed_up
 *
 * A network that has had a trial is timed by that. For any other, an example takes its effort over the worker's speed.
 */
#pragma once

#include "encoding/graph.h"
#include "run/training.h"

/* One training gains little from more cores than this. */
enum { MOST_TRAINING_THREADS = 8 };
/* Within this factor, a longer training gains less than the noise between two seeds. */
#define CLEARLY_MORE_TIME 1.2

/* The MACs of plain convolutions that take as long to train as one example of a network does. */
typedef struct {
    double useful, padded; /* the second with its channels rounded up to whole vectors, as they are computed */
} Effort;

Effort cost_effort(const Graph *graph);
/* The effort that a worker gets through in a second, where that is not timed. */
double cost_assumed_speed(bool on_gpus, bool has_bf16);
/* An epoch's work in training examples, over all its folds and its refit, if the splits have these sizes. */
double cost_epoch_examples(const Training *training, size_t train, size_t validation);
/* How much faster than one thread a group of workers is, each with so many. */
double cost_speed_up(double threads, double members);
