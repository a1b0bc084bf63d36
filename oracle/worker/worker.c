#include "oracle/worker/worker.h"

#include "base/clock.h"
#include "base/machine.h"
#include "oracle/worker/answer.h"
#include "run/checkpoint.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TAIL_BYTES = 2000, LOG_LINE_BYTES = 4000, MOST_READS_AT_ONCE = 32 };
enum { WATCH_OUTPUT, WATCH_ERRORS, WATCH_LIFELINE, WATCH_INPUT };

/* When a job is shut down, its signals reach the workers and the ranks in any order. A death by such a signal is
 * reported only after this long, and by then a rank that was told to stop has stopped. */
#define SHUTDOWN_GRACE_SECONDS 2.0
/* Any other death waits only for a signal that is already on its way. */
#define DEATH_GRACE_SECONDS 0.02

Worker worker_of(Supervisor *supervisor, int id, int device) {
    return (Worker){.supervisor = supervisor,
                    .id = id,
                    .device = device,
                    .model = -1,
                    .checkpoint = -1,
                    .round = -1,
                    .output.most_bytes = MOST_ANSWER_BYTES,
                    .errors.most_bytes = 1 << 16};
}

bool worker_launch(Worker *worker, Error *error) {
    const Supervisor *supervisor = worker->supervisor;
    Path id = path_format("NAS_WORKER=%d", worker->id), rank = path_format("NAS_RANK=%d", supervisor->rank);
    Path device = path_format("NAS_DEVICE=%d", worker->device);
    const char *additions[5] = {id.text, rank.text};
    int count = 2;
    if (worker->device >= 0)
        additions[count++] = device.text;
    if (!getenv("OMP_NUM_THREADS"))
        additions[count] = "OMP_NUM_THREADS=1";
    worker->ready = !supervisor->ours;
    worker->has_answered = false;
    worker->memory_kills = machine_memory_kills();
    return process_start(supervisor->command, additions, supervisor->data, &worker->process, error);
}

static void log_line(Worker *worker, Line line) {
    Supervisor *supervisor = worker->supervisor;
    if (supervisor->logged_bytes > MOST_LOG_BYTES || !line.size)
        return;
    size_t before = supervisor->log.size;
    buffer_printf(&supervisor->log, "worker %d: ", worker->id);
    text_add_printable(&supervisor->log, line.text, line.size < LOG_LINE_BYTES ? line.size : LOG_LINE_BYTES);
    buffer_add_text(&supervisor->log, "\n");
    supervisor->logged_bytes += supervisor->log.size - before;
}

static void read_errors(Worker *worker) {
    Buffer *tail = &worker->stderr_tail;
    for (int reads = 0; worker->process.pid && reads < MOST_READS_AT_ONCE; reads++) {
        size_t got = lines_read(&worker->errors, worker->process.errors), kept = got < TAIL_BYTES ? got : TAIL_BYTES;
        if (got && !worker->errors.pending.failed) {
            buffer_add(tail, worker->errors.pending.bytes + worker->errors.pending.size - kept, kept);
            buffer_drop(tail, tail->size > TAIL_BYTES ? tail->size - TAIL_BYTES : 0);
            worker->heard_at = clock_seconds();
        }
        for (Line line; lines_next(&worker->errors, &line);)
            log_line(worker, line);
        if (!got)
            return;
    }
}

static void release_process(Worker *worker) {
    read_errors(worker);
    process_release(&worker->process);
    lines_reset(&worker->output);
    lines_reset(&worker->errors);
    buffer_free(&worker->unsent);
}

static void end_process(Worker *worker, double patience_seconds) {
    if (worker->process.pid)
        process_end(&worker->process, patience_seconds);
    release_process(worker);
}

