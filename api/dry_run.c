#include "api/search.h"

#include "base/clock.h"
#include "data/summary.h"
#include "nn/backends.h"
#include "nn/trainer.h"
#include "nn/viewer.h"
#include "run/automatic.h"
#include "search/plan.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    int networks;
    double image_seconds, most_bytes; /* the mean, and the largest */
} Sample;

static bool time_networks(const Oracle *oracle, Sampler *sampler, Viewer *viewer, Sample *sample, Error *error) {
    enum { MOST_NETWORKS = 16 };
    Random random = random_start((uint64_t)oracle_settings(oracle)->search.seed, "dry run");
    double end = clock_seconds() + 3;
    for (int i = 0; i < MOST_NETWORKS && (!sample->networks || clock_seconds() < end); i++) {
        double genes[MOST_LAYERS];
        Architecture architecture;
        sampler_draw(sampler, &random, genes);
        space_decode(oracle_space(oracle), genes, &architecture);
        Graph *graph = architecture_lower(&architecture, error);
        TrainingTask task = {.graph = graph,
                             .training = oracle_settings(oracle)->training,
                             .threads = 1,
                             .memory_bytes = oracle_resources(oracle).memory_bytes};
        Timing timing;
        Device *device = graph ? viewer_show(viewer, architecture.view, (CopyNeeds){0}, error) : NULL;
        bool timed = device && time_steps(device, &task, 0.02, &timing, error);
        free(graph);
        if (!timed && error->kind != ERROR_MEMORY)
            return false;
        if (timed) {
            sample->image_seconds += (1 / timing.images_per_second - sample->image_seconds) / ++sample->networks;
            sample->most_bytes = fmax(sample->most_bytes, timing.memory_bytes);
        }
    }
    return sample->networks > 0;
}

static void add_time(Buffer *out, const Oracle *oracle, Sample sample) {
    const Settings *settings = oracle_settings(oracle);
    Situation situation = situation_of(oracle);
    double trial = sample.image_seconds * situation_epoch_examples(&situation, &settings->training) *
                   (double)settings->training.epochs;
    double final = sample.image_seconds * situation_epoch_examples(&situation, &settings->final) *
                   (double)automatic_final_epochs(settings, settings->search.seconds != UNSET);
    buffer_printf(out, "time: about %s for a trial of %lld epochs%s (the mean of %d random networks, timed here)\n",
                  label_seconds(trial).text, (long long)settings->training.epochs,
                  settings->training.patience == UNSET ? "" : ", less if it stops early", sample.networks);
    double workers = oracle_resources(oracle).workers;
    double total = ceil((double)situation_most_trials(&situation) / workers) * trial +
                   ceil((double)plan_make(&situation).finalists / workers) * final;
    if (settings->search.seconds != UNSET && settings->search.seconds < total)
        buffer_printf(out, "time: %s in all, as search.time says\n", label_seconds(settings->search.seconds).text);
    else
        buffer_printf(out, "time: up to about %s in all on %d workers; infeasible and repeated candidates take none\n",
                      label_seconds(total).text, oracle_resources(oracle).workers);
}

bool dry_run(const Oracle *oracle, Sampler *sampler, Buffer *out, Error *error) {
    const Settings *settings = oracle_settings(oracle);
    const Dataset *data = oracle_data(oracle);
    json_auto_t *nested = settings_to_json(settings);
    json_write_pretty(out, nested);
    if (!settings->oracle.command)
        summary_add_guesses(out, data);
    Situation situation = situation_of(oracle);
    int64_t trials = situation_most_trials(&situation),
            finalists = settings->oracle.command ? 0 : plan_make(&situation).finalists;
    if (trials == INT64_MAX)
        buffer_printf(out, "trainings: as many trials as fit in %s, and %lld final\n",
                      label_seconds(settings->search.seconds).text, (long long)finalists);
    else
        buffer_printf(out, "trainings: at most %s trials, and %lld final\n", label_count(trials).text,
                      (long long)finalists);
    if (settings->oracle.command) {
        buffer_add_text(out, "memory and time: they depend on oracle.command\n");
        return true;
    }
    const Backend *backend = backend_load(settings->oracle.backend, error);
    Device *device = backend ? backend->open(0, data, error) : NULL;
    if (!device)
        return false;
    Sample sample = {0};
    Viewer viewer = {.loaded = device};
    bool ok = time_networks(oracle, sampler, &viewer, &sample, error);
    viewer_close(&viewer);
    backend->close(device);
    if (!ok)
        return false;
    buffer_printf(out, "memory: %s of data per rank, and up to about %s per worker, which may use %s\n",
                  label_bytes((double)data->memory_bytes).text, label_bytes(sample.most_bytes).text,
                  label_bytes((double)oracle_resources(oracle).memory_bytes).text);
    add_time(out, oracle, sample);
    return true;
}
