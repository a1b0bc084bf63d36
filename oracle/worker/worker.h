/* Supervises one worker: keeps its process, hands it a job, and turns whatever happens into one report. */
#pragma once

#include "base/lines.h"
#include "oracle/rank/message.h"
#include "oracle/worker/process.h"

#include <poll.h>

enum { WORKER_WATCHES = 4, MOST_LOG_BYTES = 1 << 20 };

/* What a rank's workers share. */
typedef struct {
    const char **command;
    bool ours; /* nas-worker, which also says "ready", reports progress and saves checkpoints */
    int data, rank;
    int64_t memory_bytes;
    Inbox *outbox; /* gets "report", "checkpoint", "progress", "warning" and a group's messages */
    Buffer log;
    size_t logged_bytes;
} Supervisor;

typedef struct {
    Supervisor *supervisor;
    int id, device; /* `id` is unique across ranks; `device` is -1 without a GPU */
    Process process;
    Lines output, errors;
    Buffer unsent, stderr_tail;
    bool ready, has_answered;

    Message order;                /* the "job" in hand; its body is NULL while idle */
    int model, checkpoint, round; /* memory files that carry those to or from the worker, or -1 */
    double started_at, heard_at;
    int64_t memory_kills;
    json_t *held_report; /* of a death that may be the job's own shutdown */
    double held_until;
} Worker;

Worker worker_of(Supervisor *supervisor, int id, int device);
bool worker_launch(Worker *worker, Error *error);
/* Takes what the message owns. */
bool worker_assign(Worker *worker, Message order, Error *error);
/* For the leader of a group, which waits for them. Takes what the message owns. */
bool worker_pass_answers(Worker *worker, Message answers, Error *error);
/* Asks a worker that saves checkpoints to save one now and end. Returns whether it is such a one. */
bool worker_interrupt(Worker *worker);
/* Drops the job, if any, without a report, and ends the process. */
void worker_stop(Worker *worker, double patience_seconds);

/* Fills in what to poll, and returns when it next needs attention even if nothing happens. */
double worker_watch(const Worker *worker, struct pollfd watches[WORKER_WATCHES]);
/* Fails only if this rank cannot go on. */
bool worker_attend(Worker *worker, const struct pollfd watches[WORKER_WATCHES], Error *error);
