#include "nn/temperature.h"

#include <math.h>

#define MOST_DOUBLINGS 3.0
enum { HALVINGS = 9, MOST_LOGITS = 100000 };

/* Of the loss, along the factor. The labels get the doubt that so few leave, or else a model without a mistake would
 * be made as sure as can be. */
static double slope_at(Cases cases, const float *logits, double scale) {
    int width = task_outputs(cases.task);
    double slope = 0, doubt = 1 / ((double)cases.count + 2);
    for (size_t i = 0; i < cases.count; i++, logits += width) {
        double top = logits[most_probable(logits, width)], total = 0, expected = 0, mean = 0;
        for (int j = 0; j < width; j++) {
            double weight = exp(scale * (logits[j] - top));
            total += weight;
            expected += weight * logits[j];
            mean += (double)logits[j] / width;
        }
        slope += expected / total - (1 - doubt) * logits[(int)*cases_targets(cases, i)] - doubt * mean;
    }
    return slope;
}

double temperature_fit(const HeldOut *held_out, const Dataset *data) {
    Cases cases = dataset_cases(data, held_out_split(held_out));
    double most = fmax((double)MOST_LOGITS / task_outputs(&data->task), MOST_CALIBRATING_EXAMPLES / 4.0), doublings = 0;
    cases.count = (size_t)fmin((double)cases.count, fmin(most, MOST_CALIBRATING_EXAMPLES));
    for (int halving = 1; halving <= HALVINGS; halving++) {
        double slope = slope_at(cases, (const float *)held_out->outputs.bytes, exp2(doublings));
        doublings += ((slope < 0) - (slope > 0)) * ldexp(MOST_DOUBLINGS, -halving);
    }
    return exp2(doublings);
}

void temperature_apply(const Graph *graph, double logit_scale, float *values) {
    const Op *last = &graph->ops[graph->op_count - 1];
    for (int64_t i = 0; op_type(last)->family == FAMILY_PRODUCT && i < last->weights.count + last->bias.count; i++)
        values[last->weights.offset + i] *= (float)logit_scale;
}
