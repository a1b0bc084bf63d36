#include "oracle/rank/site.h"

#include "base/machine.h"
#include "data/input_forms.h"
#include "data/views/view.h"
#include "oracle/rank/choice.h"
#include "oracle/worker/process.h"
#include "run/auto_space.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROBE_SECONDS 120.0

json_t *site_ask_worker(const Site *site, BackendKind backend, const char *question, const char *about, Error *error) {
    Path trainer;
    Buffer output = {0}, errors = {0};
    const char *precision = precision_names[backend == BACKEND_CPU ? PRECISION_AUTO : site_probe_precision(site)];
    const char *command[] = {trainer.text, backend_names[backend], question, about, precision, NULL};
    int status;
    json_t *devices = NULL;
    if (machine_find_helper("nas-worker", &trainer, error) &&
        process_run(command, PROBE_SECONDS, &output, &errors, &status, error)) {
        devices = status ? NULL : json_loads(buffer_text(&output), 0, NULL);
        if (!devices && errors.size)
            error_set(error, ERROR_INPUT, "%.*s", (int)strcspn(errors.bytes, "\n"), errors.bytes);
        else if (!devices)
            error_set(error, ERROR_INPUT, "`nas-worker %s` %s", question, process_describe_end(status).text);
    }
    buffer_free(&output);
    buffer_free(&errors);
    return devices;
}

/* The child also tries the device of this number, unless that is negative. */
static json_t *probe(const Site *site, BackendKind backend, int tried, Error *error) {
    return site_ask_worker(site, backend, "devices", label_number(tried).text, error);
}

static bool slurm_gave_gpus(void) {
    static const char *const names[] = {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"};
    bool given = machine_variable("SLURM_GPUS_ON_NODE") > 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *list = getenv(names[i]);
        given |= list && *list;
    }
    return given;
}

/* A user's worker brings its own CUDA, so it may have GPUs that our plug-in cannot see. */
static json_t *gpus_of_environment(void) {
    json_t *devices = json_array();
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (const char *at = list ? list : ""; *at && strchr("0123456789GM", *at); at += *at == ',') {
        size_t length = strcspn(at, ",");
        json_array_append_new(devices, json_pack("{ss so}", "name", "GPU", "uuid",
                                                 json_from_text(path_format("%.*s", (int)length, at).text)));
        at += length;
    }
    return devices;
}

static bool find_devices_for_command(Site *site, Error *error) {
    if (!process_can_run(json_string_value(json_array_get(site->settings.oracle.command, 0)), error))
        return fail_at(error, "oracle.command");
    BackendKind wanted = site->settings.oracle.backend;
    site->devices = wanted == BACKEND_CPU ? json_array() : probe(site, BACKEND_CUDNN, -1, error);
    if (!site->devices)
        site->devices = gpus_of_environment();
    site->on_gpus = json_array_size(site->devices) > 0;
    return site->on_gpus || wanted != BACKEND_CUDNN || fail_at(error, "oracle.backend is cudnn");
}

static bool settle_backend(Site *site, BackendKind backend, Error *error) {
    return settings_put(&site->settings, "oracle.backend", json_string(backend_names[backend]), error);
}

bool site_find_devices(Site *site, int local_rank, const Notifier *notifier, Error *error) {
    if (site->settings.oracle.command)
        return find_devices_for_command(site, error);
    BackendKind wanted = site->settings.oracle.backend;
    site->devices = wanted == BACKEND_CPU ? NULL : probe(site, BACKEND_CUDNN, local_rank, error);
    site->on_gpus = site->devices != NULL;
    if (!site->on_gpus && wanted == BACKEND_CUDNN)
        return fail_at(error, "cannot use the cudnn back end");
    if (!site->on_gpus && wanted == BACKEND_AUTO && slurm_gave_gpus())
        return fail_at(error, "Slurm gave this job GPUs, but they cannot be used (--backend cpu goes on without them)");
    if (!site->on_gpus && wanted == BACKEND_AUTO)
        notify(notifier, "training on the CPU: %s", error->message);
    if (wanted != BACKEND_CUDNN && !(site->processor = probe(site, BACKEND_CPU, -1, error)))
        return false;
    site->may_time = !local_rank;
    site->may_leave_gpus = site->on_gpus && wanted == BACKEND_AUTO;
    return site->on_gpus ? settle_backend(site, BACKEND_CUDNN, error) : site_leave_gpus(site, error);
}

