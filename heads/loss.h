/* The loss that a head asks a back end to minimize. */
#pragma once

typedef enum {
    LOSS_CROSS_ENTROPY, /* of the outputs as logits, against the number of a class */
    LOSS_SQUARED_ERROR, /* the mean over the outputs, each against its value */
    LOSS_CENTRES,       /* of a map, against boxes: see nn/centre_loss.h */
} LossKind;

typedef struct {
    LossKind kind;
    /* The rest are for cross-entropy. */
    float label_smoothing;
    const float *class_weights; /* one per output, by which the loss of that class's examples is multiplied; or NULL */
} Loss;
