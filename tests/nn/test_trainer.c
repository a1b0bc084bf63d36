#include "nn/cpu/cpu.h"
#include "nn/evaluation.h"
#include "nn/model.h"
#include "nn/noise.h"
#include "nn/pace.h"
#include "nn/recipe.h"
#include "nn/refit.h"
#include "tests/support/check.h"

#define NETWORK                                                                                                       \
    "{'input': [6, 6, 1], 'classes': 3, 'layers': [{'type': 'conv', 'filters': 8, 'kernel': 3, 'batch_norm': true}, " \
    "{'type': 'dense', 'units': 40, 'activation': 'tanh'}]}"

static const Training recipe = {
    .epochs = 50, .patience = 3, .batch = 8, .learning_rate = 0.01, .examples = UNSET, .seconds = UNSET};

typedef struct {
    Graph *graph;
    Dataset data;
    Device *device;
    Trainer *trainer;
    Trained trained; /* a view of its result */
} Fixture;

static int setup(void **state) {
    Error error;
    Fixture *f = *state = zeroed(1, sizeof *f);
    f->graph = graph_of(NETWORK);
    f->device = dataset_of_noise(f->graph->input, VALUES_BYTE, task_of(HEAD_CLASSIFICATION, 3), 200, &f->data, &error)
                    ? cpu_backend.open(0, &f->data, &error)
                    : NULL;
    return !f->device;
}

static int teardown(void **state) {
    Fixture *f = *state;
    trainer_free(f->trainer);
    cpu_backend.close(f->device);
    dataset_free(&f->data);
    free(f->graph);
    free(f);
    return 0;
}

static void run(Fixture *f, Training training) {
    Error error;
    trainer_free(f->trainer);
    TrainingTask task = {.graph = f->graph, .training = training, .seed = 1, .threads = 1, .memory_bytes = UNSET};
    assert_ok(f->trainer = trainer_start(f->device, &task, &error));
    for (TrainingProgress progress = {0}; !progress.finished;)
        assert_ok(trainer_advance(f->trainer, &progress, &error));
    f->trained = *trainer_result(f->trainer);
}

TEST(early_stopping_keeps_the_best_weights) {
    Error error;
    Fixture *f = *state;
    run(f, recipe); /* on noise it soon overfits */
    assert_true(f->trained.epochs == f->trained.best_epoch + 3 &&
                json_array_size(f->trained.curve) == (size_t)f->trained.epochs);
    for (size_t i = 0; i < json_array_size(f->trained.curve); i++)
        assert_true(json_real_value(json_array_get(f->trained.curve, i)) >= f->trained.validation.cost);
    NetworkOptions options = recipe_options(&recipe, f->data.shape, 8);
    Network *network = cpu_backend.create(f->device, f->graph, &options, &error);
    const Training balancing = {.class_weights = CLASS_WEIGHTS_BALANCED};
    Scores plain, balanced;
    assert_ok(network && cpu_backend.write_values(network, f->trained.values, &error) &&
              evaluate(network, &f->data.task, &recipe, f->data.splits[SPLIT_VALIDATION], &plain, &error));
    assert_near(plain.cost, f->trained.validation.cost, 0);

    /* Twice as much of one example changes the plain cost, and not the balanced one. */
    uint32_t rows[] = {0, 0, 2};
    while (f->data.strata[rows[2]] == f->data.strata[0])
        rows[2]++;
    assert_ok(evaluate(network, &f->data.task, &recipe, (Split){rows + 1, 2}, &plain, &error) &&
              evaluate(network, &f->data.task, &balancing, (Split){rows, 3}, &balanced, &error));
    assert_near(balanced.cost, plain.cost, 1e-12);
    float weights[3];
    head_of(HEAD_CLASSIFICATION)->balance(dataset_cases(&f->data, (Split){rows, 3}), weights);
    assert_true(weights[0] == 0.75f && weights[f->data.strata[rows[2]]] == 1.5f);
    cpu_backend.destroy(network);
}

TEST(every_option_changes_the_training_and_a_far_deadline_does_not) {
    Fixture *f = *state;
    Training base = recipe, changed[10];
    base.epochs = 1;
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        changed[i] = base;
    changed[0].seconds = 1e6;
    changed[1].batch = 5000;
    changed[2].schedule = SCHEDULE_ONE_CYCLE;
    changed[3].weight_decay = 0.5;
    changed[4].label_smoothing = 0.1;
    changed[5].flip = true;
    changed[6].shift = 99;
    changed[7].class_weights = CLASS_WEIGHTS_BALANCED;
    changed[8].examples = 50;
    changed[9].optimizer = TRAINING_MUON;
    run(f, base);
    float weight = f->trained.values[0];
    for (size_t i = 0; i < COUNT_OF(changed); i++) {
        run(f, changed[i]);
        require(f->trained.status == STATUS_TRAINED && (f->trained.values[0] == weight) == (i == 0), "option %zu", i);
    }
    base.learning_rate = 1e30;
    run(f, base);
    assert_int_equal(f->trained.status, STATUS_DIVERGED);
}

