#include "nn/service.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/machine.h"
#include "base/warnings.h"
#include "encoding/graph_json.h"
#include "nn/baseline_job.h"
#include "nn/channel.h"
#include "nn/evaluation.h"
#include "nn/frozen.h"
#include "nn/pretrained.h"
#include "nn/trainer.h"
#include "nn/viewer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The supervisor takes a long silence for a hang, and the terminal shows the progress. */
#define PROGRESS_SECONDS 0.5

/* The leader of a group spends about this share of its time on checkpoints. */
#define GROUP_SAVING_SHARE 0.025

typedef struct {
    Viewer viewer;
    Device *device; /* of the job in hand */
    Channel channel;
    Helper helper;
    Pretrained pretrained;
    FrozenDevice frozen;
} Service;

/* A job's "checkpoint". Its "path" is a memory file of the supervisor's that carries one checkpoint at a time, in
 * either direction: whoever has read it empties it. */
typedef struct {
    const char *path; /* empty if the job has none */
    double interval_seconds, saved_at;
    bool eager;           /* it saves as often as that is cheap, */
    double cheap_seconds; /* which is at this interval */
} Mailbox;

static bool say_progress(Service *service, const TrainingProgress *progress, Error *error) {
    return clock_seconds() < service->channel.said_at + PROGRESS_SECONDS ||
           channel_say(&service->channel,
                       json_pack("{ss sI sf}", "event", "progress", "epoch", (json_int_t)progress->epoch, "done",
                                 progress->done),
                       error);
}

static void say_warning(Service *service, const char *what, const Error *cause) {
    json_t *warning = warning_create(WARNING_STORED_WORK, path_format("%s: %s", what, cause->message).text);
    channel_say(&service->channel, json_pack("{ss so}", "event", "warning", "warning", warning), &(Error){0});
}

static Mailbox mailbox_of(const json_t *job) {
    const json_t *given = json_object_get(job, "checkpoint");
    double seconds = json_get_number(given, "seconds");
    return (Mailbox){.path = json_get_text(given, "path"),
                     .interval_seconds = seconds > 0 ? seconds : INFINITY,
                     .saved_at = clock_seconds(),
                     .eager = seconds > 0 && json_object_get(job, "group")};
}

static bool mailbox_is_full(const Mailbox *mailbox) {
    struct stat status;
    return stat(mailbox->path, &status) == 0 && status.st_size > 0;
}

static bool mailbox_empty(const Mailbox *mailbox, Error *error) {
    return truncate(mailbox->path, 0) == 0 || fail_errno(error, ERROR_FAILED, "cannot empty %s", mailbox->path);
}

/* Goes on from the checkpoint that came with the job, or starts anew if there is none that fits. */
static Trainer *start_or_load(Service *service, Device *device, const TrainingTask *task, const Mailbox *mailbox,
                              Error *error) {
    if (!mailbox_is_full(mailbox))
        return trainer_start(device, task, error);
    Checkpoint checkpoint = {0};
    bool ok = file_read(mailbox->path, MOST_CHECKPOINT_BYTES, &checkpoint.bytes, error);
    ok = mailbox_empty(mailbox, error) && ok && checkpoint_decode(&checkpoint, error);
    Trainer *trainer = ok ? trainer_load(device, task, &checkpoint, error) : NULL;
    checkpoint_free(&checkpoint);
    if (trainer || error->kind != ERROR_INPUT)
        return trainer;
    say_warning(service, "a checkpoint is not used", error);
    return trainer_start(device, task, error);
}

/* A training that is too large to save is still worth finishing. */
static bool send_checkpoint(Service *service, Trainer *trainer, Mailbox *mailbox, Error *error) {
    while (mailbox_is_full(mailbox))
        clock_sleep(1e-3);
    mailbox->saved_at = clock_seconds();
    Buffer bytes = {0};
    bool saved = trainer_save(trainer, &bytes, error) && file_overwrite(mailbox->path, &bytes, error);
    buffer_free(&bytes);
    mailbox->cheap_seconds = saved ? (clock_seconds() - mailbox->saved_at) / GROUP_SAVING_SHARE : INFINITY;
    if (saved)
        return channel_say(&service->channel, json_pack("{ss}", "event", "checkpoint"), error);
    say_warning(service, "no checkpoint is saved", error);
    return !service->device->lost && mailbox_empty(mailbox, error);
}

/* At intervals it does not wait for a supervisor that is busy. */
static bool wants_checkpoint(const Service *service, const Mailbox *mailbox) {
    if (*service->channel.interrupted)
        return isfinite(mailbox->interval_seconds);
    double interval = fmin(mailbox->interval_seconds, mailbox->eager ? mailbox->cheap_seconds : INFINITY);
    return clock_seconds() >= mailbox->saved_at + interval && !mailbox_is_full(mailbox);
}

