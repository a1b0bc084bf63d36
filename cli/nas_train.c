#include "base/clock.h"
#include "base/hash.h"
#include "base/machine.h"
#include "base/warnings.h"
#include "cli/program.h"
#include "cli/resumable.h"
#include "cli/team.h"
#include "nn/backends.h"
#include "nn/evaluation.h"
#include "nn/model.h"
#include "nn/viewer.h"
#include "oracle/rank/choice.h"
#include "oracle/rank/rank.h"
#include "oracle/rank/workload.h"
#include "run/automatic.h"
#include "run/result.h"

#include <math.h>
#include <stdlib.h>

static const Command command = {
    .name = "nas-train",
    .summary = "train one architecture",
    .usages = {"ARCHITECTURE --data PATH --out DIR [OPTION...]", "ARCHITECTURE --bench [OPTION...]"},
    .description = "Trains an architecture file with the training.* settings, as a search would in a trial.\n"
                   "Writes model.safetensors and result.json, and prints the result as a line of JSON.\n"
                   "If it is interrupted, the same command goes on from the last checkpoint in DIR.\n"
                   "Under mpirun or srun, the ranks share the training.",
    .options = {OPTION_DATA, OPTION_OUT, OPTION_FINAL, OPTION_BENCH, OPTION_THREADS, COMMON_OPTIONS},
    .most_operands = 1,
};

typedef struct {
    Console *console;
    double started_at;
    Architecture architecture;
    Graph *graph, *whole; /* of one member, and of all */
    Notifier notifier;
    Farm farm; /* without a world, only its site is used */
    Team team;
    Viewer viewer;
    Device *device; /* the viewer's */
    TrainingTask task;
} Job;

static bool write_outputs(const Job *job, const Trained *trained, const char *folder, Error *error) {
    Dataset data;
    Model made = trained_model(trained, job->whole, job->device->data, &data);
    json_auto_t *test = evaluate_test(job->device, &made, job->task.threads, NULL, error);
    if (!test)
        return false;
    Result summary = {.cost = trained->validation.cost,
                      .validation_score = trained->validation.score,
                      .test = test,
                      .training = &job->task.training,
                      .architecture = &job->architecture,
                      .limits = job->farm.site.settings.limits,
                      .task = job->farm.site.data.task,
                      .refitted = trained->refitted,
                      .epochs = trained->epochs,
                      .trials = 1,
                      .seconds = trained->resumed_seconds + clock_seconds() - job->started_at,
                      .utilization = 1};
    json_auto_t *result = result_to_json(&summary);
    json_object_update_new(result,
                           json_pack("{sI sO ss}", "best_epoch", (json_int_t)trained->best_epoch, "curve",
                                     trained->curve, "precision", precision_names[job->task.training.precision]));
    if (job->farm.world)
        json_object_set_new(result, "workers", json_integer(job->farm.workers));
    slow_paths_add_to(&trained->slow_paths, result);
    json_object_set_new(result, "warnings", warnings_to_json(job->console->warnings));
    Buffer model = {0}, held_out = {0};
    held_out_write(&trained->held_out, job->device->data, &held_out);
    bool ok = model_encode(&job->architecture, job->whole, trained->values, &data, &model, error) &&
              file_replace(path_join(folder, "model.safetensors").text, model.bytes, model.size, error) &&
              (!trained->held_out.rows.size ||
               file_replace(path_join(folder, "held_out.csv").text, held_out.bytes, held_out.size, error)) &&
              json_write_file(path_join(folder, "result.json").text, result, error);
    buffer_free(&model);
    buffer_free(&held_out);
    if (ok)
        print_json(result);
    return ok;
}

