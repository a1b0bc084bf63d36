#include "oracle/master/dispatch.h"

#include "base/clock.h"
#include "oracle/master/group.h"
#include "oracle/worker/answer.h"
#include "run/cost.h"

#include <math.h>
#include <stdlib.h>

/* What `oracle.timeout` = "auto" means for a user's worker. It may say nothing for a whole training, so it gets an
 * hour, or ten times the longest training so far. */
#define USERS_SILENCE_SECONDS 3600.0
#define USERS_SILENCE_IN_TRAININGS 10

bool dispatcher_open(Dispatcher *dispatcher, Farm *farm, Error *error) {
    size_t workers = (size_t)farm->workers;
    *dispatcher = (Dispatcher){.farm = farm,
                               .assignments = calloc(workers, sizeof(Assignment)),
                               .health = {.locations = farm->locations,
                                          .records = calloc(workers, sizeof(WorkerHealth)),
                                          .workers = farm->workers,
                                          .active = farm->workers,
                                          .retries = (int)farm->site.settings.oracle.retries}};
    return (dispatcher->assignments && dispatcher->health.records) || fail_memory(error);
}

int dispatcher_threads(const Dispatcher *dispatcher, const Work *work, int worker) {
    int cores = dispatcher->farm->locations[worker].threads;
    return work->sharers && cores > work->sharers ? cores / work->sharers : 1;
}

double dispatcher_workers_taken(const Dispatcher *dispatcher, const Work *work, int worker) {
    const Farm *farm = dispatcher->farm;
    const json_t *plan = json_array_get(farm->plans, (size_t)farm->locations[worker].rank);
    if (!work->sharers)
        return 1;
    double workers = json_get_number(plan, "workers"), threads = dispatcher_threads(dispatcher, work, worker);
    double share = farm->site.on_gpus ? 1.0 / farm->locations[worker].devices
                                      : fmin(threads, MOST_TRAINING_THREADS) / json_get_number(plan, "threads");
    return fmax(workers * fmin(share, 1.0 / work->sharers), 1);
}

double dispatcher_busy_workers(const Dispatcher *dispatcher) {
    double busy = 0;
    for (int worker = 0; worker < dispatcher->farm->workers; worker++) {
        const Assignment *assignment = &dispatcher->assignments[worker];
        if (assignment->work && !assignment->lead.waits_until)
            busy += dispatcher_workers_taken(dispatcher, assignment->work, worker);
    }
    return fmin(busy, dispatcher->health.active);
}

bool dispatcher_has_room(const Dispatcher *dispatcher, const Work *work, int worker) {
    const Location *locations = dispatcher->farm->locations, *here = &locations[worker];
    int on_rank = 0, on_device = 0;
    for (int other = 0; work->sharers && other < dispatcher->farm->workers; other++) {
        const Assignment *assignment = &dispatcher->assignments[other];
        if (locations[other].rank != here->rank || assignment_is_free(assignment) ||
            (assignment->work && !assignment->work->sharers))
            continue;
        on_rank++;
        on_device += locations[other].device == here->device;
    }
    return !work->sharers || (on_rank < work->sharers && on_device * here->devices < work->sharers);
}

