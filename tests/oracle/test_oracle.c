#include "base/random.h"
#include "oracle/master/cache.h"
#include "oracle/rank/placement.h"
#include "oracle/worker/answer.h"
#include "tests/support/check.h"

TEST(answers_get_their_status) {
    static const struct {
        const char *line;
        Status status;
        double cost;
    } cases[] = {
        {"{\"trial\": 7, \"cost\": 0.91, \"new\": [1]}", STATUS_TRAINED, 0.91},
        {" {\"trial\": 7.0, \"cost\": -3, \"metrics\": {\"NaN\": NaN, \"note\": \"a \\\" NaN \xff\"}}", STATUS_TRAINED,
         -3},
        {"{\"trial\": 7, \"cost\": 5000, \"status\": \"pruned\"}", STATUS_PRUNED, 5000},
        {"{\"trial\": 7, \"cost\": null}", STATUS_DIVERGED, 1000},
        {"{\"trial\": 7, \"cost\": NaN}", STATUS_DIVERGED, 1000},
        {"{\"trial\": 7, \"cost\": -Infinity}", STATUS_DIVERGED, 1000},
        {"{\"trial\": 7, \"cost\": 1e999}", STATUS_DIVERGED, 1000},
        {"{\"trial\": 7, \"status\": \"out_of_memory\"}", STATUS_OUT_OF_MEMORY, 1000},
        {"{\"trial\": 8, \"cost\": 1}", STATUS_CRASHED, 1000},
        {"{\"trial\": 7}", STATUS_CRASHED, 1000},
        {"{\"trial\": 7, \"cost\": \"1\"}", STATUS_CRASHED, 1000},
        {"{\"trial\": 7, \"cost\": 1, \"status\": \"fine\"}", STATUS_CRASHED, 1000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *answer = json_read_leniently(cases[i].line, strlen(cases[i].line));
        json_auto_t *report = answer_report(answer, 7);
        require(answer && report_status(report) == cases[i].status && json_get_number(report, "cost") == cases[i].cost,
                "%s", cases[i].line);
    }
    assert_null(json_read_leniently("epoch 1 {\"trial\": 7}", 20));
}

TEST(the_queue_sends_batches_in_turn_and_the_costliest_first) {
    Queue queue = {0};
    Random random = random_start(1, "queue");
    for (int i = 0; i < 500; i++) {
        Work *work = zeroed(1, sizeof *work);
        *work = (Work){.trial = i,
                       .batch = (int64_t)random_below(&random, 3),
                       .macs = i == 77 ? 0 : 1 + (int64_t)random_below(&random, 50)};
        assert_true(queue_put(&queue, work));
    }
    Work *work = queue_take_cheapest(&queue);
    assert_int_equal(work->trial, 77);
    work_free(work);
    for (int64_t last = INT64_MIN; (work = queue_take(&queue)); work_free(work)) {
        int64_t place = (work->batch * 100 - work->macs) * 1000 + work->trial;
        assert_true(place > last);
        last = place;
    }
    queue_free(&queue);
}

TEST(the_cache_finds_trials_and_fills_gaps) {
    Cache cache = {0};
    for (int64_t number = 2; number <= 2000; number += 2)
        assert_non_null(cache_add(&cache, number, (uint64_t)number << 6));
    for (int64_t number = 1; number <= 2002; number += number < 2000 ? 2 : 1) {
        assert_null(cache_find(&cache, (uint64_t)number << 6));
        assert_int_equal(cache_next_number(&cache), number);
        cache_add(&cache, number, (uint64_t)number << 6);
    }
    for (int64_t number = 1; number <= 2002; number++)
        assert_int_equal(cache_find(&cache, (uint64_t)number << 6)->number, number);
    cache_free(&cache);
}

static void hear(void *heard, WarningKind kind, const char *line) {
    buffer_add_text(heard, kind == WARNING_NONE ? "" : "warning: ");
    buffer_add_text(heard, line);
}

/* Each rank's workers and GPUs as "2:[0, 1] ", and then any warnings. */
static void assert_placed(const char *hellos_text, int64_t workers, int64_t per_gpu, const char *expected,
                          const char *warning) {
    Buffer heard = {0}, placed = {0};
    Settings settings = {.oracle = {.workers = workers, .trials_per_gpu = per_gpu, .memory_bytes = UNSET}};
    json_auto_t *hellos = json_of(hellos_text);
    json_auto_t *plans = placement_plan(hellos, &settings, &(Notifier){.say = hear, .context = &heard});
    for (size_t i = 0; i < json_array_size(plans); i++) {
        const json_t *plan = json_array_get(plans, i), *devices = json_object_get(plan, "devices");
        buffer_printf(&placed, "%d:%s ", (int)json_get_integer(plan, "workers"),
                      devices ? label_json(devices).text : "");
    }
    assert_string_equal(placed.bytes, expected);
    require(warning ? strstr(buffer_text(&heard), warning) != NULL : !heard.size, "heard \"%s\"", buffer_text(&heard));
    buffer_free(&heard);
    buffer_free(&placed);
}

#define GPUS(node, list) "{'node': " #node ", 'cores': [0], 'on_gpus': true, 'slurm_gpus': 2, 'devices': [" list "]}"
#define A "{'uuid': 'a'}"
#define B "{'uuid': 'b'}"
#define CORES(node, list) "{'node': " #node ", 'cores': " list "}"

TEST(gpus_are_shared_out_in_every_launch) {
    assert_placed("[" GPUS(0, A "," B) "]", UNSET, 1, "2:[0, 1] ", NULL);
    assert_placed("[" GPUS(0, A "," B) "," GPUS(0, A "," B) "," GPUS(2, A "," B) "]", UNSET, 3, "3:[0] 3:[1] 6:[0, 1] ",
                  NULL);
    assert_placed("[" GPUS(0, A) "," GPUS(0, B) "]", UNSET, 1, "1:[0] 1:[0] ", NULL);
    assert_placed("[" GPUS(0, A) "," GPUS(0, A) "]", UNSET, 1, "1:[0] 1:[0] ", "2 ranks share 1 GPU");
    assert_placed("[" GPUS(0, A) "]", UNSET, 1, "1:[0] ", "the rest stay idle");
    assert_placed("[" GPUS(0, A "," B) "]", 1, 1, "1:[0, 1] ", "GPUs stay idle");
}

TEST(cores_are_shared_out_by_affinity) {
    assert_placed("[" CORES(0, "[0, 1, 2]") "," CORES(0, "[0, 1, 2]") "," CORES(2, "[0, 1, 2]") "]", UNSET, 1,
                  "2: 1: 3: ", NULL);
    assert_placed("[" CORES(0, "[0, 1]") "," CORES(0, "[2]") "," CORES(0, "[2]") "]", UNSET, 1, "2: 1: 1: ", NULL);
    assert_placed("[" CORES(0, "[0, 1]") "]", 4, 1, "4: ", NULL);
    assert_placed("[" CORES(0, "[0]") "]", 64, 1, "64: ", "64 workers on 1 core,");
    assert_placed("[{'node': 0, 'cores': [0, 1, 2, 3], 'slurm_cores': 3}]", UNSET, 1, "3: ", NULL);
}

TEST(a_retried_final_training_is_due_when_its_first_attempt_was) {
    Work work = {.kind = WORK_FINAL};
    assert_near(work_attempt_seconds(&work, 100, 20, 500), 100, 0);
    work.failures = 1;
    assert_near(work_attempt_seconds(&work, 100, 50, 555), 75, 0);
    assert_near(work_attempt_seconds(&work, 100, 50, 590), 50, 0);
    assert_near(work_attempt_seconds(&work, 100, 0, 579), 10, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_retried_final_training_is_due_when_its_first_attempt_was),
                                       cmocka_unit_test(answers_get_their_status),
                                       cmocka_unit_test(the_queue_sends_batches_in_turn_and_the_costliest_first),
                                       cmocka_unit_test(the_cache_finds_trials_and_fills_gaps),
                                       cmocka_unit_test(gpus_are_shared_out_in_every_launch),
                                       cmocka_unit_test(cores_are_shared_out_by_affinity)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
