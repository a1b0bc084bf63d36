#include "nn/mixture_layer.h"

#include "heads/mixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_PER_CALL = 256 };

bool mixture_layer_needs_training(const Graph *graph) {
    for (int i = 0; i + 1 < graph->op_count; i++)
        if (op_type(&graph->ops[i])->family == FAMILY_PRODUCT)
            return true;
    return false;
}

typedef struct {
    Session *session;
    const Op *last;
    size_t inputs, outputs; /* of that layer */
    size_t width;           /* of the mixture's features */
    float *projection;      /* [width][inputs]: what makes those of the layer's inputs */
} Layering;

/* Inputs that are too many are mixed at random, which keeps their distances about as they are. */
static void choose_projection(const Layering *layering) {
    Random random = random_start(layering->session->task->seed, "projection");
    size_t inputs = layering->inputs;
    for (size_t i = 0; i < layering->width * inputs; i++)
        layering->projection[i] = layering->width == inputs
                                      ? (float)(i / inputs == i % inputs)
                                      : (float)((random_bits(&random) & 1 ? 1 : -1) / sqrt((double)inputs));
}

static float *cleared_weights(const Layering *layering) {
    const Op *last = layering->last;
    return memset(layering->session->values + last->weights.offset, 0,
                  (size_t)(last->weights.count + last->bias.count) * sizeof(float));
}

/* With the projection for its last layer, any back end gives the features as its first outputs. */
static bool read_features(const Layering *layering, Split normal, float *features, Error *error) {
    Session *session = layering->session;
    memcpy(cleared_weights(layering), layering->projection, layering->width * layering->inputs * sizeof(float));
    float *outputs = calloc(ROWS_PER_CALL, layering->outputs * sizeof *outputs);
    bool ok = outputs ? session->backend->write_values(session->network, session->values, error) : fail_memory(error);
    for (size_t done = 0; ok && done < normal.count; done += ROWS_PER_CALL) {
        size_t count = normal.count - done < ROWS_PER_CALL ? normal.count - done : ROWS_PER_CALL;
        ok = session->backend->infer(session->network, normal.rows + done, count, outputs, error);
        for (size_t i = 0; ok && i < count; i++)
            memcpy(features + (done + i) * layering->width, outputs + i * layering->outputs,
                   layering->width * sizeof *features);
    }
    free(outputs);
    return ok;
}

static void write_mixture(const Layering *layering, const Mixture *mixture) {
    size_t width = layering->width, inputs = layering->inputs, rows = (size_t)mixture->components * (width + 1);
    float *weights = cleared_weights(layering);
    for (size_t row = 0; row < rows; row++)
        for (size_t feature = 0; feature < width; feature++)
            for (size_t i = 0; mixture->weights[row * width + feature] != 0 && i < inputs; i++)
                weights[row * inputs + i] +=
                    mixture->weights[row * width + feature] * layering->projection[feature * inputs + i];
    memcpy(layering->session->values + layering->last->bias.offset, mixture->bias, rows * sizeof(float));
}

static bool fit(const Layering *layering, Split normal, float *features, Alarm *alarm, bool *finite, Error *error) {
    Session *session = layering->session;
    choose_projection(layering);
    if (!read_features(layering, normal, features, error))
        return false;
    for (size_t i = 0; i < normal.count * layering->width; i++)
        *finite &= fabsf(features[i]) < 1e15f;
    if (!*finite)
        return true;
    MixtureData data = {.features = features,
                        .count = normal.count,
                        .width = layering->width,
                        .are_means = !session->graph->input.flat,
                        .seed = session->task->seed};
    Mixture mixture;
    bool ok = mixture_fit(data, (int)(layering->outputs / (layering->width + 1)), &mixture, error);
    if (ok) {
        write_mixture(layering, &mixture);
        alarm->components = mixture.components;
        alarm->axes = (int)layering->width + 1;
    }
    mixture_free(&mixture);
    return ok && session->backend->write_values(session->network, session->values, error);
}

bool mixture_layer_fit(Session *session, Alarm *alarm, bool *finite, Error *error) {
    const Graph *graph = session->task->graph;
    const Op *last = &graph->ops[graph->op_count - 1];
    if (last->kind != OP_DENSE || !last->bias.count)
        return fail(error, ERROR_INPUT, "a model of anomalies has to end in a dense layer");
    Layering layering = {
        .session = session, .last = last, .inputs = (size_t)shape_size(last->in), .outputs = (size_t)graph->classes};
    layering.width = (size_t)fmin(fmin((double)layering.inputs, (double)layering.outputs - 1), MOST_MIXTURE_FEATURES);
    layering.projection = calloc(layering.width, layering.inputs * sizeof(float));
    uint32_t rows[MOST_MIXTURE_EXAMPLES];
    Split normal = dataset_normal_rows(session->network->device->data, rows, COUNT_OF(rows));
    float *features = calloc(normal.count, layering.width * sizeof *features);
    bool ok =
        layering.projection && features ? fit(&layering, normal, features, alarm, finite, error) : fail_memory(error);
    free(layering.projection);
    free(features);
    return ok;
}