static double validation_cost(const Fixture *f) {
    Error error;
    NetworkOptions options = recipe_options(&recipe, f->data.shape, 8);
    Network *network = cpu_backend.create(f->device, f->graph, &options, &error);
    Scores scores;
    assert_ok(network && cpu_backend.write_values(network, f->trained.values, &error) &&
              evaluate(network, &f->data.task, &recipe, f->data.splits[SPLIT_VALIDATION], &scores, &error));
    cpu_backend.destroy(network);
    return scores.cost;
}

TEST(a_refit_learns_the_validation_examples_and_keeps_the_score_from_before) {
    Fixture *f = *state;
    Training training = recipe;
    run(f, training);
    double honest = f->trained.validation.cost;
    training.refit = true;
    run(f, training);
    assert_true(f->trained.refitted && f->trained.validation.cost == honest && validation_cost(f) < honest);
    double learnt = validation_cost(f);
    training.examples = (int64_t)f->data.splits[SPLIT_TRAIN].count; /* as a search's jobs have it */
    run(f, training);
    assert_near(validation_cost(f), learnt, 0);
}

TEST(a_training_whose_time_is_spent_begins_no_further_fold) {
    Error error;
    Fixture *f = *state;
    TrainingTask task = {.graph = f->graph, .training = recipe, .seed = 1, .threads = 1, .memory_bytes = UNSET};
    task.training.folds = 5;
    task.training.refit = true;
    task.training.seconds = 0;
    TrainingProgress progress;
    assert_ok((f->trainer = trainer_start(f->device, &task, &error)) && trainer_advance(f->trainer, &progress, &error));
    const Trained *trained = trainer_result(f->trainer);
    assert_true(progress.finished && trained->status == STATUS_TRAINED && trained->shortened && !trained->refitted);
}

TEST(a_refit_goes_by_the_smoothed_curve_and_is_dropped_if_worse_or_cut_short) {
    json_auto_t *curve = json_array();
    for (int epoch = 1; epoch <= 100; epoch++)
        json_array_append_new(curve, json_real(epoch == 20 ? 0.9 : 1 + abs(epoch - 60) / 100.0));
    Training training = {.epochs = 100, .learning_rate = 0.01};
    Trained first = {.epochs = 100, .best_epoch = 20, .curve = curve};
    assert_in_range(refit_epochs(&training, &first), 56, 62);
    training.schedule = SCHEDULE_ONE_CYCLE; /* which spends four fifths of its rates by then */
    assert_in_range(refit_epochs(&training, &first), 75, 82);
    training.epochs = 1000;
    first.shortened = true;
    assert_in_range(refit_epochs(&training, &first), 75, 82);
    Pace whole = {.planned_steps = 100, .steps_taken = 100}, cut = {.planned_steps = 100, .steps_taken = 40};
    assert_true(refit_is_long_enough(&whole) && !refit_is_long_enough(&cut));
    assert_true(refit_fits(&first, 1) && !refit_fits(&first, 1.1) && !refit_fits(&first, NAN));
}

TEST(a_deadline_shortens_the_schedule_but_runs_all_of_it) {
    Pace pace = pace_start(5000, 50, 10, 20);
    double now = 0, position = 0;
    while (pace.steps_left) {
        position = pace_step(&pace);
        double seconds = now < 8 ? 0.01 : 0.02; /* the machine slows down */
        now += seconds;
        pace_adjust(&pace, 1, seconds, now);
        now += pace.steps_taken % 50 && pace.steps_left ? 0 : 5 * seconds;
    }
    assert_near(now, 20, 0.2);
    assert_near(position, 5000, 50);
}

TEST(noise_is_even) {
    int kept = 0, both = 0, flips = 0, moves[5] = {0};
    for (uint32_t i = 0; i < 100000; i++) {
        bool keeps = noise_at(dropout_key(1, 2), i) >= dropout_threshold(0.3);
        kept += keeps;
        both += keeps && noise_at(dropout_key(1, 3), i) >= dropout_threshold(0.3);
        Jitter jitter = jitter_at((JitterRange){.flip = true, .shift_w = 2}, &(Step){.key = i / 16}, (int)i % 16, 0);
        flips += jitter.flip;
        moves[jitter.right + 2] += !jitter.down;
    }
    assert_in_range(kept, 69400, 70600);
    assert_in_range(both, 48400, 49600);
    assert_in_range(flips, 49400, 50600);
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        assert_in_range(moves[i], 19400, 20600);
    assert_true(reflect(-2, 5) == 2 && reflect(6, 5) == 2 && jitter_column((Jitter){true, 0, -1}, 0, 5) == 3);
}

TEST(a_cycle_shows_each_example_both_ways_and_at_every_shift) {
    const JitterRange cycling = {.flip = true, .cycles = true, .shift_h = 1, .shift_w = 1};
    int flipped_first = 0;
    for (uint32_t row = 0; row < 1000; row++) {
        bool first = jitter_at(cycling, &(Step){0}, 0, row).flip;
        unsigned shifts = 0;
        for (uint32_t epoch = 0; epoch < 24; epoch++) {
            Jitter jitter = jitter_at(cycling, &(Step){.key = epoch, .epoch = epoch}, (int)epoch, row);
            assert_int_equal(jitter.flip, first ^ (epoch & 1));
            shifts |= 1u << (3 * (jitter.down + 1) + jitter.right + 1);
        }
        assert_int_equal(shifts, 0777);
        flipped_first += first;
    }
    assert_in_range(flipped_first, 450, 550);
}