static bool train_and_write(Job *job, const char *folder, Error *error) {
    if (path_exists(path_join(folder, "journal.jsonl").text))
        return fail(error, ERROR_INPUT, "%s holds a search, whose results this would replace; choose another folder",
                    folder);
    if (!folder_create(folder, error))
        return false;
    int64_t examples = job->task.training.examples;
    if (examples != UNSET && (size_t)examples < job->farm.site.data.splits[SPLIT_TRAIN].count)
        notify_warning(&job->notifier, WARNING_LEFT_OUT,
                       "training on %s examples (data.limit), as a trial does; --final trains in full",
                       label_count(examples).text);
    job->started_at = job->console->shown_at = clock_seconds();
    Resumable resumable = {.folder = folder,
                           .checkpoint_seconds = job->farm.site.settings.oracle.checkpoint_seconds,
                           .console = job->console,
                           .interrupted = program_catch_signals()};
    GroupDevice group;
    if (job->farm.world)
        group_device_start(&group, job->device, &job->team.relay, job->farm.workers, job->graph, &job->task.training);
    Trainer *trainer = resumable_train(&resumable, job->farm.world ? &group.device : job->device, &job->task, error);
    if (!trainer)
        return false;
    const Trained *trained = trainer_result(trainer);
    bool ok = trained->status == STATUS_TRAINED
                  ? write_outputs(job, trained, folder, error)
                  : fail(error, ERROR_FAILED, "the training diverged in epoch %lld; try a lower learning_rate",
                         (long long)trained->epochs);
    if (ok || trained->status != STATUS_TRAINED)
        resumable_clear(&resumable);
    trainer_free(trainer);
    return ok;
}

static bool bench(const Job *job, Error *error) {
    Timing timing;
    if (!time_steps(job->device, &job->task, 1, &timing, error))
        return false;
    json_auto_t *line =
        json_pack("{sf sI si ss ss sO sI}", "images_per_second", round(timing.images_per_second * 10) / 10, "batch",
                  (json_int_t)job->task.training.batch, "threads", job->task.threads, "precision",
                  precision_names[job->task.training.precision], "backend", job->device->backend->name, "device",
                  json_object_get(json_array_get(job->farm.site.devices, 0), "name"), "memory_bytes",
                  (json_int_t)timing.memory_bytes);
    json_object_update_new(line,
                           json_pack("{sI si}", "macs", (json_int_t)job->graph->macs, "ops", job->graph->op_count));
    if (timing.method)
        json_object_set_new(line, "method", json_string(timing.method));
    Workload counted = workload_of_graph(job->graph, job->task.training.optimizer);
    if (timing.launches)
        json_object_update_new(line,
                               json_pack("{si si sI}", "launches", timing.launches, "counted_launches",
                                         (int)counted.launches, "traffic_bytes", (json_int_t)counted.traffic_bytes));
    slow_paths_add_to(&timing.slow_paths, line);
    print_json(line);
    return true;
}

static Training chosen_training(const Job *job, const Arguments *arguments) {
    Training training =
        arguments->given[OPTION_FINAL] ? job->farm.site.settings.final : job->farm.site.settings.training;
    training.epochs =
        training.epochs == AUTOMATIC ? automatic_final_epochs(&job->farm.site.settings, false) : training.epochs;
    if (training.steps == AUTOMATIC)
        training.steps = USUAL_FINAL_STEPS * job->farm.site.settings.training.steps;
    return training;
}

static bool lower(Job *job, Error *error) {
    free(job->graph);
    free(job->whole);
    job->whole = architecture_lower(&job->architecture, error);
    job->graph = job->whole ? architecture_lower_member(&job->architecture, error) : NULL;
    return job->graph != NULL;
}

/* An architecture without a view gets that of the settings. */
static bool check_task(Job *job, const Arguments *arguments, Error *error) {
    const Settings *settings = &job->farm.site.settings;
    InputFacts facts;
    View view = job->architecture.view;
    if (!settings_facts(settings, &facts, error) ||
        (!view_changes(view) && !view_of_settings(settings->values, settings->space.choices, facts, &view, error)))
        return false;
    return (architecture_take_view(&job->architecture, view, facts, (int)settings->space.classes,
                                   head_gives_map(settings->data.task), error) &&
            lower(job, error)) ||
           fail_at(error, "%s", arguments->operands[0]);
}

/* Also settles the back end and the settings that depend on the data. */
static bool load_data(Job *job, const Arguments *arguments, int threads, const Notifier *notifier, Error *error) {
    bool timed = arguments->given[OPTION_BENCH];
    if (!timed && !(site_read_data(&job->farm.site, arguments->given[OPTION_DATA], notifier, error) &&
                    check_task(job, arguments, error)))
        return false;
    const Graph *graph = job->graph;
    Purpose purpose = {.network = graph, .threads = threads, .final = arguments->given[OPTION_FINAL]};
    if (!timed)
        return choice_settle(&job->farm.site, purpose, notifier, error);
    job->architecture.view = (View){0};
    if (!settings_put(&job->farm.site.settings, "space.input", shape_to_json(graph->input), error) ||
        !choice_settle(&job->farm.site, purpose, notifier, error))
        return false;
    return timing_data(graph, chosen_training(job, arguments).batch, &job->farm.site.data, error);
}

