#include "nn/update.h"

#include <math.h>

/* The root mean square of Muon's step over the rate. It is about AdamW's, so that both take the same settings. */
#define MUON_STEP_RMS 0.2

UpdateRule update_rule(TrainingOptimizer optimizer, const Op *op, ValueRole role) {
    if (role == ROLE_BIAS ? op->frozen.bias : op->frozen.weights)
        return UPDATE_NONE;
    switch (optimizer) {
    case TRAINING_ADAMW:
        return UPDATE_ADAMW;
    case TRAINING_MUON:
        break;
    }
    switch (role) {
    case ROLE_MATRIX:
        /* A dense layer uses each weight once for an example, so Muon would cost more than the rest of its step. */
        return op->kind == OP_CONV ? UPDATE_MUON : UPDATE_ADAMW;
    case ROLE_NONE:
    case ROLE_BIAS:
    case ROLE_SCALE:
        return UPDATE_ADAM;
    }
    __builtin_unreachable();
}

MuonMatrix muon_matrix(const Op *op) {
    int outputs = op->out.channels, inputs = (int)(op->weights.count / outputs);
    return (MuonMatrix){.outputs = outputs,
                        .inputs = inputs,
                        .side = outputs < inputs ? outputs : inputs,
                        .gain = MUON_STEP_RMS * sqrt(outputs < inputs ? inputs : outputs)};
}

static float saturated(double value) {
    return (float)fmax(fmin(value, 3e38), -3e38);
}

Step step_at(double rate, double weight_decay, int64_t index, uint32_t key) {
    double taken = (double)index + 1;
    return (Step){.rate = saturated(rate),
                  .decay = saturated(1 - rate * weight_decay),
                  .size = saturated(rate / (1 - pow(ADAM_BETA1, taken))),
                  .correction = (float)(1 / sqrt(1 - pow(ADAM_BETA2, taken))),
                  .key = key};
}
