#include "nn/pretrained.h"

#include "encoding/trunk.h"
#include "model/pruning.h"

#include <stdlib.h>
#include <string.h>

/* Before a norm, the size of the weights sets only how fast they change. These let the recipe of a network from nothing
 * tune them gently. AdamW's steps are five times Muon's. */
#define CONV_RMS 0.5
#define OTHER_RMS 2.0

/* The stages that a candidate keeps, whole and frozen. Its op i + 1 is the trunk's op i. */
typedef struct {
    Graph *graph;
    float *values;
    Moments *moments;
} Whole;

static void set_norm(const Op *norm, float *values, int channel, double gain, double offset, double mean,
                     double variance) {
    values[norm->weights.offset + channel] = (float)gain;
    values[norm->bias.offset + channel] = (float)offset;
    values[norm->statistics.offset + channel] = (float)mean;
    values[norm->statistics.offset + norm->out.channels + channel] = (float)variance;
}

/* Data that was read through the model's front end has its scalings, so only the standardizing differs. */
static void adapt_input(const FrontEnd *theirs, const Dataset *data, Whole *whole) {
    for (int c = 0; c < data->shape.channels; c++)
        set_norm(whole->graph->ops, whole->values, c, theirs->scale[c] / fmax(data->scale[c], 1e-30),
                 (data->mean[c] - theirs->mean[c]) * theirs->scale[c], 0, 1 - NORM_EPSILON);
}

static void copy_folded(const TrunkOp *from, const float *values, const Op *to, float *out) {
    const Op *op = from->source, *norm = from->norm;
    int64_t channels = op->out.channels, count = op->weights.count / channels;
    memcpy(out + to->statistics.offset, values + op->statistics.offset, (size_t)op->statistics.count * sizeof *out);
    for (int64_t c = 0; count && c < channels; c++) {
        double gain = norm ? values[norm->weights.offset + c] /
                                 sqrt(fmax(values[norm->statistics.offset + channels + c], 0) + NORM_EPSILON)
                           : 1,
               bias = op->bias.count ? values[op->bias.offset + c] : 0;
        for (int64_t i = c * count; i < (c + 1) * count; i++)
            out[to->weights.offset + i] = (float)(gain * values[op->weights.offset + i]);
        out[to->bias.offset + c] =
            (float)(norm ? (bias - values[norm->statistics.offset + c]) * gain + values[norm->bias.offset + c] : bias);
    }
}

static bool fill_whole(const Model *model, const Layer *layer, const Dataset *data, Whole *whole, Error *error) {
    TrunkOp trunk[MOST_OPS];
    int count = trunk_list(model->graph, trunk);
    json_auto_t *own = trunk_to_json(trunk, count, model->checksum.text);
    if (!json_equal(own, layer->object) || data->shape.channels != model->graph->input.channels)
        return fail(error, ERROR_INPUT,
                    "search.pretrained is not the model that the layer was made from, or takes other channels");
    if (!(whole->values = calloc(graph_value_count(whole->graph), sizeof(float))))
        return fail_memory(error);
    adapt_input(&model->front_end, data, whole);
    for (int i = 1; !whole->graph->ops[i].layer; i++)
        copy_folded(&trunk[i - 1], model->values, &whole->graph->ops[i], whole->values);
    return true;
}

