/* A training step as a list of tasks, forward and then backward, which every back end follows.
 * Neighbouring pointwise ops fuse into a chain. Each pass over a tensor is a task, and a buffer holds a tensor. */
#pragma once

#include "base/error.h"
#include "encoding/graph.h"

enum { NO_BUFFER = -1, BUFFERS_PER_TASK = 3 };

/* Any of its ops may be NULL, and `bias` and `norm` exclude each other. */
typedef struct {
    Shape shape;
    const Op *bias, *norm, *add, *activation, *dropout;
} Chain;

/* Beside each are its buffers. */
typedef enum {
    TASK_GATHER,             /* y */
    TASK_PRODUCT,            /* x, y */
    TASK_BATCH_STATISTICS,   /* x */
    TASK_POINTWISE,          /* x, other, y */
    TASK_POOL,               /* x, y, argmax */
    TASK_LOSS,               /* logits, their gradient */
    TASK_POOL_BACKWARD,      /* dy, argmax, dx */
    TASK_POINTWISE_BACKWARD, /* x, y, gradient */
    TASK_NORM_BACKWARD,      /* gradient, x, dx; a copy if the chain has no norm */
    TASK_WEIGHT_GRADIENT,    /* x, dy */
    TASK_DATA_GRADIENT,      /* dy, dx */
    TASK_ACCUMULATE,         /* sum, term */
} TaskKind;

typedef struct {
    TaskKind kind;
    int buffers[BUFFERS_PER_TASK];
    const Op *op; /* of a convolution or a pool */
    int chain;
    bool needs_batch; /* what follows waits for all tiles */
    int phase;        /* for the back end to fill in */
} StepTask;

typedef struct {
    size_t image_floats;
    int first_task, last_task;
    /* For the back end to fill in, if it needs them. */
    size_t offset;
    bool per_tile;
} TensorBuffer;

typedef struct {
    Chain *chains;
    StepTask *tasks;
    TensorBuffer *buffers;
    int chain_count, task_count, buffer_count;
    int forward_count; /* the tasks up to and with TASK_LOSS */
} TaskList;

typedef enum {
    PASS_FORWARD, /* x, weights -> y */
    PASS_DATA,    /* dy, weights -> dx */
    PASS_WEIGHTS, /* x, dy -> the weights' gradient */
    PASS_KINDS
} PassKind;

typedef enum {
    PURPOSE_TRAIN,
    /* A norm's output is worked out again from its input, which the backward pass reads anyway. That takes one more
     * task, and halves the memory that a step goes through. */
    PURPOSE_TRAIN_LEAN,
    PURPOSE_INFER /* the forward tasks alone, without the batch's statistics. The chains are those of a training */
} Purpose;

/* The list borrows the graph. Free it whatever this returns. */
bool task_list_create(const Graph *graph, Purpose purpose, TaskList *list, Error *error);
void task_list_free(TaskList *list);
/* The pass of a convolution's or a dense layer's task; false for any other task. */
bool task_pass(const StepTask *task, PassKind *kind);
