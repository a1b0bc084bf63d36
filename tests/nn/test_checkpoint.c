#include "encoding/ensemble.h"
#include "nn/cpu/cpu.h"
#include "nn/trainer.h"
#include "tests/support/check.h"

#define NETWORK                                                                                                       \
    "{'input': [6, 6, 1], 'classes': 3, 'layers': [{'type': 'conv', 'filters': 4, 'kernel': 3, 'batch_norm': true}, " \
    "{'type': 'dropout', 'rate': 0.2}]}"

static const Training recipe = {.epochs = 4,
                                .patience = UNSET,
                                .batch = 8,
                                .learning_rate = 0.01,
                                .weight_decay = 0.01,
                                .schedule = SCHEDULE_ONE_CYCLE,
                                .flip = true,
                                .shift = 1,
                                .examples = UNSET,
                                .seconds = UNSET};

typedef struct {
    Architecture architecture;
    Graph *graph;
    Dataset data;
    Backend backend;
    Device *device;
    TrainingTask task;
} Fixture;

static int setup(void **state) {
    Error error;
    Fixture *f = *state = zeroed(1, sizeof *f);
    json_auto_t *document = json_of(NETWORK);
    f->graph = graph_of(NETWORK);
    assert_ok(architecture_from_json(document, &f->architecture, &error) &&
              dataset_of_noise(f->graph->input, VALUES_BYTE, task_of(HEAD_CLASSIFICATION, 3), 100, &f->data, &error) &&
              (f->device = cpu_backend.open(0, &f->data, &error)));
    /* Calls of three steps, so that most end inside an epoch. */
    f->backend = cpu_backend;
    f->backend.macs_per_call = 2e6;
    f->device->backend = &f->backend;
    f->task = (TrainingTask){.architecture = &f->architecture,
                             .graph = f->graph,
                             .training = recipe,
                             .seed = 1,
                             .threads = 1,
                             .memory_bytes = UNSET};
    return 0;
}

static int teardown(void **state) {
    Fixture *f = *state;
    cpu_backend.close(f->device);
    dataset_free(&f->data);
    free(f->graph);
    free(f);
    return 0;
}

/* Frees the trainer. */
static Checkpoint checkpoint_of(Trainer *trainer) {
    Error error;
    Checkpoint checkpoint = {0};
    assert_ok(trainer_save(trainer, &checkpoint.bytes, &error) && checkpoint_decode(&checkpoint, &error));
    trainer_free(trainer);
    return checkpoint;
}

/* Advances a new training at most so often. With `reloads`, it is saved and loaded after every call. */
static Trainer *train(const Fixture *f, int calls, bool reloads) {
    Error error;
    Trainer *trainer = trainer_start(f->device, &f->task, &error);
    for (TrainingProgress progress = {0}; calls-- && !progress.finished;) {
        assert_ok(trainer && trainer_advance(trainer, &progress, &error));
        if (!reloads || progress.finished)
            continue;
        Checkpoint checkpoint = checkpoint_of(trainer);
        assert_ok(trainer = trainer_load(f->device, &f->task, &checkpoint, &error));
        checkpoint_free(&checkpoint);
    }
    return trainer;
}

TEST(a_training_that_is_reloaded_after_every_call_ends_with_the_same_bits) {
    Fixture *f = *state;
    Training recipes[] = {recipe, recipe, recipe, recipe, recipe};
    recipes[1].folds = 3;
    recipes[2].patience = 1;
    recipes[2].epochs = 50;
    recipes[3].prunes = true;
    recipes[4].refit = true;
    recipes[4].epochs = 12;
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        f->task.training = recipes[i];
        Trainer *calm = train(f, INT_MAX, false), *broken = train(f, INT_MAX, true);
        const Trained *a = trainer_result(calm), *b = trainer_result(broken);
        assert_int_equal(a->status, recipes[i].prunes ? STATUS_PRUNED : STATUS_TRAINED);
        assert_true(a->status == b->status && a->epochs == b->epochs && a->best_epoch == b->best_epoch);
        assert_true(a->refitted == recipes[i].refit && b->refitted == a->refitted);
        assert_true(a->validation.cost == b->validation.cost && a->validation.score == b->validation.score);
        assert_true(json_equal(a->curve, b->curve) && !a->resumed_seconds && b->resumed_seconds > 0);
        assert_memory_equal(a->values, b->values, graph_value_count(f->graph) * sizeof(float));
        trainer_free(calm);
        trainer_free(broken);
    }
}

