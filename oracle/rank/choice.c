#include "oracle/rank/choice.h"

#include "base/embedded.h"
#include "base/machine.h"
#include "data/traits.h"
#include "oracle/rank/estimate.h"
#include "run/automatic.h"
#include "run/designs.h"

#include <math.h>

/* A worker with NVIDIA's libraries loaded takes about this much of the host's memory. An estimate. */
#define GPU_WORKER_HOST_BYTES 2e9

/* networks/small.json */
extern const Embedded timed_network[];

/* How the work would go on the GPUs. */
typedef struct {
    GpuTraits gpu;
    Workload workload;
    Circumstances circumstances;
    Load trial, final;
    double room_bytes, core_speed;
    bool timed; /* the GPU's speeds are measured */
} GpuPlan;

static bool is_movable(const void *data, int shift) {
    return traits_movable(data, shift);
}

static Circumstances circumstances_of(const Site *site, Purpose purpose) {
    const Dataset *data = &site->data;
    bool pictures = data->shape.height > 1 && data->shape.width > 1;
    bool asks_flip =
        settings_is_auto(&site->settings, "training.flip") || settings_is_auto(&site->settings, "final.flip");
    Evenness evenness = data->count ? traits_evenness(data) : CLASSES_EVEN;
    return (Circumstances){.examples = (int64_t)data->splits[SPLIT_TRAIN].count,
                           .uneven = evenness != CLASSES_EVEN,
                           .tails_off = evenness == CLASSES_TAIL_OFF,
                           .mirrorable = asks_flip && pictures && traits_mirrorable(data),
                           .turnable = head_gives_map(data->task.head) &&
                                       settings_is_auto(&site->settings, "training.turn") && traits_turnable(data),
                           .is_movable = data->count && !head_gives_map(data->task.head) ? is_movable : NULL,
                           .object_pixels = traits_object_pixels(data),
                           .data = data,
                           .is_search = !purpose.network,
                           .may_pool = !purpose.network && !data->validation_count && !site->earlier_models.paths,
                           .by_time = data->manner == SPLIT_BY_TIME,
                           .grouped = data->manner != SPLIT_AT_RANDOM,
                           .validation_is_given = data->validation_count > 0,
                           .pictures = pictures,
                           .hop_seconds = data->task.alarm.hop_seconds,
                           .hops_in_window = data->task.alarm.rest,
                           .speed = cost_assumed_speed(site->on_gpus, site_has_bf16(site))};
}

static Load load_of(const GpuPlan *plan, const Training *training, int64_t epochs) {
    /* Timing a network has no data set, and stands for a long training. */
    const double examples_without_data = 1e6;
    size_t count = (size_t)plan->circumstances.examples;
    double examples = count ? cost_epoch_examples(training, count, 0) : examples_without_data;
    return (Load){.workload = plan->workload, .batch = (double)training->batch, .passes = examples * (double)epochs};
}

static double gpu_count(const Site *site) {
    return (double)json_array_size(site->devices);
}

static int64_t fit_workers(const Site *site, const GpuPlan *plan) {
    double by_host = fmin(machine_core_count(), (double)machine_memory_bytes() / GPU_WORKER_HOST_BYTES);
    double wanted = (double)estimate_gpu_workers(plan->gpu, plan->trial, (double)site->data.memory_bytes);
    return (int64_t)fmax(fmin(wanted, by_host / gpu_count(site)), 1);
}

/* Settings that follow a clock differ from run to run. A search with a time limit does so anyway, unless it is tlbo or
 * has a window. Any other may have to repeat: see is_repeatable in search/scheduler.c. */
static bool may_be_timed(const Site *site) {
    const Settings *settings = &site->settings;
    return site->may_time && !settings->oracle.command && settings->search.seconds != UNSET &&
           settings->search.window == UNSET && settings->search.optimizer != OPTIMIZER_TLBO;
}

/* The request and the answer are those of time_request in nn/timing.h. NULL if it fails. */
static json_t *time_steps_on(const Site *site, BackendKind backend, const json_t *request, const Notifier *notifier) {
    Buffer text = {0};
    json_write(&text, request);
    Error error;
    json_t *answer = site_ask_worker(site, backend, "time", buffer_text(&text), &error);
    buffer_free(&text);
    if (!answer)
        notify(notifier, "the %s's speed is assumed, since it could not be timed: %s",
               backend == BACKEND_CPU ? "CPU" : "GPU", error.message);
    return answer;
}

/* Times one network, whose effort tells of all others but a table's. It has the threads of a finalist, since a core
 * that is alone may be faster than one whose neighbours work too. The quickest of a few timings counts, so that a
 * moment's disturbance does not shrink the networks of a whole run. */
