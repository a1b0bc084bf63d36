#include "nn/service.h"

#include "base/clock.h"
#include "base/files.h"
#include "nn/model.h"
#include "nn/trainer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    FILE *answers;
    double spoke_at;
} Voice;

/* Takes the reference. */
static bool say(Voice *voice, json_t *object) {
    Buffer line = {0};
    json_write(&line, object);
    bool ok = fprintf(voice->answers, "%s\n", buffer_text(&line)) > 0 && fflush(voice->answers) == 0;
    buffer_free(&line);
    json_decref(object);
    voice->spoke_at = clock_seconds();
    return ok;
}

/* The supervisor takes a long silence for a hang. */
static bool say_progress(void *context, const TrainingProgress *progress) {
    Voice *voice = context;
    return clock_seconds() < voice->spoke_at + 0.5 ||
           say(voice, json_pack("{ss sI sf}", "event", "progress", "epoch", (json_int_t)progress->epoch, "done",
                                progress->done));
}

static int threads_of(const json_t *job) {
    return json_get_integer(job, "threads") > 1 ? (int)json_get_integer(job, "threads") : 1;
}

/* The path is the supervisor's memory file, which has to be written in place. */
static bool store_model(const char *path, const Architecture *architecture, const Graph *graph, const float *values,
                        const Dataset *data, Error *error) {
    Buffer bytes = {0};
    bool ok = model_encode(architecture, graph, values, data, &bytes, error);
    FILE *file = ok ? fopen(path, "wbe") : NULL;
    bool written = file && fwrite(bytes.bytes, 1, bytes.size, file) == bytes.size;
    written = file && fclose(file) == 0 && written;
    buffer_free(&bytes);
    return ok && (written || fail_errno(error, ERROR_FAILED, "cannot write %s", path));
}

static json_t *answer_of(const Trained *trained) {
    json_t *answer = json_pack("{ss sI sO}", "status", status_names[trained->status], "epochs",
                               (json_int_t)trained->epochs, "curve", trained->curve);
    if (trained->status != STATUS_DIVERGED)
        json_object_update_new(answer, json_pack("{sf sf sb}", "cost", trained->validation.cost, "accuracy",
                                                 trained->validation.accuracy, "shortened", trained->shortened));
    else
        json_object_update_new(answer, json_pack("{sn ss}", "cost", "reason", "the loss or a weight is not finite"));
    return answer;
}

static json_t *train_job(Device *device, const json_t *job, Voice *voice, Error *error) {
    Architecture architecture;
    int64_t memory_bytes = json_get_integer(job, "memory_bytes");
    TrainingTask task = {.seed = (uint32_t)json_get_integer(job, "seed"),
                         .threads = threads_of(job),
                         .memory_bytes = memory_bytes > 0 ? memory_bytes : UNSET,
                         .progress = say_progress,
                         .context = voice};
    if (!architecture_from_json(json_object_get(job, "architecture"), &architecture, error) ||
        !architecture_check_task(&architecture, device->data->shape, device->data->classes, error) ||
        !training_from_json(json_object_get(job, "training"), &task.training, error))
        return NULL;
    Graph *graph = architecture_lower(&architecture, error);
    task.graph = graph;
    Trained trained = {0};
    const char *path = json_get_text(job, "model");
    bool ok = graph && train(device, &task, &trained, error) &&
              (!*path || trained.status != STATUS_TRAINED ||
               store_model(path, &architecture, graph, trained.values, device->data, error));
    json_t *answer = ok ? answer_of(&trained) : NULL;
    trained_free(&trained);
    free(graph);
    return answer;
}

static json_t *test_job(Device *device, const json_t *job, Error *error) {
    Model model;
    bool ok = model_load(json_get_text(job, "model"), &model, error) &&
              architecture_check_task(&model.architecture, device->data->shape, device->data->classes, error);
    json_t *scores = ok ? test_values(device, model.graph, model.values, threads_of(job), error) : NULL;
    model_free(&model);
    return scores ? json_pack("{si so}", "cost", 0, "metrics", scores) : NULL;
}

static bool serve_line(Device *device, const char *line, Voice *voice, Error *error) {
    json_auto_t *job = json_read_line(line, strlen(line), error);
    if (!job)
        return fail_at(error, "job");
    voice->spoke_at = clock_seconds();
    json_t *answer = strcmp(json_get_text(job, "task"), "test") == 0 ? test_job(device, job, error)
                                                                     : train_job(device, job, voice, error);
    if (!answer)
        answer = json_pack("{ss sn so}", "status",
                           status_names[error->kind == ERROR_MEMORY ? STATUS_OUT_OF_MEMORY : STATUS_CRASHED], "cost",
                           "reason", json_from_text(error->message));
    json_object_set_new(answer, "trial", json_integer(json_get_integer(job, "trial")));
    return (say(voice, answer) || fail_errno(error, ERROR_FAILED, "cannot answer")) && !device->lost;
}

bool serve_jobs(Device *device, FILE *jobs, FILE *answers, Error *error) {
    Voice voice = {.answers = answers};
    char *line = NULL;
    size_t capacity = 0;
    bool ok = say(&voice, json_pack("{ss}", "event", "ready")) || fail_errno(error, ERROR_FAILED, "cannot answer");
    while (ok && getline(&line, &capacity, jobs) > 0)
        ok = serve_line(device, line, &voice, error);
    free(line);
    return ok;
}
