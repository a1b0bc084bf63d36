#include "oracle/master/group.h"

#include "base/clock.h"
#include "oracle/worker/answer.h"

#include <math.h>

/* Once the leader has done its own part, it waits as long again for the others, or this long. */
#define LEAST_PATIENCE_SECONDS 0.5
/* A helper that misses a round sits out this many times that round's length, and then twice as long each time. */
#define REST_IN_ROUNDS 4
/* A leader has stalled if it is silent for this long, and for this many times its longest silence so far. */
#define STALL_SECONDS 10.0
#define STALL_IN_SILENCES 10

static bool helps(const Assignment *assignment, int leader) {
    return assignment->help.lent && assignment->help.leader == leader;
}

static bool send_part(Dispatcher *dispatcher, int leader, int helper, int part, const Buffer *round, Error *error) {
    const Work *work = dispatcher->assignments[leader].work;
    Assignment *assignment = &dispatcher->assignments[helper];
    json_auto_t *job = json_loads(work->job.bytes, 0, NULL);
    assignment->order = ++dispatcher->orders;
    assignment->help.in_hand = assignment->help.awaited = true;
    assignment->help.workers = dispatcher_workers_taken(dispatcher, work, helper);
    json_auto_t *body =
        json_pack("{ss si sI s{ss si sO sO si} sf sb}", "kind", "job", "worker", helper, "order",
                  (json_int_t)assignment->order, "job", "task", "part", "part", part, "trial",
                  json_object_get(job, "trial"), "architecture", json_object_get(job, "architecture"), "threads",
                  dispatcher_threads(dispatcher, work, helper), "silence", OUR_SILENCE_SECONDS, "wants_model", true);
    return farm_send(dispatcher->farm, body, round, error);
}

static bool begin_round(Dispatcher *dispatcher, int leader, const Message *message, Error *error) {
    int64_t parts = json_get_integer(message->body, "helpers");
    dispatcher->assignments[leader].lead.began = clock_seconds();
    for (int worker = 0, part = 1; worker < dispatcher->farm->workers && part <= parts; worker++)
        if (helps(&dispatcher->assignments[worker], leader) && !dispatcher->assignments[worker].help.in_hand &&
            !send_part(dispatcher, leader, worker, part++, &message->attachment, error))
            return false;
    return true;
}

bool group_dissolve(Dispatcher *dispatcher, int leader, Error *error) {
    bool ok = true;
    for (int worker = 0; worker < dispatcher->farm->workers; worker++) {
        Help *help = &dispatcher->assignments[worker].help;
        if (!helps(&dispatcher->assignments[worker], leader))
            continue;
        ok = ok && (!help->in_hand || farm_cancel(dispatcher->farm, worker, error));
        help->lent = help->in_hand = help->awaited = false;
    }
    buffer_free(&dispatcher->assignments[leader].lead.answers);
    dispatcher->assignments[leader].lead = (Lead){0};
    return ok;
}

bool group_take_message(Dispatcher *dispatcher, const Message *message, Error *error) {
    Assignment *assignment = dispatcher_assignment(dispatcher, message->body);
    if (!assignment)
        return true;
    int leader = (int)(assignment - dispatcher->assignments);
    Lead *lead = &assignment->lead;
    double now = clock_seconds();
    lead->longest_silence = lead->heard_at ? fmax(lead->longest_silence, now - lead->heard_at) : 0;
    lead->heard_at = now;
    if (message_is(message, "round"))
        return begin_round(dispatcher, leader, message, error);
    if (message_is(message, "leave"))
        return group_dissolve(dispatcher, leader, error);
    lead->waits_until = now + fmax(now - lead->began, LEAST_PATIENCE_SECONDS);
    return true;
}

static void let_rest(Dispatcher *dispatcher, int helper, const char *cause) {
    Help *help = &dispatcher->assignments[helper].help;
    double now = clock_seconds(), round_seconds = now - dispatcher->assignments[help->leader].lead.began;
    help->awaited = false;
    help->rests_until = now + REST_IN_ROUNDS * round_seconds * exp2(help->misses++);
    if (!help->has_missed)
        notify_warning(dispatcher->farm->notifier, WARNING_WORKERS,
                       "worker %d (rank %d) missed a round of a shared training: %s", helper,
                       dispatcher->farm->locations[helper].rank, cause);
    help->has_missed = true;
}

