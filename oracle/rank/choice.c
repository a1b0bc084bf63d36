#include "oracle/rank/choice.h"

#include "base/machine.h"
#include "data/traits.h"
#include "oracle/rank/estimate.h"
#include "run/automatic.h"

#include <math.h>

/* A worker with NVIDIA's libraries loaded takes about this much of the host's memory. An estimate. */
#define GPU_WORKER_HOST_BYTES 2e9

/* How the work would go on the GPUs. */
typedef struct {
    GpuTraits gpu;
    Workload workload;
    Circumstances circumstances;
    Effort trial, final;
    double room_bytes;
} GpuPlan;

static bool is_movable(const void *data, int shift) {
    return traits_movable(data, shift);
}

static Circumstances circumstances_of(const Site *site) {
    const Dataset *data = &site->data;
    bool pictures = data->shape.height > 1 && data->shape.width > 1;
    bool asks_flip =
        settings_is_auto(&site->settings, "training.flip") || settings_is_auto(&site->settings, "final.flip");
    return (Circumstances){.examples = (int64_t)data->splits[SPLIT_TRAIN].count,
                           .uneven = data->count && traits_uneven(data),
                           .mirrorable = asks_flip && pictures && traits_mirrorable(data),
                           .is_movable = data->count ? is_movable : NULL,
                           .data = data,
                           .grouped = data->manner != SPLIT_AT_RANDOM,
                           .validation_is_given = data->validation_is_given,
                           .pictures = pictures,
                           .speed_macs = automatic_speed(site->on_gpus, site_has_bf16(site))};
}

static Effort effort_of(const GpuPlan *plan, const Training *training) {
    /* Timing a network has no data set, and stands for a long training. */
    const double examples_without_data = 1e6;
    double examples = plan->circumstances.examples ? (double)plan->circumstances.examples : examples_without_data;
    if (training->examples != UNSET && plan->circumstances.examples)
        examples = fmin(examples, (double)training->examples);
    double epochs = training->epochs == AUTOMATIC ? AUTO_FINAL_EPOCHS : (double)training->epochs;
    return (Effort){.workload = plan->workload, .batch = (double)training->batch, .passes = examples * epochs};
}

static double gpu_count(const Site *site) {
    return (double)json_array_size(site->devices);
}

static int64_t fit_workers(const Site *site, const GpuPlan *plan) {
    double by_host = fmin(machine_core_count(), (double)machine_memory_bytes() / GPU_WORKER_HOST_BYTES);
    double wanted = (double)estimate_gpu_workers(plan->gpu, plan->trial, (double)site->data.memory_bytes);
    return (int64_t)fmax(fmin(wanted, by_host / gpu_count(site)), 1);
}

/* Settles a copy of the settings, to see how large the trainings would be. */
static bool plan_gpus(const Site *site, GpuPlan *plan, Error *error) {
    plan->gpu = gpu_traits(json_array_get(site->devices, 0));
    plan->room_bytes = estimate_gpu_room_bytes(plan->gpu, (double)site->data.memory_bytes, 1);
    plan->circumstances.filling_batch = estimate_filling_batch(plan->gpu, plan->workload, plan->room_bytes);
    plan->circumstances.speed_macs =
        estimate_gpu_speed(plan->gpu, plan->workload, (double)automatic_final_batch(plan->circumstances));
    Settings settled = {0};
    json_auto_t *values = json_copy(site->settings.values);
    bool ok = settings_from_values(values, &settled, error) &&
              automatic_settle(&settled, plan->circumstances, &(Notifier){0}, error);
    if (ok) {
        plan->trial = effort_of(plan, &settled.training);
        plan->final = effort_of(plan, &settled.final);
        plan->circumstances.workers_per_gpu = settings_is_auto(&site->settings, "oracle.trials_per_gpu")
                                                  ? fit_workers(site, plan)
                                                  : settled.oracle.trials_per_gpu;
    }
    settings_free(&settled);
    return ok;
}

static double gain_of_one(const Site *site, const GpuPlan *plan, Effort effort, double threads) {
    return estimate_cpu_seconds(site_has_bf16(site), effort, threads) / estimate_gpu_seconds(plan->gpu, effort, 1);
}

/* How many times as fast the GPUs are. A search needs many trials at once, and then one fast training. */
static double gpu_gain(const Site *site, const GpuPlan *plan, Purpose purpose) {
    if (purpose.network)
        return gain_of_one(site, plan, purpose.final ? plan->final : plan->trial, purpose.threads);
    double cores = machine_core_count(), workers = (double)plan->circumstances.workers_per_gpu;
    double on_cores = estimate_cpu_seconds(site_has_bf16(site), plan->trial, 1) / cores;
    double on_gpus = estimate_gpu_seconds(plan->gpu, plan->trial, workers) / gpu_count(site);
    return sqrt(on_cores / on_gpus * gain_of_one(site, plan, plan->final, cores));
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
    site->speed_macs = circumstances.speed_macs;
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
        notify(notifier, "by an estimate for %.0f multiprocessors %s MPS, %s", plan->gpu.multiprocessors,
               plan->gpu.mps ? "with" : "without", buffer_text(&choices));
    buffer_free(&choices);
    return true;
}

bool choice_settle(Site *site, Purpose purpose, const Notifier *notifier, Error *error) {
    Circumstances circumstances = circumstances_of(site);
    GpuPlan plan = {.circumstances = circumstances};
    /* Nothing is known of how a user's worker trains. */
    if (site->on_gpus && !site->settings.oracle.command)
        plan.workload = purpose.network ? workload_of_graph(purpose.network) : workload_of_space(&site->settings);
    if (!(plan.workload.macs > 0))
        return settle(site, circumstances, notifier, error);
    if (!plan_gpus(site, &plan, error))
        return false;
    if (!site->may_leave_gpus || gpus_win(site, &plan, purpose, notifier))
        return settle_on_gpus(site, &plan, purpose, notifier, error);
    circumstances.speed_macs = automatic_speed(false, site_has_bf16(site));
    return site_leave_gpus(site, error) && settle(site, circumstances, notifier, error);
}