static double core_speed(const Site *site, Purpose purpose, const Notifier *notifier) {
    enum { BATCH = 64 };
    double assumed = cost_assumed_speed(false, site_has_bf16(site)), seconds = INFINITY;
    bool is_in_question = !site->on_gpus || site->may_leave_gpus;
    if (!may_be_timed(site) || purpose.network || !is_in_question || !site->data.count || site->data.shape.flat)
        return assumed;
    int threads = (int)fmin(machine_core_count(), MOST_TRAINING_THREADS);
    bool in_bf16 = site_has_bf16(site) && site->settings.training.precision != PRECISION_FP32;
    json_t *network = json_loads(timed_network[0].text, 0, NULL);
    json_auto_t *request = json_pack("{so s[iii] sf si s{ss} sI}", "architecture", network, "batches", BATCH, BATCH,
                                     BATCH, "seconds", 0.005, "threads", threads, "training", "precision",
                                     in_bf16 ? "bf16" : "fp32", "memory_bytes", (json_int_t)machine_memory_bytes());
    json_auto_t *answer = time_steps_on(site, BACKEND_CPU, request, notifier);
    for (size_t i = 0; i < json_array_size(answer); i++)
        seconds = fmin(seconds, json_number_value(json_array_get(answer, i)));
    Space space = {.classes = (int)json_get_integer(network, "classes")};
    if (!answer || !shape_from_json(json_object_get(network, "input"), &space.input, &(Error){0}))
        return assumed;
    return BATCH * designs_measure(&space, json_object_get(network, "layers")).effort.padded / seconds /
           cost_speed_up(threads, 1);
}

/* Has a worker time the sample's typical network, at a batch that is mostly launches and at one that is mostly work. */
static void time_gpu(const Site *site, const SpaceSample *sample, GpuPlan *plan, const Notifier *notifier) {
    enum { SMALL_BATCH = 16 };
    double filling = (double)estimate_filling_batch(plan->gpu, sample->typical, plan->room_bytes);
    TimedStep small = {.batch = SMALL_BATCH}, large = {.batch = fmax(filling, 4 * SMALL_BATCH)};
    json_auto_t *request = json_pack("{sO s[ii] sf s{sO*} sI}", "architecture", sample->architecture, "batches",
                                     (int)small.batch, (int)large.batch, "seconds", 0.1, "training", "optimizer",
                                     json_object_get(site->settings.values, "training.optimizer"), "memory_bytes",
                                     (json_int_t)plan->room_bytes);
    json_auto_t *answer = time_steps_on(site, BACKEND_CUDNN, request, notifier);
    if (!answer)
        return;
    small.seconds = json_number_value(json_array_get(answer, 0));
    large.seconds = json_number_value(json_array_get(answer, 1));
    notify(notifier,
           "a step of a typical network takes the GPU %.3g ms at batch %.0f, and %.3g ms at %.0f (assumed: %.3g ms)",
           1e3 * small.seconds, small.batch, 1e3 * large.seconds, large.batch,
           1e3 * estimate_step_seconds(plan->gpu, sample->typical, large.batch));
    plan->gpu = gpu_traits_as_timed(plan->gpu, sample->typical, small, large);
    plan->timed = true;
}

/* Finds the size of the work and the speed of the GPU. Nothing is known of how a user's worker trains. */
static void weigh_work(const Site *site, Purpose purpose, GpuPlan *plan, const Notifier *notifier) {
    const Settings *settings = &site->settings;
    if (!site->on_gpus || settings->oracle.command)
        return;
    plan->gpu = gpu_traits(json_array_get(site->devices, 0));
    plan->room_bytes = estimate_gpu_room_bytes(plan->gpu, (double)site->data.memory_bytes, 1);
    if (purpose.network) {
        const Training *training = purpose.final ? &settings->final : &settings->training;
        plan->workload = workload_of_graph(purpose.network, training->optimizer);
        return;
    }
    SpaceSample sample = workload_of_space(settings);
    plan->workload = sample.mean;
    if (may_be_timed(site) && sample.typical.macs > 0 && plan->room_bytes > 0)
        time_gpu(site, &sample, plan, notifier);
    json_decref(sample.architecture);
}