static void close_memory_file(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void drop_order(Worker *worker) {
    message_free(&worker->order);
    json_decref(worker->held_report);
    worker->held_report = NULL;
    buffer_free(&worker->stderr_tail);
    close_memory_file(&worker->model);
    close_memory_file(&worker->checkpoint);
    close_memory_file(&worker->round);
}

bool worker_interrupt(Worker *worker) {
    bool saves =
        worker->process.pid && json_get_number(json_object_get(worker->order.body, "checkpoint"), "seconds") > 0;
    return saves && kill(worker->process.pid, SIGTERM) == 0;
}

void worker_stop(Worker *worker, double patience_seconds) {
    end_process(worker, worker->order.body ? 0 : patience_seconds);
    drop_order(worker);
}

/* Its path goes into `object`, under `key`. */
static bool create_memory_file(int *descriptor, const Buffer *content, json_t *object, const char *key, Error *error) {
    if (!memory_file_create(content, descriptor, error))
        return false;
    return json_object_set_new(object, key, json_string(memory_file_path(*descriptor).text)) == 0 || fail_memory(error);
}

/* A resumed training's time includes that of its earlier starts. */
static void set_seconds(const Worker *worker, json_t *report) {
    double seconds = clock_seconds() - worker->started_at + json_get_number(report, "resumed_seconds");
    json_object_set_new(report, "seconds", json_from_seconds(seconds));
}

static void deliver(Worker *worker, json_t *report) {
    Message message = {0};
    Error error;
    if (json_is_true(json_object_get(worker->order.body, "wants_model")) && report_status(report) == STATUS_TRAINED &&
        !file_read(memory_file_path(worker->model).text, INT32_MAX / 2, &message.attachment, &error)) {
        json_decref(report);
        report = failure_report(STATUS_CRASHED, error.message);
    }
    if (status_is_failure(report_status(report))) {
        read_errors(worker);
        Buffer tail = {0};
        text_add_printable(&tail, worker->stderr_tail.bytes, worker->stderr_tail.size);
        json_object_set_new(report, "stderr", json_string(buffer_text(&tail)));
        buffer_free(&tail);
    }
    if (!json_object_get(report, "seconds"))
        set_seconds(worker, report);
    message.body = json_pack("{ss si sO so}", "kind", "report", "worker", worker->id, "order",
                             json_object_get(worker->order.body, "order"), "report", report);
    inbox_put(worker->supervisor->outbox, message);
    drop_order(worker);
}

static void send_some(Worker *worker) {
    ssize_t wrote = write(worker->process.input, worker->unsent.bytes, worker->unsent.size);
    buffer_drop(&worker->unsent, wrote > 0 ? (size_t)wrote : 0);
}

static bool send_line(Worker *worker, const json_t *object, Error *error) {
    json_write(&worker->unsent, object);
    buffer_add_text(&worker->unsent, "\n");
    if (worker->unsent.failed)
        return fail_memory(error);
    send_some(worker);
    return true;
}

static bool send_job(Worker *worker, Error *error) {
    if (!worker->process.pid && !worker_launch(worker, error))
        return false;
    return send_line(worker, json_object_get(worker->order.body, "job"), error);
}

bool worker_pass_answers(Worker *worker, Message answers, Error *error) {
    bool wanted = worker->process.pid && worker->round >= 0 &&
                  json_equal(json_object_get(answers.body, "order"), json_object_get(worker->order.body, "order"));
    bool ok = !wanted || (file_overwrite(memory_file_path(worker->round).text, &answers.attachment, error) &&
                          send_line(worker, answers.body, error));
    message_free(&answers);
    return ok;
}

bool worker_assign(Worker *worker, Message order, Error *error) {
    worker->order = order;
    worker->started_at = worker->heard_at = clock_seconds();
    json_t *job = json_object_get(order.body, "job");
    json_object_set_new(job, "memory_bytes", json_integer(worker->supervisor->memory_bytes));
    json_t *checkpoint = json_object_get(order.body, "checkpoint");
    const Buffer *model = checkpoint ? &(Buffer){0} : &order.attachment;
    if (checkpoint) {
        json_object_set(job, "checkpoint", checkpoint);
        if (!create_memory_file(&worker->checkpoint, &order.attachment, checkpoint, "path", error))
            return false;
    }
    if ((model->size || json_is_true(json_object_get(order.body, "wants_model"))) &&
        !create_memory_file(&worker->model, model, job, "model", error))
        return false;
    json_t *group = json_object_get(job, "group");
    if (group && !create_memory_file(&worker->round, &(Buffer){0}, group, "path", error))
        return false;
    buffer_free(&worker->order.attachment);
    return send_job(worker, error);
}

static void take_answer(Worker *worker, const json_t *answer) {
    json_t *report = answer_report(answer, json_get_integer(json_object_get(worker->order.body, "job"), "trial"));
    if (worker->supervisor->ours)
        report_add_trainer_fields(report, answer);
    worker->has_answered = true;
    /* After a garbled answer we cannot tell which job its next line is for, and after a crash what state it is in. */
    if (report_status(report) == STATUS_CRASHED)
        end_process(worker, 0);
    deliver(worker, report);
}

/* Emptying the file tells the worker that it may write the next. */
static void take_checkpoint(Worker *worker) {
    Message message = {.body = json_pack("{ss si sO}", "kind", "checkpoint", "worker", worker->id, "order",
                                         json_object_get(worker->order.body, "order"))};
    bool read =
        file_read(memory_file_path(worker->checkpoint).text, MOST_CHECKPOINT_BYTES, &message.attachment, &(Error){0});
    if (ftruncate(worker->checkpoint, 0) == 0 && read)
        inbox_put(worker->supervisor->outbox, message);
    else
        message_free(&message);
}

static void relay_to_master(Worker *worker, const json_t *said) {
    /* From here on, input that it leaves unread is a round's answers, and no sign that it died before the job. */
    worker->has_answered = false;
    Message message = {.body = json_pack("{ss si sO sI}", "kind", json_get_text(said, "step"), "worker", worker->id,
                                         "order", json_object_get(worker->order.body, "order"), "helpers",
                                         (json_int_t)json_get_integer(said, "helpers"))};
    if (message_is(&message, "round"))
        message.attachment.failed =
            !file_read(memory_file_path(worker->round).text, INT32_MAX / 2, &message.attachment, &(Error){0});
    inbox_put(worker->supervisor->outbox, message);
}

static void take_line(Worker *worker, Line line) {
    json_auto_t *object = line.too_long ? NULL : json_read_leniently(line.text, line.size);
    const char *event = worker->supervisor->ours ? json_get_text(object, "event") : "";
    if (json_object_get(object, "trial") && worker->order.body)
        take_answer(worker, object);
    else if (strcmp(event, "ready") == 0)
        worker->ready = true;
    else if (strcmp(event, "checkpoint") == 0)
        take_checkpoint(worker);
    else if (strcmp(event, "group") == 0 && worker->round >= 0)
        relay_to_master(worker, object);
    else if (strcmp(event, "warning") == 0)
        inbox_put(worker->supervisor->outbox, (Message){.body = json_pack("{ss sO?}", "kind", "warning", "warning",
                                                                          json_object_get(object, "warning"))});
    else if (strcmp(event, "progress") != 0)
        log_line(worker, line);
    else if (worker->model >= 0 && !json_object_get(json_object_get(worker->order.body, "job"), "wants_held_out"))
        inbox_put(worker->supervisor->outbox,
                  (Message){.body = json_pack("{ss si sI sf}", "kind", "progress", "worker", worker->id, "epoch",
                                              (json_int_t)json_get_integer(object, "epoch"), "done",
                                              json_get_number(object, "done"))});
}

static void read_output(Worker *worker, bool alive) {
    for (int reads = 0; worker->process.pid && reads < (alive ? 1 : MOST_READS_AT_ONCE); reads++) {
        if (lines_read(&worker->output, worker->process.output))
            worker->heard_at = clock_seconds();
        for (Line line; lines_next(&worker->output, &line);)
            take_line(worker, line);
    }
}

static bool may_be_shutdown(int status) {
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    return number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGKILL;
}

static bool take_death(Worker *worker, Error *error) {
    read_output(worker, false);
    if (!worker->process.pid)
        return true;
    bool between_jobs = worker->has_answered && process_left_input(&worker->process);
    int status = process_end(&worker->process, 0);
    release_process(worker);
    if (!worker->order.body)
        return true;
    if (between_jobs)
        return send_job(worker, error);
    bool for_memory =
        WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL && machine_memory_kills() > worker->memory_kills;
    worker->held_report =
        for_memory
            ? failure_report(STATUS_OUT_OF_MEMORY, "the kernel killed the worker for want of memory")
            : failure_report(STATUS_CRASHED, path_format("the worker %s", process_describe_end(status).text).text);
    set_seconds(worker, worker->held_report);
    worker->held_until = clock_seconds() + (may_be_shutdown(status) ? SHUTDOWN_GRACE_SECONDS : DEATH_GRACE_SECONDS);
    return true;
}

static double limit_of(const Worker *worker, const char *key) {
    double seconds = json_get_number(worker->order.body, key);
    return seconds > 0 ? seconds : INFINITY;
}

static double next_deadline(const Worker *worker) {
    if (worker->held_report)
        return worker->held_until;
    return fmin(worker->started_at + limit_of(worker, "timeout"), worker->heard_at + limit_of(worker, "silence"));
}

double worker_watch(const Worker *worker, struct pollfd watches[WORKER_WATCHES]) {
    const Process *process = &worker->process;
    watches[WATCH_OUTPUT] =
        (struct pollfd){.fd = process->pid && !worker->output.ended ? process->output : -1, .events = POLLIN};
    watches[WATCH_ERRORS] =
        (struct pollfd){.fd = process->pid && !worker->errors.ended ? process->errors : -1, .events = POLLIN};
    watches[WATCH_LIFELINE] = (struct pollfd){.fd = process->pid ? process->lifeline : -1, .events = POLLIN};
    watches[WATCH_INPUT] = (struct pollfd){.fd = worker->unsent.size ? process->input : -1, .events = POLLOUT};
    return next_deadline(worker);
}

bool worker_attend(Worker *worker, const struct pollfd watches[WORKER_WATCHES], Error *error) {
    if (watches[WATCH_INPUT].revents)
        send_some(worker);
    if (watches[WATCH_ERRORS].revents)
        read_errors(worker);
    if (watches[WATCH_OUTPUT].revents)
        read_output(worker, true);
    if (watches[WATCH_LIFELINE].revents)
        return take_death(worker, error);
    if (!worker->order.body || clock_seconds() < next_deadline(worker))
        return true;
    json_t *report = json_incref(worker->held_report);
    if (!report) {
        double timeout = limit_of(worker, "timeout");
        Path cause = isfinite(timeout)
                         ? path_format("no answer within %s (oracle.timeout)", label_seconds(timeout).text)
                         : path_format("the worker was silent for %s (oracle.timeout)",
                                       label_seconds(limit_of(worker, "silence")).text);
        report = failure_report(STATUS_TIMED_OUT, cause.text);
        end_process(worker, 0);
    }
    deliver(worker, report);
    return true;
}
