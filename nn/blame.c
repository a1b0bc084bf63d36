#include "nn/blame.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BLAMED = 3 };
/* A part is named if it explains this share of what the worst does. */
#define LEAST_SHARE 0.5

/* What becomes of a channel: of its distance from the training's mean, of its motion, and a shift in deviations. */
static const struct {
    float level, motion, shift;
} repairs[] = {{0, 1, 0},     {0, 0.4f, 0}, {1, 0.4f, 0},  {1, 2, 0},    {0.5f, 1, 0}, {1, 1, 0.2f},
               {1, 1, -0.2f}, {1, 1, 0.6f}, {1, 1, -0.6f}, {1, 1, 1.6f}, {1, 1, -1.6f}};
_Static_assert(COUNT_OF(repairs) <= PREDICTOR_LEAST_BATCH, "one batch tries all");

static void repair(const Dataset *data, size_t channel, size_t kind, float *input) {
    size_t channels = (size_t)data->shape.channels, size = (size_t)shape_size(data->shape);
    float own = 0;
    for (size_t at = channel; at < size; at += channels)
        own += input[at] * (float)channels / (float)size;
    float level = data->mean[channel] + repairs[kind].level * (own - data->mean[channel]) +
                  repairs[kind].shift / data->scale[channel];
    for (size_t at = channel; at < size; at += channels)
        input[at] = level + repairs[kind].motion * (input[at] - own);
}

static bool find_lowest(Predictor *predictor, const json_t *part, const float *input, float *lowest, Error *error) {
    size_t size = (size_t)shape_size(predictor->data.shape), first = (size_t)json_get_integer(part, "first");
    for (size_t kind = 0; kind < COUNT_OF(repairs); kind++) {
        float *repaired = memcpy(predictor->inputs + kind * size, input, size * sizeof *input);
        for (size_t channel = first; channel < first + (size_t)json_get_integer(part, "count"); channel++)
            repair(&predictor->data, channel, kind, repaired);
    }
    if (!predictor_run(predictor, COUNT_OF(repairs), error))
        return false;
    for (size_t kind = 0; kind < COUNT_OF(repairs); kind++)
        *lowest = fminf(*lowest, predictor->probabilities[kind * (size_t)task_outputs(&predictor->data.task)]);
    return true;
}

json_t *blame_parts(Predictor *predictor, const json_t *parts, const float *input, float score, Error *error) {
    size_t count = json_array_size(parts);
    float *gains = calloc(count + 1, sizeof *gains), least = 0;
    bool ok = gains || fail_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        float lowest = score;
        ok = find_lowest(predictor, json_array_get(parts, i), input, &lowest, error);
        gains[i] = score - lowest;
    }
    json_t *names = ok ? json_array() : NULL;
    while (names && json_array_size(names) < MOST_BLAMED) {
        size_t worst = (size_t)most_probable(gains, (int)count);
        if (!(gains[worst] > least))
            break;
        json_array_append(names, json_object_get(json_array_get(parts, worst), "name"));
        least = fmaxf(least, (float)LEAST_SHARE * gains[worst]);
        gains[worst] = 0;
    }
    free(gains);
    return names;
}
