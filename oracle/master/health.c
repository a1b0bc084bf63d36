#include "oracle/master/health.h"

/* Three in a row are rare by chance even where a tenth of all networks fail, and ten do not happen. */
enum { SUSPICIOUS_STREAK = 3, MOST_STRIKES = 3, HOPELESS_CRASHES = 10 };

static bool failed_on(const Work *work, int worker) {
    for (int i = 0; i < work->failures; i++)
        if (work->failed_on[i] == worker)
            return true;
    return false;
}

static bool has_second_opinion(const Health *health, const Work *work) {
    for (int worker = 0; worker < health->workers; worker++)
        if (!health->records[worker].retired && !health->records[worker].streak && !failed_on(work, worker))
            return true;
    return false;
}

void health_forget(Health *health, const Work *work) {
    for (int i = 0; i < work->failures; i++)
        health->records[work->failed_on[i]].doubts--;
}

static void note_success(Health *health, const Work *work, int worker, const Notifier *notifier) {
    health->records[worker].streak = health->records[worker].strikes = 0;
    for (int i = 0; i < work->failures; i++) {
        int other = work->failed_on[i];
        WorkerHealth *record = &health->records[other];
        if (!record->streak || record->retired || ++record->strikes < MOST_STRIKES || health->active == 1)
            continue;
        record->retired = true;
        health->active--;
        notify_warning(notifier, WARNING_WORKERS,
                       "worker %d (rank %d) is retired: it failed %d trials in a row that others then trained", other,
                       health->locations[other].rank, MOST_STRIKES);
    }
}

static bool note_failure(Health *health, Work *work, int worker, Status status, bool advanced) {
    WorkerHealth *record = &health->records[worker];
    work->failed_on[work->failures++] = worker;
    record->doubts++;
    record->streak++;
    if (work->failures == MOST_ATTEMPTS)
        return false;
    /* A suspicious worker's word does not end a trial, or use up a retry, while a healthy one could try. */
    bool excused = (record->streak >= SUSPICIOUS_STREAK && has_second_opinion(health, work)) ||
                   (advanced && status == STATUS_CRASHED);
    work->excused += excused;
    return excused || (status == STATUS_CRASHED && work->failures - work->excused <= health->retries);
}

static void clear_shared_blame(Health *health, const Work *work) {
    bool shared = false;
    for (int i = 1; i < work->failures; i++)
        shared |= work->failed_on[i] != work->failed_on[0];
    for (int i = 0; shared && i < work->failures; i++) {
        WorkerHealth *record = &health->records[work->failed_on[i]];
        record->streak -= record->streak > 0;
    }
}

bool health_note(Health *health, Work *work, int worker, Status status, bool advanced, const Notifier *notifier) {
    /* A training repeats, so divergence is the network's doing and says nothing of the worker. */
    if (!status_is_failure(status)) {
        note_success(health, work, worker, notifier);
    } else if (status != STATUS_DIVERGED) {
        if (note_failure(health, work, worker, status, advanced))
            return true;
        clear_shared_blame(health, work);
    }
    health_forget(health, work);
    health->crashes_in_a_row = status == STATUS_CRASHED ? health->crashes_in_a_row + 1 : 0;
    return false;
}

bool health_takes_new_work(const Health *health, int worker) {
    const WorkerHealth *record = &health->records[worker];
    return !record->retired && (record->streak < SUSPICIOUS_STREAK || !record->doubts);
}

/* What speaks against a worker for a retry. Each outweighs all that come before it. */
enum { SAME_RANK = 1, SAME_NODE = 2, FAILING = 4, SAME_WORKER = 8, RETIRED = 16 };

static int unfitness(const Health *health, const Work *work, int worker) {
    int marks = health->records[worker].streak ? FAILING : 0;
    for (int i = 0; i < work->failures; i++) {
        Location here = health->locations[worker], there = health->locations[work->failed_on[i]];
        marks |= (work->failed_on[i] == worker ? SAME_WORKER : 0) | (here.node == there.node ? SAME_NODE : 0) |
                 (here.rank == there.rank ? SAME_RANK : 0);
    }
    return health->records[worker].retired ? RETIRED : marks;
}

bool health_takes_retry(const Health *health, const Work *work, int worker) {
    int own = unfitness(health, work, worker);
    for (int other = 0; own && other < health->workers; other++)
        if (unfitness(health, work, other) < own)
            return false;
    return true;
}

bool health_wants_cheap_work(const Health *health) {
    return health->crashes_in_a_row >= SUSPICIOUS_STREAK;
}

bool health_is_hopeless(const Health *health) {
    /* Each worker may have had one more costly network in hand when the cheap ones were sent for. */
    return health->crashes_in_a_row >= HOPELESS_CRASHES + health->active;
}
