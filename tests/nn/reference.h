/* The plain double-precision back end that the others are tested against. */
#pragma once

#include "nn/backend.h"

typedef struct {
    Network base;
    const Graph *graph;
    NetworkOptions options;
    double *values, *first_moments, *second_moments; /* one array, which is the state */
    double *gradients, *class_weights;
    double **tensors, **tensor_gradients;
    /* How close the latest forward pass came to a ReLU's kink or a tie in a max pool, where rounding picks a side. */
    double margin;
} Reference;

extern const Backend reference_backend;

/* A training batch's mean loss, and its gradients. Changes no parameter. */
double reference_loss(Reference *reference, const uint32_t *rows, Step step);
/* Applies each tensor's update rule to those gradients. */
void reference_update(Reference *reference, Step step);

/* reference_ops.c. `key` is NULL when inferring. */
void reference_forward(Reference *reference, int op_index, int images, const uint32_t *key);
void reference_backward(Reference *reference, int op_index, int images, uint32_t key);
