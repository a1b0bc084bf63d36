#pragma once

#include <stdint.h>

#define ADAM_BETA1 0.9
#define ADAM_BETA2 0.999
#define ADAM_EPSILON 1e-8

/* One step of AdamW: w = w * decay - size * m / (sqrt(v) * correction + epsilon). */
typedef struct {
    float decay, size, correction;
    uint32_t key; /* of this step's dropout and augmentation; see nn/noise.h */
} Step;
