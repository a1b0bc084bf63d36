#include "export/c_files.h"

#include "base/random.h"
#include "export/c_alarms.h"
#include "export/c_front_end.h"
#include "export/c_layers.h"
#include "heads/matching.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const CFrontEnd *c_front_end(const Model *model) {
    switch (model->front_end.kind) {
    case FRONT_END_VALUES:
    case FRONT_END_TABLE:
        return &c_values;
    case FRONT_END_LOGS:
        return &c_logs;
    case FRONT_END_SOUND:
        return &c_sound;
    }
    __builtin_unreachable();
}

static void describe_head(CFile *file, const Model *model) {
    json_auto_t *names = task_names_to_json(&model->task.task);
    switch (model_head(model)->way_out) {
    case WAY_OUT_SOFTMAX:
    case WAY_OUT_CENTRES:
        c_code(file, "\n#define MODEL_CLASSES %d\n", task_answers(&model->task.task));
        c_code(file, "/* As in: static const char *const names[] = MODEL_CLASS_NAMES; */\n");
        c_add_names(file, "MODEL_CLASS_NAMES", names);
        break;
    case WAY_OUT_SCALE:
        c_code(file, "\n#define MODEL_CLASSES %d /* the length of `scores` */\n#define MODEL_VALUE_NAME \"",
               model->graph->classes);
        c_add_literal(&file->out, model->task.task.names);
        c_code(file, "\"\n");
        if (model->graph->classes > 1)
            c_add_names(file, "MODEL_VALUE_NAMES", names);
        break;
    case WAY_OUT_DISTANCE:
        c_code(file, "\n#define MODEL_CLASSES 1 /* the length of `scores` */\n");
        break;
    }
    c_alarms_describe(file, model);
}

static const char *what_it_gives(WayOut way_out) {
    switch (way_out) {
    case WAY_OUT_SOFTMAX:
        return "returns the class, and writes a probability for each to `scores`";
    case WAY_OUT_SCALE:
        return "returns 0, and writes the value, or each of several, to `scores`, in the label's unit";
    case WAY_OUT_DISTANCE:
        return "writes a score to `scores[0]`, higher for stranger, and returns 1 past MODEL_THRESHOLD, else 0";
    case WAY_OUT_CENTRES:
        return "writes the count of each class's objects to `scores`, and returns the class with the most";
    }
    __builtin_unreachable();
}

static void define_rounding(CFile *file, const Model *model) {
    if (!model_rounds_outputs(model)) {
        c_code(file, "\n#define ROUND_SCORES(scores) (void)(scores)\n");
        return;
    }
    const KeptScale *last = &model->kept_scales[model->graph->op_count];
    c_add_runtime(&file->out, "round_scores");
    c_code(file, "\n#define ROUND_SCORES(scores) round_scores(scores, MODEL_CLASSES, %s, %d)\n",
           c_float(last->scale).text, (int)last->zero);
}

static void define_values(CFile *file, const Task *task) {
    int count = task_outputs(task);
    float *numbers = calloc((unsigned)count, 2 * sizeof *numbers);
    file->out.failed |= !numbers;
    for (int i = 0; numbers && i < count; i++) {
        numbers[i] = (float)task->scales[i].origin;
        numbers[count + i] = (float)task->scales[i].unit;
    }
    if (numbers) {
        c_add_floats(file, "value_origins", numbers, count);
        c_add_floats(file, "value_units", numbers + count, count);
    }
    free(numbers);
    c_template(file, "values");
}

static void define_head(CFile *file, const Model *model) {
    define_rounding(file, model);
    switch (model_head(model)->way_out) {
    case WAY_OUT_SOFTMAX:
        c_add_runtime(&file->out, "softmax");
        c_template(file, "classification");
        break;
    case WAY_OUT_SCALE:
        if (model->graph->classes > 1) {
            define_values(file, &model->task.task);
            break;
        }
        c_code(file, "\n#define VALUE_ORIGIN (%s)\n#define VALUE_UNIT %s\n",
               c_float((float)model->task.task.scales->origin).text,
               c_float((float)model->task.task.scales->unit).text);
        c_template(file, "regression");
        break;
    case WAY_OUT_DISTANCE:
        c_code(file, "\n#define MIXTURE_OUTPUTS %d\n#define MIXTURE_COMPONENTS %d\n#define MIXTURE_AXES %d\n",
               model->graph->classes, model->task.task.alarm.components, model->task.task.alarm.axes);
        c_add_runtime(&file->out, "distances");
        c_template(file, "anomaly");
        break;
    case WAY_OUT_CENTRES:
        c_code(file, "\n#define MAP_HEIGHT %d\n#define MAP_WIDTH %d\n#define THRESHOLD_LOGIT (%s)\n",
               model->task.task.alarm.map_height, model->task.task.alarm.map_width,
               c_float(map_threshold(&model->task.task)).text);
        c_add_runtime(&file->out, "softmax");
        c_add_runtime(&file->out, "centres");
        c_template(file, "objects");
        break;
    }
    c_alarms_prepare(file, model);
}

