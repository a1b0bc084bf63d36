#include "oracle/rank/pool.h"

#include "base/clock.h"
#include "base/machine.h"

#include <math.h>
#include <stdlib.h>

/* For a last checkpoint. It takes milliseconds, unless a validation has just begun; Slurm's KillWait is 30 s. */
#define SAVING_SECONDS 10.0
/* For an idle worker to see the end of its input and tidy up. */
#define TIDYING_SECONDS 2.0
/* Oversleeping by this much means that the job was suspended, which is not a worker's hang. */
#define SUSPENDED_SECONDS 1.0

static bool choose_command(Pool *pool, const Site *site, Error *error) {
    const Settings *settings = &site->settings;
    const json_t *given = settings->oracle.command;
    const char **command = pool->supervisor.command = calloc(json_array_size(given) + 4, sizeof *command);
    if (!command)
        return fail_memory(error);
    for (size_t i = 0; i < json_array_size(given); i++)
        command[i] = json_string_value(json_array_get(given, i));
    if (given)
        return true;
    command[0] = pool->trainer.text;
    command[1] = backend_names[settings->oracle.backend];
    command[2] = precision_names[site_probe_precision(site)];
    return machine_find_helper("nas-worker", &pool->trainer, error);
}

bool pool_open(Pool *pool, const Site *site, const json_t *plan, Inbox *outbox, Error *error) {
    bool ours = !site->settings.oracle.command;
    size_t count = (size_t)json_get_integer(plan, "workers");
    *pool = (Pool){.supervisor = {.ours = ours,
                                  .data = ours ? site->data.descriptor : -1,
                                  .rank = (int)json_get_integer(plan, "rank"),
                                  .memory_bytes = json_get_integer(plan, "memory_bytes"),
                                  .outbox = outbox},
                   .earlier_models = site->earlier_models.paths,
                   .workers = calloc(count, sizeof(Worker)),
                   .watches = calloc(count * WORKER_WATCHES + MOST_EXTRA_WATCHES, sizeof(struct pollfd))};
    if (!pool->workers || !pool->watches)
        return fail_memory(error);
    if (!choose_command(pool, site, error))
        return false;
    const json_t *devices = json_object_get(plan, "devices");
    size_t device_count = json_array_size(devices);
    for (size_t i = 0; i < count; i++) {
        int device = device_count ? (int)json_integer_value(json_array_get(devices, i % device_count)) : -1;
        pool->workers[pool->count++] =
            worker_of(&pool->supervisor, (int)json_get_integer(plan, "first_worker") + (int)i, device);
        if (!worker_launch(&pool->workers[i], error))
            return false;
    }
    return true;
}

bool pool_check_ready(const Pool *pool, bool *ready, Error *error) {
    *ready = true;
    for (const Worker *worker = pool->workers; worker < pool->workers + pool->count; worker++) {
        *ready &= worker->ready;
        const char *said = buffer_text(&worker->stderr_tail);
        size_t length = strlen(said);
        if (!worker->ready && !worker->process.pid)
            return fail(error, ERROR_INPUT, "worker %d did not start: %.*s", worker->id,
                        (int)length - (length && said[length - 1] == '\n'), said);
    }
    return true;
}

bool pool_obey(Pool *pool, Message message, Error *error) {
    Worker *worker = &pool->workers[json_get_integer(message.body, "worker") - pool->workers[0].id];
    json_t *job = json_object_get(message.body, "job"),
           *start = json_object_get(pool->earlier_models, json_get_text(job, "start"));
    if (start)
        json_object_set(job, "start", start);
    if (message_is(&message, "job"))
        return worker_assign(worker, message, error);
    if (message_is(&message, "answers"))
        return worker_pass_answers(worker, message, error);
    message_free(&message);
    if (worker->order.body)
        worker_stop(worker, 0);
    return true;
}

static void forward_log(Supervisor *supervisor) {
    if (supervisor->log.size)
        inbox_put(supervisor->outbox,
                  (Message){.body = json_pack("{ss ss}", "kind", "log", "text", supervisor->log.bytes)});
    buffer_free(&supervisor->log);
}