bool group_take_report(Dispatcher *dispatcher, const Message *message) {
    int worker = (int)json_get_integer(message->body, "worker");
    Help *help = &dispatcher->assignments[worker].help;
    if (!help->in_hand || dispatcher->assignments[worker].order != json_get_integer(message->body, "order"))
        return false;
    const json_t *report = json_object_get(message->body, "report");
    if (help->awaited && report_status(report) != STATUS_TRAINED) {
        let_rest(dispatcher, worker, json_get_text(report, "reason"));
    } else if (help->awaited) {
        buffer_add(&dispatcher->assignments[help->leader].lead.answers, message->attachment.bytes,
                   message->attachment.size);
        dispatcher->helped_seconds += help->workers * json_get_number(report, "seconds");
        help->misses = 0;
    }
    help->in_hand = help->awaited = false;
    return true;
}

static bool can_help(const Dispatcher *dispatcher, const Work *work, int worker) {
    const Assignment *assignment = &dispatcher->assignments[worker];
    return assignment_is_free(assignment) && clock_seconds() >= assignment->help.rests_until &&
           health_takes_new_work(&dispatcher->health, worker) && dispatcher_has_room(dispatcher, work, worker);
}

/* Helpers stay with their leader, since they hold its moments. But work that waits comes first. */
static int lend_helpers(Dispatcher *dispatcher, int leader) {
    const Work *work = dispatcher->assignments[leader].work;
    bool others_wait = dispatcher->queue.count || dispatcher->retry_count;
    int count = 0;
    for (int worker = 0; worker < dispatcher->farm->workers; worker++) {
        Help *help = &dispatcher->assignments[worker].help;
        if (helps(&dispatcher->assignments[worker], leader) && !help->in_hand) {
            help->lent = !others_wait && clock_seconds() >= help->rests_until;
            count += help->lent;
        }
    }
    for (int worker = 0; !others_wait && count + 1 < work->members && worker < dispatcher->farm->workers; worker++)
        if (can_help(dispatcher, work, worker)) {
            dispatcher->assignments[worker].help.lent = true;
            dispatcher->assignments[worker].help.leader = leader;
            count++;
        }
    return count;
}

bool group_reply(Dispatcher *dispatcher, int leader, Message *reply) {
    Assignment *assignment = &dispatcher->assignments[leader];
    Lead *lead = &assignment->lead;
    if (!lead->waits_until)
        return false;
    for (int worker = 0; worker < dispatcher->farm->workers; worker++)
        if (helps(&dispatcher->assignments[worker], leader) && dispatcher->assignments[worker].help.awaited) {
            if (clock_seconds() < lead->waits_until)
                return false;
            let_rest(dispatcher, worker, "it was too slow");
        }
    lead->helpers = lend_helpers(dispatcher, leader);
    *reply = (Message){.body = json_pack("{ss si sI si}", "kind", "answers", "worker", leader, "order",
                                         (json_int_t)assignment->order, "helpers", lead->helpers),
                       .attachment = lead->answers};
    lead->answers = (Buffer){0};
    lead->waits_until = 0;
    lead->heard_at = clock_seconds();
    return true;
}

/* As if it had crashed, so that another worker goes on from its latest checkpoint. */
static bool give_up_on(Dispatcher *dispatcher, int leader, Error *error) {
    Assignment *assignment = &dispatcher->assignments[leader];
    assignment->lead.helpers = 0;
    assignment->help.rests_until = clock_seconds() + STALL_SECONDS;
    inbox_put(&dispatcher->farm->inbox,
              (Message){.body = json_pack("{ss si sI so}", "kind", "report", "worker", leader, "order",
                                          (json_int_t)assignment->order, "report",
                                          failure_report(STATUS_CRASHED, "the leader of a shared training stalled"))});
    return farm_cancel(dispatcher->farm, leader, error);
}

bool groups_attend(Dispatcher *dispatcher, Error *error) {
    bool ok = true;
    for (int worker = 0; ok && worker < dispatcher->farm->workers; worker++) {
        const Lead *lead = &dispatcher->assignments[worker].lead;
        Message reply;
        if (group_reply(dispatcher, worker, &reply)) {
            ok = farm_send(dispatcher->farm, reply.body, &reply.attachment, error);
            message_free(&reply);
        } else if (lead->helpers && !lead->waits_until &&
                   clock_seconds() - lead->heard_at > fmax(STALL_SECONDS, STALL_IN_SILENCES * lead->longest_silence)) {
            ok = give_up_on(dispatcher, worker, error);
        }
    }
    return ok;
}
