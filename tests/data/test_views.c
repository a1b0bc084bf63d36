#include "data/sound/augment.h"
#include "data/views/view.h"
#include "encoding/space.h"
#include "tests/support/check.h"

enum { COUNT = 200, WINDOW = 4000 };

static const SoundFormat fine = {
    .rate = 8000, .window = WINDOW, .hop = WINDOW, .frame = 256, .step = 80, .bands = 32, .full_scale = 1};

static Dataset noise(Shape shape) {
    Dataset data;
    Error error;
    assert_ok(dataset_of_noise(shape, VALUES_FLOAT, task_of(HEAD_CLASSIFICATION, 2), COUNT, &data, &error));
    return data;
}

static Dataset viewed(const Dataset *data, View view, CopyNeeds needs) {
    Dataset seen;
    Error error;
    assert_ok(dataset_view(data, view, needs, &seen, &error));
    return seen;
}

static double level_by_definition(const float *values, int rows, double mean, double scale, int frequency) {
    double re = 0, im = 0;
    for (int i = 0; i < rows; i++) {
        double value = (values[i + i] - mean) * scale * pow(sin(M_PI * (i + 0.5) / rows), 2),
               angle = 2 * M_PI * frequency * i / spectrum_length(rows);
        re += value * cos(angle);
        im += value * sin(angle);
    }
    return log((re * re + im * im) / rows + 1e-6) / 2;
}

TEST(centring_and_the_spectrum_follow_their_definitions_at_any_length) {
    static const int lengths[] = {1, 3, 4, 7, 16, 33, 250};
    for (const int *rows = lengths; rows < lengths + COUNT_OF(lengths); rows++) {
        Dataset data = noise((Shape){.height = 1, .width = *rows, .channels = 2}),
                centred = viewed(&data, (View){.shape = data.shape, .transform.centre = true}, (CopyNeeds){0}),
                spectra = viewed(&data, (View){.shape = data.shape, .transform.spectrum = true}, (CopyNeeds){0});
        const float *values = (const float *)dataset_example(&data, 5) + 1,
                    *rest = (const float *)dataset_example(&centred, 5) + 1,
                    *levels = (const float *)dataset_example(&spectra, 5) + 1;
        double mean = 0;
        for (int i = 0; i < *rows; i++)
            mean += (double)values[i + i] / *rows;
        for (int i = 0; i < *rows; i++)
            assert_near(rest[i + i], values[i + i] - mean, 1e-5);
        assert_int_equal(spectra.shape.width, spectrum_length(*rows) / 2 + 1);
        assert_near(*levels, (mean - data.mean[1]) * data.scale[1], 1e-5);
        for (int k = 1; k < spectra.shape.width; k++)
            assert_near(levels[k + k], level_by_definition(values, *rows, mean, data.scale[1], k), 1e-3);
        dataset_free(&spectra);
        dataset_free(&centred);
        dataset_free(&data);
    }
}

TEST(each_ramp_rises_over_its_share_of_the_training_split) {
    enum { BINS = 4 };
    Dataset data = noise(flat_shape(1)),
            seen = viewed(&data, (View){.shape = data.shape, .transform.bins = BINS}, (CopyNeeds){0});
    Split train = data.splits[SPLIT_TRAIN];
    assert_int_equal(seen.shape.channels, BINS);
    for (int bin = 0; bin < BINS; bin++) {
        double rising = 0, risen = 0;
        for (size_t i = 0; i < train.count; i++) {
            float ramp = ((const float *)dataset_example(&seen, train.rows[i]))[bin];
            assert_true(ramp >= 0 && ramp <= 1);
            rising += ramp > 0 && ramp < 1;
            risen += ramp == 1;
        }
        assert_near(rising, (double)train.count / BINS, 2);
        assert_near(risen, (double)train.count * (BINS - 1 - bin) / BINS, 2);
    }
    FrontEnd front_end;
    Error error;
    assert_ok(front_end_of_data(&seen, &front_end, &error));
    float *ramps = zeroed(front_end_room(&front_end), sizeof *ramps);
    front_end_scale(&front_end, &(double){-20}, ramps);
    assert_true(ramps[0] < -1 && ramps[1] == 0);
    front_end_scale(&front_end, &(double){20}, ramps);
    assert_true(ramps[BINS - 2] == 1 && ramps[BINS - 1] > 2);
    free(ramps);
    front_end_free(&front_end);
    dataset_free(&seen);
    dataset_free(&data);
}