static void finish_header(CFile *file, const Model *model, bool has_layers) {
    Shape shape = model->front_end.shape;
    c_code(file, "#define MODEL_HEIGHT %d\n#define MODEL_WIDTH %d\n#define MODEL_CHANNELS %d\n", shape.height,
           shape.width, shape.channels);
    c_front_end(model)->describe(file, &model->front_end);
    describe_head(file, model);
    c_code(file, "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    c_front_end(model)->declare(file, &model->front_end);
    if (has_layers)
        c_alarms_declare(file, model);
    c_code(file, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

/* A computer gets those of the Cortex-M4. Without an FPU, they count the compiler's routines for floats. */
static void add_sizes(CFile *file, const ChipPlan *plan) {
    static const struct {
        Core core;
        const char *condition;
    } cases[] = {
        {CORE_M4, "#if !defined __riscv && !defined __AVR__ && !defined __SOFTFP__ && !defined __ARM_FEATURE_MVE"},
        {CORE_M55, "#elif defined __ARM_FEATURE_MVE && defined __ARM_FP"},
        {CORE_RV32, "#elif defined __riscv"},
        {CORE_M0PLUS, "#else /* no FPU */"}};
    c_code(file, "#define MODEL_ARENA_BYTES %lld\n", (long long)plan->arena_bytes);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Footprint footprint = footprint_on(plan, cases[i].core);
        c_code(file, "%s\n#define MODEL_RAM_BYTES %lld\n#define MODEL_FLASH_BYTES %lld\n", cases[i].condition,
               (long long)footprint.ram_bytes, (long long)footprint.flash_bytes);
    }
    c_code(file, "#endif\n\n");
}

static void add_header(CFile *file, const Int8Model *int8) {
    const ChipPlan *plan = &int8->chip.plan;
    c_code(file,
           "/* An int8 model, written by nas-export " NAS_VERSION ". Its memory is static, so calls must not overlap.\n"
           " * A prediction %s. */\n",
           what_it_gives(model_head(int8->model)->way_out));
    c_code(file, "#ifndef MODEL_H\n#define MODEL_H\n\n#include <stdint.h>\n\n");
    add_sizes(file, plan);
    finish_header(file, int8->model, true);
}

static void start_source(CFile *file) {
    buffer_printf(&file->out, "/* Written by nas-export " NAS_VERSION ". */\n#include \"%s.h\"\n", file->prefix);
}

static void define_front_end(CFile *file, const Int8Model *int8) {
    if (int8->model->front_end.type == VALUES_BYTE)
        c_add_runtime(&file->out, "unsigned_bytes");
    c_front_end(int8->model)->define(file, int8);
}

static void add_source(CFile *file, const Int8Model *int8) {
    start_source(file);
    c_layers_write(int8, file);
    define_head(file, int8->model);
    define_front_end(file, int8);
    c_alarms_define(file, int8->model);
}

/* Noise with the training data's mean and spread. */
static void make_up_features(const FrontEnd *front_end, double *features) {
    Random random = random_start(1, "test input");
    const Transformer *before = &front_end->transformer;
    const float *mean = before->mean ? before->mean : front_end->mean,
                *scale = before->mean ? before->scale : front_end->scale;
    for (int64_t i = 0; i < shape_size(front_end->shape); i++) {
        int64_t c = i % front_end->shape.channels;
        double value = mean[c] + (2 * random_uniform(&random) - 1) / fmax(scale[c], 1e-30);
        features[i] = scaling_restore(&front_end->scalings[c], (float)value);
    }
}

static float slack_of(const Model *model, const float *scores) {
    const TargetScale *targets = model->task.task.scales;
    double largest = targets ? 0 : fmaxf(*scores, 1);
    for (int i = 0; targets && i < task_answers(&model->task.task); i++)
        largest = fmax(largest, fabs(targets[i].origin) + targets[i].unit + fabsf(scores[i]));
    return (float)(1e-5 * largest);
}

/* As templates/objects.in, in the map's place. */
static int count_objects(const Task *task, float *scores) {
    double counts[MOST_OBJECT_CLASSES];
    head_numbers(task, scores, counts);
    for (int kind = 0; kind < task_answers(task); kind++)
        scores[kind] = (float)counts[kind];
    return most_probable(scores, task_answers(task));
}

static bool add_test_case(CFile *file, const Int8Model *int8, double *features, float *scores) {
    c_code(file, "/* An input, and what model_predict gives for it. Between processors a score may differ by\n"
                 " * MODEL_TEST_SLACK. */\n"
                 "#ifndef MODEL_TEST_H\n#define MODEL_TEST_H\n\n");
    buffer_printf(&file->out, "#include \"%s.h\"\n", file->prefix);
    c_front_end(int8->model)->add_test_input(file, &int8->model->front_end, features);
    int answer;
    if (!int8_model_predict(int8, features, scores, &answer))
        return false;
    if (graph_gives_map(int8->model->graph))
        answer = count_objects(&int8->model->task.task, scores);
    c_code(file, "\n#define MODEL_TEST_CLASS %d\n#define MODEL_TEST_SLACK %s\n", answer,
           c_float(slack_of(int8->model, scores)).text);
    c_add_floats(file, "model_test_scores", scores, task_answers(&int8->model->task.task));
    c_code(file, "\n#endif\n");
    return true;
}

static void add_test(CFile *file, const Int8Model *int8, const Dataset *data) {
    const Model *model = int8->model;
    double *features = calloc((size_t)shape_size(model->front_end.shape), sizeof *features);
    float *scores = calloc((size_t)model->graph->classes, sizeof *scores);
    if (features && data)
        features_of_row(&model->front_end, data, data->splits[SPLIT_VALIDATION].rows[0], features);
    else if (features)
        make_up_features(&model->front_end, features);
    if (!features || !scores || !add_test_case(file, int8, features, scores))
        file->out.failed = true;
    free(features);
    free(scores);
}

bool c_files_check_prefix(const char *prefix, Error *error) {
    bool ok = isalpha((unsigned char)*prefix) && strlen(prefix) <= 40;
    for (const char *at = prefix; *at; at++)
        ok &= isalnum((unsigned char)*at) || *at == '_';
    return ok ||
           fail(error, ERROR_INPUT,
                "--prefix: expected a letter and up to 39 more letters, digits or underscores, got \"%s\"", prefix);
}

bool c_files_write(const Int8Model *int8, const char *folder, const char *prefix, const Dataset *data, Error *error) {
    CFile file = {.prefix = prefix,
                  .predict = "predict",
                  .output = "float *scores",
                  .result = "scores",
                  .answer = "answer(scores)"};
    if (!folder_create(folder, error))
        return false;
    add_header(&file, int8);
    if (!c_file_save(&file, folder, ".h", error))
        return false;
    add_source(&file, int8);
    if (!c_file_save(&file, folder, ".c", error))
        return false;
    add_test(&file, int8, data);
    return c_file_save(&file, folder, "_test.h", error);
}

const char *c_files_example(const Model *model) {
    const CFrontEnd *front_end = c_front_end(model);
    return graph_gives_map(model->graph)          ? "objects"
           : front_end == &c_sound                ? "sound"
           : front_end == &c_logs                 ? "logs"
           : model->front_end.type == VALUES_BYTE ? "pixels"
                                                  : "values";
}

bool c_files_need_front_end(const Model *model) {
    return model->front_end.type != VALUES_BYTE || model->front_end.kind != FRONT_END_VALUES;
}

bool c_files_write_front_end(const Int8Model *int8, const char *folder, const char *prefix, Error *error) {
    CFile file = {.prefix = prefix, .predict = "run", .output = "int8_t *input", .result = "input", .answer = "0"};
    c_code(&file, "/* The front end of a TFLite model, written by nas-export " NAS_VERSION ".\n"
                  " * It writes to `input`, which is the data of the model's input tensor, and returns 0. */\n"
                  "#ifndef MODEL_H\n#define MODEL_H\n\n#include <stdint.h>\n\n");
    finish_header(&file, int8->model, false);
    if (!c_file_save(&file, folder, ".h", error))
        return false;
    start_source(&file);
    c_code(&file, "\n#define LAYERS_INPUT input\n");
    define_front_end(&file, int8);
    return c_file_save(&file, folder, ".c", error);
}