/* A long validation or test says nothing, and only its use of the processor tells it from a stopped worker. A user's
 * worker may be waiting for another machine. */
static void show_life(Pool *pool) {
    if (!pool->count || clock_seconds() < pool->looked_at + ALIVE_SECONDS)
        return;
    double seconds = pool->supervisor.ours ? 0 : NAN;
    for (const Worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
        seconds += worker->process.pid && !isnan(seconds) ? process_work_seconds(&worker->process) : 0;
    if (seconds != pool->work_seconds)
        inbox_put(pool->supervisor.outbox, (Message){.body = json_pack("{ss}", "kind", "alive")});
    pool->work_seconds = seconds;
    pool->looked_at = clock_seconds();
}

/* The job may also have been suspended between two waits, and a worker may have got its job since the last. */
static void forgive_suspension(Pool *pool, double waited_seconds) {
    double now = clock_seconds(), overslept = pool->woke_at ? now - pool->woke_at - waited_seconds : 0;
    for (int i = 0; overslept > SUSPENDED_SECONDS && i < pool->count; i++) {
        pool->workers[i].started_at = fmin(pool->workers[i].started_at + overslept, now);
        pool->workers[i].heard_at = fmin(pool->workers[i].heard_at + overslept, now);
    }
    pool->woke_at = now;
}

bool pool_wait(Pool *pool, double seconds, struct pollfd *extra, size_t extra_count, Error *error) {
    struct pollfd none[MOST_EXTRA_WATCHES], *watches = pool->watches ? pool->watches : none;
    size_t own = (size_t)pool->count * WORKER_WATCHES;
    double now = clock_seconds(), until = now + seconds;
    for (size_t i = 0; i < (size_t)pool->count; i++)
        until = fmin(until, worker_watch(&pool->workers[i], watches + i * WORKER_WATCHES));
    for (size_t i = 0; i < extra_count; i++)
        watches[own + i] = (struct pollfd){.fd = extra[i].fd, .events = extra[i].events};
    struct timespec span = clock_span(until - now);
    ppoll(watches, own + extra_count, &span, NULL);
    forgive_suspension(pool, fmax(until - now, 0));
    for (size_t i = 0; i < extra_count; i++)
        extra[i].revents = watches[own + i].revents;
    for (size_t i = 0; i < (size_t)pool->count; i++)
        if (!worker_attend(&pool->workers[i], watches + i * WORKER_WATCHES, error))
            return false;
    forward_log(&pool->supervisor);
    show_life(pool);
    return !pool->count || !pool->supervisor.outbox->failed || fail_memory(error);
}

static bool is_training(const Pool *pool) {
    for (const Worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
        if (worker->order.body && worker->process.pid)
            return true;
    return false;
}

static void collect_last_checkpoints(Pool *pool) {
    for (int i = 0; i < pool->count; i++)
        if (pool->workers[i].order.body && !worker_interrupt(&pool->workers[i]))
            worker_stop(&pool->workers[i], 0);
    double deadline = clock_seconds() + SAVING_SECONDS;
    for (bool ok = pool->count; ok && is_training(pool) && clock_seconds() < deadline;)
        ok = pool_wait(pool, deadline - clock_seconds(), NULL, 0, &(Error){0});
}

void pool_close(Pool *pool) {
    collect_last_checkpoints(pool);
    double deadline = clock_seconds() + TIDYING_SECONDS;
    for (int i = 0; i < pool->count; i++)
        if (pool->workers[i].order.body)
            worker_stop(&pool->workers[i], 0);
        else if (pool->workers[i].process.pid)
            process_close_input(&pool->workers[i].process);
    for (int i = 0; i < pool->count; i++)
        worker_stop(&pool->workers[i], deadline - clock_seconds());
    forward_log(&pool->supervisor);
    free(pool->supervisor.command);
    free(pool->workers);
    free(pool->watches);
    *pool = (Pool){0};
}
