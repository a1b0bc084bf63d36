#include "model/int8/inference.h"

#include "model/int8/host.h"
#include "model/int8/runtime/round_scores.h"
#include "model/int8/runtime/softmax.h"
#include "model/int8/transformed.h"

#include <math.h>
#include <stdlib.h>

static InputChannel input_channel(const FrontEnd *front_end, int index, Grid grid) {
    const Scaling *scaling = transform_changes(front_end->view.transform) ? &NO_SCALING : &front_end->scalings[index];
    InputChannel open = {.offset = -front_end->mean[index],
                         .gain = (float)fmin(front_end->scale[index] / grid.scale, 1e38),
                         .least = INT8_MIN,
                         .most = INT8_MAX},
                 channel = open;
    channel.least = read_float(&open, scaling_apply(scaling, scaling->least), grid.zero);
    channel.most = read_float(&open, scaling_apply(scaling, scaling->most), grid.zero);
    channel.compressed = (int8_t)scaling->compressed;
    return channel;
}

bool int8_model_create(Int8Model *int8, const Model *model, const Range *ranges, GridRule rule, Error *error) {
    int channels = model->graph->input.channels;
    int8->model = model;
    if (!quantize(&int8->quantized, model, ranges, rule, error) ||
        !chip_pack(&int8->chip, &int8->quantized, LAYOUT_PLAIN, error))
        return false;
    int8->channels = calloc((size_t)channels, sizeof *int8->channels);
    for (int c = 0; int8->channels && c < channels; c++)
        int8->channels[c] = input_channel(&model->front_end, c, int8->chip.input);
    return int8->channels || fail_memory(error);
}

void int8_model_free(Int8Model *int8) {
    quantized_free(&int8->quantized);
    chip_free(&int8->chip);
    free(int8->channels);
    *int8 = (Int8Model){0};
}

float feature_in_units(const Scaling *scaling, double feature, bool doubles) {
    return doubles ? (float)((feature - scaling->origin) * (1 / scaling->unit))
                   : ((float)feature - (float)scaling->origin) * (float)(1 / scaling->unit);
}

static bool read_features(const Int8Model *int8, const double *features, int8_t *out) {
    const FrontEnd *front_end = &int8->model->front_end;
    if (transform_changes(front_end->view.transform))
        return int8_read_transformed(int8, features, out);
    bool doubles = front_end_needs_doubles(front_end);
    for (const double *end = features + shape_size(front_end->shape); features < end;)
        for (int c = 0; c < front_end->shape.channels; c++, features++)
            if (front_end->type == VALUES_BYTE)
                *out++ = (int8_t)((int)*features - 128);
            else
                *out++ = read_float(&int8->channels[c], feature_in_units(&front_end->scalings[c], *features, doubles),
                                    int8->chip.input.zero);
    return true;
}

/* The float is that of templates/regression.in. */
static float value_of(TargetScale target, ValueForm form, float output) {
    if (!form.grid.scale)
        return (float)target.origin + (float)target.unit * output;
    double steps =
        round((form.is_standardized ? output : target.origin - form.offset + target.unit * output) / form.grid.scale);
    double value = form.grid.scale * fmin(fmax(steps, INT8_MIN - form.grid.zero), INT8_MAX - form.grid.zero);
    return (float)(form.is_standardized ? target.origin + target.unit * value : value);
}

int int8_model_way_out(const Int8Model *int8, float *scores) {
    const Model *model = int8->model;
    if (model_rounds_outputs(model))
        round_scores(scores, model->graph->classes, model->kept_scales[model->graph->op_count].scale,
                     model->kept_scales[model->graph->op_count].zero);
    switch (model_head(model)->way_out) {
    case WAY_OUT_SOFTMAX:
        return softmax(scores, model->graph->classes);
    case WAY_OUT_SCALE:
        for (int i = 0; i < model->graph->classes; i++)
            scores[i] = value_of(model->task.task.scales[i], int8->value_form, scores[i]);
        return 0;
    case WAY_OUT_DISTANCE:
        head_way_out(&model->task.task, scores);
        return scores[0] > model->task.task.alarm.threshold;
    case WAY_OUT_CENTRES:
        return 0;
    }
    __builtin_unreachable();
}

static bool run_layers(const Int8Model *int8, const Chip *chip, int8_t *arena, const double *features, float *outputs) {
    bool ok = arena && features && read_features(int8, features, arena + chip->input_offset);
    if (ok)
        chip_run_layers(chip, arena, outputs);
    return ok;
}

bool int8_model_predict(const Int8Model *int8, const double *features, float *scores, int *answer) {
    int8_t *arena = calloc((size_t)int8->chip.plan.arena_bytes, 1);
    bool ok = run_layers(int8, &int8->chip, arena, features, scores);
    if (ok)
        *answer = int8_model_way_out(int8, scores);
    free(arena);
    return ok;
}

static bool infer_on(const Int8Model *int8, const Chip *chip, const Dataset *data, Split split, int threads,
                     float *outputs) {
    bool ok = true;
#pragma omp parallel num_threads(threads) reduction(&& : ok)
    {
        int8_t *arena = calloc((size_t)chip->plan.arena_bytes, 1);
        double *features = calloc((size_t)shape_size(int8->model->front_end.shape), sizeof *features);
#pragma omp for schedule(dynamic, 8)
        for (size_t i = 0; i < split.count; i++) {
            if (features)
                features_of_row(&int8->model->front_end, data, split.rows[i], features);
            ok = run_layers(int8, chip, arena, features, outputs + i * (size_t)int8->model->graph->classes) && ok;
        }
        free(features);
        free(arena);
    }
    return ok;
}

bool int8_model_infer(const Int8Model *int8, const Dataset *data, Split split, int threads, float *outputs,
                      Error *error) {
    Chip *chip = calloc(1, sizeof *chip);
    if (!chip)
        return fail_memory(error);
    bool ok = chip_pack(chip, &int8->quantized, host_layout(), error) &&
              (infer_on(int8, chip, data, split, threads, outputs) || fail_memory(error));
    chip_free(chip);
    free(chip);
    return ok;
}

void features_of_row(const FrontEnd *front_end, const Dataset *data, uint32_t row, double *features) {
    data = data->untransformed ? data->untransformed : data;
    size_t size = (size_t)shape_size(data->shape), channels = (size_t)data->shape.channels;
    for (size_t start = dataset_start(data, row), i = 0; i < size;)
        for (size_t c = 0; c < channels; c++, i++) {
            float value = dataset_value(data, start + i);
            features[i] = data->type == VALUES_BYTE ? value : scaling_restore(&front_end->scalings[c], value);
        }
}
