/* The numbers of a training step, for the host and for a GPU's kernels. nn/update.h says which tensor gets which rule.
 */
#pragma once

#include <stdint.h>

/* AdamW, with PyTorch's defaults: w = w * decay - size * m / (sqrt(v) * correction + epsilon). */
#define ADAM_BETA1 0.9
#define ADAM_BETA2 0.999
#define ADAM_EPSILON 1e-8

/* Muon (Jordan et al., 2024) moves a matrix equally far in all the directions that its gradient has:
 *
 *   m = momentum * m + (1 - momentum) * g
 *   X = momentum * m + (1 - momentum) * g, divided by its norm + epsilon
 *   X = (a + b X X' + c (X X')^2) X, in each of a few Newton-Schulz steps, which draw its singular values towards 1
 *   w = w * decay - rate * gain * X
 *
 * The back ends do the steps on the Gram matrix S = X X' of the shorter side, so that only two products see the longer
 * one: Q = a + b S + c S^2, then P = Q P and S = Q Q S, and at the end X = P X. That squares the rounding errors, so it
 * is in fp32 whatever the precision, and is not for many more steps. The coefficients are the authors'. */
#define MUON_MOMENTUM 0.9
#define MUON_EPSILON 1e-12
#define NEWTON_SCHULZ_A 3.4445
#define NEWTON_SCHULZ_B (-4.7750)
#define NEWTON_SCHULZ_C 2.0315
enum { NEWTON_SCHULZ_STEPS = 3 };

typedef struct {
    float rate, decay;
    float size, correction; /* Adam's rate and its second moment's factor, which make up for moments that start at 0 */
    uint32_t key;           /* of this step's dropout and augmentation; see nn/noise.h */
    uint32_t epoch;         /* from 0 */
} Step;