TEST(a_model_reads_back_and_a_cut_or_changed_one_is_refused) {
    Error error;
    Fixture *f = *state;
    run(f, recipe);
    Architecture architecture;
    json_auto_t *document = json_of(NETWORK);
    Buffer bytes = {0};
    Model model;
    assert_ok(architecture_from_json(document, &architecture, &error) &&
              model_encode(&architecture, f->graph, f->trained.values, &f->data, &bytes, &error) &&
              model_decode(bytes.bytes, bytes.size, &model, &error));
    assert_memory_equal(model.values, f->trained.values, graph_value_count(f->graph) * sizeof(float));
    assert_true(json_real_value(json_array_get(json_object_get(model.front_end.description, "mean"), 0)) ==
                f->data.mean[0]);
    model_free(&model);
    for (size_t size = 0; size < bytes.size; size += 1 + size / 8) {
        assert_refused(model_decode(bytes.bytes, size, &model, &error), "truncated");
        model_free(&model);
    }
    for (size_t at = 0; at < bytes.size; at++) {
        bytes.bytes[at] ^= 1;
        assert_false(model_decode(bytes.bytes, bytes.size, &model, &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        bytes.bytes[at] ^= 1;
        model_free(&model);
    }
    buffer_free(&bytes);
}

TEST(a_model_without_layers_keeps_its_graph_its_frozen_tensors_and_its_footprint) {
    Error error;
    Fixture *f = *state;
    for (int i = 0; i < f->graph->op_count; i++)
        f->graph->ops[i].layer = NO_LAYER;
    f->graph->ops[0].frozen.weights = true;
    run(f, recipe);
    Buffer bytes = {0};
    Model model;
    assert_ok(model_encode(NULL, f->graph, f->trained.values, &f->data, &bytes, &error) &&
              model_decode(bytes.bytes, bytes.size, &model, &error));
    assert_null(model.architecture);
    assert_true(model.graph->ops[0].frozen.weights && !model.graph->ops[0].frozen.bias);
    assert_memory_equal(model.values, f->trained.values, graph_value_count(f->graph) * sizeof(float));
    Architecture architecture;
    json_auto_t *document = json_of(NETWORK);
    assert_ok(architecture_from_json(document, &architecture, &error));
    Verdict screened = architecture_totals(&architecture, NO_LIMITS);
    json_auto_t *stored = graph_footprint_to_json(model.graph, NO_LIMITS.form, NO_LIMITS.processor);
    assert_int_equal(json_get_integer(stored, "ram_bytes"), screened.footprint.ram_bytes);
    assert_int_equal(json_get_integer(stored, "flash_bytes"), screened.footprint.flash_bytes);
    assert_near(json_get_number(stored, "latency_seconds") * 1e9, screened.nanoseconds, 0.5);
    model_free(&model);
    buffer_free(&bytes);
}

/* This program is linked without export/. The examples are noise, so only those that were learnt score well. */
TEST(a_training_scores_itself_in_int8) {
    Error error;
    Fixture *f = *state;
    Split train = f->data.splits[SPLIT_TRAIN], validation = f->data.splits[SPLIT_VALIDATION];
    f->data.splits[SPLIT_VALIDATION] = train;
    run(f, recipe);
    f->data.splits[SPLIT_VALIDATION] = validation;
    Scores fp32 = f->trained.validation, int8;
    assert_ok(evaluate_int8(f->graph, f->trained.values, &f->data, &recipe, train, &int8, &error));
    assert_true(fp32.score > 0.7);
    assert_near(int8.score, fp32.score, 0.03);
    assert_near(int8.cost, fp32.cost, 0.03);
    assert_true(int8.cost != fp32.cost);
}

#define with_fixture(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        with_fixture(early_stopping_keeps_the_best_weights),
        with_fixture(every_option_changes_the_training_and_a_far_deadline_does_not),
        with_fixture(a_refit_learns_the_validation_examples_and_keeps_the_score_from_before),
        cmocka_unit_test(a_refit_goes_by_the_smoothed_curve_and_is_dropped_if_worse_or_cut_short),
        cmocka_unit_test(a_deadline_shortens_the_schedule_but_runs_all_of_it),
        with_fixture(a_training_whose_time_is_spent_begins_no_further_fold),
        cmocka_unit_test(noise_is_even),
        cmocka_unit_test(a_cycle_shows_each_example_both_ways_and_at_every_shift),
        with_fixture(a_training_scores_itself_in_int8),
        with_fixture(a_model_without_layers_keeps_its_graph_its_frozen_tensors_and_its_footprint),
        with_fixture(a_model_reads_back_and_a_cut_or_changed_one_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
