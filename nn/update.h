/* How a step's gradient changes the parameters. Each tensor follows a rule, which the optimizer picks by its role.
 * nn/step.h has the arithmetic. */
#pragma once

#include "encoding/graph.h"
#include "nn/step.h"
#include "run/training.h"

typedef enum {
    UPDATE_ADAMW,
    UPDATE_ADAM, /* without decay */
    UPDATE_MUON, /* it has no second moment */
    UPDATE_NONE  /* of a frozen tensor, whose gradient may not be worked out */
} UpdateRule;
enum { UPDATE_RULE_COUNT = UPDATE_NONE + 1 };

/* An op's weights as Muon sees them. */
typedef struct {
    int outputs, inputs;
    int side; /* the shorter of the two */
    double gain;
} MuonMatrix;

/* The rule for the tensor of `op` that has this role. */
UpdateRule update_rule(TrainingOptimizer optimizer, const Op *op, ValueRole role);
MuonMatrix muon_matrix(const Op *op);
/* Step number `index`, from 0. `key` draws its dropout and augmentation. */
Step step_at(double rate, double weight_decay, int64_t index, uint32_t key);