static bool train_to_the_end(Service *service, Trainer *trainer, Mailbox *mailbox, Error *error) {
    for (TrainingProgress progress; trainer_advance(trainer, &progress, error);) {
        if (progress.finished)
            return true;
        bool stops = *service->channel.interrupted;
        if (wants_checkpoint(service, mailbox) && !send_checkpoint(service, trainer, mailbox, error))
            return false;
        if (stops)
            return fail(error, ERROR_INTERRUPTED, "interrupted");
        if (!say_progress(service, &progress, error))
            return false;
    }
    return false;
}

/* A job's "model" gets the model, or with "wants_held_out" the outputs for the examples that were held out. */
static bool store_outcome(const json_t *job, const TrainingTask *task, const Trained *trained, const Dataset *data,
                          Error *error) {
    const char *path = json_get_text(job, "model");
    if (!*path || trained->status != STATUS_TRAINED)
        return true;
    Buffer bytes = {0};
    bool wants_held_out = json_is_true(json_object_get(job, "wants_held_out"));
    Graph *whole = wants_held_out ? NULL : architecture_lower(task->architecture, error);
    Dataset alarmed;
    trained_model(trained, whole, data, &alarmed);
    if (wants_held_out)
        held_out_write(&trained->held_out, data, &bytes);
    bool ok = (wants_held_out ||
               (whole && model_encode(task->architecture, whole, trained->values, &alarmed, &bytes, error))) &&
              file_overwrite(path, &bytes, error);
    buffer_free(&bytes);
    free(whole);
    return ok;
}

static json_t *answer_of(const Trained *trained, HeadKind head) {
    json_t *answer = json_pack("{ss sI sO so*}", "status", status_names[trained->status], "epochs",
                               (json_int_t)trained->epochs, "curve", trained->curve, "resumed_seconds",
                               trained->resumed_seconds > 0 ? json_from_seconds(trained->resumed_seconds) : NULL);
    if (trained->status != STATUS_DIVERGED)
        json_object_update_new(answer, json_pack("{sf sf sb}", "cost", trained->validation.cost, head_score(head).key,
                                                 trained->validation.score, "shortened", trained->shortened));
    else
        json_object_update_new(answer, json_pack("{sn ss}", "cost", "reason", "the loss or a weight is not finite"));
    if (!isnan(trained->halfway_cost))
        json_object_set_new(answer, "halfway_cost", json_real(trained->halfway_cost));
    if (trained->logit_scale > 0)
        json_object_set_new(answer, "logit_scale", json_real(trained->logit_scale));
    if (trained->refitted)
        json_object_set_new(answer, "refitted", json_true());
    slow_paths_add_to(&trained->slow_paths, answer);
    return answer;
}

static int threads_of(const json_t *job) {
    return json_get_integer(job, "threads") > 1 ? (int)json_get_integer(job, "threads") : 1;
}

static int64_t memory_of(const json_t *job) {
    return json_get_integer(job, "memory_bytes") > 0 ? json_get_integer(job, "memory_bytes") : UNSET;
}

static json_t *train(Service *service, const json_t *job, const TrainingTask *task, Error *error) {
    const Dataset *data = service->device->data;
    const json_t *shared = json_object_get(job, "group");
    ChannelRelay relay = channel_relay(&service->channel, json_get_text(shared, "path"));
    GroupDevice group;
    if (shared)
        group_device_start(&group, service->device, &relay.table, (int)json_get_integer(shared, "members"), task->graph,
                           &task->training);
    Mailbox mailbox = mailbox_of(job);
    Device *device =
        shared ? &group.device : frozen_device(&service->frozen, service->device, service->viewer.index, task->graph);
    /* A first start runs the frozen ops, whose time would else come out of the first fold's steps. */
    if (device == &service->frozen.device)
        trainer_free(trainer_start(device, task, &(Error){0}));
    Trainer *trainer = start_or_load(service, device, task, &mailbox, error);
    bool ok = trainer && train_to_the_end(service, trainer, &mailbox, error) &&
              store_outcome(job, task, trainer_result(trainer), data, error);
    json_t *answer = ok ? answer_of(trainer_result(trainer), data->task.head) : NULL;
    trainer_free(trainer);
    return answer;
}

/* The job's "start" names a model of the same graph, whose values the training begins with. */
static bool load_start(const json_t *job, const Graph *graph, Model *start, Error *error) {
    const char *path = json_get_text(job, "start");
    if (!*path || !model_load(path, start, error))
        return !*path;
    json_auto_t *ours = graph_to_json(graph), *theirs = graph_to_json(start->graph);
    return json_equal(ours, theirs) || fail(error, ERROR_INPUT, "%s is a model of another architecture", path);
}

static bool show(Service *service, View view, CopyNeeds needs, Error *error) {
    if (viewer_would_change(&service->viewer, view, needs))
        helper_free(&service->helper);
    return (service->device = viewer_show(&service->viewer, view, needs, error)) != NULL;
}

