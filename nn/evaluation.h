/* Scores a network on a split. */
#pragma once

#include "nn/backend.h"

/* A confusion matrix is kept for at most this many classes. */
enum { MOST_CONFUSION_CLASSES = 1000 };

typedef struct {
    double cost; /* cross-entropy, without smoothing; not finite if the network is broken */
    double accuracy, balanced_accuracy;
} Evaluation;

/* If `confusion` is not NULL it gets a list of rows: true classes, with a count for each predicted one. */
bool evaluate(Network *network, Split split, ClassWeights class_weights, Evaluation *evaluation, json_t **confusion,
              Error *error);
