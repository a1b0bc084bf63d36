#include "api/handles.h"
#include "data/sources/source.h"
#include "data/splits/record_files.h"
#include "export/c_files.h"
#include "export/c_library.h"
#include "export/c_timing.h"
#include "export/calibration.h"
#include "export/comparison.h"
#include "export/onnx.h"
#include "export/tflite/tflite.h"
#include "migration/readers.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* Of the labels' deviation. A good model's error is seldom below a hundredth of that. */
#define FINEST_VALUE_SHARE 0.002
/* Leaves a float room for values far out in the tail. */
#define LARGEST_VALUE 1e36

typedef struct {
    const nas_model *handle;
    nas_export_options options;
    const char *prefix;
    const Range *ranges;
    const Dataset *data; /* may be NULL */
} Job;

static bool wants_c(nas_export_options options) {
    return options.c || options.library;
}

static void tell(const Job *job, Path line) {
    api_tell(&job->handle->listener, NAS_RESULT, line.text);
}

/* Reads the data as the training did, and with its split if the model came from the run's folder. */
static bool load_data(const nas_model *handle, const nas_data *given, Dataset *data, Error *error) {
    DataRequest request;
    SplitRecord split = {0};
    if (!api_data(given, true, &request, error))
        return false;
    if (split_record_read(handle->path.text, &split, error) && json_object_get(split.facts, "examples"))
        request.split = &split;
    bool ok = data_load_for(&handle->model.front_end, &handle->model.task.task, &request, data, error) ||
              (error->kind == ERROR_INPUT && fail_at(error, "--data does not suit the model"));
    split_record_free(&split);
    if (ok && !data->splits[SPLIT_VALIDATION].count)
        data->splits[SPLIT_VALIDATION] = data->splits[SPLIT_TRAIN];
    return ok;
}

static bool tell_comparison(const Job *job, const Int8Model *int8, Error *error) {
    const Dataset *data = job->data;
    SplitKind kind = data->splits[SPLIT_TEST].count ? SPLIT_TEST : SPLIT_VALIDATION;
    Comparison comparison;
    if (!comparison_make(int8, data, data->splits[kind], &comparison, error))
        return false;
    const Model *model = int8->model;
    if (data->test_count || (model->data_fingerprint ? model->data_fingerprint == data->fingerprint
                                                     : migration_was_trained_on(&model->front_end, data))) {
        tell(job,
             path_format("%s %s", kind == SPLIT_TEST ? "test" : "validation", comparison_scores(&comparison).text));
    } else {
        notify_warning(&job->handle->notifier, WARNING_USAGE,
                       "--data differs from the data that the model was trained on, so its test examples "
                       "are not known and no score is given; it still serves for calibration");
        tell(job, path_format("%s", comparison_agreement(&comparison).text));
    }
    comparison_warn(&comparison, int8->model, &job->handle->notifier);
    return true;
}

static bool write_sources(const Job *job, const Int8Model *int8, const char *folder, Error *error) {
    const char *prefix = job->prefix;
    Footprint footprint = int8->chip.plan.footprint;
    if (!c_files_write(int8, folder, prefix, job->data, error) || !c_timing_write(folder, prefix, error))
        return false;
    tell(job, path_format("wrote %s.c and .h, with a test and a timer: %s bytes of RAM and %s of flash",
                          path_join(folder, prefix).text, label_count(footprint.ram_bytes).text,
                          label_count(footprint.flash_bytes).text));
    return true;
}

static bool write_c(const Job *job, Int8Model *int8, Error *error) {
    const char *library = job->options.library;
    if (job->options.c && !write_sources(job, int8, job->options.c, error))
        return false;
    if (!library)
        return true;
    if (!write_sources(job, int8, c_library_sources(library).text, error) ||
        !c_library_write(int8->model, library, job->prefix, error))
        return false;
    tell(job, path_format("wrote %s, a library for Arduino, PlatformIO, ESP-IDF, Zephyr and CMake", library));
    return true;
}

/* Beside the file, and named after it if C allows that. */
static bool write_front_end(const Job *job, const Int8Model *int8, Error *error) {
    const char *path = job->options.tflite, *name = name_base(path);
    Path folder = name > path ? path_format("%.*s", (int)(name - path), path) : path_format("."),
         stem = path_format("%.*s", (int)strcspn(name, "."), name);
    bool named = !job->options.prefix && c_files_check_prefix(stem.text, &(Error){0});
    Path prefix = path_format("%s_front_end", named ? stem.text : job->prefix);
    if (!c_files_write_front_end(int8, folder.text, prefix.text, error))
        return false;
    tell(job, path_format("wrote %s.c and .h, which prepare its input", path_join(folder.text, prefix.text).text));
    return true;
}

