/* What the master and the ranks tell each other. The master's own workers get the same messages, without MPI.
 *
 * "kind"       sent by   carries
 * setup        master    settings, data: prepare yourself; attached, what a run that resumes knows of its data
 * hello        rank      what it has
 * plan         master    rank, workers, first_worker, devices, threads, memory_bytes: start these
 * ready        rank      nothing
 * job          master    worker, order, job, timeout, silence; `wants_model`, or a model attached; or `checkpoint`,
 *                        which says when to save, with one attached if there is one to go on from
 * cancel       master    worker
 * report       rank      worker, order, report; a model attached if one was wanted
 * checkpoint   rank      worker, order; the checkpoint attached
 * progress     rank      worker, epoch, done
 * round        rank      worker, order, helpers: this leader of a group wants so many to start on the attached round
 * gather       rank      worker, order: it has done its own part, and waits
 * answers      master    worker, order, helpers: for its next round; the answers to this one are attached
 * leave        rank      worker, order: it needs no helpers for now
 * alive        rank      nothing: some worker of its has computed since the last one
 * warning      rank      warning: of one of its workers
 * log          rank      text
 * broken       rank      `error` and `error_kind`: it got a signal or cannot go on
 * stop, bye    master, rank */
#pragma once

#include "base/json.h"

#include <string.h>

typedef struct {
    int rank; /* the sender */
    json_t *body;
    Buffer attachment;
} Message;

/* First in, first out. Starts zeroed. */
typedef struct {
    Message *items;
    size_t first, end, capacity;
    bool failed; /* a message was lost for want of memory */
} Inbox;

static inline bool message_is(const Message *message, const char *kind) {
    return strcmp(json_get_text(message->body, "kind"), kind) == 0;
}

static inline bool message_is_of_group(const Message *message) {
    return message_is(message, "round") || message_is(message, "gather") || message_is(message, "leave");
}

void message_free(Message *message);
json_t *message_of_error(const char *kind, const Error *error);
/* False, with the sender's error, if the message carries one. */
bool message_check(const Message *message, Error *error);

/* Takes what the message owns. */
void inbox_put(Inbox *inbox, Message message);
bool inbox_take(Inbox *inbox, Message *message);
void inbox_free(Inbox *inbox);
