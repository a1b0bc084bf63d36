#include "nn/cpu/cpu.h"
#include "nn/trainer.h"
#include "tests/fuzz/fuzz.h"

#define NETWORK "{\"input\": [2, 2, 1], \"classes\": 2, \"layers\": [{\"type\": \"batch_norm\"}]}"

typedef struct {
    Architecture architecture;
    Dataset data;
    Device *device;
    TrainingTask task;
    Checkpoint saved;
} Subject;

static void save_a_training(Subject *subject) {
    Error error;
    json_auto_t *network = json_loads(NETWORK, 0, NULL);
    json_auto_t *recipe = json_pack("{si si si si}", "epochs", 3, "batch", 4, "folds", 2, "seconds", 1000000);
    TrainingTask *task = &subject->task;
    *task = (TrainingTask){.architecture = &subject->architecture, .threads = 1, .memory_bytes = UNSET};
    insist(architecture_from_json(network, &subject->architecture, &error) &&
           training_from_json(recipe, &task->training, &error) &&
           (task->graph = architecture_lower(&subject->architecture, &error)) &&
           dataset_of_noise(task->graph->input, VALUES_BYTE, task_of(HEAD_CLASSIFICATION, 2), 30, &subject->data,
                            &error) &&
           (subject->device = cpu_backend.open(0, &subject->data, &error)));
    Trainer *trainer = trainer_start(subject->device, task, &error);
    insist(trainer && trainer_advance(trainer, &(TrainingProgress){0}, &error) &&
           trainer_save(trainer, &subject->saved.bytes, &error) && checkpoint_decode(&subject->saved, &error));
    trainer_free(trainer);
}

/* Whatever loads has to train to its end. */
static void finish(const Subject *subject, const Checkpoint *checkpoint) {
    Error error;
    Trainer *trainer = trainer_load(subject->device, &subject->task, checkpoint, &error);
    for (TrainingProgress progress = {0}; trainer && !progress.finished;)
        insist(trainer_advance(trainer, &progress, &error));
    trainer_free(trainer);
}

/* No fuzzer finds a checksum, so the bytes get a right one. If they are JSON, they also replace parts of a true header.
 */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static Subject subject;
    if (!subject.device)
        save_a_training(&subject);
    Error error;
    Checkpoint sealed = {0};
    buffer_add(&sealed.bytes, bytes, size);
    if (checkpoint_seal(&sealed.bytes, &error) && checkpoint_decode(&sealed, &error))
        finish(&subject, &sealed);
    checkpoint_free(&sealed);

    json_auto_t *changes = json_read_line((const char *)bytes, size, &error);
    json_auto_t *header = json_deep_copy(subject.saved.header);
    Checkpoint changed = subject.saved;
    changed.header = header;
    if (json_object_update_recursive(header, changes) == 0)
        finish(&subject, &changed);
    return 0;
}
