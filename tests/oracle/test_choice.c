/* The back end, the batches and the workers that "auto" gives a search of pictures on a GPU of a known size. */
#include "oracle/rank/choice.h"
#include "oracle/rank/estimate.h"
#include "run/config.h"
#include "tests/support/check.h"

static const Workload workload = {.launches = 60, .macs = 1e7, .traffic_bytes = 2e6, .stored_bytes = 1.6e6};

/* The workload's launches take 240 microseconds, and an example 4.8 on 132 multiprocessors or 32 on 20. */
static GpuTraits gpu_with(int multiprocessors) {
    json_auto_t *device = json_pack("{si sf}", "multiprocessors", multiprocessors, "memory_bytes", 80e9);
    return gpu_traits(device);
}

TEST(the_batch_grows_with_the_gpu_as_far_as_its_memory_allows) {
    assert_int_equal(estimate_filling_batch(gpu_with(132), workload, 70e9), 64);
    assert_int_equal(estimate_filling_batch(gpu_with(20), workload, 70e9), 8);
    /* An example takes 3.2 MB. */
    assert_int_equal(estimate_filling_batch(gpu_with(132), workload, 60e6), 16);
    Workload table = {.launches = 12, .macs = 1e4, .traffic_bytes = 5e3, .stored_bytes = 2e3};
    assert_int_equal(estimate_filling_batch(gpu_with(132), table, 70e9), 512);
}

TEST(a_timing_overrules_the_assumed_speeds) {
    TimedStep small = {.batch = 16, .seconds = 1.016e-3}, large = {.batch = 64, .seconds = 1.064e-3};
    GpuTraits timed = gpu_traits_as_timed(gpu_with(132), workload, small, large);
    assert_near(estimate_step_seconds(timed, workload, 500), 1.5e-3, 1e-9);
    assert_int_equal(estimate_filling_batch(timed, workload, 70e9), 512);
    Workload deeper = workload;
    deeper.launches *= 2;
    assert_near(estimate_step_seconds(timed, deeper, 16), 2.016e-3, 1e-9);
}

TEST(a_noisy_timing_leaves_every_speed_finite) {
    const double larger_seconds[] = {0.9e-3, 9e-3}; /* less than the small batch's, and more than in proportion */
    for (size_t i = 0; i < COUNT_OF(larger_seconds); i++) {
        GpuTraits timed = gpu_traits_as_timed(gpu_with(132), workload, (TimedStep){.batch = 16, .seconds = 1e-3},
                                              (TimedStep){.batch = 64, .seconds = larger_seconds[i]});
        assert_true(timed.launch_seconds > 0 && timed.mac_seconds > 0 && timed.byte_seconds > 0);
        assert_near(estimate_step_seconds(timed, workload, 16), 1e-3, 1e-9);
    }
}

TEST(workers_fill_the_gaps_of_a_gpu) {
    Load quick = {.workload = workload, .batch = 32, .passes = 2e4}, lengthy = quick;
    lengthy.passes = 1e6;
    GpuTraits large = gpu_with(132), shared = large, exclusive = large, crowded = large;
    shared.mps = crowded.mps = exclusive.exclusive = true;
    crowded.memory_bytes = 2.5e9;
    assert_int_equal(estimate_gpu_workers(large, lengthy, 0), 1);
    assert_int_equal(estimate_gpu_workers(large, quick, 0), 2);
    assert_int_equal(estimate_gpu_workers(shared, quick, 0), 4);
    assert_int_equal(estimate_gpu_workers(crowded, quick, 0), 2);
    assert_int_equal(estimate_gpu_workers(exclusive, quick, 0), 1);
}

/* A site with so many multiprocessors that it outdoes the cores of any host, and 50,000 training pictures. */
static Site settled_site(double gpu_bytes, size_t data_bytes) {
    Error error;
    Site site = {.devices = json_pack("[{si sf}]", "multiprocessors", 2000, "memory_bytes", gpu_bytes),
                 .processor = json_pack("[{}]"),
                 .on_gpus = true,
                 .may_leave_gpus = true,
                 .data = {.memory_bytes = data_bytes, .splits[SPLIT_TRAIN].count = 50000}};
    const char *assignments[] = {"oracle.backend=cudnn", "search.time=1h"};
    ConfigRequest request = {.assignments = assignments, .assignment_count = COUNT_OF(assignments)};
    assert_ok(config_load(&request, &site.settings, &error));
    assert_ok(choice_settle(&site, (Purpose){0}, &(Notifier){0}, &error));
    site.data = (Dataset){0};
    return site;
}

TEST(pictures_stay_on_the_gpu_with_larger_batches) {
    Site site = settled_site(80e9, 150000000);
    assert_int_equal(site.settings.oracle.backend, BACKEND_CUDNN);
    assert_in_range(site.settings.training.batch, 64, site.settings.final.batch);
    assert_in_range(site.settings.final.batch, 128, 50000 / 150);
    assert_in_range(site.settings.oracle.trials_per_gpu, 1, 8);
    site_free(&site);
}

TEST(data_that_fills_the_gpu_is_left_to_the_cores) {
    Site site = settled_site(2e9, 1500000000);
    assert_int_equal(site.settings.oracle.backend, BACKEND_CPU);
    assert_false(site.on_gpus);
    assert_int_equal(site.settings.training.batch, 32);
    assert_int_equal(site.settings.final.batch, 64);
    site_free(&site);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_batch_grows_with_the_gpu_as_far_as_its_memory_allows),
        cmocka_unit_test(a_timing_overrules_the_assumed_speeds),
        cmocka_unit_test(a_noisy_timing_leaves_every_speed_finite),
        cmocka_unit_test(workers_fill_the_gaps_of_a_gpu),
        cmocka_unit_test(pictures_stay_on_the_gpu_with_larger_batches),
        cmocka_unit_test(data_that_fills_the_gpu_is_left_to_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
