/* How well a linear discriminant tells classes apart. It is quick, and learns to pass over whatever varies within a
 * class. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const float *features; /* [count][width], in a unit below which differences do not matter */
    const int32_t *labels;
    const bool *halves; /* it learns from each half, and is tried on the other */
    size_t count, width;
    int classes;
} LabelledFeatures;

/* Adds each class's wrong answers to `wrong`. False if memory runs out. */
bool discriminant_count_wrong(const LabelledFeatures *set, double *wrong);
