#include "cli/resumable.h"

#include "base/clock.h"

#include <string.h>

/* A number follows. Another task takes another number, so that a mistyped command cannot overwrite the right one's
 * work. */
#define NAME_START "training-"

static Trainer *start_or_load(const Resumable *resumable, Device *device, const TrainingTask *task, Path *name,
                              Error *error) {
    Notifier notifier = console_notifier(resumable->console);
    for (int number = 1;; number++) {
        *name = path_format(NAME_START "%d", number);
        Checkpoint checkpoint;
        if (!checkpoint_read(resumable->folder, name->text, &checkpoint, &notifier)) {
            if (number > 1)
                notify_warning(&notifier, WARNING_STORED_WORK, "the checkpoint in %s is not used: %s",
                               resumable->folder, error->message);
            return trainer_start(device, task, error);
        }
        Trainer *trainer = trainer_load(device, task, &checkpoint, error);
        checkpoint_free(&checkpoint);
        if (trainer)
            notify(&notifier, "resuming %s after %s of training", resumable->folder,
                   label_seconds(trainer_result(trainer)->resumed_seconds).text);
        if (trainer || error->kind != ERROR_INPUT)
            return trainer;
    }
}

/* A training that cannot be saved is still worth finishing. */
static void save(const Resumable *resumable, const char *name, Trainer *trainer) {
    Notifier notifier = console_notifier(resumable->console);
    Buffer bytes = {0};
    Error error;
    if (!trainer_save(trainer, &bytes, &error) || !checkpoint_write(resumable->folder, name, &bytes, &error))
        notify_warning(&notifier, WARNING_STORED_WORK, "no checkpoint is saved: %s", error.message);
    buffer_free(&bytes);
}

static void show_progress(Console *console, const TrainingProgress *progress, int64_t epochs, HeadKind head,
                          double seconds) {
    Notifier notifier = console_notifier(console);
    if (progress->validated)
        notify(&notifier, "epoch %lld: cost %.4f, %s %s, %s", (long long)progress->epoch, progress->validation.cost,
               head_score(head).title, head_label_score(head, progress->validation.score, 1).text,
               label_seconds(seconds).text);
    else
        console_hear(console, NAS_PROGRESS,
                     path_format("epoch %lld of %lld, %.0f%% done", (long long)progress->epoch, (long long)epochs,
                                 100 * progress->done)
                         .text);
}

Trainer *resumable_train(const Resumable *resumable, Device *device, const TrainingTask *task, Error *error) {
    Path name;
    double started_at = clock_seconds(), saved_at = started_at, interval = resumable->checkpoint_seconds;
    Trainer *trainer = start_or_load(resumable, device, task, &name, error);
    for (TrainingProgress progress; trainer && trainer_advance(trainer, &progress, error);) {
        show_progress(resumable->console, &progress, task->training.epochs, device->data->task.head,
                      trainer_result(trainer)->resumed_seconds + clock_seconds() - started_at);
        if (progress.finished)
            return trainer;
        bool stops = *resumable->interrupted;
        if (interval > 0 && (stops || clock_seconds() >= saved_at + interval)) {
            save(resumable, name.text, trainer);
            saved_at = clock_seconds();
        }
        if (stops) {
            (void)fail(error, ERROR_INTERRUPTED, "interrupted");
            break;
        }
    }
    trainer_free(trainer);
    return NULL;
}

static void remove_ours(void *folder, const char *name) {
    if (strncmp(name, NAME_START, strlen(NAME_START)) == 0)
        checkpoint_remove(folder, name);
}

void resumable_clear(const Resumable *resumable) {
    checkpoint_list(resumable->folder, remove_ours, (void *)resumable->folder);
}