static bool send_work(Dispatcher *dispatcher, Work *work, int worker, double run_seconds, Error *error) {
    dispatcher->assignments[worker] = (Assignment){.work = work,
                                                   .order = ++dispatcher->orders,
                                                   .since = clock_seconds(),
                                                   .stored_at = clock_seconds(),
                                                   .help = dispatcher->assignments[worker].help};
    dispatcher->busy++;
    work->started = run_seconds;
    const Settings *settings = &dispatcher->farm->site.settings;
    /* A timeout is sized for trials; other work takes longer, and is only watched for silence. */
    double timeout = settings->oracle.timeout_seconds, silence = 0;
    if (timeout == AUTOMATIC || (timeout > 0 && work->kind != WORK_TRIAL)) {
        silence = settings->oracle.command
                      ? fmax(USERS_SILENCE_SECONDS, USERS_SILENCE_IN_TRAININGS * dispatcher->longest_seconds)
                      : OUR_SILENCE_SECONDS;
        timeout = 0;
    }
    timeout = work->timeout_seconds > 0 ? work->timeout_seconds : timeout;
    json_t *job = json_loads(work->job.bytes, 0, NULL);
    if (!work_is_search(work->kind))
        json_object_set_new(job, "threads", json_integer(dispatcher_threads(dispatcher, work, worker)));
    if (work->members > 1)
        json_object_set_new(job, "group", json_pack("{si}", "members", work->members));
    Checkpoint start;
    json_t *checkpoint = checkpoints_order(&dispatcher->checkpoints, work, &start);
    json_t *granted = json_object_get(json_object_get(job, "training"), "seconds");
    if (work->kind == WORK_FINAL && granted)
        json_real_set(granted, work_attempt_seconds(work, json_real_value(granted),
                                                    json_get_number(start.header, "seconds"), run_seconds));
    json_auto_t *body =
        json_pack("{ss si sI so sf sf sb so*}", "kind", "job", "worker", worker, "order",
                  (json_int_t)dispatcher->orders, "job", job, "timeout", timeout, "silence", silence, "wants_model",
                  work->kind == WORK_FINAL || work->kind == WORK_TEST || json_object_get(job, "wants_held_out"),
                  "checkpoint", checkpoint);
    bool ok = farm_send(dispatcher->farm, body, checkpoint ? &start.bytes : &work->model, error);
    checkpoint_free(&start);
    return ok;
}

static Work *next_work(Dispatcher *dispatcher, int worker) {
    for (size_t i = 0; i < dispatcher->retry_count; i++) {
        Work *work = dispatcher->retries[i];
        if (health_takes_retry(&dispatcher->health, work, worker)) {
            memmove(dispatcher->retries + i, dispatcher->retries + i + 1,
                    (--dispatcher->retry_count - i) * sizeof(Work *));
            return work;
        }
    }
    if (!dispatcher->queue.count || !health_takes_new_work(&dispatcher->health, worker) ||
        !dispatcher_has_room(dispatcher, dispatcher->queue.heap[0], worker))
        return NULL;
    return health_wants_cheap_work(&dispatcher->health) ? queue_take_cheapest(&dispatcher->queue)
                                                        : queue_take(&dispatcher->queue);
}

bool dispatcher_fill(Dispatcher *dispatcher, double run_seconds, Error *error) {
    int workers = dispatcher->farm->workers;
    for (int worker = 0;
         worker < workers && dispatcher->busy < workers && dispatcher->queue.count + dispatcher->retry_count;
         worker++) {
        Work *work = assignment_is_free(&dispatcher->assignments[worker]) ? next_work(dispatcher, worker) : NULL;
        if (work && !send_work(dispatcher, work, worker, run_seconds, error))
            return false;
    }
    return true;
}

static Work *end_assignment(Dispatcher *dispatcher, int worker, double seconds) {
    Work *work = dispatcher->assignments[worker].work;
    dispatcher->assignments[worker].work = NULL;
    buffer_free(&dispatcher->assignments[worker].unstored);
    dispatcher->busy--;
    dispatcher->busy_seconds += work_is_search(work->kind) ? seconds : 0;
    return work;
}

Assignment *dispatcher_assignment(const Dispatcher *dispatcher, const json_t *body) {
    Assignment *assignment = &dispatcher->assignments[json_get_integer(body, "worker")];
    return assignment->work && assignment->order == json_get_integer(body, "order") ? assignment : NULL;
}

/* So that checkpoints cannot pile up before a disk that is slower than the workers. */
static bool is_superseded(const Inbox *inbox, const Message *checkpoint) {
    for (size_t i = inbox->first; i < inbox->end; i++)
        if (json_equal(inbox->items[i].body, checkpoint->body))
            return true;
    return false;
}

static bool store_checkpoint(Dispatcher *dispatcher, Assignment *assignment, Error *error) {
    bool ok =
        !assignment->unstored.size ||
        checkpoints_store(&dispatcher->checkpoints, work_checkpoint(assignment->work), &assignment->unstored, error);
    buffer_free(&assignment->unstored);
    assignment->stored_at = clock_seconds();
    return ok;
}