bool site_leave_gpus(Site *site, Error *error) {
    json_decref(site->devices);
    site->devices = json_incref(site->processor);
    site->on_gpus = site->may_leave_gpus = false;
    return settle_backend(site, BACKEND_CPU, error);
}

/* The network needs the rest. */
static bool affords_front_end(const void *context, const SoundFormat *format) {
    const double ram_share = 0.25, time_share = 0.5;
    const Limits *limits = context;
    Shape shape = sound_shape(format);
    InputForm form = input_form_of(&(FrontEnd){.kind = FRONT_END_SOUND, .sound = *format});
    double bytes = (double)ends_footprint(shape, form, 2).ram_bytes,
           cycles = front_end_price(shape, form, cycle_prices(limits->processor.core));
    return (limits->ram_bytes < 0 || bytes <= ram_share * (double)limits->ram_bytes) &&
           (limits->latency_seconds < 0 ||
            processor_seconds(limits->processor, cycles) <= time_share * limits->latency_seconds);
}

/* What the lists of `space.choices` have the loader take. Lists that came from the data must not change how it is
 * loaded again, and given bands or steps could change the rate that a sound's front end can afford. */
static json_t *finest_listed(const Site *site, Error *error) {
    const Settings *settings = &site->settings;
    bool came_from_data = settings->source && !json_is_true(json_object_get(settings->source, "listed")),
         is_bound = site->resumption.stored.size || settings->limits.form.frame;
    return view_finest(came_from_data && is_bound ? NULL : settings->space.choices, error);
}

/* The options borrow from `finest` too. */
static bool data_options(const Settings *settings, json_t *finest, const Notifier *notifier, DataOptions *options,
                         Error *error) {
    json_auto_t *nested = settings_to_json(settings);
    json_object_update(json_object_get(nested, "data"), finest);
    bool ok = data_options_read(json_object_get(nested, "data"), options, error);
    options->split.seed = (uint64_t)settings->data.seed;
    options->affords = affords_front_end;
    options->limits = &settings->limits;
    options->false_alarms_per_hour = settings->false_alarms_per_hour;
    options->false_alarm_share = settings->false_alarm_share;
    options->most_weights = fmin(auto_space_parameters(settings->limits),
                                 settings->limits.macs < 0 ? INFINITY : (double)settings->limits.macs);
    options->most_ram_bytes = (double)settings->limits.ram_bytes;
    options->notifier = notifier;
    return ok;
}

static bool put_input_form(Settings *settings, const Dataset *data, Error *error) {
    InputForm form;
    return input_form_of_data(data, &form, error) &&
           settings_put(settings, "input.floats", json_boolean(form.floats), error) &&
           settings_put(settings, "input.doubles", json_boolean(form.doubles), error) &&
           settings_put(settings, "input.streamed", json_boolean(form.streamed), error) &&
           settings_put(settings, "input.frame", json_integer(form.frame), error) &&
           settings_put(settings, "input.step", json_integer(form.step), error) &&
           settings_put(settings, "input.hop", json_integer(form.hop), error);
}

static bool put_source(Settings *settings, const Dataset *data, const json_t *finest, Error *error) {
    InputFacts facts;
    if (!dataset_facts(data, &facts, error))
        return false;
    json_t *source = input_facts_to_json(facts);
    if (json_object_size(finest))
        json_object_set_new(source, "listed", json_true());
    return settings_put(settings, "input.source", source, error) &&
           view_of_settings(settings->values, settings->space.choices, facts, &(View){0}, error);
}

bool site_read_data(Site *site, const char *path, const Notifier *notifier, Error *error) {
    Settings *settings = &site->settings;
    DataOptions options;
    if (!path)
        return settings->oracle.command || fail(error, ERROR_INPUT, "--data is needed, unless oracle.command is set");
    json_auto_t *finest = finest_listed(site, error);
    if (!finest || !data_options(settings, finest, notifier, &options, error))
        return false;
    options.arrays = site->arrays;
    if (settings->search.pretrained && !pretrained_follow(settings, &site->base, &options, error))
        return false;
    if (resumption_load(&site->resumption, settings->search.from, path, &options, &site->data, &site->earlier_models,
                        error))
        return settings_put(settings, "data.validation", json_real(site->data.validation_share), error) &&
               settings_put(settings, "space.input", shape_to_json(site->data.shape), error) &&
               put_input_form(settings, &site->data, error) && put_source(settings, &site->data, finest, error) &&
               settings_put(settings, "space.classes", json_integer(task_outputs(&site->data.task)), error) &&
               settings_put(settings, "data.task", json_string(head_names[site->data.task.head]), error);
    if (!settings->oracle.command || error->kind != ERROR_INPUT || !path_exists(path))
        return false;
    notify(
        notifier,
        "data: it is left to the workers, and space.input and space.classes describe it, since we cannot read it: %s",
        error->message);
    return true;
}