/* A rising tone in faint noise, which leaves steep flanks in the spectrum. */
static uint8_t *spectrogram_of_a_chirp(const SoundFormat *format) {
    int16_t samples[WINDOW];
    Random random = random_start(1, "chirp");
    for (int i = 0; i < WINDOW; i++)
        samples[i] = (int16_t)(9000 * sin(3.5e-4 * i * i) + 40 * random_uniform(&random));
    uint8_t *levels = zeroed((size_t)shape_size(sound_shape(format)), 1);
    SoundTables tables;
    Error error;
    assert_ok(sound_tables_create(format, &tables, &error) &&
              sound_spectrogram(&tables, samples, WINDOW, levels, &error));
    sound_tables_free(&tables);
    return levels;
}

TEST(a_coarsened_spectrogram_is_within_a_level_of_that_from_the_samples) {
    uint8_t *levels = spectrogram_of_a_chirp(&fine);
    for (int bands = LEAST_SOUND_BANDS; bands <= fine.bands; bands++) {
        SoundFormat coarse = sound_format_coarsen(&fine, (1 + bands % 3) * fine.step, bands);
        Coarsening coarsening = coarsening_start(&fine, &coarse);
        size_t size = (size_t)shape_size(sound_shape(&coarse));
        uint8_t *direct = spectrogram_of_a_chirp(&coarse), *merged = zeroed(size, 1);
        coarsen_frames(&coarsening, levels, (size_t)sound_frames(&fine), merged);
        for (size_t i = 0; i < size; i++)
            assert_near(merged[i], direct[i], 1);
        free(direct);
        free(merged);
    }
    free(levels);
}

/* Four chirps with seven copies of each, which have only these changes. */
static Dataset chirps(unsigned changes) {
    size_t size = (size_t)shape_size(sound_shape(&fine));
    uint8_t *one = spectrogram_of_a_chirp(&fine), *values = zeroed(4, size);
    for (size_t i = 0; i < 4; i++)
        memcpy(values + i * size, one, size);
    SoundTables tables;
    Error error;
    assert_ok(sound_tables_create(&fine, &tables, &error));
    SoundAugmenter *augmenter = sound_augmenter_create(&tables, (NoiseFrames){0}, false, &error);
    assert_ok(augmenter);
    sound_augmenter_choose(augmenter, changes);
    json_auto_t *description = json_pack("{so}", "sound", sound_format_to_json(&fine));
    char *recipe = json_dumps(description, 0);
    Dataset data, examples = {.shape = sound_shape(&fine),
                              .count = 4,
                              .values = values,
                              .recipe = recipe,
                              .task = task_of(HEAD_CLASSIFICATION, 2),
                              .targets = (float[4]){0},
                              .strata = (int32_t[4]){0},
                              .stratum_count = 1,
                              .test_count = 1};
    examples.task.names = "a\0b";
    Augmentation copying = {
        .copies = 7, .make = sound_augment, .context = augmenter, .context_bytes = sound_augmenter_bytes(augmenter)};
    assert_ok(dataset_share(&examples, &(Sharing){.split.validation = 0.3, .augmentation = copying}, &data, &error));
    sound_augmenter_free(augmenter);
    sound_tables_free(&tables);
    free(recipe);
    free(values);
    free(one);
    return data;
}