static bool write_tflite(const Job *job, Int8Model *int8, Error *error) {
    const char *path = job->options.tflite;
    Buffer remarks = {0};
    bool ok =
        folder_create_for(path, error) && tflite_write(&int8->quantized, path, &int8->value_form, &remarks, error);
    if (ok)
        tell(job, path_format("wrote %s, %s", path, buffer_text(&remarks)));
    buffer_free(&remarks);
    return ok && (!c_files_need_front_end(int8->model) || write_front_end(job, int8, error));
}

static bool write_int8(const Job *job, GridRule rule, bool (*write)(const Job *, Int8Model *, Error *), Error *error) {
    Int8Model int8 = {0};
    bool ok = int8_model_create(&int8, &job->handle->model, job->ranges, rule, error) && write(job, &int8, error) &&
              (!job->data || tell_comparison(job, &int8, error));
    int8_model_free(&int8);
    return ok;
}

static bool export_int8(Job job, Error *error) {
    const nas_model *handle = job.handle;
    const nas_data *given = job.options.data;
    if (!given && !handle->model.ranges)
        return fail(error, ERROR_INPUT, "%s holds no ranges to calibrate on; give --data", handle->path.text);
    Dataset data = {0};
    Range *calibrated =
        given && load_data(handle, given, &data, error) ? calibrate(&handle->model, &data, error) : NULL;
    job.ranges = given ? calibrated : handle->model.ranges;
    job.data = given ? &data : NULL;
    bool ok = job.ranges && (!wants_c(job.options) || write_int8(&job, NULL, write_c, error)) &&
              (!job.options.tflite || write_int8(&job, tflite_grid_rule, write_tflite, error));
    if (ok && !given)
        api_tell(&handle->listener, NAS_RESULT, "give --data to see what int8 costs this model");
    free(calibrated);
    dataset_free(&data);
    return ok;
}

static bool check_file_name(const char *option, const char *path, Error *error) {
    return !path || !name_has_extension(path, (const char *const[]){".safetensors", NULL}) ||
           fail(error, ERROR_INPUT, "--%s %s would replace a model; give the file another name", option, path);
}

static void warn_of_coarse_values(TargetScale target, const Notifier *notifier) {
    double step = fmax(FLT_EPSILON * fabs(target.origin), FLT_TRUE_MIN);
    if (step > FINEST_VALUE_SHARE * target.unit || fabs(target.origin) + target.unit > LARGEST_VALUE)
        notify_warning(notifier, WARNING_PRECISION,
                       "the C and ONNX models give their value as a float, which is too coarse or too small for labels "
                       "of %.7g that differ by about %.3g; train on labels less an offset, or in another unit",
                       target.origin, target.unit);
}

static bool export_model(const nas_model *handle, nas_export_options options, Error *error) {
    const Model *model = &handle->model;
    Job job = {.handle = handle, .options = options, .prefix = options.prefix ? options.prefix : "model"};
    bool wants_int8 = wants_c(options) || options.tflite;
    if (!wants_int8 && (!options.onnx || options.data || options.prefix))
        return fail(error, ERROR_INPUT,
                    options.onnx ? "--data and --prefix go with --c or --tflite, or with --library"
                                 : "the options name none of onnx, c and tflite, and no library");
    bool ok = check_file_name("onnx", options.onnx, error) && check_file_name("tflite", options.tflite, error) &&
              c_files_check_prefix(job.prefix, error) &&
              (!options.library || c_library_check(options.library, error)) &&
              (!options.onnx || (folder_create_for(options.onnx, error) && onnx_write(model, options.onnx, error)));
    if (ok && options.onnx)
        tell(&job, path_format("wrote %s", options.onnx));
    if (!ok || (wants_int8 && !export_int8(job, error)))
        return false;
    if (front_end_needs_doubles(&model->front_end))
        notify_warning(&handle->notifier, WARNING_PRECISION,
                       "a float cannot hold the differences that matter in this model's input, so give it "
                       "doubles: the ONNX model takes them, and so do the C functions that end in _double");
    for (int i = 0;
         model->task.task.scales && (options.onnx || wants_c(options)) && i < task_answers(&model->task.task); i++)
        warn_of_coarse_values(model->task.task.scales[i], &handle->notifier);
    return true;
}

int nas_export(const nas_model *model, const nas_export_options *options, nas_error *out) {
    Error error;
    bool ok = api_need(model, &error) && api_need(options, &error) && export_model(model, *options, &error);
    return api_return(ok, &error, out);
}
