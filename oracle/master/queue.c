#include "oracle/master/queue.h"

#include <math.h>
#include <stdlib.h>

/* Of its grant. After a late crash or start the run should still end with a model that has learnt something. */
#define LEAST_RETRY_SHARE 0.1

double work_attempt_seconds(Work *work, double granted, double saved, double now) {
    if (!work->failures)
        work->due = fmin(now + granted - saved, work->due > 0 ? work->due : INFINITY);
    return fmax(saved + work->due - now, fmax(saved, LEAST_RETRY_SHARE * granted));
}

void work_free(Work *work) {
    if (!work)
        return;
    buffer_free(&work->job);
    buffer_free(&work->model);
    free(work->tickets);
    free(work);
}

static bool goes_before(const Work *a, const Work *b) {
    if (a->batch != b->batch)
        return a->batch < b->batch;
    return a->macs != b->macs ? a->macs > b->macs : a->trial < b->trial;
}

/* Puts `work` in the hole at `at`, moved up or down to its place. */
static void settle(Queue *queue, size_t at, Work *work) {
    for (; at > 0 && goes_before(work, queue->heap[(at - 1) / 2]); at = (at - 1) / 2)
        queue->heap[at] = queue->heap[(at - 1) / 2];
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && goes_before(queue->heap[child + 1], queue->heap[child]);
        if (!goes_before(queue->heap[child], work))
            break;
        queue->heap[at] = queue->heap[child];
    }
    queue->heap[at] = work;
}

bool queue_put(Queue *queue, Work *work) {
    if (!array_reserve(&queue->heap, &queue->capacity, queue->count + 1, sizeof(Work *)))
        return false;
    settle(queue, queue->count++, work);
    return true;
}

static Work *take_at(Queue *queue, size_t at) {
    if (!queue->count)
        return NULL;
    Work *taken = queue->heap[at];
    if (at < --queue->count)
        settle(queue, at, queue->heap[queue->count]);
    return taken;
}

Work *queue_take(Queue *queue) {
    return take_at(queue, 0);
}

Work *queue_take_cheapest(Queue *queue) {
    size_t cheapest = 0;
    for (size_t i = 1; i < queue->count; i++)
        if (queue->heap[i]->macs < queue->heap[cheapest]->macs)
            cheapest = i;
    return take_at(queue, cheapest);
}

void queue_free(Queue *queue) {
    for (size_t i = 0; i < queue->count; i++)
        work_free(queue->heap[i]);
    free(queue->heap);
    *queue = (Queue){0};
}