/* Of the copies of a training example from the example. */
static double distance_of_copies(const Dataset *data) {
    uint32_t row = *data->splits[SPLIT_TRAIN].rows;
    const uint8_t *example = dataset_example(data, row);
    double sum = 0;
    for (uint64_t turn = 1; turn <= (uint64_t)data->copies; turn++)
        for (int64_t i = 0; i < shape_size(data->shape); i++)
            sum += abs(((const uint8_t *)dataset_example(data, dataset_copy(data, row, turn)))[i] - example[i]);
    return sum;
}

static double distance_at(const Dataset *data, int change, int strength) {
    View view = {.shape = data->shape};
    view.extra_strength[change] = (strength - 1) * USUAL_STRENGTH;
    Dataset seen = viewed(data, view, (CopyNeeds){.copies = 100});
    double distance = distance_of_copies(&seen);
    dataset_free(&seen);
    return distance;
}

TEST(a_strength_scales_its_change_unless_that_was_ruled_out) {
    for (int change = 0; change < SOUND_CHANGES; change++) {
        Dataset data = chirps(1U << change);
        double usual = distance_of_copies(&data);
        assert_true(usual > 0 && distance_at(&data, change, 0) == 0 && distance_at(&data, change, 1) == usual);
        assert_true(distance_at(&data, change, 3) > usual);
        assert_true(distance_at(&data, (change + 1) % SOUND_CHANGES, 3) == usual);
        dataset_free(&data);
    }
}

TEST(a_view_makes_only_the_copies_that_are_needed_and_always_the_same) {
    Dataset data = chirps(CHANGE_GAIN | CHANGE_NOISE);
    View view = {.shape = data.shape, .extra_strength = {500}};
    Dataset all = viewed(&data, view, (CopyNeeds){.copies = 100}),
            few = viewed(&data, view, (CopyNeeds){.copies = 2, .examples = 1});
    size_t size = (size_t)shape_size(data.shape), copy = dataset_copy(&few, *data.splits[SPLIT_TRAIN].rows, 2);
    assert_true(all.copies == 7 && few.copies == 2 && few.value_count == (4 + 2) * size);
    assert_memory_equal(dataset_example(&few, copy), dataset_example(&all, copy), size);
    dataset_free(&few);
    dataset_free(&all);
    dataset_free(&data);
}

TEST(the_offered_lists_suit_their_data_and_usually_change_nothing) {
    static const InputFacts all[] = {
        {.kind = INPUT_PICTURES, .shape = {64, 48, 3, false}},
        {.kind = INPUT_SERIES, .shape = {1, 100, 1, false}},
        {.kind = INPUT_LOGS, .shape = {1, 128, 3, false}},
        {.kind = INPUT_SOUND, .shape = {1, 49, 32, false}, .frame = 512, .step = 160, .changes = 5},
        {.kind = INPUT_FEATURES, .shape = {1, 1, 10, true}, .numbers = 6}};
    static const int counts[] = {1, 2, 3, 4, 1};
    json_auto_t *types = json_of("[{'type': 'batch_norm'}]");
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        json_auto_t *lists = view_options(all[i]);
        Space space;
        Error error;
        assert_ok(space_from_json(1, types, &space, &error) && space_add_choices(&space, lists, NULL, &error) &&
                  space_add_views(&space, all[i], NULL, &error));
        assert_int_equal(space.genes, 1 + counts[i]);
        Architecture architecture;
        space_apply_choices(&space, NULL, &architecture);
        assert_true(!view_changes(architecture.view) && shape_equal(architecture.input, all[i].shape));
        space_free(&space);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(centring_and_the_spectrum_follow_their_definitions_at_any_length),
        cmocka_unit_test(each_ramp_rises_over_its_share_of_the_training_split),
        cmocka_unit_test(a_coarsened_spectrogram_is_within_a_level_of_that_from_the_samples),
        cmocka_unit_test(a_strength_scales_its_change_unless_that_was_ruled_out),
        cmocka_unit_test(a_view_makes_only_the_copies_that_are_needed_and_always_the_same),
        cmocka_unit_test(the_offered_lists_suit_their_data_and_usually_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