TEST(so_does_one_that_pools_its_folds_and_has_several_members) {
    Fixture *f = *state;
    f->architecture.copies = 2;
    for (int64_t folds = 0; folds <= 4; folds += 4) {
        Training *training = &f->task.training;
        training->keep = KEEP_LAST, training->steps = 14, training->folds = folds, training->refit = true;
        training->dropout = 0.1, training->strengths = (Strengths){.crop = 0.1, .mix = 0.5};
        Trainer *calm = train(f, INT_MAX, false), *broken = train(f, INT_MAX, true);
        const Trained *a = trainer_result(calm), *b = trainer_result(broken);
        assert_int_equal(held_out_split(&b->held_out).count, folds ? f->data.count - f->data.test_count : 0);
        assert_true(a->validation.cost == b->validation.cost && a->refitted && b->refitted);
        assert_true(!folds || a->halfway_cost == b->halfway_cost);
        assert_memory_equal(a->values, b->values, ensemble_value_count(f->graph, 3) * sizeof(float));
        assert_memory_not_equal(a->values, a->values + f->graph->parameters,
                                (size_t)f->graph->parameters * sizeof(float));
        trainer_free(calm);
        trainer_free(broken);
    }
}

TEST(a_checkpoint_serves_only_its_own_training) {
    Error error;
    Fixture *f = *state;
    Checkpoint checkpoint = checkpoint_of(train(f, 2, false));
    TrainingTask other = f->task;
    other.training.seconds = 1000;
    Trainer *trainer = trainer_load(f->device, &other, &checkpoint, &error);
    assert_ok(trainer);
    trainer_free(trainer);
    other.training.learning_rate = 0.02;
    assert_refused(trainer_load(f->device, &other, &checkpoint, &error), "\"training\" differs");
    other.seed++;
    assert_refused(trainer_load(f->device, &other, &checkpoint, &error), "\"seed\" differs");
    f->data.fingerprint++;
    assert_refused(trainer_load(f->device, &f->task, &checkpoint, &error), "\"data\" differs");
    checkpoint_free(&checkpoint);
}

TEST(any_flipped_bit_or_cut_is_noticed) {
    Error error;
    Checkpoint whole = checkpoint_of(train(*state, 2, false)), view = {.bytes = whole.bytes};
    for (size_t at = 0; at < whole.bytes.size; at++) {
        ((uint8_t *)view.bytes.bytes)[at] ^= 1u << at % 8;
        assert_false(checkpoint_decode(&view, &error));
        ((uint8_t *)view.bytes.bytes)[at] ^= 1u << at % 8;
    }
    for (view.bytes.size = 0; view.bytes.size < whole.bytes.size; view.bytes.size++)
        assert_false(checkpoint_decode(&view, &error));
    checkpoint_free(&whole);
}

static void write_numbered(const char *folder, int number) {
    Error error;
    Buffer bytes = {0};
    json_auto_t *header = json_pack("{si}", "number", number);
    checkpoint_begin(&bytes, header);
    assert_ok(checkpoint_seal(&bytes, &error) && checkpoint_write(folder, "final-1", &bytes, &error));
    buffer_free(&bytes);
}

/* 0 if there is none. */
static int64_t read_number(const char *folder) {
    Checkpoint checkpoint;
    checkpoint_read(folder, "final-1", &checkpoint, &(Notifier){0});
    int64_t number = json_get_integer(checkpoint.header, "number");
    checkpoint_free(&checkpoint);
    return number;
}

TEST(a_damaged_file_gives_way_to_the_one_before_it) {
    const char *folder = *state;
    Path inside = path_join(folder, "checkpoints");
    for (int number = 1; number <= 3; number++)
        write_numbered(folder, number);
    assert_int_equal(read_number(folder), 3);
    write_text(inside.text, "final-1.checkpoint", "NAS-CKPT and then rubbish");
    assert_int_equal(read_number(folder), 2);
    write_numbered(folder, 4);
    write_text(inside.text, "final-1.checkpoint", "");
    assert_int_equal(read_number(folder), 2);
    write_text(inside.text, "final-1.checkpoint.part", "what a kill left");
    checkpoint_remove(folder, "final-1");
    assert_false(path_exists(inside.text));
    assert_int_equal(read_number(folder), 0);
}

#define with_fixture(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        with_fixture(a_training_that_is_reloaded_after_every_call_ends_with_the_same_bits),
        with_fixture(so_does_one_that_pools_its_folds_and_has_several_members),
        with_fixture(a_checkpoint_serves_only_its_own_training), with_fixture(any_flipped_bit_or_cut_is_noticed),
        test_in_folder(a_damaged_file_gives_way_to_the_one_before_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
