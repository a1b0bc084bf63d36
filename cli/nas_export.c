#include "base/files.h"
#include "cli/program.h"
#include "data/load.h"
#include "data/sources/source.h"
#include "data/splits/record_files.h"
#include "export/c_files.h"
#include "export/c_timing.h"
#include "export/calibration.h"
#include "export/comparison.h"
#include "export/onnx.h"
#include "export/tflite/tflite.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of the labels' deviation. A good model's error is seldom below a hundredth of that. */
#define FINEST_VALUE_SHARE 0.002
/* Leaves a float room for values far out in the tail. */
#define LARGEST_VALUE 1e36

static const Command command = {
    .name = "nas-export",
    .summary = "write a model as ONNX, or in int8 as C or TFLite for a microcontroller",
    .usages = {"MODEL --onnx FILE", "MODEL --c DIR [--data PATH] [--prefix NAME]",
               "MODEL --tflite FILE [--data PATH] [--prefix NAME]"},
    .description =
        "MODEL is a model.safetensors or its folder. An int8 model is calibrated on the ranges that the model holds.\n"
        "With --data it is calibrated on that, and the test score is printed before and after.",
    .options = {OPTION_ONNX, OPTION_C, OPTION_TFLITE, OPTION_DATA, OPTION_PREFIX, OPTION_HELP, OPTION_VERSION},
    .most_operands = 1,
};

static const char *prefix_of(const Arguments *arguments) {
    return arguments->given[OPTION_PREFIX] ? arguments->given[OPTION_PREFIX] : "model";
}

/* Reads the data as the training did, and with its split if `place` is the run's folder. */
static bool load_data(const Model *model, const char *place, const char *path, Dataset *data, Error *error) {
    SplitRecord split = {0};
    bool has_split = split_record_read(place, &split, error) && json_object_get(split.facts, "examples");
    bool ok = data_load_for(&model->front_end, &model->task.task, path, has_split ? &split : NULL, data, error) ||
              (error->kind == ERROR_INPUT && fail_at(error, "--data does not suit the model"));
    split_record_free(&split);
    if (ok && !data->splits[SPLIT_VALIDATION].count)
        data->splits[SPLIT_VALIDATION] = data->splits[SPLIT_TRAIN];
    return ok;
}

static bool print_comparison(const Int8Model *int8, const Dataset *data, const Notifier *notifier, Error *error) {
    SplitKind kind = data->splits[SPLIT_TEST].count ? SPLIT_TEST : SPLIT_VALIDATION;
    Comparison comparison;
    if (!comparison_make(int8, data, data->splits[kind], &comparison, error))
        return false;
    if (comparison_knows_splits(int8->model, data)) {
        printf("%s %s\n", kind == SPLIT_TEST ? "test" : "validation", comparison_scores(&comparison).text);
    } else {
        notify_warning(notifier, WARNING_USAGE,
                       "--data differs from the data that the model was trained on, so its test examples "
                       "are not known and no score is given; it still serves for calibration");
        printf("%s\n", comparison_agreement(&comparison).text);
    }
    fflush(stdout);
    comparison_warn(&comparison, int8->model, notifier);
    return true;
}

static bool write_c(const Arguments *arguments, Int8Model *int8, const Dataset *data, Error *error) {
    const char *folder = arguments->given[OPTION_C], *prefix = prefix_of(arguments);
    Footprint footprint = int8->chip.plan.footprint;
    if (!c_files_write(int8, folder, prefix, data, error) || !c_timing_write(folder, prefix, error))
        return false;
    print_text(path_format("wrote %s.c and .h, with a test and a timer: %s bytes of RAM and %s of flash",
                           path_join(folder, prefix).text, label_count(footprint.ram_bytes).text,
                           label_count(footprint.flash_bytes).text)
                   .text);
    return true;
}

/* Beside the file, and named after it if C allows that. */
static bool write_front_end(const Arguments *arguments, const Int8Model *int8, Error *error) {
    const char *path = arguments->given[OPTION_TFLITE], *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    Path folder = slash ? path_format("%.*s", (int)(name - path), path) : path_format("."),
         stem = path_format("%.*s", (int)strcspn(name, "."), name);
    bool named = !arguments->given[OPTION_PREFIX] && c_files_check_prefix(stem.text, &(Error){0});
    Path prefix = path_format("%s_front_end", named ? stem.text : prefix_of(arguments));
    if (!c_files_write_front_end(int8, folder.text, prefix.text, error))
        return false;
    print_text(
        path_format("wrote %s.c and .h, which prepare its input", path_join(folder.text, prefix.text).text).text);
    return true;
}