static json_t *train_job(Service *service, const json_t *job, Error *error) {
    Architecture architecture;
    TrainingTask task = {.architecture = &architecture,
                         .seed = (uint32_t)json_get_integer(job, "seed"),
                         .threads = threads_of(job),
                         .memory_bytes = memory_of(job),
                         .gives_model = *json_get_text(job, "model") && !json_object_get(job, "wants_held_out"),
                         .logit_scale = json_get_number(job, "logit_scale")};
    if (!architecture_from_json(json_object_get(job, "architecture"), &architecture, error) ||
        !training_from_json(json_object_get(job, "training"), &task.training, error) ||
        !show(service, architecture.view, viewer_needs(&task.training), error) ||
        !architecture_check_task(&architecture, service->device->data->shape,
                                 task_outputs(&service->device->data->task),
                                 head_gives_map(service->device->data->task.head), error))
        return NULL;
    Model start = {0};
    Graph *graph = architecture_lower_member(&architecture, error);
    bool ok = graph && load_start(job, graph, &start, error);
    float *given = NULL;
    if (ok && architecture.layers->type == &pretrained_layer)
        ok = (given = pretrained_values(&service->pretrained, json_get_text(job, "pretrained"), &architecture, graph,
                                        service->device->data, error)) != NULL;
    task.graph = graph;
    task.given_values = given;
    task.first_values = start.values;
    json_t *answer = ok ? train(service, job, &task, error) : NULL;
    model_free(&start);
    free(given);
    free(graph);
    return answer;
}

static json_t *part_job(Service *service, const json_t *job, Error *error) {
    const char *path = json_get_text(job, "model");
    Architecture architecture;
    Buffer round = {0}, answer = {0};
    HelperTask task = {.architecture = &architecture,
                       .round = &round,
                       .part = (int)json_get_integer(job, "part"),
                       .threads = threads_of(job),
                       .memory_bytes = memory_of(job)};
    bool ok = architecture_from_json(json_object_get(job, "architecture"), &architecture, error) &&
              show(service, architecture.view, ALL_COPIES, error) && file_read(path, INT32_MAX / 2, &round, error) &&
              helper_do(&service->helper, service->device, &task, &answer, error) &&
              file_overwrite(path, &answer, error);
    buffer_free(&round);
    buffer_free(&answer);
    return ok ? json_pack("{si}", "cost", 0) : NULL;
}

/* The job's "model" then gets the table of the answers in the model's place. */
static json_t *test_job(Service *service, const json_t *job, Error *error) {
    Model model;
    bool ok = model_load(json_get_text(job, "model"), &model, error) &&
              show(service, model.front_end.view, (CopyNeeds){0}, error);
    Device *device = service->device;
    ok = ok && ((shape_equal(model.graph->input, device->data->shape) &&
                 shape_equal(model.task.task.shape, device->data->task.shape)) ||
                fail(error, ERROR_INPUT, "the model has another input or other outputs than the data"));
    Buffer table = {0};
    json_auto_t *scores = ok ? evaluate_test(device, &model, threads_of(job), &table, error) : NULL;
    ok = scores && file_overwrite(json_get_text(job, "model"), &table, error);
    buffer_free(&table);
    model_free(&model);
    return ok ? json_pack("{si sO}", "cost", 0, "metrics", scores) : NULL;
}

static json_t *do_job(Service *service, const json_t *job, Error *error) {
    const char *task = json_get_text(job, "task");
    if (strcmp(task, "part") == 0)
        return part_job(service, job, error);
    helper_free(&service->helper);
    return strcmp(task, "test") == 0       ? test_job(service, job, error)
           : strcmp(task, "baseline") == 0 ? baseline_job(service->viewer.loaded->data, job, error)
                                           : train_job(service, job, error);
}

static bool serve_line(Service *service, const char *line, Error *error) {
    json_auto_t *job = json_read_line(line, strlen(line), error);
    if (!job)
        return fail_at(error, "job");
    service->channel.said_at = clock_seconds();
    json_t *answer = do_job(service, job, error);
    if (!answer && *service->channel.interrupted)
        return fail(error, ERROR_INTERRUPTED, "interrupted");
    if (!answer)
        answer = json_pack("{ss sn so}", "status",
                           status_names[error->kind == ERROR_MEMORY ? STATUS_OUT_OF_MEMORY : STATUS_CRASHED], "cost",
                           "reason", json_from_text(error->message));
    json_object_set_new(answer, "trial", json_integer(json_get_integer(job, "trial")));
    return channel_say(&service->channel, answer, error) && !viewer_is_lost(&service->viewer);
}

bool serve_jobs(Device *device, FILE *jobs, FILE *answers, const volatile sig_atomic_t *interrupted, Error *error) {
    Service service = {.viewer = {.loaded = device, .index = machine_variable("NAS_DEVICE")},
                       .channel = {.jobs = jobs, .answers = answers, .interrupted = interrupted}};
    char *line = NULL;
    size_t capacity = 0;
    bool ok = channel_say(&service.channel, json_pack("{ss}", "event", "ready"), error);
    while (ok && !*interrupted && getline(&line, &capacity, jobs) > 0)
        ok = serve_line(&service, line, error);
    free(line);
    helper_free(&service.helper);
    pretrained_free(&service.pretrained);
    frozen_free(&service.frozen);
    viewer_close(&service.viewer);
    return ok && (!*interrupted || fail(error, ERROR_INTERRUPTED, "interrupted"));
}
