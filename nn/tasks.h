/* A training step as a list of tasks, forward and then backward, which every back end follows.
 * Neighbouring pointwise ops fuse into a chain. Each pass over a tensor is a task, and an area holds a tensor. */
#pragma once

#include "base/error.h"
#include "encoding/graph.h"

enum { NO_AREA = -1, AREAS_PER_TASK = 3 };

/* Any of its ops may be NULL, and `bias` and `norm` exclude each other. */
typedef struct {
    Shape shape;
    const Op *bias, *norm, *add, *activation, *dropout;
} Chain;

typedef enum {                       /* its areas: */
               TASK_GATHER,          /* y */
               TASK_FORWARD,         /* x, y */
               TASK_MOMENTS,         /* x */
               TASK_APPLY,           /* x, other, y */
               TASK_POOL,            /* x, y, winners */
               TASK_LOSS,            /* logits, their gradient */
               TASK_UNPOOL,          /* dy, winners, dx */
               TASK_UNAPPLY,         /* x, y, gradient */
               TASK_BLEND,           /* gradient, x, dx */
               TASK_WEIGHT_GRADIENT, /* x, dy */
               TASK_DATA_GRADIENT,   /* dy, dx */
               TASK_SUM,             /* sum, term */
} TaskKind;

typedef struct {
    TaskKind kind;
    int areas[AREAS_PER_TASK];
    const Op *op; /* of a convolution or a pool */
    int chain;
    bool needs_batch; /* what follows waits for all tiles */
    int phase;        /* for the back end to fill in */
} Task;

typedef struct {
    size_t image_floats;
    int first_task, last_task;
    /* For the back end to fill in. */
    size_t offset;
    bool per_tile;
} Area;

typedef struct {
    Chain *chains;
    Task *tasks;
    Area *areas;
    int chain_count, task_count, area_count;
    int forward_count; /* the tasks up to and with TASK_LOSS */
} TaskList;

typedef enum {
    PASS_FORWARD, /* x, weights -> y */
    PASS_DATA,    /* dy, weights -> dx */
    PASS_WEIGHTS, /* x, dy -> the weights' gradient */
    PASS_KINDS
} PassKind;

/* A norm's output can be worked out again from its input, which the backward pass reads anyway. That takes one more
 * task, and halves the memory that a step goes through. */
typedef enum { KEEP_ALL, KEEP_NORM_INPUTS } Keeping;

/* The list borrows the graph. Free it whatever this returns. */
bool task_list_create(const Graph *graph, Keeping keeping, TaskList *list, Error *error);
void task_list_free(TaskList *list);
/* The pass of a convolution's or a dense layer's task; false for any other task. */
bool task_pass(const Task *task, PassKind *kind);