/* Settles a copy of the settings, to see how large the trainings would be. */
static bool plan_gpus(const Site *site, GpuPlan *plan, Error *error) {
    plan->circumstances.filling_batch = estimate_filling_batch(plan->gpu, plan->workload, plan->room_bytes);
    plan->circumstances.speed =
        estimate_gpu_speed(plan->gpu, plan->workload, (double)automatic_final_batch(plan->circumstances));
    Settings settled = {0};
    json_auto_t *values = json_copy(site->settings.values);
    bool ok = settings_from_values(values, &settled, error) &&
              automatic_settle(&settled, plan->circumstances, &(Notifier){0}, error);
    if (ok) {
        plan->trial = load_of(plan, &settled.training, settled.training.epochs);
        plan->final = load_of(plan, &settled.final, automatic_final_epochs(&settled, false));
        plan->circumstances.workers_per_gpu = settings_is_auto(&site->settings, "oracle.trials_per_gpu")
                                                  ? fit_workers(site, plan)
                                                  : settled.oracle.trials_per_gpu;
    }
    settings_free(&settled);
    return ok;
}

static double core_seconds(const GpuPlan *plan, Load load) {
    return load.passes * load.workload.effort / plan->core_speed;
}

static double gain_of_one(const GpuPlan *plan, Load load, double threads) {
    return core_seconds(plan, load) / cost_speed_up(threads, 1) / estimate_gpu_seconds(plan->gpu, load, 1);
}

/* How many times as fast the GPUs are. A search needs many trials at once, and then one fast training. */
static double gpu_gain(const Site *site, const GpuPlan *plan, Purpose purpose) {
    if (purpose.network)
        return gain_of_one(plan, purpose.final ? plan->final : plan->trial, purpose.threads);
    double cores = machine_core_count(), workers = (double)plan->circumstances.workers_per_gpu;
    double on_cores = core_seconds(plan, plan->trial) / cores;
    double on_gpus = estimate_gpu_seconds(plan->gpu, plan->trial, workers) / gpu_count(site);
    return sqrt(on_cores / on_gpus * gain_of_one(plan, plan->final, cores));
}

static bool gpus_win(const Site *site, const GpuPlan *plan, Purpose purpose, const Notifier *notifier) {
    if (plan->room_bytes <= 0) {
        notify(notifier, "training on the CPU: the data (%s) would leave no room in the GPU's %s",
               label_bytes((double)site->data.memory_bytes).text, label_bytes(plan->gpu.memory_bytes).text);
        return false;
    }
    double gain = gpu_gain(site, plan, purpose), factor = fmax(gain, 1 / gain);
    bool wins = gain >= 1;
    notify(notifier,
           "training on the %s: for %s %s MACs it is estimated to be %.*f times as fast as the %s (see --backend)",
           wins ? "GPU" : "CPU", purpose.network ? "a network of" : "networks of about",
           label_count((int64_t)plan->workload.macs).text, factor < 10, factor, wins ? "CPU" : "GPU");
    return wins;
}

static bool settle(Site *site, Circumstances circumstances, const Notifier *notifier, Error *error) {
    site->may_leave_gpus = false;
    site->speed = circumstances.speed;
    return automatic_settle(&site->settings, circumstances, notifier, error);
}

static bool settle_on_gpus(Site *site, const GpuPlan *plan, Purpose purpose, const Notifier *notifier, Error *error) {
    static const char *const keys[] = {"training.batch", "final.batch", "oracle.trials_per_gpu"};
    bool fitted[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        fitted[i] = !purpose.network && settings_is_auto(&site->settings, keys[i]);
    if (!settle(site, plan->circumstances, notifier, error))
        return false;
    Buffer choices = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (fitted[i])
            buffer_printf(&choices, "%s%s is %lld", choices.size ? ", " : "", keys[i],
                          (long long)json_get_integer(site->settings.values, keys[i]));
    if (choices.size)
        notify(notifier, "by %s for %.0f multiprocessors %s MPS, %s", plan->timed ? "that timing" : "an estimate",
               plan->gpu.multiprocessors, plan->gpu.mps ? "with" : "without", buffer_text(&choices));
    buffer_free(&choices);
    return true;
}

bool choice_settle(Site *site, Purpose purpose, const Notifier *notifier, Error *error) {
    Circumstances circumstances = circumstances_of(site, purpose);
    GpuPlan plan = {.circumstances = circumstances, .core_speed = core_speed(site, purpose, notifier)};
    weigh_work(site, purpose, &plan, notifier);
    if (plan.workload.macs > 0) {
        if (!plan_gpus(site, &plan, error))
            return false;
        if (!site->may_leave_gpus || gpus_win(site, &plan, purpose, notifier))
            return settle_on_gpus(site, &plan, purpose, notifier, error);
        if (!site_leave_gpus(site, error))
            return false;
    }
    circumstances.speed = site->on_gpus ? circumstances.speed : plan.core_speed;
    return settle(site, circumstances, notifier, error);
}