static bool write_tflite(const Arguments *arguments, Int8Model *int8, const Dataset *data, Error *error) {
    (void)data;
    const char *path = arguments->given[OPTION_TFLITE];
    Buffer remarks = {0};
    bool ok =
        folder_create_for(path, error) && tflite_write(&int8->quantized, path, &int8->value_form, &remarks, error);
    if (ok)
        print_text(path_format("wrote %s, %s", path, buffer_text(&remarks)).text);
    buffer_free(&remarks);
    return ok && (!c_files_need_front_end(int8->model) || write_front_end(arguments, int8, error));
}

static const struct {
    OptionId option;
    GridRule rule;
    bool (*write)(const Arguments *arguments, Int8Model *int8, const Dataset *data, Error *error);
} int8_formats[] = {{.option = OPTION_C, .write = write_c},
                    {.option = OPTION_TFLITE, .rule = tflite_grid_rule, .write = write_tflite}};

static bool write_int8(const Arguments *arguments, const Model *model, const Range *ranges, const Dataset *data,
                       const Notifier *notifier, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(int8_formats); i++) {
        Int8Model int8 = {0};
        ok = !arguments->given[int8_formats[i].option] ||
             (int8_model_create(&int8, model, ranges, int8_formats[i].rule, error) &&
              int8_formats[i].write(arguments, &int8, data, error) &&
              (!data || print_comparison(&int8, data, notifier, error)));
        int8_model_free(&int8);
    }
    if (ok && !data)
        print_text("give --data to see what int8 costs this model");
    return ok;
}

static bool export_int8(const Arguments *arguments, const Model *model, const Notifier *notifier, Error *error) {
    const char *path = arguments->given[OPTION_DATA];
    if (!path && !model->ranges)
        return fail(error, ERROR_INPUT, "%s holds no ranges to calibrate on; give --data", arguments->operands[0]);
    if (!path)
        return write_int8(arguments, model, model->ranges, NULL, notifier, error);
    Dataset data = {0};
    Range *ranges =
        load_data(model, arguments->operands[0], path, &data, error) ? calibrate(model, &data, error) : NULL;
    bool ok = ranges && write_int8(arguments, model, ranges, &data, notifier, error);
    free(ranges);
    dataset_free(&data);
    return ok;
}

static bool wants_int8(const Arguments *arguments) {
    return arguments->given[OPTION_C] || arguments->given[OPTION_TFLITE];
}

static bool check_file_name(const Arguments *arguments, OptionId option, Error *error) {
    const char *path = arguments->given[option];
    return !path || !name_has_extension(path, (const char *const[]){".safetensors", NULL}) ||
           fail(error, ERROR_INPUT, "--%s %s would replace a model; give the file another name",
                option_table[option].name, path);
}

static bool check_request(const Arguments *arguments, Error *error) {
    if (!arguments->operand_count || (!arguments->given[OPTION_ONNX] && !wants_int8(arguments)))
        return fail(error, ERROR_INPUT, "a model and --onnx FILE, --c DIR or --tflite FILE are needed; see --help");
    if (!wants_int8(arguments) && (arguments->given[OPTION_DATA] || arguments->given[OPTION_PREFIX]))
        return fail(error, ERROR_INPUT, "--data and --prefix go with --c or --tflite");
    return check_file_name(arguments, OPTION_ONNX, error) && check_file_name(arguments, OPTION_TFLITE, error) &&
           c_files_check_prefix(prefix_of(arguments), error);
}

static void warn_of_coarse_values(TargetScale target, const Notifier *notifier) {
    double step = fmax(FLT_EPSILON * fabs(target.origin), FLT_TRUE_MIN);
    if (step > FINEST_VALUE_SHARE * target.unit || fabs(target.origin) + target.unit > LARGEST_VALUE)
        notify_warning(notifier, WARNING_PRECISION,
                       "the C and ONNX models give their value as a float, which is too coarse or too small for labels "
                       "of %.7g that differ by about %.3g; train on labels less an offset, or in another unit",
                       target.origin, target.unit);
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    Notifier notifier = console_notifier(console);
    const char *onnx = arguments->given[OPTION_ONNX];
    Model model = {0};
    bool ok = check_request(arguments, error) && model_load(arguments->operands[0], &model, error) &&
              (!onnx || (folder_create_for(onnx, error) && onnx_write(&model, onnx, error)));
    if (ok && onnx)
        print_text(path_format("wrote %s", onnx).text);
    ok = ok && (!wants_int8(arguments) || export_int8(arguments, &model, &notifier, error));
    if (ok && front_end_needs_doubles(&model.front_end))
        notify_warning(&notifier, WARNING_PRECISION,
                       "a float cannot hold the differences that matter in this model's input, so give it "
                       "doubles: the ONNX model takes them, and so do the C functions that end in _double");
    if (ok && model.task.task.scales && (onnx || arguments->given[OPTION_C]))
        warn_of_coarse_values(*model.task.task.scales, &notifier);
    model_free(&model);
    return ok;
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}
