#include "nn/recipe.h"

#include "base/hash.h"
#include "base/random.h"

#include <math.h>

/* One cycle rises to the rate and then falls to almost nothing. The two divisors are those of PyTorch's OneCycleLR. */
#define RISING_SHARE 0.2
#define FIRST_RATE_DIVISOR 25
#define LAST_RATE_DIVISOR 1e4
/* Most cells of a map are empty, which a training need not find out first. */
#define EMPTY_CELL_LOGIT (-3.0f)

static void fill(float *values, int64_t offset, int64_t count, float value) {
    for (int64_t i = 0; i < count; i++)
        values[offset + i] = value;
}

/* A whitened first layer, identities and damped residual branches gained no more than noise. */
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
    Span bias = graph->ops[graph->op_count - 1].bias;
    if (graph_gives_map(graph))
        fill(values, bias.offset, bias.count / OUTPUTS_OF_A_CENTRE, EMPTY_CELL_LOGIT);
}

double recipe_rate(const Training *training, double position, double step_count) {
    double peak = training->learning_rate, first = peak / FIRST_RATE_DIVISOR, last = first / LAST_RATE_DIVISOR;
    if (training->schedule == SCHEDULE_CONSTANT || step_count < 2)
        return peak;
    double peak_at = fmax(RISING_SHARE * step_count - 1, 0);
    if (position < peak_at)
        return first + (peak - first) * position / peak_at;
    return peak + (last - peak) * fmin((position - peak_at) / (step_count - 1 - peak_at), 1);
}

double recipe_share(const Training *training, double part) {
    const int steps = 10000;
    double before = 0, all = 0;
    for (int step = 0; step < steps; step++) {
        all += recipe_rate(training, step, steps);
        before = step < part * steps ? all : before;
    }
    return all > 0 ? before / all : part;
}

Step recipe_step(const Training *training, double rate, int64_t index, uint32_t seed) {
    return step_at(rate, training->weight_decay, index, (uint32_t)hash_mix(hash_mix(0, seed), (uint64_t)index));
}

NetworkOptions recipe_options(const Training *training, Shape input, size_t examples) {
    int shift = (int)training->shift;
    return (NetworkOptions){.batch = (int)((size_t)training->batch < examples ? (size_t)training->batch : examples),
                            .threads = 1,
                            .precision = training->precision,
                            .optimizer = training->optimizer,
                            .loss.label_smoothing = (float)training->label_smoothing,
                            .augmentation = {.flip = training->flip,
                                             .cycles = training->augmentation == AUGMENTATION_CYCLING,
                                             .shift_h = shift < input.height ? shift : input.height - 1,
                                             .shift_w = shift < input.width ? shift : input.width - 1,
                                             .strengths = training->strengths},
                            .dropout = training->dropout,
                            .memory_bytes = UNSET};
}

Loss recipe_loss(const Training *training, Cases train, float *room) {
    const Head *head = head_of(train.task->head);
    bool balanced = head->balance && training->class_weights == CLASS_WEIGHTS_BALANCED;
    if (balanced)
        head->balance(train, room);
    return (Loss){.kind = head->loss,
                  .label_smoothing = (float)training->label_smoothing,
                  .class_weights = balanced ? room : NULL};
}