bool site_load_data(Site *site, const char *path, const Notifier *notifier, Error *error) {
    bool seeds_are_open = settings_is_auto(&site->settings, "space.seeds");
    if (!site_read_data(site, path, notifier, error) || !choice_settle(site, (Purpose){0}, notifier, error))
        return false;
    if (strcmp(site->base.fingerprint.text, label_hash(site->data.fingerprint).text) == 0)
        notify_warning(
            notifier, WARNING_LEAK,
            "--from: the model was trained on this data, so the scores may be too good; give its run's folder instead");
    return !site->base.graph || pretrained_widen_space(&site->settings, &site->base, seeds_are_open, error);
}

static bool settle(Site *site, const char *key, Precision wanted, const char *lacking_bf16, const Notifier *notifier,
                   Error *error) {
    Precision settled = wanted;
    if (site->on_gpus && wanted != PRECISION_FP32)
        settled = PRECISION_TF32;
    else if (wanted == PRECISION_AUTO)
        settled = lacking_bf16 ? PRECISION_FP32 : PRECISION_BF16;
    else if (wanted == PRECISION_TF32)
        return fail(error, ERROR_INPUT, "%s: tf32 needs a GPU", key);
    else if (wanted == PRECISION_BF16 && lacking_bf16)
        notify(notifier, "%s is bf16, but %s has no AVX-512 with bf16, and works in fp32", key, lacking_bf16);
    if (wanted == PRECISION_BF16 && settled != wanted)
        notify(notifier, "%s: GPUs use tf32 for bf16, which has the same range and three more bits", key);
    return settings_put(&site->settings, key, json_string(precision_names[settled]), error);
}

bool site_settle_precision(Site *site, const char *lacking_bf16, const Notifier *notifier, Error *error) {
    const Settings *settings = &site->settings;
    return settings->oracle.command ||
           (settle(site, "training.precision", settings->training.precision, lacking_bf16, notifier, error) &&
            (!json_object_get(settings->values, "final.precision") ||
             settle(site, "final.precision", settings->final.precision, lacking_bf16, notifier, error)));
}

Precision site_probe_precision(const Site *site) {
    bool exact =
        site->settings.training.precision == PRECISION_FP32 && site->settings.final.precision == PRECISION_FP32;
    return exact ? PRECISION_FP32 : PRECISION_TF32;
}

int64_t site_memory_bytes(const Site *site) {
    if (site->settings.oracle.memory_bytes != UNSET)
        return site->settings.oracle.memory_bytes;
    return site->on_gpus ? json_get_integer(json_array_get(site->devices, 0), "memory_bytes") : machine_memory_bytes();
}

bool site_has_bf16(const Site *site) {
    return json_is_true(json_object_get(json_array_get(site->processor, 0), "bf16"));
}

const char *site_fingerprint(const Site *site) {
    return site->data.count ? site->resumption.fingerprint.text : NULL;
}

json_t *site_hello(const Site *site) {
    int cores[MACHINE_MOST_CORES], count = machine_cores(cores);
    json_t *core_list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(core_list, json_integer(cores[i]));

    return json_pack("{ss so so sI sI sO sb sb si si ss ss}", "kind", "hello", "host",
                     json_from_text(machine_name().text), "cores", core_list, "memory_bytes",
                     (json_int_t)machine_memory_bytes(), "data_bytes", (json_int_t)site->data.memory_bytes, "devices",
                     site->devices, "on_gpus", site->on_gpus, "bf16", site_has_bf16(site), "slurm_gpus",
                     machine_variable("SLURM_GPUS_ON_NODE"), "slurm_cores", machine_variable("SLURM_CPUS_ON_NODE"),
                     "fingerprint", site->data.count ? label_hash(site->data.fingerprint).text : "", "version",
                     NAS_VERSION);
}

void site_free(Site *site) {
    settings_free(&site->settings);
    json_decref(site->devices);
    json_decref(site->processor);
    earlier_models_free(&site->earlier_models);
    pretrained_close(&site->base);
    resumption_free(&site->resumption);
    dataset_free(&site->data);
    *site = (Site){0};
}
