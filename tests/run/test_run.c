#include "run/automatic.h"
#include "run/config.h"
#include "run/cost.h"
#include "run/journal.h"
#include "run/lease.h"
#include "run/presets.h"
#include "tests/support/check.h"

static Settings settings;

static bool load(const char *config, const char *folder, const char *assignment, Error *error) {
    return config_load(
        &(ConfigRequest){
            .config = config, .assignments = &assignment, .assignment_count = assignment != NULL, .folder = folder},
        &settings, error);
}

TEST(presets_hold_their_recipes_and_seeds) {
    Error error;
    for (const Embedded *preset = presets; preset->name; preset++) {
        assert_ok(load(preset->name, NULL, NULL, &error));
        assert_ok(automatic_settle(&settings, (Circumstances){0}, &(Notifier){0}, &error));
        assert_true(json_array_size(settings.space.seeds) >= 2);
    }
    assert_ok(load("paper", NULL, NULL, &error));
    assert_true(settings.final.batch == 16 && settings.final.learning_rate == 0.0004 && settings.final.patience == 5);
    assert_true(settings.search.population == 1000 && settings.search.cycles == 50 &&
                settings.search.seconds == UNSET && settings.limits.parameters == 150000);
    assert_ok(load("modern", NULL, "training.epochs=3", &error));
    assert_true(settings.final.epochs == 3 && settings.training.examples == UNSET && settings.training.flip &&
                settings.training.precision == PRECISION_FP32);
}

static const Settings *settled_for_a_minute(int64_t pictures, const char *assignment) {
    Error error;
    const char *all[] = {"search.time=60", "space.input=[32,32,3]", "space.classes=10", assignment};
    Circumstances circumstances = {.examples = pictures, .pictures = true, .speed = cost_assumed_speed(false, true)};
    assert_ok(config_load(&(ConfigRequest){.assignments = all, .assignment_count = COUNT_OF(all)}, &settings, &error));
    assert_ok(automatic_settle(&settings, circumstances, &(Notifier){0}, &error));
    return &settings;
}

TEST(a_trial_gets_more_examples_for_thin_networks_and_for_many_classes) {
    int64_t usual = settled_for_a_minute(50000, "limits.parameters=150000")->training.examples;
    assert_true(settled_for_a_minute(50000, "limits.parameters=1000")->training.examples > 2 * usual);
    assert_int_equal(settled_for_a_minute(50000, "space.classes=1000")->training.examples, 10000);
}

TEST(pictures_are_refitted_only_where_they_are_scarcer_than_weights_and_time) {
    assert_true(settled_for_a_minute(1000, "limits.parameters=20000")->final.refit);
    assert_false(settled_for_a_minute(1000, "limits.parameters=500")->final.refit);
    assert_false(settled_for_a_minute(1000, "search.time=2")->final.refit);
    assert_false(settled_for_a_minute(50000, "search.time=36000")->final.refit);
}

TEST(assignments_beat_the_file_which_beats_its_base) {
    Error error;
    Path path = write_text(*state, "a.json",
                           "{\"base\": \"paper\", \"seed\": 4, \"data.seed\": 9, \"training\": {\"batch\": 8, "
                           "\"epochs\": 2}, \"final\": {\"patience\": null}, \"search\": {\"time\": \"2h\"}}");
    assert_ok(load(path.text, NULL, "training.batch=32.0", &error));
    assert_true(settings.final.batch == 32 && settings.training.epochs == 2 && settings.training.patience == 5 &&
                settings.final.patience == UNSET);
    assert_true(settings.search.seconds == 7200 && settings.search.seed == 4 && settings.final.seed == 4 &&
                settings.data.seed == 9);
    assert_ok(load("paper", NULL, "space.layers=5", &error)); /* one of the preset's seeds no longer fits */
    assert_int_equal(json_array_size(settings.space.seeds), 1);
}