/* One that was made for the same input and stages serves again. */
static const Whole *whole_for(Pretrained *pretrained, const Architecture *architecture, const Dataset *data,
                              Error *error) {
    Architecture plain = {
        .input = architecture->input, .classes = 1, .layer_count = 1, .layers = {*architecture->layers}};
    plain.layers->values[TRUNK_TUNED] = 0;
    plain.layers->values[TRUNK_FILTERS] = INT32_MAX;
    Whole whole = {.graph = architecture_lower(&plain, error)}, *all = (Whole *)pretrained->measured.bytes;
    size_t count = pretrained->measured.size / sizeof whole;
    bool ok = whole.graph && fill_whole(&pretrained->model, plain.layers, data, &whole, error);
    const Whole *found = NULL;
    for (size_t i = 0; ok && i < count; i++)
        if (shape_equal(all[i].graph->input, plain.input) && all[i].graph->op_count == whole.graph->op_count)
            found = &all[i];
    if (ok && !found && (buffer_reserve(&pretrained->measured, sizeof whole) || fail_memory(error)) &&
        (whole.moments = moments_measure(whole.graph, whole.values, data, error))) {
        buffer_add(&pretrained->measured, &whole, sizeof whole);
        return (Whole *)pretrained->measured.bytes + count;
    }
    free(whole.graph);
    free(whole.values);
    return found;
}

/* The norm gives each channel the mean and the spread that it had, whatever the weights are multiplied by. */
static void renorm(const Op *product, const Whole *whole, int index, const int *kept, float *values) {
    const Op *source = &whole->graph->ops[index];
    int64_t count = product->weights.count / product->out.channels;
    for (int c = 0; c < product->out.channels; c++) {
        float *row = values + product->weights.offset + c * count;
        double squares = 0, mean = whole->moments[index + 1].means[kept[c]],
               variance = whole->moments[index + 1].variances[kept[c]];
        for (int64_t i = 0; i < count; i++)
            squares += (double)row[i] * row[i];
        double gain = (product->kind == OP_CONV ? CONV_RMS : OTHER_RMS) / fmax(sqrt(squares / (double)count), 1e-12);
        for (int64_t i = 0; i < count; i++)
            row[i] = (float)(gain * row[i]);
        if (product->bias.count)
            values[product->bias.offset + c] = 0;
        set_norm(product + 1, values, c, sqrt(variance), mean,
                 gain * (mean - whole->values[source->bias.offset + kept[c]]), gain * gain * variance);
    }
}

/* The output layer starts at 0, so that no gradient of chance reaches the model. */
static bool fill_values(const Whole *whole, const Graph *graph, int most_channels, float *values, Error *error) {
    int **kept = pruning_choose(whole->graph, whole->values, whole->moments, most_channels, error);
    const Op *last = &graph->ops[graph->op_count - 1];
    int64_t end = graph_gives_map(graph) ? last->bias.offset : graph->parameters;
    for (int64_t i = 0; i < (int64_t)graph_value_count(graph); i++)
        values[i] = i >= last->weights.offset && i < end ? 0 : NAN;
    int index = 0;
    for (const Op *op = graph->ops; kept && !op->layer; op++, index++) {
        pruning_copy(whole->graph, whole->values, index, kept, op, values);
        if (op_type(op)->family == FAMILY_PRODUCT && !op->frozen.weights)
            renorm(op++, whole, index, kept[index + 1], values);
    }
    free((void *)kept);
    return kept != NULL;
}

float *pretrained_values(Pretrained *pretrained, const char *path, const Architecture *architecture, const Graph *graph,
                         const Dataset *data, Error *error) {
    if (!pretrained->model.values &&
        !(*path ? model_load(path, &pretrained->model, error)
                : fail(error, ERROR_INPUT, "a pretrained layer needs search.pretrained"))) {
        model_free(&pretrained->model);
        return NULL;
    }
    const Whole *whole = whole_for(pretrained, architecture, data, error);
    float *values = whole ? calloc(graph_value_count(graph), sizeof *values) : NULL;
    if (whole && (values ? fill_values(whole, graph, (int)architecture->layers->values[TRUNK_FILTERS], values, error)
                         : fail_memory(error)))
        return values;
    free(values);
    return NULL;
}

void pretrained_free(Pretrained *pretrained) {
    for (size_t i = 0; i < pretrained->measured.size / sizeof(Whole); i++) {
        Whole *whole = (Whole *)pretrained->measured.bytes + i;
        free(whole->graph);
        free(whole->values);
        free(whole->moments);
    }
    buffer_free(&pretrained->measured);
    model_free(&pretrained->model);
}
