#include "run/cost.h"

#include <math.h>

/* A layer's output takes as long to train as so many MACs, and a network of plain convolutions so much longer for them.
 * Both are fitted to three networks on a Zen 5. */
#define MACS_PER_VALUE 80.0
#define PLAIN_EFFORT 1.65
enum { VECTOR_CHANNELS = 16 };
/* A core's are about those of bench/speed.py's five networks. */
#define CORE_SPEED 22e9
#define BF16_CORE_SPEED 35e9
#define UNKNOWN_GPU_SPEED 1e12
/* A group's round ends with its slowest member, which costs about a tenth. */
#define THREADS_POWER 0.85
#define MEMBERS_POWER 0.8

Effort cost_effort(const Graph *graph) {
    Effort effort = {0};
    for (const Op *op = graph->ops; op < graph->ops + graph->op_count; op++)
        if (op_type(op)->family == FAMILY_PRODUCT) {
            double macs = (double)op_macs(op), traffic = MACS_PER_VALUE * (double)shape_size(op->out);
            double vectors = (double)op->out.channels / VECTOR_CHANNELS;
            effort.useful += (macs + traffic) / PLAIN_EFFORT;
            effort.padded += (macs * ceil(vectors) / vectors + traffic) / PLAIN_EFFORT;
        }
    return effort;
}

double cost_assumed_speed(bool on_gpus, bool has_bf16) {
    return on_gpus ? UNKNOWN_GPU_SPEED : has_bf16 ? BF16_CORE_SPEED : CORE_SPEED;
}

/* A validation example takes only the forward pass, which is a third of a step. */
double cost_epoch_examples(const Training *training, size_t train, size_t validation) {
    double trained = fmin((double)train, training->examples > 0 ? (double)training->examples : INFINITY);
    double scored =
        fmin((double)validation, training->validation_examples > 0 ? (double)training->validation_examples : INFINITY);
    return (trained + scored / 3) * (fmax((double)training->folds, 1) + training->refit);
}

double cost_speed_up(double threads, double members) {
    return pow(fmax(fmin(threads, MOST_TRAINING_THREADS), 1), THREADS_POWER) * pow(members, MEMBERS_POWER);
}
