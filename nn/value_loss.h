/* The loss of measured values, as both back ends carry it out.
 *
 * By squared errors alone, a noisy label drowns the gradient of one that can be learnt closely. So several values add
 * their absolute errors, which pull alike whatever the noise. That draws an answer towards the median, and the weight
 * keeps what this costs a skewed label under 7% of its RMSE. */
#pragma once

#include "nn/noise.h"

#include <math.h>

#define ABSOLUTE_WEIGHT 1.25f
/* Within this many deviations of 0, the absolute error is rounded off. */
#define ABSOLUTE_ROUNDING 0.01f

/* Of one of `count` values. Writes the gradient of the batch's mean. */
ON_ANY_DEVICE float value_loss(float error, int count, int batch, float *gradient) {
    float weight = count > 1 ? ABSOLUTE_WEIGHT : 0, size = sqrtf(error * error + ABSOLUTE_ROUNDING * ABSOLUTE_ROUNDING);
    *gradient = (2 * error + weight * error / size) / (float)batch / (float)count;
    return (error * error + weight * size) / (float)count;
}
