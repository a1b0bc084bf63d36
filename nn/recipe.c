#include "nn/recipe.h"

#include "base/hash.h"
#include "base/random.h"

#include <math.h>

static void fill(float *values, int64_t offset, int64_t count, float value) {
    for (int64_t i = 0; i < count; i++)
        values[offset + i] = value;
}

void recipe_first_values(const Graph *graph, uint32_t seed, float *values) {
    Random random = random_start(seed, "weights");
    for (const Op *op = graph->ops; op < graph->ops + graph->op_count; op++) {
        int channels = op->out.channels;
        if (op->kind == OP_NORM) {
            fill(values, op->weights.offset, channels, 1);
            fill(values, op->bias.offset, channels, 0);
            fill(values, op->statistics.offset, channels, 0);
            fill(values, op->statistics.offset + channels, channels, 1);
            continue;
        }
        double bound = sqrt((double)channels / fmax((double)op->weights.count, 1));
        for (int64_t i = 0; i < op->weights.count + op->bias.count; i++)
            values[op->weights.offset + i] = (float)(bound * (2 * random_uniform(&random) - 1));
    }
}

/* One cycle rises from a 25th of the rate over the first fifth of the steps, then falls to almost nothing. */
double recipe_rate(const Training *training, double position, double step_count) {
    double peak = training->learning_rate, first = peak / 25, last = first / 1e4;
    if (training->schedule == SCHEDULE_CONSTANT || step_count < 2)
        return peak;
    double peak_at = fmax(0.2 * step_count - 1, 0);
    if (position < peak_at)
        return first + (peak - first) * position / peak_at;
    return peak + (last - peak) * fmin((position - peak_at) / (step_count - 1 - peak_at), 1);
}

static float saturated(double value) {
    return (float)fmax(fmin(value, 3e38), -3e38);
}

Step recipe_step(const Training *training, double rate, int64_t index, uint32_t seed) {
    double taken = (double)index + 1;
    return (Step){.decay = saturated(1 - rate * training->weight_decay),
                  .size = saturated(rate / (1 - pow(ADAM_BETA1, taken))),
                  .correction = (float)(1 / sqrt(1 - pow(ADAM_BETA2, taken))),
                  .key = (uint32_t)hash_mix(hash_mix(0, seed), (uint64_t)index)};
}

void recipe_class_weights(ClassWeights kind, const Dataset *data, Split split, float *weights) {
    fill(weights, 0, data->classes, kind == CLASS_WEIGHTS_NONE ? 1 : 0);
    if (kind == CLASS_WEIGHTS_NONE)
        return;
    /* A float counts exactly to 16,777,216 and then stays there, which only makes a huge class weigh a little more. */
    int present = 0;
    for (size_t i = 0; i < split.count; i++)
        present += weights[data->labels[split.rows[i]]]++ == 0;
    for (int i = 0; i < data->classes; i++)
        if (weights[i] > 0)
            weights[i] = (float)((double)split.count / ((double)present * weights[i]));
}

NetworkOptions recipe_options(const Training *training, Shape input, size_t examples) {
    int shift = (int)training->shift;
    return (NetworkOptions){.batch = (int)((size_t)training->batch < examples ? (size_t)training->batch : examples),
                            .threads = 1,
                            .precision = training->precision,
                            .label_smoothing = (float)training->label_smoothing,
                            .flip = training->flip,
                            .shift_h = shift < input.height ? shift : input.height - 1,
                            .shift_w = shift < input.width ? shift : input.width - 1,
                            .memory_bytes = UNSET};
}
