/* Work that waits for a worker: earlier batches first, and within a batch the costliest networks first. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

enum { MOST_ATTEMPTS = 20 };

typedef enum { WORK_TRIAL, WORK_PROMOTION, WORK_FINAL, WORK_TEST, WORK_BASELINE } WorkKind;

/* Such work counts toward the utilization of the search. */
static inline bool work_is_search(WorkKind kind) {
    return kind == WORK_TRIAL || kind == WORK_PROMOTION;
}

typedef struct {
    WorkKind kind;
    int64_t trial, batch, parameters, macs, proposals;
    Buffer job;        /* as text, which takes a tenth of the memory of the object */
    Buffer model;      /* for WORK_TEST */
    uint64_t *tickets; /* of those who wait for the answer */
    size_t ticket_count, ticket_capacity;
    int rung;    /* of a promotion */
    int sharers; /* how many such trainings share a rank's cores, at most; 0 for work that takes one thread */
    int members; /* the most workers that share this training; 0 or 1 if it is not shared */
    double timeout_seconds;       /* of a baseline */
    double started, due;          /* in seconds into the run; the second is of a final training with a time limit */
    int failed_on[MOST_ATTEMPTS]; /* workers */
    int failures, excused;
} Work;

/* The limit of time for an attempt that starts `now` from a checkpoint of `saved` seconds, if the job's is `granted`.
 * It ends by `work->due` if that is set, and a retry is due when the first attempt was. */
double work_attempt_seconds(Work *work, double granted, double saved, double now);
/* Accepts NULL. */
void work_free(Work *work);

/* Starts zeroed. It owns the work in it. */
typedef struct {
    Work **heap;
    size_t count, capacity;
} Queue;

bool queue_put(Queue *queue, Work *work);
/* Both give NULL when it is empty. The second takes time in proportion to the queue's length. */
Work *queue_take(Queue *queue);
Work *queue_take_cheapest(Queue *queue);
void queue_free(Queue *queue);