TEST(bad_settings_are_refused_with_place_and_cause) {
    static const char *const cases[][2] = {
        {"training.epoch=3", "did you mean \"training.epochs\"?"},
        {"learning_rate=1", "did you mean \"training.learning_rate\"?"},
        {"training.batch=0", "training.batch: expected a whole number from 1 to 65536, \"auto\", got 0"},
        {"training.flip=yes", "expected true or false"},
        {"search.time=soon", "search.time: expected a duration"},
        {"search.optimizer=tpe", "expected tlbo"},
        {"oracle.command=[1]", "oracle.command: expected a list of texts"},
        {"oracle.command=[python]", "oracle.command: column"},
        {"space.input=[3,3]", "space.input: expected [height, width, channels]"},
        {"space.seeds=[[{\"type\":\"dense\",\"units\":7}]]", "space.seeds[0]: no entry of space.types holds layer 1"},
        {"seed", "expected KEY=VALUE"},
    };
    Error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(load(NULL, NULL, cases[i][0], &error) &&
                           automatic_settle(&settings, (Circumstances){0}, &(Notifier){0}, &error),
                       cases[i][1]);
        assert_int_equal(error.kind, ERROR_INPUT);
    }
    assert_refused(load("papers", NULL, NULL, &error), "the presets are default, mcu, modern, paper");
    assert_refused(load(write_text(*state, "a.json", "{\"limits\": {\"params\": 1}}").text, NULL, NULL, &error),
                   "a.json: unknown setting \"limits.params\"");
    assert_refused(load(write_text(*state, "b.json", "{\"format\": 99}").text, NULL, NULL, &error),
                   "from a later release");
}

TEST(a_resumed_run_keeps_its_settings) {
    Error error;
    assert_ok(load("paper", NULL, "training.batch=8", &error) &&
              settings_put(&settings, "oracle.backend", json_string("cpu"), &error) &&
              config_store(*state, &settings, "abc", &error));
    assert_ok(load(NULL, *state, "search.trials=9", &error) && config_check_stored(*state, &settings, "abc", &error));
    assert_true(settings.training.batch == 8 && settings.search.population == 1000 && settings.search.trials == 9);
    assert_ok(load("paper", *state, "oracle.backend=auto", &error) &&
              config_check_stored(*state, &settings, "abc", &error));
    assert_int_equal(settings.oracle.backend, BACKEND_CPU);
    assert_refused(config_store(*state, &settings, "def", &error), "other data");
    assert_refused(load(NULL, *state, "training.precision=bf16", &error) &&
                       config_store(*state, &settings, "abc", &error),
                   "training.precision");
    assert_refused(load(NULL, *state, "final.batch=4", &error), "final.batch is 8 there, not 4");
    assert_refused(load("modern", *state, NULL, &error), "training.schedule");
}

static bool count_event(void *count, const json_t *event, JournalPlace place, Error *error) {
    (void)place, (void)error;
    assert_int_equal(json_get_integer(event, "n"), ++*(int *)count);
    return true;
}

TEST(a_torn_last_line_is_cut_and_other_damage_is_refused) {
    Error error;
    Journal journal;
    const char *const tails[] = {"", "{\"n\": 3", "{\"n\": 3}", "{\"n\n"};
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        write_text(*state, "journal.jsonl", path_format("{\"n\": 1}\n{\"n\": 2}\n%s", tails[i]).text);
        for (int stored = 2; stored <= 3; stored++) {
            int count = 0;
            JournalPlace place;
            json_auto_t *event = json_pack("{si}", "n", stored + 1);
            assert_ok(journal_open(&journal, *state, count_event, &count, &(Notifier){0}, &error) &&
                      journal_append(&journal, event, &place, &error));
            json_auto_t *fetched = journal_fetch(&journal, place, &error);
            assert_true(count == stored && json_equal(event, fetched));
            journal_close(&journal);
        }
    }
    write_text(*state, "journal.jsonl", "{\"n\": 1}\noops\n{\"n\": 2}\n");
    assert_refused(journal_open(&journal, *state, count_event, &(int){0}, &(Notifier){0}, &error), "journal.jsonl:2");
    journal_close(&journal);
}

TEST(a_folder_has_one_holder_who_notices_a_takeover) {
    Error error;
    const Notifier silent = {0};
    Lease *lease = lease_take(*state, &silent, &error);
    assert_ok(lease);
    assert_refused(lease_take(*state, &silent, &error), "in use by another run");
    lease_release(lease);
    lease = lease_take(*state, &silent, &error);
    assert_ok(lease);
    write_text(*state, "lock.2", "{}");
    assert_refused(lease_check(lease, &error), "taken over");
    lease_release(lease);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_hold_their_recipes_and_seeds),
        cmocka_unit_test(a_trial_gets_more_examples_for_thin_networks_and_for_many_classes),
        cmocka_unit_test(pictures_are_refitted_only_where_they_are_scarcer_than_weights_and_time),
        test_in_folder(assignments_beat_the_file_which_beats_its_base),
        test_in_folder(bad_settings_are_refused_with_place_and_cause),
        test_in_folder(a_resumed_run_keeps_its_settings),
        test_in_folder(a_torn_last_line_is_cut_and_other_damage_is_refused),
        test_in_folder(a_folder_has_one_holder_who_notices_a_takeover)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    settings_free(&settings);
    return failed;
}