static bool prepare_alone(Job *job, const Arguments *arguments, int threads, Error *error) {
    Site *site = &job->farm.site;
    return site_find_devices(site, 0, &job->notifier, error) &&
           load_data(job, arguments, threads, &job->notifier, error) &&
           site_settle_precision(site, site_has_bf16(site) ? NULL : "this processor", &job->notifier, error);
}

/* Unless `*threads` is given, each rank uses all of its cores. */
static bool prepare_ranks(Job *job, const Arguments *arguments, int64_t *threads, Error *error) {
    Farm *farm = &job->farm;
    if (!settings_put(&farm->site.settings, "oracle.workers", json_integer(1), error) ||
        !farm_prepare(farm, arguments->given[OPTION_DATA], error) || !check_task(job, arguments, error) ||
        !team_start(&job->team, farm, &job->architecture, arguments->given[OPTION_THREADS] ? (int)*threads : 0, error))
        return false;
    *threads = farm->locations[0].threads;
    return true;
}

static bool prepare(Job *job, const Arguments *arguments, Error *error) {
    ConfigRequest request = arguments_config(arguments);
    Site *site = &job->farm.site;
    int64_t threads = 1;
    if (!arguments_whole(arguments, OPTION_THREADS, 1, MACHINE_MOST_CORES, &threads, error) ||
        !config_load(&request, &site->settings, error) ||
        !settings_put(&site->settings, "oracle.command", json_null(), error) ||
        !(job->farm.world ? prepare_ranks(job, arguments, &threads, error)
                          : prepare_alone(job, arguments, (int)threads, error)))
        return false;
    Training training = chosen_training(job, arguments);
    job->task = (TrainingTask){.architecture = &job->architecture,
                               .graph = job->graph,
                               .training = training,
                               .seed = architecture_seed(architecture_hash(&job->architecture), training.seed),
                               .threads = (int)threads,
                               .memory_bytes = site_memory_bytes(site),
                               .gives_model = true};
    const Backend *backend = backend_load(site->settings.oracle.backend, error);
    job->viewer.loaded = backend ? backend->open(0, &site->data, error) : NULL;
    job->device =
        job->viewer.loaded ? viewer_show(&job->viewer, job->architecture.view, viewer_needs(&training), error) : NULL;
    return job->device != NULL;
}

/* Ranks that a script gave folders of their own have trainings of their own. */
static bool join_ranks(Job *job, const Arguments *arguments, Error *error) {
    World **world = &job->farm.world;
    if (!world_is_offered())
        return true;
    if (!world_join(world, &job->notifier, error))
        return false;
    if ((*world)->size > 1 && (*world)->agree(*world, hash_text(0, arguments->given[OPTION_OUT]))) {
        job->notifier.interrupted = job->farm.interrupted = program_catch_signals();
    } else {
        (*world)->leave(*world, true);
        *world = NULL;
    }
    return true;
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    bool timed = arguments->given[OPTION_BENCH];
    if (!arguments->operand_count)
        return fail(error, ERROR_INPUT, "an architecture file is needed; see --help");
    if (timed && (arguments->given[OPTION_DATA] || arguments->given[OPTION_OUT]))
        return fail(error, ERROR_INPUT, "--bench trains on random data, so it takes no --data or --out");
    if (!timed && (!arguments_need(arguments, OPTION_DATA, error) || !arguments_need(arguments, OPTION_OUT, error)))
        return false;
    Job job = {.console = console, .notifier = console_notifier(console)};
    job.farm.notifier = &job.notifier;
    if (!timed && !join_ranks(&job, arguments, error))
        return false;
    if (job.farm.world && job.farm.world->rank)
        return rank_serve_and_leave(job.farm.world, job.farm.interrupted, error);
    json_auto_t *document = architecture_read_file(arguments->operands[0], &job.architecture, error);
    bool ok = document && (lower(&job, error) || fail_at(error, "%s", arguments->operands[0])) &&
              prepare(&job, arguments, error) &&
              (timed ? bench(&job, error) : train_and_write(&job, arguments->given[OPTION_OUT], error));
    viewer_close(&job.viewer);
    if (job.viewer.loaded)
        job.viewer.loaded->backend->close(job.viewer.loaded);
    team_free(&job.team);
    farm_free(&job.farm);
    free(job.graph);
    free(job.whole);
    return ok;
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}
