/* All that a plan rests on: the time, the workers, their speed and the results so far. */
#pragma once

#include "oracle/oracle.h"

/* It borrows the settings and the history. */
typedef struct {
    const Settings *settings;
    const History *history;
    Shape input;
    size_t examples[SPLIT_COUNT]; /* zeros where a user's worker reads the data */
    double now;                   /* seconds into the run */
    int workers;
    int devices;    /* a device is what one worker's final training keeps busy: a GPU, or a block of cores */
    double threads; /* of such a training; 1 on a GPU */
    double speed;   /* of one worker, as in run/cost.h */
} Situation;

/* Of a prepared oracle, at this moment. */
Situation situation_of(const Oracle *oracle);
/* How many devices a rank's cores make. */
int situation_core_blocks(int cores, Shape input);

/* The `final` settings, as a search trains its finalists. */
Training situation_final_recipe(const Situation *situation);
/* cost_epoch_examples for this data. */
double situation_epoch_examples(const Situation *situation, const Training *training);
/* What a training example takes one thread, as the trial's longest training has shown. */
double situation_example_seconds(const Situation *situation, const Trial *trial);
/* What an epoch of its final training takes so many devices. */
double situation_epoch_seconds(const Situation *situation, const Trial *trial, int members);

/* About the standard error of the difference between two networks' costs on the examples that such a training scores.
 */
double situation_cost_noise(const Situation *situation, double cost, const Training *training);

/* The most candidates that the settings let a search train; INT64_MAX if only time limits them. */
int64_t situation_most_trials(const Situation *situation);
/* By the time limit, or by the pace at which proposals were answered so far; INFINITY if that cannot be told yet. */
double situation_seconds_left(const Situation *situation, int64_t answered);