/* The leader of a group sends one after about every round, so that its death costs no more. The disk gets fewer. */
bool dispatcher_take_checkpoint(Dispatcher *dispatcher, Message *message, Error *error) {
    Assignment *assignment = dispatcher_assignment(dispatcher, message->body);
    if (!assignment || is_superseded(&dispatcher->farm->inbox, message))
        return true;
    assignment->advanced = true;
    buffer_free(&assignment->unstored);
    assignment->unstored = message->attachment;
    message->attachment = (Buffer){0};
    double due = assignment->stored_at + dispatcher->farm->site.settings.oracle.checkpoint_seconds;
    return (assignment->work->members > 1 && clock_seconds() < due) || store_checkpoint(dispatcher, assignment, error);
}

bool dispatcher_store_checkpoints(Dispatcher *dispatcher, Error *error) {
    for (int worker = 0; worker < dispatcher->farm->workers; worker++)
        if (!store_checkpoint(dispatcher, &dispatcher->assignments[worker], error))
            return false;
    return true;
}

bool dispatcher_take_report(Dispatcher *dispatcher, const json_t *body, Work **finished, Error *error) {
    int worker = (int)json_get_integer(body, "worker");
    const json_t *report = json_object_get(body, "report");
    *finished = NULL;
    Assignment *assignment = dispatcher_assignment(dispatcher, body);
    if (!assignment)
        return true;
    if (!group_dissolve(dispatcher, worker, error) ||
        (status_is_failure(report_status(report)) && !store_checkpoint(dispatcher, assignment, error)))
        return false;
    if (!array_reserve(&dispatcher->retries, &dispatcher->retry_capacity, dispatcher->retry_count + 1, sizeof(Work *)))
        return fail_memory(error);
    double seconds = json_get_number(report, "seconds");
    Work *work = end_assignment(dispatcher, worker, seconds - json_get_number(report, "resumed_seconds"));
    if (report_status(report) == STATUS_TRAINED)
        dispatcher->longest_seconds = fmax(dispatcher->longest_seconds, seconds);
    /* A baseline is no test of a worker, and gets no second try. */
    if (work->kind != WORK_BASELINE && health_note(&dispatcher->health, work, worker, report_status(report),
                                                   assignment->advanced, dispatcher->farm->notifier))
        dispatcher->retries[dispatcher->retry_count++] = work;
    else
        *finished = work;
    return true;
}

static Work *take_waiting(Dispatcher *dispatcher) {
    return dispatcher->retry_count ? dispatcher->retries[--dispatcher->retry_count] : queue_take(&dispatcher->queue);
}

bool dispatcher_cancel(Dispatcher *dispatcher, void (*dropped)(void *context, const Work *work), void *context,
                       Error *error) {
    bool ok = true;
    for (int worker = 0; dispatcher_open_work(dispatcher);) {
        Work *work = take_waiting(dispatcher);
        if (!work) {
            while (!dispatcher->assignments[worker].work)
                worker++;
            work = end_assignment(dispatcher, worker, clock_seconds() - dispatcher->assignments[worker].since);
            ok = ok && group_dissolve(dispatcher, worker, error) && farm_cancel(dispatcher->farm, worker, error);
        }
        health_forget(&dispatcher->health, work);
        checkpoints_remove(&dispatcher->checkpoints, work_checkpoint(work));
        dropped(context, work);
        work_free(work);
    }
    return ok;
}

void dispatcher_free(Dispatcher *dispatcher) {
    for (size_t i = 0; i < dispatcher->retry_count; i++)
        work_free(dispatcher->retries[i]);
    for (int worker = 0; dispatcher->assignments && worker < dispatcher->health.workers; worker++) {
        work_free(dispatcher->assignments[worker].work);
        buffer_free(&dispatcher->assignments[worker].unstored);
        buffer_free(&dispatcher->assignments[worker].lead.answers);
    }
    checkpoints_free(&dispatcher->checkpoints);
    queue_free(&dispatcher->queue);
    free(dispatcher->retries);
    free(dispatcher->assignments);
    free(dispatcher->health.records);
}
